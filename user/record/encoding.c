// SPDX-License-Identifier: GPL-2.0-only
#include "record/encoding.h"

#include "record/types.h"

#include <endian.h>
#include <string.h>
#include <zstd.h>

__u8 *put_number(__u8 *to, __u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*to++ = number | 0x80;
	*to++ = number;
	return to;
}

__u64 get_number(struct cursor *from)
{
	__u64 number = 0;

	if (from->at == from->end)
		return 0;
	for (int shift = 0; shift < 64 && from->at < from->end; shift += 7) {
		number |= (__u64)(*from->at & 0x7f) << shift;
		if (!(*from->at++ & 0x80))
			return number;
	}
	from->malformed = true;
	return 0;
}

static __u64 load(const void *at, size_t size)
{
	switch (size) {
	case 1:
		return *(const __u8 *)at;
	case 2:
		return *(const __u16 *)at;
	case 4:
		return *(const __u32 *)at;
	default:
		return *(const __u64 *)at;
	}
}

static void store(void *at, size_t size, __u64 value)
{
	if (size == 1)
		*(__u8 *)at = value;
	else if (size == 2)
		*(__u16 *)at = value;
	else if (size == 4)
		*(__u32 *)at = value;
	else
		*(__u64 *)at = value;
}

static __u8 *put_counted(__u8 *to, const void *bytes, size_t size)
{
	return mempcpy(put_number(to, size), bytes, size);
}

static __u8 *put_fields(__u8 *to, const union record *record, const struct field *field)
{
	for (; field->form != FIELD_END; field++) {
		const char *value = (const char *)record + field->offset;

		if (field->form == FIELD_NUMBER)
			to = put_number(to, load(value, field->size));
		else if (field->form == FIELD_ID)
			to = mempcpy(to, &(__u64){htole64(load(value, 8))}, 8);
		else if (field->form == FIELD_BYTES)
			to = mempcpy(to, value, field->size);
		else if (field->form == FIELD_STRING)
			to = put_counted(to, value, strnlen(value, field->size - 1));
		else if (field->form == FIELD_PATH)
			to = put_counted(to, value, record->header.size - field->offset - 1);
		else
			for (size_t at = 0; at < field->size; at += 8)
				to = put_number(to, load(value + at, 8));
	}
	return to;
}

static bool same_actor(const struct record_header *a, const struct record_header *b)
{
	return a->pid == b->pid && a->cgroup == b->cgroup && a->watched == b->watched &&
	       a->ppid == b->ppid && a->uid == b->uid && !memcmp(a->comm, b->comm, COMM_SIZE);
}

__u8 *put_record(__u8 *to, const union record *record, struct record_header *previous)
{
	const struct record_header *header = &record->header;
	const struct record_type_info *layout = &record_types[header->type];
	__u64 step = header->time - previous->time;
	bool new_actor = !same_actor(header, previous);
	__u8 *body = to + 3, *end;

	if (!layout->fields)
		return to;
	end = put_number(body, step << 1 ^ -(step >> 63));
	*end++ = new_actor;
	if (new_actor)
		end = put_fields(end, record, actor_fields);
	end = put_fields(end, record, layout->fields);
	to[0] = header->type;
	to[1] = (end - body) & 0xff;
	to[2] = (end - body) >> 8;
	*previous = *header;
	return end;
}

static void get_bytes(struct cursor *from, void *to, __u64 size)
{
	if (size > (__u64)(from->end - from->at)) {
		from->malformed |= from->at != from->end;
		memset(to, 0, size);
		return;
	}
	memcpy(to, from->at, size);
	from->at += size;
}

/* Gives its size with the NUL that is added. */
static size_t get_counted(struct cursor *from, char *to, size_t room)
{
	__u64 size = get_number(from);

	if (size >= room || size > (__u64)(from->end - from->at)) {
		from->malformed = true;
		size = 0;
	}
	get_bytes(from, to, size);
	to[size] = '\0';
	return size + 1;
}

/* A kind of loss that this version does not know must still be counted. */
static void get_losses(struct cursor *from, __u64 counts[LOSS_COUNT])
{
	for (int loss = 0; from->at < from->end; loss++)
		counts[loss < LOSS_COUNT ? loss : LOSS_DAMAGE] += get_number(from);
}

static void get_fields(struct cursor *from, union record *record, const struct field *field)
{
	for (; field->form != FIELD_END; field++) {
		char *value = (char *)record + field->offset;

		if (field->form == FIELD_NUMBER)
			store(value, field->size, get_number(from));
		else if (field->form == FIELD_ID || field->form == FIELD_BYTES)
			get_bytes(from, value, field->size);
		else if (field->form == FIELD_STRING)
			get_counted(from, value, field->size);
		else if (field->form == FIELD_PATH)
			record->header.size += get_counted(from, value, field->size);
		else if (field->form == FIELD_LOSSES)
			get_losses(from, record->lost.counts);
		else
			for (size_t at = 0; at < field->size; at += 8)
				store(value + at, 8, get_number(from));
		if (field->form == FIELD_ID)
			store(value, 8, le64toh(load(value, 8)));
	}
}

bool get_record(struct cursor *from, union record *record, struct record_header *previous)
{
	size_t left = from->end - from->at;
	size_t size = left < 3 ? left : 3 + (size_t)(from->at[1] | from->at[2] << 8);
	const struct record_type_info *layout;
	struct cursor body;
	__u64 step;

	if (left < 3 || size > left) {
		from->malformed = true;
		return false;
	}
	layout = &record_types[from->at[0]];
	body = (struct cursor){from->at + 3, from->at + size, false};
	record->header = *previous;
	record->header.type = from->at[0];
	record->header.size = layout->size;
	from->at += size;

	step = get_number(&body);
	record->header.time += step >> 1 ^ -(step & 1);
	if (get_number(&body)) {
		memset(record->header.comm, 0, COMM_SIZE);
		get_fields(&body, record, actor_fields);
	}
	*previous = record->header;
	if (layout->fields) {
		memset(&record->header + 1, 0, layout->size - sizeof(record->header));
		get_fields(&body, record, layout->fields);
	}
	from->malformed |= body.malformed;
	return layout->fields && !body.malformed;
}

bool open_block(struct cursor *block, __u8 *room, size_t room_size, const __u8 *frame, size_t size,
		const __u8 nonce[NONCE_SIZE])
{
	static _Thread_local ZSTD_DCtx *context;

	if (!context)
		context = or_out_of_memory(ZSTD_createDCtx());
	size = ZSTD_decompressDCtx(context, room, room_size, frame, size);
	if (ZSTD_isError(size) || size < NONCE_SIZE || memcmp(room, nonce, NONCE_SIZE) != 0)
		return false;
	*block = (struct cursor){room + NONCE_SIZE, room + size, false};
	return true;
}
