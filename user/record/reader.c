// SPDX-License-Identifier: GPL-2.0-only
#include "record/reader.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define MAX_FRAME_SIZE ZSTD_COMPRESSBOUND(MAX_BLOCK_SIZE)

enum stage { BEFORE_START, START_IS_READY, READING, OVER };

struct reader {
	FILE *file;
	char *name;
	int error;
	__u64 bytes_read; /* a rewind clears from here up to the record */
	__u8 nonce[NONCE_SIZE];
	enum stage stage;
	bool goes_on; /* after its end */

	__u64 next_sequence;
	__u64 damaged; /* blocks not yet told of */
	__u64 all_damaged;
	bool needs_resync;
	bool resyncing;
	bool has_bad_frame; /* since the last good one */

	struct cursor input;
	struct cursor block;
	enum block_kind kind;
	struct record_header previous;
	union record record;
	__u8 input_bytes[2 * MAX_FRAME_SIZE];
	__u8 block_bytes[MAX_BLOCK_SIZE];
};

/* Gives how many bytes are at hand: a whole frame, unless the file ends first. */
static size_t fill(struct reader *reader)
{
	size_t have = reader->input.end - reader->input.at, got;

	if (have >= MAX_FRAME_SIZE || feof(reader->file) || reader->error)
		return have;
	memmove(reader->input_bytes, reader->input.at, have);
	got = fread(reader->input_bytes + have, 1, sizeof(reader->input_bytes) - have,
		    reader->file);
	reader->error = ferror(reader->file) ? errno : 0;
	reader->bytes_read += got;
	reader->input.at = reader->input_bytes;
	reader->input.end = reader->input_bytes + have + got;
	return have + got;
}

/* Takes the frame at the start of the input, if it is a sound one of this recording's. */
static bool take_frame(struct reader *reader, size_t have)
{
	size_t frame = ZSTD_findFrameCompressedSize(reader->input.at, have);

	if (ZSTD_isError(frame))
		return false;
	reader->has_bad_frame = !open_block(&reader->block, reader->block_bytes, MAX_BLOCK_SIZE,
					    reader->input.at, frame, reader->nonce);
	if (reader->has_bad_frame)
		return false;
	reader->input.at += frame;
	return true;
}

static bool find_frame(struct reader *reader)
{
	const size_t magic_size = sizeof(FRAME_MAGIC) - 1;
	size_t have;

	while ((have = fill(reader)) > magic_size) {
		const __u8 *next;

		if (take_frame(reader, have))
			return true;
		next = memmem(reader->input.at + 1, have - 1, FRAME_MAGIC, magic_size);
		reader->input.at = next ? next : reader->input.end - (magic_size - 1);
	}
	return false;
}

static void note_damage(struct reader *reader, __u64 blocks)
{
	reader->damaged += blocks;
	reader->all_damaged += blocks;
	reader->needs_resync = true;
	reader->resyncing = false;
}

static bool next_block(struct reader *reader)
{
	__u64 sequence;

	do {
		if (!find_frame(reader))
			return false;
		sequence = get_number(&reader->block);
	} while (sequence < reader->next_sequence);
	if (sequence > reader->next_sequence)
		note_damage(reader, sequence - reader->next_sequence);
	reader->next_sequence = sequence + 1;
	reader->kind = min_u64(get_number(&reader->block), BLOCK_OF_CHECKPOINT + 1);
	reader->previous = (struct record_header){0};
	return true;
}

/* A checkpoint says nothing new to a reader that has missed nothing. */
static bool is_wanted(struct reader *reader, int type)
{
	bool in_checkpoint = reader->kind == BLOCK_OF_CHECKPOINT;

	if (type == RECORD_WATCH_START || reader->stage == BEFORE_START)
		return type == RECORD_WATCH_START && reader->stage == BEFORE_START;
	if (!in_checkpoint)
		return reader->kind == BLOCK_OF_EVENTS;
	if (type == RECORD_CHECKPOINT_BEGIN)
		reader->resyncing = reader->needs_resync;
	if (type != RECORD_CHECKPOINT_END || !reader->resyncing)
		return reader->resyncing;
	reader->resyncing = reader->needs_resync = false;
	return true;
}

static const union record *tell_damage(struct reader *reader)
{
	reader->record.lost = (struct record_lost){
		.header = make_header(RECORD_LOST, sizeof(reader->record.lost), 0, NO_JOB),
		.counts[LOSS_DAMAGE] = reader->damaged,
	};
	reader->damaged = 0;
	return &reader->record;
}

/* NULL at the end of the file. */
static const union record *next_in_file(struct reader *reader)
{
	for (;;) {
		if (reader->damaged && reader->stage == READING)
			return tell_damage(reader);
		if (reader->block.malformed) {
			reader->block = (struct cursor){0};
			note_damage(reader, 1);
		} else if (reader->block.at == reader->block.end) {
			if (next_block(reader))
				continue;
			if (!reader->has_bad_frame)
				return NULL;
			reader->has_bad_frame = false;
			note_damage(reader, 1);
		} else if (get_record(&reader->block, &reader->record, &reader->previous) &&
			   is_wanted(reader, reader->record.header.type)) {
			return &reader->record;
		}
	}
}

const union record *reader_next(struct reader *reader)
{
	union record *record = &reader->record;

	if (reader->stage == OVER)
		return NULL;
	if (reader->stage == READING && !next_in_file(reader))
		record->watch_end = (struct record_watch_end){
			make_header(RECORD_WATCH_END, sizeof(record->watch_end), 0, NO_JOB), true};
	reader->stage = record->header.type == RECORD_WATCH_END ? OVER : READING;
	reader->goes_on = reader->stage == OVER && !record->watch_end.cut_short && fill(reader);
	return record;
}

/* Gives what is wrong with the file, to be freed; NULL if nothing is, or it cannot be read. */
static char *read_start(struct reader *reader)
{
	size_t have;
	__u32 version;

	reader->input.at = reader->input.end = reader->input_bytes;
	have = fill(reader);
	if (reader->error)
		return NULL;
	if (have < FILE_HEADER_SIZE ||
	    memcmp(reader->input.at, FILE_SIGNATURE, SIGNATURE_SIZE) != 0)
		return formatted("is %s; give a file that --record wrote",
				 have ? "not a shmwatch recording" : "empty");
	memcpy(&version, reader->input.at + SIGNATURE_SIZE, sizeof(version));
	if (!version || le32toh(version) > FORMAT_VERSION)
		return formatted("has format version %u, and this shmwatch reads only up to "
				 "version %d; use a newer one",
				 le32toh(version), FORMAT_VERSION);
	reader->input.at += FILE_HEADER_SIZE;
	memcpy(reader->nonce, reader->input.at - NONCE_SIZE, NONCE_SIZE);
	if (next_in_file(reader))
		reader->stage = START_IS_READY;
	else if (!reader->error)
		return duplicate("is damaged, or was cut short at its very start, and nothing in "
				 "it can be read; look for another copy");
	return NULL;
}

bool reader_rewind(struct reader *reader)
{
	char *fault;

	if (reader->stage != BEFORE_START && fseek(reader->file, 0, SEEK_SET))
		reader->error = errno;
	memset(&reader->bytes_read, 0,
	       offsetof(struct reader, record) - offsetof(struct reader, bytes_read));
	fault = read_start(reader);
	if (fault && reader->name)
		say("%s %s", reader->name, fault);
	free(fault);
	return reader->stage == START_IS_READY;
}

struct reader *reader_open(FILE *file, const char *name)
{
	struct reader *reader = allocate(sizeof(*reader));

	reader->file = file;
	reader->name = name ? escaped(name) : NULL;
	if (reader_rewind(reader))
		return reader;
	reader_close(reader);
	return NULL;
}

bool reader_is_copy(const struct reader *a, const struct reader *b)
{
	return !memcmp(a->nonce, b->nonce, NONCE_SIZE);
}

struct position reader_position(const struct reader *reader)
{
	struct position position = {.sequence = reader->next_sequence, .size = reader->bytes_read};

	memcpy(position.nonce, reader->nonce, NONCE_SIZE);
	return position;
}

static void tell_faults(const struct reader *reader)
{
	if (reader->error)
		say("cannot read %s (%s); give a file that --record wrote", reader->name,
		    strerror(reader->error));
	if (reader->goes_on)
		say("%s goes on after its end, and the rest is not read; give each recording as a "
		    "file of its own",
		    reader->name);
	if (reader->all_damaged && reader->stage != BEFORE_START)
		say("%s is damaged, and %llu of its blocks are missing from what is shown; look "
		    "for another copy",
		    reader->name, reader->all_damaged);
}

bool reader_close(struct reader *reader)
{
	bool whole = !reader->error;

	if (reader->name)
		tell_faults(reader);
	(void)fclose(reader->file);
	free(reader->name);
	free(reader);
	return whole;
}
