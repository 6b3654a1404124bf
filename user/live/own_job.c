// SPDX-License-Identifier: GPL-2.0-only
#include "live/own_job.h"

#include "base/signals.h"
#include "capture/launch.h"
#include "record/values.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* From asking the command to stop until making it. */
#define KILL_WAIT (3 * SECOND)

/* A process in uninterruptible sleep outlives SIGKILL. */
#define UNKILLABLE_TIMEOUT (10 * SECOND)
#define KILL_INTERVAL (10 * MILLISECOND)

struct tracked_job *own_job_begin(struct session *session, const struct own_cgroup *cgroup)
{
	struct record_allocation allocation = {.node_count = 1};
	char node[NODE_NAME_SIZE] = "";
	struct tracked_job *job;

	gethostname(node, sizeof(node) - 1);
	node[strcspn(node, ".")] = '\0';
	session->engine.policy.without_slurm = true;
	if (!session_attach(session, cgroup->hierarchy, node, WATCH_OF_COMMAND))
		return NULL;
	job = job_table_add_own(&session->engine.stream.jobs, cgroup->key, cgroup->path, now());
	session_start(session);
	lifecycle_step(&session->engine.lifecycle, now());
	allocation.header = make_header(RECORD_ALLOCATION, sizeof(allocation), now(), job->id);
	allocation.header.uid = launch_uid();
	memcpy(allocation.nodes, node, sizeof(node));
	stream_send(&session->engine.stream, &allocation.header);
	return job;
}

static int await_command(struct session *session, const struct own_cgroup *cgroup, pid_t pid)
{
	__u64 kill_at = NEVER;
	int status;

	while (waitpid(pid, &status, WNOHANG) == 0) {
		if (kill_at == NEVER && session_should_stop(session)) {
			reconciler_sample(&session->reconciler, true);
			if (!signals_came_from_terminal())
				kill(pid,
				     signals_stop_request() ? signals_stop_request() : SIGTERM);
			kill_at = now() + KILL_WAIT;
		} else if (now() >= kill_at) {
			kill(pid, SIGKILL);
			own_cgroup_kill(cgroup);
			kill_at = now() + KILL_WAIT;
		}
		session_turn(session, -1, kill_at);
	}
	return shell_status(status);
}

int own_job_run(struct session *session, const struct own_cgroup *cgroup, char *const command[])
{
	pid_t pid;

	outputs_flush(&session->outputs, NEVER);
	pid = launch(command, cgroup, !outputs_have_table(&session->outputs));
	return pid < 0 ? EXIT_FAILURE : await_command(session, cgroup, pid);
}

void own_job_end(struct session *session, const struct own_cgroup *cgroup, struct tracked_job *job)
{
	__u64 give_up = now() + UNKILLABLE_TIMEOUT;

	while (own_cgroup_kill(cgroup) && now() < give_up)
		session_turn(session, -1, now() + KILL_INTERVAL);
	job_abandon_step(job, NO_STEP, now());
	while (stream_has_live_job(&session->engine.stream))
		session_turn(session, -1, NEVER);
}

static int run_in(struct session *session, const struct own_cgroup *cgroup, char *const command[])
{
	struct tracked_job *job = own_job_begin(session, cgroup);
	char *name;
	int status;

	if (!job)
		return EXIT_FAILURE;
	name = escaped(command[0]);
	say("watching %s as job 0", name);
	free(name);
	status = own_job_run(session, cgroup, command);
	own_job_end(session, cgroup, job);
	return status;
}

int watch_command(const struct live_options *options, __u64 limit, char *const command[])
{
	struct own_cgroup cgroup = {0};
	struct session session;
	int status = session_open(&session, options);

	if (!status)
		status = own_cgroup_make(&cgroup, &session.engine.stream.hierarchies, limit)
				 ? run_in(&session, &cgroup, command)
				 : EXIT_FAILURE;
	own_cgroup_remove(&cgroup);
	return session_close(&session) || status ? status : EXIT_FAILURE;
}
