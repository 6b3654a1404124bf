// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/squeue.h"

#include "base/files.h"
#include "base/hostlist.h"
#include "base/units.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The scheduler gives a year to a job that has no limit. */
#define NO_TIME_LIMIT (SECOND * 3600 * 24 * 365)

/*
 * A width of 0 means as wide as it takes. A name may hold "|" and newlines, and so could pass for
 * another row. It comes last, with a fixed width.
 */
static const char job_format[] =
	"JobID:0|,ArrayTaskID:0|,HetJobOffset:0|,State:0|,RestartCnt:0|,NodeList:0|,UserID:0|,"
	"NumCPUs:0|,NumNodes:0|,ArrayJobID:0|,HetJobID:0|,UserName:0|,MinMemory:0|,"
	"tres-alloc:0|,TimeLimit:0|,exit_code:0|,TimeUsed:0|,Name:64";
_Static_assert(JOB_NAME_LENGTH == 64, "job_format has it too");
enum {
	RAW_ID,
	ARRAY_TASK,
	HET_OFFSET,
	STATE,
	RESTARTS,
	NODES,
	OWNER,
	CPUS,
	NODE_COUNT,
	ARRAY_ID,
	HET_ID,
	USER,
	MEMORY,
	TRES,
	TIME_LIMIT,
	EXIT_CODE,
	TIME_USED,
	NAME,
	FIELD_COUNT
};

static bool includes_this_node(const char *nodes, const char *node_names)
{
	char *names = duplicate(node_names);
	bool found = false;

	for (char *rest = names; rest && !found;)
		found = hostlist_contains(nodes, strsep(&rest, " "));
	free(names);
	return found;
}

void squeue_start_for(struct command *command, const char *ids)
{
	command_start(command, (const char *[]){"squeue", "--noheader", "--all", "--states=all",
						"--Format", job_format, "--jobs", ids, NULL});
}

void squeue_start(struct command *command, const struct job_id *id)
{
	struct job_id job = *id;
	struct text text = {0};

	/* squeue takes no step, and 22.05 ignores "+1", so those rows are picked by us. */
	job.step = NO_STEP;
	job.het_offset = NO_PART;
	text_add_job_id(&text, &job);
	squeue_start_for(command, text_string(&text));
	text_free(&text);
}

static enum part_state state_of(const char *state, const char *nodes, const char *node_names)
{
	static const char finished[] =
		"BOOT_FAIL CANCELLED COMPLETED COMPLETING DEADLINE FAILED "
		"NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED STAGE_OUT TIMEOUT";
	static const char pending[] = "PENDING REQUEUED REQUEUE_FED REQUEUE_HOLD RESV_DEL_HOLD "
				      "SPECIAL_EXIT EXPEDITING";

	if (has_word(finished, state, " "))
		return PART_FINISHED;
	if (has_word(pending, state, " ") || !*nodes)
		return PART_PENDING;
	return includes_this_node(nodes, node_names) ? PART_HERE : PART_ELSEWHERE;
}

static bool is_part(const char *field, __u32 wanted)
{
	__u32 number;

	return wanted == NO_PART || (scan_u32(field, &number) && number == wanted);
}

/* Of a list such as "cpu=4,mem=2G,node=2". */
static char *tres_value(char *tres, const char *name)
{
	for (char *at = strstr(tres, name); at; at = strstr(at + 1, name))
		if (at == tres || at[-1] == ',')
			return at + strlen(name);
	return NULL;
}

/* As a job completes, squeue leaves out each node that is done, and that node's CPUs. */
static void read_whole_size(struct job_part *part, char *tres)
{
	__u32 nodes;

	if (!scan_u32(tres_value(tres, "node="), &nodes))
		return;
	part->lacks_nodes = nodes > part->node_count;
	part->node_count = nodes;
	scan_u32(tres_value(tres, "cpu="), &part->cpus);
}

/* squeue shows --mem and --mem-per-cpu in one column. The total tells which it was. */
static enum memory_unit unit_of(const struct job_part *part, char *tres)
{
	char *total_text = tres_value(tres, "mem=");
	__u64 each = part->request.memory, total, count;

	if (!total_text || !each || !parse_size(strsep(&total_text, ","), &total))
		return MEMORY_UNKNOWN;
	count = (total + each / 2) / each;
	if (count != part->node_count)
		return count > part->node_count ? MEMORY_PER_CPU : MEMORY_UNKNOWN;
	return part->cpus == part->node_count ? MEMORY_PER_EITHER : MEMORY_PER_NODE;
}

static void read_request(struct job_part *part, char *fields[FIELD_COUNT])
{
	struct job_request *request = &part->request;
	size_t length = strlen(fields[NAME]);

	while (length && fields[NAME][length - 1] == ' ')
		length--;
	(void)snprintf(request->name, sizeof(request->name), "%.*s", (int)length, fields[NAME]);
	(void)snprintf(request->user, sizeof(request->user), "%s", fields[USER]);
	if (part->id.array_task != NO_PART) {
		request->array_job = part->id.number;
		request->array_task = part->id.array_task;
	} else if (part->id.het_offset != NO_PART) {
		request->het_job = part->id.number;
		request->het_offset = part->id.het_offset;
	}
	if (!parse_duration(fields[TIME_LIMIT], &request->time_limit) ||
	    request->time_limit >= NO_TIME_LIMIT)
		request->time_limit = 0;
	parse_duration(fields[TIME_USED], &part->time_used);
	if (parse_size(fields[MEMORY], &request->memory))
		request->memory_unit = unit_of(part, fields[TRES]);
}

/* Older versions print the status as wait() gives it, and newer ones "CODE:SIGNAL". */
static __u64 wait_status_of(const char *field)
{
	__u32 first, signal;
	const char *rest = scan_u32(field, &first);

	if (rest && *rest == ':' && scan_u32(rest + 1, &signal))
		first = first << 8 | signal;
	/* Slurm has marks of its own, as for lack of memory, that no process exits with. */
	return rest && first <= UINT16_MAX && (first & 0x7f) < NSIG ? first : UNKNOWN;
}

/* Cuts the next row off the output. Any newline within a name's width is the name's own. */
static char *next_row(char **rest)
{
	char *row = *rest, *end = row;
	int field = 0;

	for (; field < NAME && (end += strcspn(end, "|\n"), *end == '|'); field++)
		end++;
	*rest = end + (field == NAME ? strnlen(end, JOB_NAME_LENGTH) : 0);
	strsep(rest, "\n");
	return row;
}

static void read_row(char *line, const struct job_id *id, const char *node_names,
		     struct squeue_answer *answer)
{
	struct job_part part = {0};
	char *fields[FIELD_COUNT];
	__u32 task;

	for (int i = 0; i < NAME; i++)
		fields[i] = strsep(&line, "|");
	fields[NAME] = line;
	if (!fields[NODES] || !scan_u32(fields[RAW_ID], &part.raw_id) ||
	    !is_part(fields[HET_OFFSET], id->het_offset) ||
	    !is_part(fields[ARRAY_TASK], id->array_task))
		return;
	scan_u32(fields[RESTARTS], &part.restarts);
	part.id = (struct job_id){part.raw_id, NO_PART, NO_PART, NO_STEP, ""};
	if (scan_u32(fields[ARRAY_TASK], &part.id.array_task))
		scan_u32(fields[ARRAY_ID], &part.id.number);
	else if (scan_u32(fields[HET_OFFSET], &part.id.het_offset))
		scan_u32(fields[HET_ID], &part.id.number);
	scan_u32(fields[OWNER], &part.owner);
	scan_u32(fields[CPUS], &part.cpus);
	scan_u32(fields[NODE_COUNT], &part.node_count);
	part.wait_status = wait_status_of(fields[EXIT_CODE]);
	if (fields[NAME] && !strcmp(fields[STATE], "COMPLETING"))
		read_whole_size(&part, fields[TRES]);
	if (fields[NAME])
		read_request(&part, fields);
	part.state = state_of(fields[STATE], fields[NODES], node_names);
	/* A pending element may share its record, and that id, with the rest of the array. */
	if (part.state == PART_PENDING && scan_u32(fields[ARRAY_TASK], &task))
		part.raw_id = 0;
	part.slurm_state = duplicate(fields[STATE]);
	part.nodes = duplicate(fields[NODES]);
	*APPEND(answer->parts, answer->count) = part;
}

bool squeue_read(struct command *command, const struct job_id *id, const char *node_names,
		 struct squeue_answer *answer)
{
	char *rest = (char *)text_string(&command->output);

	if (!command->succeeded && !strstr(rest, "Invalid job id"))
		return false;
	squeue_answer_free(answer);
	while (command->succeeded && rest)
		read_row(next_row(&rest), id, node_names, answer);
	return true;
}

const char *squeue_failure(struct command *command)
{
	char *output = (char *)text_string(&command->output);
	char *last;

	while (command->output.length && output[command->output.length - 1] == '\n')
		output[--command->output.length] = '\0';
	last = strrchr(output, '\n');
	if (!*output)
		return "squeue failed";
	return last ? last + 1 : output;
}

void squeue_answer_free(struct squeue_answer *answer)
{
	for (size_t i = 0; i < answer->count; i++) {
		free(answer->parts[i].slurm_state);
		free(answer->parts[i].nodes);
	}
	free(answer->parts);
	*answer = (struct squeue_answer){0};
}

/* Only running steps are listed. They are numbered in order, so a later one shows ours is over. */
enum part_state squeue_step_state(__u32 raw_id, const struct job_id *id, const char *node_names,
				  struct text *nodes)
{
	char *number = formatted("%u", raw_id);
	enum part_state state = PART_PENDING;
	struct command command;

	command_start(&command, (const char *[]){"squeue", "--noheader", "--all", "--steps",
						 "--format=%i|%N", "--jobs", number, NULL});
	command_wait(&command);
	for (char *rest = (char *)text_string(&command.output); command.succeeded && rest;) {
		const char *dot = strchr(strsep(&rest, "\n"), '.');
		__u32 step;
		const char *where = dot ? scan_step(dot + 1, &step) : NULL;

		if (!where || *where++ != '|')
			continue;
		if (!job_id_has_step(id, step)) {
			if (state == PART_PENDING && step < STEP_INTERACTIVE &&
			    id->step < STEP_INTERACTIVE &&
			    (step & STEP_NUMBER_MASK) > (id->step & STEP_NUMBER_MASK))
				state = PART_FINISHED;
		} else if (includes_this_node(where, node_names)) {
			state = PART_HERE;
			break;
		} else {
			state = PART_ELSEWHERE;
			nodes->length = 0;
			text_add(nodes, where);
		}
	}
	command_free(&command);
	free(number);
	return state;
}

const struct job_part *answer_part(const struct squeue_answer *answer, __u32 raw_id)
{
	for (size_t i = 0; i < answer->count; i++)
		if (answer->parts[i].raw_id == raw_id)
			return &answer->parts[i];
	return NULL;
}

/* These hide the final state for as long as they last. */
bool part_is_final(const struct job_part *part)
{
	return part->state == PART_FINISHED &&
	       !has_word("COMPLETING STAGE_OUT", part->slurm_state, " ");
}

bool describe_allocation(const struct job_part *part, struct record_allocation *allocation)
{
	*allocation = (struct record_allocation){
		.header = make_header(RECORD_ALLOCATION, sizeof(*allocation), now(), part->raw_id),
		.cpus = part->cpus,
		.node_count = part->node_count,
		.request = part->request,
	};
	allocation->header.uid = part->owner;
	if (!part->lacks_nodes && strlen(part->nodes) < sizeof(allocation->nodes))
		memcpy(allocation->nodes, part->nodes, strlen(part->nodes));
	return part->state != PART_PENDING;
}

bool describe_end(const struct job_part *part, struct record_slurm_state *end)
{
	*end = (struct record_slurm_state){
		.header = make_header(RECORD_SLURM_STATE, sizeof(*end), now(), part->raw_id),
		.source = STATE_OF_CONTROLLER,
		.wait_status = part->wait_status + 1,
	};
	(void)snprintf(end->state, sizeof(end->state), "%s", part->slurm_state);
	return part_is_final(part);
}
