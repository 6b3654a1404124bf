// SPDX-License-Identifier: GPL-2.0-only
#include "epilog/epilog.h"

#include "base/child.h"
#include "epilog/admin_comment.h"
#include "epilog/verdict.h"
#include "findings/words.h"
#include "slurm/node_names.h"
#include "store/requests.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <syslog.h>
#include <unistd.h>

/* In percent of the timeout, from the start. A step that is quick leaves its time to the next. */
enum deadline {
	DAEMON_DEADLINE = 50,
	OTHER_NODES_DEADLINE = 56,
	OWN_VERDICT_DEADLINE = 72,
	WHOLE_VERDICT_DEADLINE = 76,
	OUTPUT_DEADLINE = 84,
	COMMENT_DEADLINE = 90,
	LAST_DEADLINE = 92,
};

struct epilog {
	struct epilog_job job;
	__u64 began;
	__u64 timeout;
	struct verdict verdict;
};

static __u64 time_of(const struct epilog *epilog, enum deadline deadline)
{
	return epilog->began + epilog->timeout / 100 * deadline;
}

/* Slurm keeps nothing of what an Epilog prints. */
static void log_problem(const struct epilog *epilog, const char *problem)
{
	say("job %u: %s", epilog->job.id, problem);
	syslog(LOG_WARNING, "job %u: %s", epilog->job.id, problem);
}

static bool run_step(struct epilog *epilog, void (*work)(const void *, void *),
		     enum deadline deadline)
{
	const struct child child = {work, &epilog->job, sizeof(epilog->verdict),
				    time_of(epilog, deadline)};
	struct text messages = {0};
	bool finished = run_child(&child, &epilog->verdict, &messages);

	for (char *rest = (char *)text_string(&messages); rest && *rest;) {
		const char *line = strsep(&rest, "\n");

		log_problem(epilog, after_prefix(line, "shmwatch: ") ?: line);
	}
	text_free(&messages);
	return finished;
}

static void add_directory(struct epilog_job *job, const char *directory)
{
	for (size_t i = 0; directory && i < job->directory_count; i++)
		if (!strcmp(job->directories[i], directory))
			return;
	if (directory && *directory)
		*APPEND(job->directories, job->directory_count) = duplicate(directory);
}

/* The daemon tells where it records and publishes, once the job's recording is whole. */
static void await_daemon(struct epilog *epilog, const struct epilog_options *options)
{
	struct epilog_job *job = &epilog->job;
	struct request request = {job->is_ending ? REQUEST_FROM_EPILOG : REQUEST_RECORDING,
				  job->id};
	struct text answer = {0};
	char *rest;

	job->has_daemon = job->node &&
			  ask_daemon(job->node, request, time_of(epilog, DAEMON_DEADLINE), &answer);
	if (job->node && !job->has_daemon)
		log_problem(epilog, errno == ETIMEDOUT
					    ? "the daemon did not finish its recording in time"
					    : phrase("the daemon cannot be reached (%s); start it",
						     strerror(errno)));
	rest = (char *)text_string(&answer);
	add_directory(job, strsep(&rest, "\n"));
	add_directory(job, strsep(&rest, "\n"));
	if (job->directory_count > 1)
		job->published = job->directories[1];
	if (job->node && !job->has_daemon)
		*APPEND(job->directories, job->directory_count) = node_link_path(job->node);
	for (size_t i = 0; i < options->directory_count; i++)
		add_directory(job, options->directories[i]);
	if (!options->directory_count)
		add_directory(job, getenv("SHMWATCH_DIR"));
	if (!job->has_daemon)
		add_directory(job, DEFAULT_DIRECTORY);
	text_free(&answer);
}

static void append_as_owner(const void *context, void *result)
{
	const struct epilog_job *job = context;

	*(struct verdict *)result = *job->verdict;
	if (become_owner(job, job->verdict->name.owner, true))
		append_to_output(&job->verdict->output, job->verdict->note);
}

static void tell(struct epilog *epilog, const struct epilog_options *options)
{
	const struct verdict *verdict = &epilog->verdict;

	if (verdict->is_batch && *verdict->note) {
		if (!*verdict->output.path)
			log_problem(epilog,
				    "its output is no regular file, or the daemon did not see "
				    "it start, so the verdict is not added to it");
		else if (!run_step(epilog, append_as_owner, OUTPUT_DEADLINE))
			log_problem(epilog, "its output file does not answer, so the verdict may "
					    "not have been added to it");
	}
	if (options->comment && verdict->is_batch && verdict->cause < FINDING_CODE_COUNT) {
		const char *problem =
			add_admin_comment(&verdict->name.id, finding_codes[verdict->cause],
					  time_of(epilog, COMMENT_DEADLINE));

		if (problem)
			log_problem(epilog,
				    phrase("its cause is not put in AdminComment: %s", problem));
	}
	printf("%s\n", verdict->brief);
	(void)fflush(stdout);
	syslog(LOG_NOTICE, "%s", verdict->brief);
}

/* That child reads files that the user can change, so it may not say where or as whom to write. */
static void take_whole_verdict(struct epilog *epilog)
{
	struct verdict *verdict = &epilog->verdict;
	const struct recording_name name = verdict->name;
	const struct job_output output = verdict->output;

	if (!run_step(epilog, judge_on_all_nodes, WHOLE_VERDICT_DEADLINE))
		log_problem(epilog, "the recordings of its other nodes could not be read in time");
	verdict->name = name;
	verdict->output = output;
	verdict->brief[sizeof(verdict->brief) - 1] = verdict->note[MAX_NOTE - 1] = '\0';
}

static void judge(struct epilog *epilog, const struct epilog_options *options)
{
	struct verdict *verdict = &epilog->verdict;

	await_daemon(epilog, options);
	if (!run_step(epilog, judge_on_this_node, OWN_VERDICT_DEADLINE))
		return log_problem(epilog, "its recording could not be read in time");
	if (!*verdict->brief)
		return;
	if (verdict->is_batch && verdict->node_count > 1 && epilog->job.directory_count > 1)
		take_whole_verdict(epilog);
	tell(epilog, options);
}

static void give_up(int signal)
{
	(void)signal;
	_exit(EXIT_SUCCESS);
}

/* Slurm names the node. For a person who does not, it is that of a daemon that runs here. */
static const char *own_node(void)
{
	static char *nodes;

	if (slurm_given_node())
		return slurm_given_node();
	for (char *rest = nodes = list_daemons(); *rest;) {
		const char *node = strsep(&rest, " ");

		if (!access(daemon_address(node).sun_path, F_OK))
			return node;
	}
	return NULL;
}

static __u32 number_in(const char *variable)
{
	__u32 number;

	return scan_u32(getenv(variable), &number) ? number : NO_JOB;
}

void run_epilog(const struct epilog_options *options)
{
	const __u64 last = options->timeout / 100 * LAST_DEADLINE;
	const struct itimerval timer = {
		.it_value = {(time_t)(last / SECOND), (suseconds_t)(last % SECOND / MICROSECOND)}};
	static struct epilog epilog;
	sigset_t none;

	epilog.began = now();
	epilog.timeout = options->timeout;
	epilog.job = (struct epilog_job){
		.id = number_in("SLURM_JOB_ID"),
		.owner = number_in("SLURM_JOB_UID"),
		.group = number_in("SLURM_JOB_GID"),
		.node = own_node(),
		.is_ending = after_prefix(getenv("SLURM_SCRIPT_CONTEXT") ?: "", "epilog"),
		.wait_until = time_of(&epilog, OTHER_NODES_DEADLINE),
		.verdict = &epilog.verdict,
	};
	/* Even syslog can hang. slurmd's threads block signals, which their children inherit. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	(void)signal(SIGALRM, give_up);
	(void)signal(SIGPIPE, SIG_IGN);
	setitimer(ITIMER_REAL, &timer, NULL);
	openlog("shmwatch", 0, LOG_DAEMON);
	if (epilog.job.id == NO_JOB)
		say("SLURM_JOB_ID is not set; this command is for Epilog= in slurm.conf. To read "
		    "about a job, use shmwatch report -j JOBID");
	else
		judge(&epilog, options);
}
