// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/daemon.h"

#include "base/files.h"
#include "base/signals.h"
#include "daemon/metrics.h"
#include "daemon/notify.h"
#include "daemon/privileges.h"
#include "daemon/requests.h"
#include "daemon/router.h"
#include "slurm/site.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_QUEUED (64 << 20)

#define PAUSE (20 * MILLISECOND)
#define TICK (500 * MILLISECOND)
#define METRICS_INTERVAL (5 * SECOND)
#define HOUSEKEEPING_INTERVAL (600 * SECOND)
#define PUBLISH_RETRY (30 * SECOND)
/* At the end, for a disk that may hang. */
#define LAST_WAIT (2 * SECOND)

struct daemon {
	const struct daemon_options *options;
	struct node_name name;
	const char *node; /* the name that it goes by */
	struct engine engine;
	struct recorders recorders;
	struct disk disk;
	struct publisher publisher;
	struct leftovers leftovers;
	struct requests requests;
	struct worker textfile_worker;
	__u64 next_metrics, next_housekeeping, next_publishing;
};

static bool is_in_others_directory(const char *path)
{
	char *copy = duplicate(path);
	struct stat status;
	bool others = !stat(dirname(copy), &status) && status.st_uid;

	free(copy);
	return others;
}

static bool write_first_metrics(const struct daemon *daemon)
{
	const char *path = daemon->options->textfile;
	struct text text = {0};
	bool written;

	text_add_metrics(&text, &daemon->recorders, &daemon->publisher,
			 daemon->options->job_labels);
	written = replace_file(path, text.bytes, text.length, 0644) ||
		  complain("cannot write %s (%s); give --textfile a file in node_exporter's "
			   "textfile directory",
			   path, strerror(errno));
	text_free(&text);
	return written;
}

/* Not realpath(), as the shared filesystem may not answer. */
static char *directories_answer(const struct daemon_options *options)
{
	const char *paths[] = {options->directory, options->publish ? options->publish : ""};
	char *here = get_current_dir_name();
	struct text answer = {0};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (*paths[i] && *paths[i] != '/' && here)
			text_add_format(&answer, "%s/", here);
		text_add_format(&answer, "%s\n", paths[i]);
	}
	free(here);
	return (char *)text_string(&answer);
}

/* So that other commands can find the daemon, and a user its recordings, without knowing --dir. */
static void make_link_and_socket(struct daemon *daemon)
{
	char *link = node_link_path(daemon->node),
	     *target = realpath(daemon->options->directory, NULL);

	make_directories(LINK_DIRECTORY);
	unlink(link);
	if (!target || symlink(target, link))
		say("cannot make the link %s (%s), so `report -j` of a running job needs --dir",
		    link, strerror(errno));
	free(link);
	free(target);
	requests_listen(&daemon->requests, daemon->node);
}

static bool attach(struct daemon *daemon)
{
	const struct daemon_options *options = daemon->options;
	struct engine *engine = &daemon->engine;

	daemon->recorders = (struct recorders){
		.engine = engine,
		.disk = &daemon->disk,
		.leftovers = &daemon->leftovers,
		.node = &daemon->name,
		.job_limit = options->job_limit,
		.network = namespace_of("/proc/self", "net"),
	};
	engine->policy = (struct policy){
		.context = &daemon->recorders,
		.consume = route_record,
		.take_answer = recorders_take_answer,
		.reconciler_of = recorders_reconciler_of,
		.ending = END_WITH_LASTING_STEP,
		.without_slurm = options->no_squeue,
		.interval = options->capture.interval,
		.pause = PAUSE,
	};
	engine->searches.ledger = &daemon->leftovers.ledger;
	if (!engine_attach(engine, &options->capture, HIERARCHY_COUNT, daemon->node, WATCH_OF_JOB))
		return false;
	daemon->recorders.left_open = directory_list_marked(&daemon->disk.directory, OPEN_MARK,
							    &daemon->recorders.left_open_count);
	daemon->recorders.users.probes = engine->stream.probes;
	return true;
}

/* Threads come last, as each has capabilities of its own. */
static bool start(struct daemon *daemon)
{
	const struct daemon_options *options = daemon->options;

	if (!engine_open(&daemon->engine))
		return false;
	daemon->node = node_name_ask(&daemon->name);
	if (!options->no_squeue && !is_in_path("squeue"))
		say("squeue is not in PATH, so jobs lack their names and node lists; " PATH_REMEDY);
	if (!disk_open(&daemon->disk, options->directory, daemon->node, options->limits))
		return false;
	make_link_and_socket(daemon);
	leftovers_open(&daemon->leftovers, &daemon->disk);
	daemon->publisher =
		(struct publisher){.path = options->publish, .directory = &daemon->disk.directory};
	daemon->disk.publisher = options->publish ? &daemon->publisher : NULL;
	return attach(daemon) &&
	       drop_privileges(options->publish,
			       options->textfile && is_in_others_directory(options->textfile)) &&
	       (!options->textfile || write_first_metrics(daemon)) &&
	       worker_start(&daemon->disk.worker, MAX_QUEUED) &&
	       publisher_start(&daemon->publisher) && worker_start(&daemon->textfile_worker, 0) &&
	       worker_for_files();
}

static void resume(struct daemon *daemon)
{
	const char *host = daemon->name.of_host;

	recorders_resume(&daemon->recorders, daemon->node);
	/* An earlier daemon may never have learnt Slurm's name. */
	if (*host && strcmp(host, daemon->node) != 0) {
		daemon->disk.directory.other_name = host;
		recorders_resume(&daemon->recorders, host);
	}
}

/* A recorder asks for the name as it begins. */
static void follow_name(struct daemon *daemon)
{
	const char *learnt = daemon->name.of_slurm;

	if (!*learnt || !strcmp(learnt, daemon->node))
		return;
	say("Slurm calls this node %s, so recordings have that name from now on", learnt);
	daemon->disk.directory.other_name = daemon->node = learnt;
	make_link_and_socket(daemon);
	recorders_resume(&daemon->recorders, learnt);
	daemon->next_publishing = 0;
}

static void write_metrics(struct daemon *daemon)
{
	struct text text = {0};

	if (!daemon->options->textfile || now() < daemon->next_metrics)
		return;
	text_add_metrics(&text, &daemon->recorders, &daemon->publisher,
			 daemon->options->job_labels);
	if (worker_replace_file(&daemon->textfile_worker, daemon->options->textfile, &text, 0644))
		daemon->next_metrics =
			now() + min_u64(METRICS_INTERVAL, daemon->options->capture.interval);
	text_free(&text);
}

static bool is_due(__u64 *timer, __u64 interval)
{
	if (now() < *timer)
		return false;
	*timer = now() + interval;
	return true;
}

/* Gives when to come again. */
static __u64 do_chores(struct daemon *daemon)
{
	const struct daemon_options *options = daemon->options;
	__u64 interval = min_u64(METRICS_INTERVAL, options->capture.interval);
	bool is_busy;

	if (recorders_flush(&daemon->recorders))
		daemon->next_metrics = 0;
	follow_name(daemon);
	is_busy = leftovers_step(&daemon->leftovers);
	disk_check(&daemon->disk);
	write_metrics(daemon);
	if (is_due(&daemon->next_housekeeping, min_u64(HOUSEKEEPING_INTERVAL, options->limits.age)))
		disk_sweep(&daemon->disk);
	if (options->publish && is_due(&daemon->next_publishing, PUBLISH_RETRY))
		publisher_wake(&daemon->publisher);
	is_busy |= daemon->recorders.live || (options->textfile && !daemon->next_metrics);
	if (requests_step(&daemon->requests, &daemon->recorders))
		return now() + PAUSE;
	return now() + (is_busy ? min_u64(interval, TICK) : interval);
}

static bool stop(struct daemon *daemon)
{
	bool written;

	requests_close(&daemon->requests);
	engine_turn(&daemon->engine, -1, 0);
	stream_tell_losses(&daemon->engine.stream);
	command_free(&daemon->engine.question);
	recorders_close(&daemon->recorders);
	written = worker_await(&daemon->disk.worker, LAST_WAIT);
	worker_await(worker_for_files(), LAST_WAIT);
	leftovers_step(&daemon->leftovers);
	worker_await(worker_for_files(), LAST_WAIT);
	daemon->next_metrics = 0;
	worker_await(&daemon->textfile_worker, LAST_WAIT);
	write_metrics(daemon);
	worker_await(&daemon->textfile_worker, LAST_WAIT);
	publisher_await(&daemon->publisher, LAST_WAIT);
	return (written && worker_await(&daemon->disk.worker, LAST_WAIT)) ||
	       complain("%s does not answer, so the last of the recordings is lost",
			daemon->disk.directory.path);
}

int run_daemon(const struct daemon_options *options)
{
	/* Its threads may outlive this function. */
	static struct daemon daemon;

	daemon.options = options;
	daemon.requests = (struct requests){.fd = -1, .directories = directories_answer(options)};
	allow_many_files();
	if (!start(&daemon))
		return EXIT_FAILURE;
	resume(&daemon);
	say("watching every job on %s, and recording in %s", daemon.node, options->directory);
	notify_ready();
	for (__u64 due = 0; !signals_stop_request(); due = do_chores(&daemon))
		engine_turn(&daemon.engine, daemon.requests.fd, due);
	return stop(&daemon) ? EXIT_SUCCESS : EXIT_FAILURE;
}
