// SPDX-License-Identifier: GPL-2.0-only
#include "output/columns.h"

#include "base/units.h"

#include <string.h>
#include <time.h>

#define SHORT_TEXT_WIDTH 16

/* clang-format off */
#define COLUMN(name, type, field, width) {name, offsetof(struct ROW, field), CELL_##type, width}
#define JOB_COLUMNS \
	COLUMN("node", TEXT, of.node, 10), \
	COLUMN("job", NUMBER, of.job, 8), \
	COLUMN("run", NUMBER, of.run, 3)
#define PROCESS_COLUMNS \
	COLUMN("step", STEP, process.step, 6), \
	COLUMN("pid", NUMBER, process.pid, 7), \
	COLUMN("ppid", NUMBER, process.ppid, 7), \
	COLUMN("uid", NUMBER, process.uid, 6), \
	COLUMN("comm", TEXT, process.comm, 15)

#define ROW event
static const struct column event_columns[] = {
	COLUMN("time", TIME, time, 27),
	COLUMN("elapsed", SECONDS, elapsed, 12),
	JOB_COLUMNS,
	PROCESS_COLUMNS,
	COLUMN("event", TEXT, event, 13),
	COLUMN("segment", NUMBER, segment, 7),
	COLUMN("name", TEXT, name, 40),
	COLUMN("address", ADDRESS, address, 14),
	COLUMN("bytes", NUMBER, bytes, 12),
	COLUMN("resident", NUMBER, resident, 12),
	COLUMN("local", ENDPOINT, local, 21),
	COLUMN("remote", ENDPOINT, remote, 21),
	COLUMN("errno", ERRNO, error, 13),
	COLUMN("status", STATUS, status, 7),
	COLUMN("duration", SECONDS, duration, 12),
	COLUMN("actor_job", JOB, actor_job, 9),
	COLUMN("detail", TEXT, detail, 11),
};
#undef ROW

#define ROW segment_row
static const struct column segment_columns[] = {
	JOB_COLUMNS,
	COLUMN("segment", NUMBER, segment, 0),
	COLUMN("kind", TEXT, kind, 0),
	COLUMN("name", TEXT, name, 0),
	COLUMN("creator_pid", NUMBER, creator_pid, 0),
	COLUMN("created", TIME, created, 0),
	COLUMN("first_mapped", TIME, first_mapped, 0),
	COLUMN("unlinked", TIME, unlinked, 0),
	COLUMN("last_unmapped", TIME, last_unmapped, 0),
	COLUMN("freed", TIME, freed, 0),
	COLUMN("bytes", NUMBER, bytes, 0),
	COLUMN("peak_resident", NUMBER, peak_resident, 0),
	COLUMN("mappers", NUMBER, mappers, 0),
	COLUMN("state", TEXT, state, 0),
};
#undef ROW

#define ROW connection_row
static const struct column connection_columns[] = {
	JOB_COLUMNS,
	COLUMN("step", STEP, process.step, 0),
	COLUMN("pid", NUMBER, process.pid, 0),
	COLUMN("comm", TEXT, process.comm, 0),
	COLUMN("started", TIME, started, 0),
	COLUMN("duration", SECONDS, duration, 0),
	COLUMN("local", ENDPOINT, local, 0),
	COLUMN("remote", ENDPOINT, remote, 0),
	COLUMN("interface", TEXT, interface, 0),
	COLUMN("errno", ERRNO, error, 0),
};
#undef ROW

#define ROW process_row
static const struct column process_columns[] = {
	JOB_COLUMNS,
	PROCESS_COLUMNS,
	COLUMN("started", TIME, started, 0),
	COLUMN("ended", TIME, ended, 0),
	COLUMN("status", STATUS, status, 0),
	COLUMN("peak_rss", NUMBER, peak_rss, 0),
	COLUMN("program", TEXT, process.program, 0),
	COLUMN("rank", NUMBER, process.rank, 0),
	COLUMN("cpu", SECONDS, cpu, 0),
};
#undef ROW

#define ROW memory_row
static const struct column memory_columns[] = {
	JOB_COLUMNS,
	COLUMN("time", TIME, time, 0),
	COLUMN("anon", NUMBER, use.anon, 0),
	COLUMN("shmem", NUMBER, use.shmem, 0),
	COLUMN("shmem_deleted", NUMBER, shmem_deleted, 0),
	COLUMN("cache", NUMBER, use.cache, 0),
	COLUMN("kernel", NUMBER, use.kernel, 0),
	COLUMN("limit", NUMBER, use.limit, 0),
	COLUMN("cpu", SECONDS, cpu, 0),
};
#undef ROW

#define ROW holder_row
static const struct column holder_columns[] = {
	JOB_COLUMNS,
	COLUMN("time", TIME, time, 0),
	COLUMN("segment", NUMBER, segment, 0),
	COLUMN("kind", TEXT, kind, 0),
	COLUMN("name", TEXT, name, 0),
	COLUMN("state", TEXT, state, 0),
	COLUMN("device", DEVICE, device, 0),
	COLUMN("inode", NUMBER, inode, 0),
	COLUMN("bytes", NUMBER, bytes, 0),
	COLUMN("resident", NUMBER, resident, 0),
	COLUMN("step", STEP, process.step, 0),
	COLUMN("pid", NUMBER, process.pid, 0),
	COLUMN("comm", TEXT, process.comm, 0),
	COLUMN("how", TEXT, how, 0),
	COLUMN("address", ADDRESS, address, 0),
	COLUMN("length", NUMBER, length, 0),
};
#undef ROW
/* clang-format on */

struct columns columns_of(enum row_kind kind)
{
	switch (kind) {
	case ROW_SEGMENT:
		return COLUMNS(segment_columns);
	case ROW_CONNECTION:
		return COLUMNS(connection_columns);
	case ROW_PROCESS:
		return COLUMNS(process_columns);
	case ROW_MEMORY:
		return COLUMNS(memory_columns);
	case ROW_HOLDER:
		return COLUMNS(holder_columns);
	default:
		return COLUMNS(event_columns);
	}
}

static void add_fraction(struct text *text, __u64 ns)
{
	text_add_char(text, '.');
	text_add_number(text, ns % SECOND / MICROSECOND, 6);
}

static void add_time(struct text *text, __u64 ns)
{
	/* Most rows fall in the second of the row before. */
	static time_t second = -1;
	static char date[32];
	struct tm parts;

	if (second != (time_t)(ns / SECOND)) {
		second = (time_t)(ns / SECOND);
		(void)strftime(date, sizeof(date), "%FT%T", gmtime_r(&second, &parts));
	}
	text_add_bytes(text, date, sizeof("2026-01-31T14:00:00") - 1);
	add_fraction(text, ns);
	text_add_char(text, 'Z');
}

static void add_local_time(struct text *text, __u64 ns)
{
	const size_t room = sizeof("2026-01-31T14:00:00");
	time_t second = (time_t)(ns / SECOND);
	struct tm parts;

	text->length +=
		strftime(text_make_room(text, room), room, "%FT%T", localtime_r(&second, &parts));
}

/* As sacct writes Elapsed. */
static void add_clock(struct text *text, __u64 ns)
{
	__u64 seconds = ns / SECOND, hours = seconds / 3600;

	if (hours >= 24)
		text_add_format(text, "%llu-", hours / 24);
	text_add_format(text, "%02llu:%02llu:%02llu", hours % 24, seconds / 60 % 60, seconds % 60);
}

static void add_address(struct text *text, __u64 address)
{
	int digits = (67 - __builtin_clzll(address | 1)) / 4;
	char *to = mempcpy(text_make_room(text, 2 + digits), "0x", 2);

	text->length += 2 + digits;
	for (; digits--; address >>= 4)
		to[digits] = "0123456789abcdef"[address & 0xf];
}

static void add_numeric(struct text *text, enum cell_type type, __u64 value)
{
	switch (type) {
	case CELL_SECONDS:
		text_add_number(text, value / SECOND, 1);
		return add_fraction(text, value);
	case CELL_HUNDREDTHS:
		return text_add_format(text, "%llu.%02llu", value / 100, value % 100);
	case CELL_SPAN:
		return text_add_span(text, value);
	case CELL_CLOCK:
		return add_clock(text, value);
	case CELL_ROUNDED:
		return text_add_format(text, "%.2f", (double)value / SECOND);
	case CELL_LOCAL_TIME:
		return add_local_time(text, value);
	case CELL_SIZE:
		return text_add_size(text, value);
	case CELL_TIME:
		return add_time(text, value);
	case CELL_STEP:
		return text_add_step(text, value);
	case CELL_ADDRESS:
		return add_address(text, value);
	case CELL_ERRNO:
		return text_add_errno(text, value);
	case CELL_STATUS:
		return text_add_status(text, value);
	case CELL_DEVICE:
		return text_add_format(text, "%llu:%llu", value >> 20, value & 0xfffff);
	case CELL_JOB:
		return value == NO_JOB ? text_add(text, "none") : text_add_number(text, value, 1);
	default:
		return text_add_number(text, value, 1);
	}
}

static void add_text(struct text *text, enum cell_type type, const char *value, const char *also)
{
	struct text whole = {0};

	if (type == CELL_TEXT)
		return text_add_escaped(text, value, also);
	if (type == CELL_SHORT_TEXT) {
		text_add_escaped(&whole, value, also);
		text_cut(&whole, SHORT_TEXT_WIDTH);
		text_add(text, text_string(&whole));
		return text_free(&whole);
	}
	for (; *value; value++)
		(strchr(also, *value) ? text_add_escaped_byte : text_add_char)(text, *value);
}

void text_add_cell(struct text *text, const struct column *column, const void *row,
		   const char *also)
{
	const void *field = (const char *)row + column->offset;

	if (column->type == CELL_ENDPOINT) {
		text_add_endpoint(text, field);
	} else if (column->type >= CELL_TEXT && column->type <= CELL_ESCAPED) {
		if (*(const char *const *)field)
			add_text(text, column->type, *(const char *const *)field, also);
	} else if (*(const __u64 *)field != UNKNOWN) {
		add_numeric(text, column->type, *(const __u64 *)field);
	}
}
