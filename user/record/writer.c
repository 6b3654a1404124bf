// SPDX-License-Identifier: GPL-2.0-only
#include "record/writer.h"

#include <endian.h>
#include <string.h>
#include <sys/random.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 1
#define LEAST_BETWEEN_CHECKPOINTS (256 << 10)
#define EVENTS_FOR_EACH_CHECKPOINT_BYTE 32

void writer_resume(struct writer *writer, struct text *out, struct position position)
{
	__u32 version = htole32(FORMAT_VERSION);

	*writer = (struct writer){.out = out, .sequence = position.sequence, .size = position.size};
	memcpy(writer->nonce, position.nonce, NONCE_SIZE);
	text_add_bytes(out, FILE_SIGNATURE, SIGNATURE_SIZE);
	text_add_bytes(out, (const char *)&version, sizeof(version));
	text_add_bytes(out, (const char *)writer->nonce, NONCE_SIZE);
}

void writer_open(struct writer *writer, struct text *out)
{
	struct position start = {.size = FILE_HEADER_SIZE};

	/* A job could put a whole block in a file's name. It cannot guess this. */
	if (getrandom(start.nonce, NONCE_SIZE, 0) != NONCE_SIZE)
		or_out_of_memory(NULL);
	writer_resume(writer, out, start);
}

void writer_free(struct writer *writer)
{
	text_free(&writer->block);
}

static ZSTD_CCtx *compressor(void)
{
	static ZSTD_CCtx *context;

	if (!context) {
		context = or_out_of_memory(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
	}
	return context;
}

void writer_flush(struct writer *writer)
{
	struct text *block = &writer->block;
	size_t size = ZSTD_compressBound(block->length);

	if (!block->length)
		return;
	size = ZSTD_compress2(compressor(), text_make_room(writer->out, size), size, block->bytes,
			      block->length);
	/* With that much room, only its own allocations can fail. */
	if (ZSTD_isError(size))
		or_out_of_memory(NULL);
	writer->out->length += size;
	writer->size += size;
	block->length = 0;
}

struct writer writer_mark(struct writer *writer)
{
	writer_flush(writer);
	return *writer;
}

void writer_rewind(struct writer *writer, struct writer mark)
{
	writer->out->length -= writer->size - mark.size;
	mark.block = writer->block;
	mark.block.length = 0;
	*writer = mark;
}

static __u8 *begin_block(struct writer *writer, __u8 *to)
{
	writer->previous = (struct record_header){0};
	to = mempcpy(to, writer->nonce, NONCE_SIZE);
	return put_number(put_number(to, writer->sequence++), writer->kind);
}

static void change_kind(struct writer *writer, enum block_kind kind)
{
	writer_flush(writer);
	writer->kind = kind;
	writer->checkpoint_size = writer->since_checkpoint;
	writer->since_checkpoint = 0;
}

void writer_put(void *context, const union record *record)
{
	struct writer *writer = context;
	__u8 *start, *end;

	/* A checkpoint opens with the first record over again. */
	if (record->header.type == RECORD_WATCH_START && writer->sequence)
		change_kind(writer, BLOCK_OF_CHECKPOINT);
	if (writer->block.length + MAX_ENCODED_RECORD > MAX_BLOCK_SIZE)
		writer_flush(writer);
	start = (__u8 *)text_make_room(&writer->block, MAX_ENCODED_RECORD);
	end = writer->block.length ? start : begin_block(writer, start);
	end = put_record(end, record, &writer->previous);
	writer->block.length += end - start;
	writer->since_checkpoint += end - start;
	if (record->header.type == RECORD_CHECKPOINT_END)
		change_kind(writer, BLOCK_OF_EVENTS);
}

bool writer_wants_checkpoint(const struct writer *writer)
{
	return writer->since_checkpoint >= LEAST_BETWEEN_CHECKPOINTS &&
	       writer->since_checkpoint >=
		       writer->checkpoint_size * EVENTS_FOR_EACH_CHECKPOINT_BYTE;
}
