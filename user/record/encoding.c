// SPDX-License-Identifier: GPL-2.0-only
#include "record/encoding.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum form {
	END,
	NUMBER,
	ID,	 /* 64 random bits, which a varint would only lengthen */
	BYTES,	 /* all of an array */
	STRING,	 /* an array up to its NUL */
	PATH,	 /* up to the record's size */
	NUMBERS, /* an array of 64-bit ones */
	LOSSES,	 /* numbers, up to the end */
};

struct field {
	__u16 form;
	__u16 offset;
	__u16 size;
};

/* A released list may grow at its end, and change in no other way. */
/* clang-format off */
#define F(form, member) {form, offsetof(union record, member), sizeof(((union record *)0)->member)}
#define N(member) F(NUMBER, member)
#define SEGMENT(of) F(ID, of.segment.id), N(of.segment.bytes), N(of.segment.resident), \
	N(of.segment.links), N(of.segment.flags)
#define ENDPOINT(of) F(BYTES, of.address), N(of.port), N(of.known)
#define RSS(of) N(of.rss.anon), N(of.rss.shmem), N(of.rss.file)
#define TEXT N(path.flags), F(PATH, path.text)

#define LAYOUT(member, ...) \
	{sizeof(((union record *)0)->member), (const struct field[]){__VA_ARGS__, {END, 0, 0}}}
#define BARE {sizeof(struct record_bare), (const struct field[]){{END, 0, 0}}}
#define PATH_LAYOUT(...) \
	{offsetof(struct record_path, text), (const struct field[]){__VA_ARGS__, {END, 0, 0}}}
#define OF_SEGMENT LAYOUT(segment, SEGMENT(segment))
#define OF_RANGE LAYOUT(range, N(range.address), N(range.length), N(range.call))
#define OF_CONNECT LAYOUT(connect, F(ID, connect.id), N(connect.started), ENDPOINT(connect.local), \
	ENDPOINT(connect.remote), F(STRING, connect.interface), N(connect.error), N(connect.network))

static const struct field actor_fields[] = {
	N(header.watched), N(header.job), N(header.step), N(header.pid), N(header.ppid),
	N(header.uid), F(STRING, header.comm), {END, 0, 0},
};

static const struct layout {
	size_t size;
	const struct field *fields;
} layouts[UINT8_MAX + 1] = {
	[RECORD_FORK] = LAYOUT(fork, N(fork.started), N(fork.forker), N(fork.shares_memory),
		N(fork.forker_has_threads)),
	[RECORD_ADOPT] = BARE,
	[RECORD_EXEC] = PATH_LAYOUT(TEXT),
	[RECORD_EXIT] = LAYOUT(exit, N(exit.started), N(exit.peak_rss), N(exit.job_watermark),
		N(exit.job_usage), N(exit.job_limit), N(exit.wait_status)),
	[RECORD_SIGNAL] = LAYOUT(signal, SEGMENT(signal), N(signal.address), N(signal.offset),
		N(signal.tmpfs_size), N(signal.tmpfs_free), N(signal.number), N(signal.sender),
		F(STRING, signal.sender_comm)),
	[RECORD_OOM_KILL] = LAYOUT(oom_kill, RSS(oom_kill), N(oom_kill.limit), N(oom_kill.scope)),
	[RECORD_SEGMENT] = PATH_LAYOUT(SEGMENT(path), N(path.identity.inode),
		N(path.identity.device), N(path.identity.ipc_namespace), N(path.identity.owner),
		F(ID, path.name_id), TEXT),
	[RECORD_RESIZE] = OF_SEGMENT,
	[RECORD_FREE] = OF_SEGMENT,
	[RECORD_UNLINK] = PATH_LAYOUT(SEGMENT(path), F(ID, path.name_id), N(path.error), TEXT),
	[RECORD_NAME] = PATH_LAYOUT(SEGMENT(path), F(ID, path.name_id), TEXT),
	[RECORD_MAP] = LAYOUT(map, SEGMENT(map), N(map.address), N(map.length), N(map.offset),
		F(ID, map.attachment), N(map.call), N(map.fixed), N(map.dont_fork)),
	[RECORD_UNMAP] = OF_RANGE,
	[RECORD_ADVISE] = OF_RANGE,
	[RECORD_REMAP] = LAYOUT(remap, N(remap.old_address), N(remap.old_length),
		N(remap.new_address), N(remap.new_length), N(remap.keeps_old), N(remap.fixed),
		N(remap.moved_several), N(remap.source_reused), F(ID, remap.segment_id)),
	[RECORD_CALL_FAILED] = LAYOUT(failure, SEGMENT(failure), N(failure.bytes), N(failure.call),
		N(failure.error), N(failure.subject), N(failure.sysv), N(failure.shortage.limit),
		N(failure.shortage.used), N(failure.shortage.resource)),
	[RECORD_OPEN_FAILED] = PATH_LAYOUT(N(path.open_files), N(path.error), TEXT),
	[RECORD_CONNECT_START] = OF_CONNECT,
	[RECORD_CONNECT_END] = OF_CONNECT,
	[RECORD_LISTEN] = LAYOUT(listen, F(ID, listen.id), ENDPOINT(listen.local), N(listen.call),
		N(listen.error), N(listen.network)),
	[RECORD_SAMPLE] = OF_SEGMENT,
	[RECORD_PROCESS] = LAYOUT(process, N(process.started), F(ID, process.memory_id),
		RSS(process), N(process.peak_rss), N(process.is_snapshot),
		N(process.may_share_memory)),
	[RECORD_DESCRIPTOR] = OF_SEGMENT,
	[RECORD_PROCESS_DONE] = BARE,
	[RECORD_INTERFACE] = LAYOUT(interface, ENDPOINT(interface.address), N(interface.network),
		F(STRING, interface.name), F(STRING, interface.host)),
	[RECORD_PORT_HOLDER] = LAYOUT(port_holder, N(port_holder.network), N(port_holder.port),
		N(port_holder.listens)),

	[RECORD_WATCH_START] = LAYOUT(watch_start, N(watch_start.clock_offset),
		N(watch_start.subject), F(STRING, watch_start.node), F(STRING, watch_start.boot_id),
		N(watch_start.missing_hooks)),
	[RECORD_WATCH_END] = LAYOUT(watch_end, N(watch_end.cut_short)),
	[RECORD_JOB_START] = LAYOUT(job_start, N(job_start.run), N(job_start.joined_late),
		N(job_start.only_some_steps)),
	[RECORD_JOB_END] = BARE,
	[RECORD_MEMORY] = LAYOUT(memory, N(memory.use.anon), N(memory.use.shmem),
		N(memory.use.cache), N(memory.use.kernel), N(memory.use.limit)),
	[RECORD_PROCESS_GONE] = BARE,
	[RECORD_LIST_HOLDERS] = BARE,
	[RECORD_LOST] = LAYOUT(lost, F(LOSSES, lost.counts)),
	[RECORD_ALLOCATION] = LAYOUT(allocation, N(allocation.cpus), N(allocation.node_count),
		F(STRING, allocation.nodes)),
	[RECORD_FILESYSTEM] = LAYOUT(filesystem, N(filesystem.device), F(STRING, filesystem.point)),
	[RECORD_OCCUPANT] = LAYOUT(occupant, N(occupant.files), N(occupant.bytes),
		N(occupant.device), F(STRING, occupant.largest), N(occupant.job)),
	[RECORD_CHECKPOINT_BEGIN] = BARE,
	[RECORD_CHECKPOINT_END] = BARE,
	[RECORD_TOTALS] = LAYOUT(totals, F(NUMBERS, totals.events), F(NUMBERS, totals.failures),
		N(totals.processes), N(totals.segments), N(totals.connects), N(totals.freed),
		N(totals.peak)),
};
/* clang-format on */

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
	for (; field->form != END; field++) {
		const char *value = (const char *)record + field->offset;

		if (field->form == NUMBER)
			to = put_number(to, load(value, field->size));
		else if (field->form == ID)
			to = mempcpy(to, &(__u64){htole64(load(value, 8))}, 8);
		else if (field->form == BYTES)
			to = mempcpy(to, value, field->size);
		else if (field->form == STRING)
			to = put_counted(to, value, strnlen(value, field->size - 1));
		else if (field->form == PATH)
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
	const struct layout *layout = &layouts[header->type];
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
	for (; field->form != END; field++) {
		char *value = (char *)record + field->offset;

		if (field->form == NUMBER)
			store(value, field->size, get_number(from));
		else if (field->form == ID || field->form == BYTES)
			get_bytes(from, value, field->size);
		else if (field->form == STRING)
			get_counted(from, value, field->size);
		else if (field->form == PATH)
			record->header.size += get_counted(from, value, field->size);
		else if (field->form == LOSSES)
			get_losses(from, record->lost.counts);
		else
			for (size_t at = 0; at < field->size; at += 8)
				store(value + at, 8, get_number(from));
		if (field->form == ID)
			store(value, 8, le64toh(load(value, 8)));
	}
}

bool get_record(struct cursor *from, union record *record, struct record_header *previous)
{
	size_t left = from->end - from->at;
	size_t size = left < 3 ? left : 3 + (size_t)(from->at[1] | from->at[2] << 8);
	const struct layout *layout;
	struct cursor body;
	__u64 step;

	if (left < 3 || size > left) {
		from->malformed = true;
		return false;
	}
	layout = &layouts[from->at[0]];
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
