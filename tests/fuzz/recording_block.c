// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any bytes as blocks whose checksums are right, as a hostile writer would make them. The input is
 * a decompressed recording: it starts with a nonce, which also starts each further block.
 */
#include "replay.h"

#include "record/writer.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *block = (const char *)data, *end = block + size;
	struct text file = {0};
	struct writer writer;

	writer_open(&writer, &file);
	while (end - block > NONCE_SIZE) {
		const char *start = block + NONCE_SIZE;

		block = memmem(start, end - start, data, NONCE_SIZE) ?: end;
		text_add_bytes(&writer.block, (const char *)writer.nonce, NONCE_SIZE);
		text_add_bytes(&writer.block, start, block - start);
		writer_flush(&writer);
	}
	replay(file.bytes, file.length);
	writer_free(&writer);
	text_free(&file);
	return 0;
}
