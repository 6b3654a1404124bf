// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as the records of a block whose checksum is right, as a hostile writer would make it.
 */
#include "replay.h"

#include "record/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char number_and_kind[] = {0, BLOCK_OF_EVENTS};
	struct text file = {0};
	struct writer writer;

	writer_open(&writer, &file);
	text_add_bytes(&writer.block, (const char *)writer.nonce, NONCE_SIZE);
	text_add_bytes(&writer.block, number_and_kind, sizeof(number_and_kind));
	text_add_bytes(&writer.block, (const char *)data, size);
	writer_flush(&writer);
	replay(file.bytes, file.length);
	writer_free(&writer);
	text_free(&file);
	return 0;
}
