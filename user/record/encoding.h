/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as bytes that mean the same on every machine. docs/recording.md has the format. */
#pragma once

#include "record/record.h"

#define FORMAT_VERSION 2

/* A skippable zstd frame: its magic and size, our name, the version, and the nonce. */
#define FILE_SIGNATURE "\x5b\x2a\x4d\x18\x14\0\0\0shmwatch"
#define SIGNATURE_SIZE (sizeof(FILE_SIGNATURE) - 1)
#define NONCE_SIZE 8
#define FILE_HEADER_SIZE (SIGNATURE_SIZE + 4 + NONCE_SIZE)

#define FRAME_MAGIC "\x28\xb5\x2f\xfd"

/* Before compression. */
#define MAX_BLOCK_SIZE (64 << 10)
#define MAX_ENCODED_RECORD (sizeof(union record) + 256)

enum block_kind { BLOCK_OF_EVENTS, BLOCK_OF_CHECKPOINT };

/* Each gives the end of what it wrote. */
__u8 *put_number(__u8 *to, __u64 number);
/* `previous` is the header before it in the block, or zeros; it becomes this one. */
__u8 *put_record(__u8 *to, const union record *record, struct record_header *previous);

/* Reading past the end gives zeros, as for a field that an older writer did not have. */
struct cursor {
	const __u8 *at;
	const __u8 *end;
	bool malformed;
};

__u64 get_number(struct cursor *from);

/* False if it is of a type that this version does not know, or is malformed. */
bool get_record(struct cursor *from, union record *record, struct record_header *previous);

/*
 * Decompresses a whole frame into `room`, and points the cursor at what follows the nonce. False
 * unless it is a sound block of the recording that has this nonce.
 */
bool open_block(struct cursor *block, __u8 *room, size_t room_size, const __u8 *frame, size_t size,
		const __u8 nonce[NONCE_SIZE]);

/* Where a recording has got to, for a writer to go on from. */
struct position {
	__u8 nonce[NONCE_SIZE];
	__u64 sequence;
	__u64 size;
};
