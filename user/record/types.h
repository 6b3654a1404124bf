/* SPDX-License-Identifier: GPL-2.0-only */
/* All that is true of each type of record: its fields, how it travels, and who may read it. */
#pragma once

#include "record/record.h"

enum field_form {
	FIELD_END,
	FIELD_NUMBER,
	FIELD_ID,      /* 64 random bits, which a varint would only lengthen */
	FIELD_BYTES,   /* all of an array */
	FIELD_STRING,  /* an array up to its NUL */
	FIELD_PATH,    /* up to the record's size */
	FIELD_NUMBERS, /* an array of 64-bit ones */
	FIELD_LOSSES,  /* numbers, up to the end */
};

struct field {
	__u16 form;
	__u16 offset;
	__u16 size;
};

enum type_flag {
	/* It is about the node or the job, moves no clock, and may come out of order. */
	TYPE_FACT = 1 << 0,
	/* It tells of something that a watched job may be using, whichever process made it. */
	TYPE_FROM_ANYONE = 1 << 1,
	/* Every job that uses its segment gets it. */
	TYPE_CHANGES_SEGMENT = 1 << 2,
	/* It answers a question, and goes to the job that asked. */
	TYPE_ANSWER = 1 << 3,
	/* It cannot matter to another node, so a replay need not keep it in step with theirs. */
	TYPE_LOCAL = 1 << 4,
	/* The same, once its segment has a number. */
	TYPE_LOCAL_IF_NUMBERED = 1 << 5,
	/* A recording that is short of room keeps it: always; or ahead of routine records. */
	TYPE_ALWAYS_KEPT = 1 << 6,
	TYPE_FAILURE = 1 << 7,
	/* Without its segment's earlier records, it would have no name. */
	TYPE_NEEDS_SEGMENT = 1 << 8,
	/* Its uid is that of another user, although its job is the reader's. */
	TYPE_ABOUT_OTHERS = 1 << 9,
};

/* Whose records of a type may enter a user's recording. The default is the strictest. */
enum privacy {
	OF_OWNER_ONLY,
	OF_OWN_JOB, /* root's processes in the job too */
	OF_ANYONE,  /* without the other user's process name, and without `private_text` */
};

struct record_type_info {
	size_t size;
	const struct field *fields; /* NULL for a type that is never recorded */
	__u32 flags;
	enum privacy privacy;
	struct field error;	   /* if this is not 0, the record counts as a TYPE_FAILURE */
	struct field private_text; /* a string or a path */
	const char *stand_in;	   /* for that text */
};

extern const struct record_type_info record_types[256];
extern const struct field actor_fields[];

static inline bool record_is(const union record *record, enum type_flag flags)
{
	return record_types[record->header.type].flags & flags;
}

bool record_is_failure(const union record *record);

/*
 * The record as the recording of that job and owner may hold it: itself, a copy that is valid until
 * the next call, or NULL.
 */
const union record *record_for_owner(const union record *record, __u32 job, __u32 owner);
