// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch run -- COMMAND */
#include "base/units.h"
#include "capture/launch.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/signals.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* From asking the command to stop until making it. */
#define KILL_WAIT (3 * SECOND)

/* A process in uninterruptible sleep outlives SIGKILL. */
#define UNKILLABLE_TIMEOUT (10 * SECOND)
#define KILL_INTERVAL (10 * MILLISECOND)

#define SMALLEST_LIMIT (1 << 20)

enum { KEY_MEM = 0x100 };

struct run_options {
	struct live_options live;
	__u64 limit;
	char **command;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct run_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->live;
		return 0;
	case KEY_MEM:
		if (!parse_size(argument, &options->limit) ||
		    (options->limit && options->limit < SMALLEST_LIMIT))
			usage_error("--mem cannot be '%s'; give 1M or more, as in 500M, 4G or 4096",
				    argument);
		return 0;
	case ARGP_KEY_ARG:
		options->command = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	case ARGP_KEY_NO_ARGS:
		usage_error("nothing to run; use shmwatch run [--mem SIZE] -- COMMAND");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{"mem", KEY_MEM, "SIZE", 0, "Limit its memory: 500M, 4G, 4096 (MiB)", 1},
			{0},
		},
	.parser = parse_option,
	.args_doc = "run -- COMMAND...",
	.doc = "Run COMMAND in a cgroup of its own, as the user who called sudo, and watch it as "
	       "job "
	       "0. Needs root.\v"
	       "Exits with COMMAND's status.",
	.children = (const struct argp_child[]){{.argp = &live_argp}, {0}},
};

/* Gives its exit status as a shell would. */
static int await_command(struct session *session, const struct own_cgroup *cgroup, pid_t pid)
{
	__u64 kill_at = NEVER;
	int status;

	while (waitpid(pid, &status, WNOHANG) == 0) {
		if (kill_at == NEVER && session_should_stop(session)) {
			if (!signals_came_from_terminal())
				kill(pid,
				     signals_stop_request() ? signals_stop_request() : SIGTERM);
			kill_at = now() + KILL_WAIT;
		} else if (now() >= kill_at) {
			kill(pid, SIGKILL);
			own_cgroup_kill(cgroup);
			kill_at = now() + KILL_WAIT;
		}
		session_wait(session, -1, kill_at);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* As Slurm does at the end of a step. */
static void kill_stragglers(struct session *session, const struct own_cgroup *cgroup)
{
	__u64 give_up = now() + UNKILLABLE_TIMEOUT;

	while (own_cgroup_kill(cgroup) && now() < give_up)
		session_wait(session, -1, now() + KILL_INTERVAL);
}

static int run_in(struct session *session, const struct own_cgroup *cgroup, char **command)
{
	struct record_allocation allocation = {.node_count = 1};
	char node[NODE_NAME_SIZE] = "";
	struct tracked_job *job;
	char *name;
	int status;
	pid_t pid;

	gethostname(node, sizeof(node) - 1);
	node[strcspn(node, ".")] = '\0';
	if (!session_attach(session, cgroup->hierarchy, node, WATCH_OF_COMMAND))
		return EXIT_FAILURE;
	job = job_table_add_own(&session->stream.jobs, cgroup->key, cgroup->path);
	session_start(session);
	name = escaped(command[0]);
	say("watching %s as job 0", name);
	free(name);
	stream_start_job(&session->stream, job);
	allocation.header = make_header(RECORD_ALLOCATION, sizeof(allocation), now(), job->id);
	allocation.header.uid = launch_uid();
	memcpy(allocation.nodes, node, sizeof(node));
	stream_send(&session->stream, &allocation.header);
	outputs_flush(&session->outputs, NEVER);
	pid = launch(command, cgroup, !outputs_have_table(&session->outputs));
	status = pid < 0 ? EXIT_FAILURE : await_command(session, cgroup, pid);
	kill_stragglers(session, cgroup);
	session_end_job(session, job, now());
	return status;
}

int command_run(int argc, char **argv)
{
	struct run_options options = {0};
	struct own_cgroup cgroup = {0};
	struct session session;
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	status = session_open(&session, &options.live);
	if (!status)
		status = own_cgroup_make(&cgroup, &session.hierarchies, options.limit)
				 ? run_in(&session, &cgroup, options.command)
				 : EXIT_FAILURE;
	own_cgroup_remove(&cgroup);
	if (!session_close(&session) && !status)
		status = EXIT_FAILURE;
	output_options_free(&options.live.output);
	return status;
}
