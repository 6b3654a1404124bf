// SPDX-License-Identifier: GPL-2.0-only
#include "live/node_watch.h"

#include "base/signals.h"
#include "capture/node_use.h"
#include "live/session.h"
#include "live/targets.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* For the jobs' names, from a slow controller, before the only table is printed without them. */
#define WAIT_FOR_SLURM (3 * SECOND)

struct top_run {
	const struct top_options *options;
	struct session session;
	struct top *top;
	struct output_file out;
};

static bool is_live(const struct top_run *run, const struct target *target)
{
	for_each_job (&run->session.engine.stream.jobs, job)
		if (job->phase == LIVE && target_matches(target, job))
			return true;
	return false;
}

static bool are_all_here(const struct top_run *run, const struct targets *targets)
{
	const char *node = run->options->view.node;

	for_each_target (targets, at) {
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
	       (!only_for_slurm || run->session.engine.lifecycle.asking_since))
		session_turn(&run->session, -1, deadline);
}

static void sample(struct top_run *run)
{
	struct memory_row node;

	engine_sample(&run->session.engine, true);
	read_node_use(&node);
	top_put_node(run->top, &node);
}

static void print(struct top_run *run)
{
	struct winsize size = {0};

	text_add_top(&run->out.pending, run->top, &run->options->view);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	if (run->options->view.refreshes)
		fit_to_screen(&run->out.pending, size.ws_col ? size.ws_col : SIZE_MAX,
			      size.ws_row ? size.ws_row : SIZE_MAX);
	output_file_flush(&run->out);
}

/* A rate takes two samples, so nothing is printed before the first interval has passed. */
static void show(struct top_run *run)
{
	const struct top_options *options = run->options;
	bool refreshes = options->view.refreshes;
	__u64 end = options->duration ? now() + options->duration : refreshes ? NEVER : 0;

	sample(run);
	do {
		__u64 next = now() + options->interval;

		/* The last rate is over half an interval at least. */
		wait_until(run, end && next + options->interval / 2 > end ? end : next, false);
		sample(run);
		if (refreshes && !signals_stop_request())
			print(run);
	} while (now() < end && !signals_stop_request() && !run->out.stopped);
	if (!refreshes) {
		wait_until(run, now() + WAIT_FOR_SLURM, true);
		print(run);
	}
	if (top_lost(run->top))
		say("at least %llu events were lost meanwhile, so a new process or segment may be "
		    "missing",
		    top_lost(run->top));
}

static enum interest choose(void *session, struct tracked_job *job)
{
	return targets_choose(((struct session *)session)->command, job);
}

static bool begin(struct top_run *run, struct top_options *options, struct targets *targets)
{
	struct engine *engine = &run->session.engine;

	run->session.command = targets;
	engine->policy.choose = options->id_count ? choose : NULL;
	engine->policy.ending = END_WITH_LAST_STEP;
	engine->policy.asks_together = engine->stream.sampler.is_live = true;
	if (!targets_open(targets, options->ids, options->id_count) ||
	    !session_attach(&run->session, HIERARCHY_COUNT, targets->node, WATCH_OF_JOBS))
		return false;
	memcpy(options->view.node, targets->node, NODE_NAME_SIZE);
	session_turn(&run->session, -1, 0);
	return are_all_here(run, targets);
}

int watch_node(struct top_options *options)
{
	struct top_run run = {.options = options, .top = top_new()};
	struct live_options live = {
		.capture = {.ring_size = 8 << 20,
			    .max_segments = MAX_SEGMENTS,
			    .unlinks = UNLINKS_SHM,
			    .no_messages = true,
			    .verbose = options->verbose},
		.output = {.report = REPORT_NONE, .tap = top_put, .tap_context = run.top},
	};
	struct targets targets = {0};
	bool done = !session_open(&run.session, &live) && begin(&run, options, &targets);

	options->view.refreshes =
		isatty(STDOUT_FILENO) && !options->view.json && !options->view.table.parsable;
	if (done) {
		output_file_open(&run.out, "-");
		output_file_start(&run.out);
		show(&run);
		done = output_file_close(&run.out);
	}
	targets_close(&targets);
	top_free(run.top);
	session_close(&run.session);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
