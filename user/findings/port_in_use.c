// SPDX-License-Identifier: GPL-2.0-only
/* port-in-use: a process died after it could not listen on a port. */
#include "findings/rules.h"

#include <errno.h>

struct holder {
	__u64 pid; /* UNKNOWN if there is none, or none was found */
	__u64 job;
	const char *comm;
	bool listens;
	bool is_known;
};

/* A listener that has not exited, or did so only after the failure. */
static bool examine(struct job_analysis *job, struct failed_call *call)
{
	const struct event *failed = &call->last.event;
	const struct event *listen = find_listener(job->ports, failed->local.port);

	if (listen && listen->time < failed->time + RACE_TIME)
		keep_event(&call->related, listen);
	return true;
}

static struct holder find_holder(const struct job_analysis *job, const struct failed_call *call)
{
	const struct event *listen = &call->related.event;
	const struct node_facts *facts = job->key.facts;
	__u16 port = call->last.event.local.port;
	struct holder holder = {.pid = UNKNOWN};

	/* What events tell may be out of date, so a search that found a process comes first. */
	for (size_t i = 0; i < facts->port_holder_count; i++) {
		const struct record_port_holder *found = &facts->port_holders[i];
		__u64 time = found->header.time + facts->start.clock_offset;

		if (found->port != port || found->network != call->last.event.network ||
		    time + REACTION_TIME < call->time)
			continue;
		holder = (struct holder){found->header.pid ? found->header.pid : UNKNOWN,
					 found->header.job, found->header.comm, found->listens,
					 true};
		if (holder.pid != UNKNOWN)
			return holder;
		break;
	}
	if (listen->event)
		return (struct holder){listen->process.pid, listen->of.job,
				       program_of(&listen->process), true, true};
	if (job->ports->port_users && job->ports->port_users[port].pid)
		return (struct holder){job->ports->port_users[port].pid,
				       job->ports->port_users[port].job, NULL, false, true};
	return holder;
}

static const char *holder_word(const struct job_analysis *job, struct holder holder)
{
	const char *process = process_word(holder.pid, holder.comm, UNKNOWN);

	if (holder.job == job->key.job)
		return phrase("%s of this same job", process);
	if (holder.job == NO_JOB)
		return phrase("%s, which is in no job,", process);
	return phrase("%s of job %llu", process, holder.job);
}

static void explain(struct job_analysis *job, const struct failed_call *call,
		    struct finding *finding)
{
	const struct event *failed = &call->last.event;
	struct holder holder = find_holder(job, call);
	const char *reason = "something that was not seen had it";
	const char *advice = "Choose another port, or let the kernel choose by asking for port 0.";

	if (holder.pid != UNKNOWN)
		reason = phrase("%s %s", holder_word(job, holder),
				holder.listens ? "was listening there"
					       : "had it as its own end of a connection");
	else if (holder.is_known)
		reason = "a connection that had just closed still had it";
	if (holder.pid == UNKNOWN && holder.is_known)
		advice = "Have the server set SO_REUSEADDR, or wait a minute between runs.";
	else if (holder.is_known && !holder.listens)
		advice = "The kernel hands out such ports at random. Choose one below the range in "
			 "net.ipv4.ip_local_port_range, which usually starts at 32768.";
	else if (holder.is_known && holder.job == job->key.job)
		advice = "Start one server or launcher on each node, as with "
			 "`srun --ntasks-per-node=1`, or give each its own port.";
	else if (holder.is_known)
		advice = "Give each job a port of its own, such as `$((20000 + SLURM_JOB_ID % "
			 "10000))`.";
	add_sentence(&finding->message, "%s could not listen on port %u, because %s.", who(failed),
		     failed->local.port, reason);
	add_sentence(&finding->advice, "%s", advice);
}

static const struct call_kind taken = {CODE_PORT_IN_USE, OFTEN_HANDLED, .examine = examine,
				       .explain = explain};

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	(void)state;
	if (event->error == EADDRINUSE)
		note_failed_call(job, &taken, event);
}

const struct rule port_in_use_rule = {.events = BIT(EVENT_LISTEN), .on_event = on_event};
