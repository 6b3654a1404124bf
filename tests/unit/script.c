// SPDX-License-Identifier: GPL-2.0-only
#include "script.h"

#include "output/formats.h"
#include "record/types.h"

#include <string.h>

static void log_event(struct script *script, const struct event *event)
{
	struct columns columns = columns_of(ROW_EVENT);
	bool first = true;

	for (size_t i = 0; i < columns.count; i++) {
		size_t before = script->log.length;

		if (!strstr("pid event name resident errno status actor_job detail",
			    columns.list[i].name) ||
		    !strcmp(columns.list[i].name, "job"))
			continue;
		text_add(&script->log, first ? "" : " ");
		text_add_cell(&script->log, &columns.list[i], event, "");
		if (script->log.length == before + !first)
			script->log.length = before;
		else
			first = false;
	}
	text_add(&script->log, "; ");
}

static void take_row(void *context, enum row_kind kind, const void *row)
{
	struct script *script = context;

	if (script->analysis)
		analysis_put(script->analysis, kind, row);
	if (kind == ROW_EVENT && script->on_event)
		script->on_event(row);
	else if (kind == ROW_EVENT)
		log_event(script, row);
	else if (kind < ROW_WAITING)
		csv_add_row(&script->objects, columns_of(kind), row);
}

void script_prepare(struct script *script)
{
	*script = (struct script){
		.timeline = timeline_new(take_row, script),
		.job = JOB,
		.pace = SECOND,
		.step = NO_STEP,
		.comm = "",
	};
}

void script_start(struct script *script)
{
	PUT(script, WATCH_START, 0,
	    .watch_start = {.node = "n1",
			    .subject = WATCH_OF_JOB,
			    .has_cpu_and_crashes = script->is_format_2,
			    .has_messages = script->is_format_2,
			    .has_activity = script->has_activity});
	PUT(script, JOB_START, 0, .job_start.run = 0);
	script_take(script);
}

void script_begin(struct script *script)
{
	script_prepare(script);
	script_start(script);
}

void script_end(struct script *script)
{
	timeline_free(script->timeline);
	text_free(&script->log);
	text_free(&script->objects);
}

const char *script_take(struct script *script)
{
	const char *log = text_string(&script->log);

	script->log.length = 0;
	return log;
}

void script_put(struct script *script, int type, __u32 pid, union record *record)
{
	script->time += script->pace;
	if (!record->header.size)
		record->header.size = record_types[type].size;
	record->header = make_header(type, record->header.size, script->time, script->job);
	record->header.pid = pid;
	record->header.watched = pid && script->job == JOB;
	record->header.ppid = script->ppid;
	record->header.step = script->step;
	strncpy(record->header.comm, script->comm, COMM_SIZE - 1);
	if (script->writer)
		writer_put(script->writer, record);
	if (script->on_record)
		script->on_record(record);
	timeline_put(script->timeline, record);
}

void script_path(struct script *script, int type, __u32 pid, const char *path,
		 struct segment_state segment)
{
	union record record = {.path.segment = segment};

	memcpy(record.path.text, path, strlen(path) + 1);
	record.header.size = offsetof(struct record_path, text) + strlen(path) + 1;
	script_put(script, type, pid, &record);
}

void script_map(struct script *script, __u32 pid, __u64 id, __u64 page, __u64 pages)
{
	PUT(script, MAP, pid,
	    .map = {.segment.id = id, .address = page * PAGE, .length = pages * PAGE});
}

void script_unmap(struct script *script, __u32 pid, __u64 page, __u64 pages)
{
	PUT(script, UNMAP, pid,
	    .range = {.address = page * PAGE, .length = pages * PAGE, .call = CALL_MUNMAP});
}
