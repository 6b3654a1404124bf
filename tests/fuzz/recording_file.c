// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a recording. Few get past the checksums: recording_block.c is for what lies behind.
 */
#include "replay.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	replay(data, size);
	return 0;
}
