// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch top */
#include "output/top.h"

#include "capture/node_use.h"
#include "capture/node_watch.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/signals.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* For the jobs' names, from a slow controller, before the only table is printed without them. */
#define WAIT_FOR_SLURM (3 * SECOND)

enum { KEY_JSON = 0x100, KEY_INTERVAL, KEY_DURATION };

struct top_options {
	struct top_view view;
	struct job_id *ids;
	size_t id_count;
	char **formats; /* which columns there are depends on -j, and that may come later */
	size_t format_count;
	__u64 interval;
	__u64 duration;
	bool verbose;
};

static void finish_options(struct top_options *options)
{
	struct top_view *view = &options->view;

	view->of_processes = options->id_count;
	for (size_t i = 0; i < options->format_count; i++)
		parse_columns(&view->table, top_columns(view->of_processes), options->formats[i]);
	if (view->json && (view->table.parsable || view->table.column_count))
		usage_error("--json has every column and no table; leave out -o and -P");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct top_options *options = state->input;

	switch (key) {
	case 'j':
		parse_job_ids(&options->ids, &options->id_count, argument);
		return 0;
	case KEY_INTERVAL:
		options->interval = parse_interval(argument);
		return 0;
	case KEY_DURATION:
		options->duration = parse_watch_duration(argument);
		return 0;
	case KEY_JSON:
		options->view.json = true;
		return 0;
	case 'o':
		*APPEND(options->formats, options->format_count) = argument;
		return 0;
	case 'n':
		options->view.table.no_header = true;
		return 0;
	case 'P':
		options->view.table.parsable = true;
		return 0;
	case 'v':
		options->verbose = true;
		return 0;
	case ARGP_KEY_ARG:
		usage_error("top takes no argument such as '%s'; for one job's processes, write -j "
			    "JOBID",
			    argument);
	case ARGP_KEY_END:
		finish_options(options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	{"jobs", 'j', "JOBID,...", 0, "A row for each process of these jobs", 0},
	{"interval", KEY_INTERVAL, "TIME", 0, "Between samples (1s)", 0},
	{"duration", KEY_DURATION, "TIME", 0, "Stop after TIME; a single table is printed then", 0},
	{"json", KEY_JSON, NULL, 0, "JSON, with every column", 0},
	{"format", 'o', "COLUMNS", 0, "These columns, such as jobid,cpu,private,wait", 0},
	{"noheader", 'n', NULL, 0, "No header", 0},
	{"parsable2", 'P', NULL, 0, "Cells separated by |", 0},
	{"verbose", 'v', NULL, 0, "Show libbpf's messages", 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "top",
	.doc = "Show each job on this node: its CPU and memory, and what it waits for if it is "
	       "idle. "
	       "On a terminal it refreshes until Ctrl-C; elsewhere it prints once. Needs root.",
};

struct top_run {
	const struct top_options *options;
	struct session session;
	struct node_watch watch;
	struct top *top;
	struct output_file out;
	bool refreshes;
};

static bool is_live(const struct top_run *run, const struct target *target)
{
	for (const struct tracked_job *job = run->session.stream.jobs.jobs; job; job = job->hh.next)
		if (job->phase == LIVE && target_matches(target, job))
			return true;
	return false;
}

static bool are_all_here(const struct top_run *run, const struct targets *targets)
{
	const char *node = run->options->view.node;

	for (const struct target *at = targets->list; at < targets->list + targets->count; at++) {
		if (is_live(run, at))
			continue;
		if (!at->answered || (at->answer.count && at->answer.parts[0].state <= PART_HERE))
			say("job %s has no process on %s now; shmwatch top lists the jobs that "
			    "have",
			    at->text, node);
		else
			target_explain_absence(at, node, "shmwatch report -j tells how it went");
		return false;
	}
	return true;
}

static void wait_until(struct top_run *run, __u64 deadline, bool only_for_slurm)
{
	while (now() < deadline && !signals_stop_request() &&
	       (!only_for_slurm || run->watch.is_asking)) {
		session_wait(&run->session, run->watch.question.fd, deadline);
		node_watch_step(&run->watch);
	}
}

static void sample(struct top_run *run)
{
	struct memory_row node;

	if (!run->session.stream.backlog.length) {
		upkeep_catch_up(&run->session.upkeep);
		upkeep_sample(&run->session.upkeep, true);
		inspect_memory(&run->session.inspector);
	}
	read_node_use(&node);
	top_put_node(run->top, &node);
}

static void print(struct top_run *run)
{
	struct winsize size = {0};

	text_add_top(&run->out.pending, run->top, &run->options->view);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	if (run->refreshes)
		fit_to_screen(&run->out.pending, size.ws_col ? size.ws_col : SIZE_MAX,
			      size.ws_row ? size.ws_row : SIZE_MAX);
	output_file_flush(&run->out);
}

/* A rate takes two samples, so nothing is printed before the first interval has passed. */
static void show(struct top_run *run)
{
	const struct top_options *options = run->options;
	__u64 end = options->duration ? now() + options->duration : run->refreshes ? NEVER : 0;

	sample(run);
	do {
		__u64 next = now() + options->interval;

		/* The last rate is over half an interval at least. */
		wait_until(run, end && next + options->interval / 2 > end ? end : next, false);
		sample(run);
		if (run->refreshes && !signals_stop_request())
			print(run);
	} while (now() < end && !signals_stop_request() && !run->out.stopped);
	if (!run->refreshes) {
		wait_until(run, now() + WAIT_FOR_SLURM, true);
		print(run);
	}
	if (top_lost(run->top))
		say("%llu events were lost meanwhile, so a new process or segment may be missing",
		    top_lost(run->top));
}

static int watch_node(struct top_run *run, struct top_options *options)
{
	struct session *session = &run->session;
	struct targets targets;
	char *node = options->view.node;
	bool done = targets_open(&targets, options->ids, options->id_count);

	(void)snprintf(node, NODE_NAME_SIZE, "%.*s", (int)strcspn(targets.node_names, " "),
		       targets.node_names);
	done = done && session_attach(session, HIERARCHY_COUNT, node, WATCH_OF_JOBS);
	if (done) {
		session->stream.sampler.is_live = true;
		session->next_sample = NEVER;
		node_watch_begin(&run->watch, &session->stream, &targets, &session->hierarchies);
		done = are_all_here(run, &targets);
	}
	if (done) {
		output_file_open(&run->out, "-");
		output_file_start(&run->out);
		show(run);
		done = output_file_close(&run->out);
	}
	node_watch_close(&run->watch);
	targets_close(&targets);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_top(int argc, char **argv)
{
	struct top_options options = {.interval = SECOND};
	struct live_options live = {
		.capture = {.ring_size = 8 << 20,
			    .max_segments = MAX_SEGMENTS,
			    .unlinks = UNLINKS_SHM,
			    .no_messages = true},
		.output = {.report = REPORT_NONE, .tap = top_put},
	};
	struct top_run run = {.options = &options};
	int status;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	live.capture.verbose = options.verbose;
	live.output.tap_context = run.top = top_new();
	run.refreshes = isatty(STDOUT_FILENO) && !options.view.json && !options.view.table.parsable;
	status = session_open(&run.session, &live);
	if (!status)
		status = watch_node(&run, &options);
	top_free(run.top);
	session_close(&run.session);
	free(options.ids);
	free(options.formats);
	free(options.view.table.columns);
	return status;
}
