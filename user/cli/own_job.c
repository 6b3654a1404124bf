// SPDX-License-Identifier: GPL-2.0-only
#include "cli/own_job.h"

#include "capture/launch.h"
#include "cli/signals.h"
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
	if (!session_attach(session, cgroup->hierarchy, node, WATCH_OF_COMMAND))
		return NULL;
	job = job_table_add_own(&session->stream.jobs, cgroup->key, cgroup->path);
	session_start(session);
	stream_start_job(&session->stream, job);
	allocation.header = make_header(RECORD_ALLOCATION, sizeof(allocation), now(), job->id);
	allocation.header.uid = launch_uid();
	memcpy(allocation.nodes, node, sizeof(node));
	stream_send(&session->stream, &allocation.header);
	return job;
}

static int await_command(struct session *session, const struct own_cgroup *cgroup, pid_t pid)
{
	__u64 kill_at = NEVER;
	int status;

	while (waitpid(pid, &status, WNOHANG) == 0) {
		if (kill_at == NEVER && session_should_stop(session)) {
			upkeep_sample(&session->upkeep, true);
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
		session_wait(session, -1, now() + KILL_INTERVAL);
	session_end_job(session, job, now());
}
