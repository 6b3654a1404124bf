/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns records into the bytes of a recording. It does no I/O. */
#pragma once

#include "record/encoding.h"

struct writer {
	struct text *out; /* whole blocks are added to it */
	__u8 nonce[NONCE_SIZE];
	__u64 sequence;
	__u64 size; /* of the file so far */

	/* The block being filled. */
	struct text block;
	enum block_kind kind;
	struct record_header previous;

	/* Bytes before compression. */
	__u64 since_checkpoint;
	__u64 checkpoint_size;
};

/* Adds the file's header to `out`. */
void writer_open(struct writer *writer, struct text *out);
/* Adds the same header as the file has, which the caller then need not write. */
void writer_resume(struct writer *writer, struct text *out, struct position position);
void writer_free(struct writer *writer);

/* Its context is the writer. */
record_consumer writer_put;

/* Ends the block that is being filled, if any. */
void writer_flush(struct writer *writer);

/* Ends the block, and gives a place to go back to. `out` must not be emptied meanwhile. */
struct writer writer_mark(struct writer *writer);
/* Takes back all that was written since the mark. */
void writer_rewind(struct writer *writer, struct writer mark);

/* Whether enough has been written since the last checkpoint to make one cheap by comparison. */
bool writer_wants_checkpoint(const struct writer *writer);
