// SPDX-License-Identifier: GPL-2.0-only
/* connect-timeout, connect-refused and connect-unreachable. */
#include "findings/rules.h"

#include "findings/routes.h"
#include "record/values.h"

#include <errno.h>

#define CHOOSE_INTERFACE                                                                           \
	"Name the cluster's network to the program: `--bind-to` for Julia's workers, "             \
	"`GLOO_SOCKET_IFNAME` or `NCCL_SOCKET_IFNAME` for PyTorch, `--mca btl_tcp_if_include` "    \
	"for Open MPI."

struct connects {
	struct route *routes;
	struct kept_event first_timeout;
	__u64 timeouts;
};

static struct route *routes_of(const struct job_analysis *job)
{
	return ((struct connects *)state_of(job, &connects_rule))->routes;
}

/* "36 connections to ports 9000-9035 on 10.1.4.7, sent from eth0," of all the job's processes. */
static const char *attempts_word(const struct job_analysis *job, const struct failed_call *call,
				 enum result result)
{
	const struct event *failed = &call->last.event;
	const struct route *route = find_route(routes_of(job), &failed->remote);
	const char *interface = interface_of(job, routes_of(job), call);
	struct attempts attempts = {1, failed->remote.port, failed->remote.port};

	if (route && route->attempts[result].count)
		attempts = route->attempts[result];
	return phrase("%s to %s on %s%s", counted(attempts.count, "connection"),
		      attempts.lowest_port == attempts.highest_port
			      ? phrase("port %u", attempts.lowest_port)
			      : phrase("ports %u-%u", attempts.lowest_port, attempts.highest_port),
		      host_word(&failed->remote),
		      *interface && strcmp(interface, "lo") != 0
			      ? phrase(", sent from %s,", name_word(interface))
			      : "");
}

static void add_surroundings(struct job_analysis *job, const struct failed_call *call,
			     struct finding *finding)
{
	struct route *routes = routes_of(job);
	bool far_end_seen = add_far_end(finding, job, call);

	add_what_worked(finding, routes, &call->last.event);
	if (!far_end_seen)
		add_what_is_untried(finding, job, routes, call);
}

static void add_network_advice(struct job_analysis *job, const struct failed_call *call,
			       struct finding *finding)
{
	const struct route *route = find_route(routes_of(job), &call->last.event.remote);

	if (is_own_address(job, call->last.event.network, &call->last.event.remote))
		add_sentence(&finding->advice,
			     "That address is this node's own, so its server is not "
			     "accepting fast enough, or a firewall is in the way.");
	else if (route && route->attempts[WORKED].count)
		add_sentence(&finding->advice, "The host can be reached, so ask the administrators "
					       "which ports the firewall lets through.");
	else
		add_sentence(&finding->advice, "This node cannot reach that address, or a firewall "
					       "is in the way. " CHOOSE_INTERFACE);
}

static void explain_timeout(struct job_analysis *job, const struct failed_call *call,
			    struct finding *finding)
{
	const struct event *failed = &call->last.event;
	__u64 waited = failed->type == EVENT_CONNECT ? failed->duration : call->time - failed->time;

	add_sentence(&finding->message, "%s got no answer%s.", attempts_word(job, call, TIMED_OUT),
		     waited == UNKNOWN ? "" : phrase(" for %s", time_word(waited)));
	add_surroundings(job, call, finding);
	add_network_advice(job, call, finding);
	if (failed->error == ETIMEDOUT)
		add_sentence(&finding->advice,
			     "The timeout is the kernel's (net.ipv4.tcp_syn_retries), so "
			     "no setting of the program's will lengthen it.");
	add_sentence(&finding->message, "%s %s.", who(failed),
		     failed->error == ETIMEDOUT	  ? "got ETIMEDOUT"
		     : failed->error == ECANCELED ? "gave up waiting"
						  : "was still waiting");
}

static void explain_unreachable(struct job_analysis *job, const struct failed_call *call,
				struct finding *finding)
{
	const struct event *failed = &call->last.event;

	add_sentence(&finding->message, "%s found no way there.",
		     attempts_word(job, call, UNREACHABLE));
	add_surroundings(job, call, finding);
	add_sentence(&finding->message, "%s got %s.", who(failed), errno_word(failed->error));
	add_network_advice(job, call, finding);
}

static const struct record_interface *own_bridge(const struct job_analysis *job, __u32 network,
						 const struct endpoint *address)
{
	const struct record_interface *own = find_interface(job->key.facts, network, address);

	return own && is_bridge(own->name) ? own : NULL;
}

static void explain_local_refusal(const struct job_analysis *job, const struct event *failed,
				  struct finding *finding)
{
	const struct event *listen = find_listener(job->ports, failed->remote.port);

	add_evidence(finding, listen);
	if (!listen) {
		finding->is_doubtful |= job->summary.only_some_steps;
		add_sentence(&finding->message, "that is this node itself, and nothing in the job "
						"ever listened on that port.");
		add_sentence(&finding->advice, "Check that the server is started, and on this "
					       "node. A launcher starts it only "
					       "where it knows the endpoint's name for its own, so "
					       "give that node's full name.");
	} else if (listen->time > failed->time) {
		add_sentence(&finding->message, "%s began to listen there only %s later.",
			     who_from(listen, &failed->of), time_word(listen->time - failed->time));
		add_sentence(&finding->advice,
			     "Have the client wait for the server, or retry for longer.");
	} else {
		add_sentence(&finding->message, "%s had listened on %s.",
			     who_from(listen, &failed->of), endpoint_word(&listen->local));
		add_sentence(&finding->advice,
			     "Check that the server is still running by then, and that it "
			     "listens on the address that the client uses.");
	}
}

static void explain_loopback_peer(const struct event *failed, const struct event *listen,
				  struct finding *finding)
{
	add_evidence(finding, listen);
	add_sentence(&finding->message,
		     "%s listened on %s, a loopback address that only its own node can reach.",
		     who_from(listen, &failed->of), endpoint_word(&listen->local));
	add_sentence(&finding->advice,
		     "Have the server listen on an address of the cluster's network, and give the "
		     "clients that one. A program picks loopback when /etc/hosts gives it for the "
		     "node's "
		     "own name. " CHOOSE_INTERFACE);
}

static void explain_refused(struct job_analysis *job, const struct failed_call *call,
			    struct finding *finding)
{
	const struct event *failed = &call->last.event;
	const struct record_interface *bridge =
		own_bridge(job, call->last.event.network, &failed->remote);
	const struct event *peer = find_loopback_listener(job, failed);

	add_sentence(&finding->message, "%s found nothing listening.",
		     attempts_word(job, call, REFUSED));
	if (peer) {
		explain_loopback_peer(failed, peer, finding);
	} else if (bridge) {
		add_sentence(
			&finding->message,
			"that address is this node's own %s, and is the same on every node, so it "
			"leads to no peer.",
			name_word(bridge->name));
		add_what_is_untried(finding, job, routes_of(job), call);
		add_sentence(&finding->advice, CHOOSE_INTERFACE);
	} else if (is_own_address(job, call->last.event.network, &failed->remote)) {
		explain_local_refusal(job, failed, finding);
	} else {
		add_far_end(finding, job, call);
		add_sentence(
			&finding->advice,
			"The host answers, so look at the server's own output: it may have failed "
			"first, not yet have started, or use another port.");
	}
	add_sentence(&finding->message, "%s was refused%s.", who(failed),
		     call->count > 1
			     ? phrase(" for %s", time_word(call->time - call->first.event.time))
			     : "");
}

static const struct call_kind kinds[RESULT_COUNT] = {
	[TIMED_OUT] = {CODE_CONNECT_TIMEOUT, SERIOUS, .explain = explain_timeout},
	[REFUSED] = {CODE_CONNECT_REFUSED, OFTEN_HANDLED, .may_follow = true,
		     .explain = explain_refused},
	[UNREACHABLE] = {CODE_CONNECT_UNREACHABLE, OFTEN_HANDLED, .explain = explain_unreachable},
};

/* Many programs try the internet, and work on in silence when a compute node has none. */
static bool is_in_cluster(const struct job_analysis *job, const struct endpoint *address)
{
	const __u8 *ipv4 = endpoint_ipv4(address);

	for (size_t i = 0; i < job->key.facts->interface_count; i++)
		if (is_on_network(&job->key.facts->interfaces[i], address))
			return true;
	if (!ipv4)
		return (address->address[0] & 0xfe) == 0xfc;
	return ipv4[0] == 10 || (ipv4[0] == 172 && (ipv4[1] & 0xf0) == 16) ||
	       (ipv4[0] == 192 && ipv4[1] == 168);
}

static void note_failure(struct job_analysis *job, const struct event *event, enum result result)
{
	struct failed_call *call = note_failed_call(job, &kinds[result], event);

	if (!call)
		return;
	if (call->count >= FEWEST_RETRIES) {
		/* It may sleep once more, and for longer than before, until it gives up. */
		__u64 mean_pause = (call->time - call->first.event.time) / (call->count - 1);

		call->is_retried = true;
		call->window = max_u64(SLOW_EXIT_TIME, 3 * mean_pause);
	}
	if (result == REFUSED)
		call->may_hang = own_bridge(job, call->last.event.network, &event->remote);
	else
		call->may_hang = is_in_cluster(job, &event->remote) &&
				 (result == TIMED_OUT || call->count > 1);
}

/* RESULT_COUNT if it tells nothing about the network. */
static enum result result_of(const struct event *event)
{
	switch (event->error) {
	case 0:
		return WORKED;
	case ECANCELED:
		return event->duration >= LONG_CONNECT ? TIMED_OUT : RESULT_COUNT;
	case ETIMEDOUT:
		return TIMED_OUT;
	case ECONNREFUSED:
		return REFUSED;
	case EHOSTUNREACH:
	case ENETUNREACH:
	case EHOSTDOWN:
	case ENETDOWN:
		return UNREACHABLE;
	default:
		return RESULT_COUNT;
	}
}

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	enum result result = result_of(event);
	struct connects *connects = state;

	/* That srun reaches the controller says nothing of the job's own networks. */
	if (result == RESULT_COUNT ||
	    (result == WORKED && !strcmp(program_of(&event->process), "srun")))
		return;
	note_route(&connects->routes, event, result);
	if (result != WORKED)
		note_failure(job, event, result);
	if (event->error == ETIMEDOUT && !connects->timeouts++)
		keep_event(&connects->first_timeout, event);
}

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *any)
{
	const struct waiting_row *row = any;
	struct failed_call *call = note_failed_call(job, &kinds[TIMED_OUT], &row->start);

	(void)state, (void)kind;
	if (!call)
		return;
	call->time = row->time;
	call->may_hang = true;
}

static void conclude(struct job_analysis *job, void *state)
{
	const struct connects *connects = state;
	const struct event *first = &connects->first_timeout.event;
	struct finding *finding;

	if (!connects->timeouts || find_finding(job, kinds[TIMED_OUT].code))
		return;
	finding = add_finding(job, kinds[TIMED_OUT].code, NOTE, first->time);
	add_evidence(finding, first);
	add_sentence(&finding->message, "%s timed out, the first to %s%s, and the job went on.",
		     counted(connects->timeouts, "connection"), endpoint_word(&first->remote),
		     first->duration == UNKNOWN ? ""
						: phrase(" after %s", time_word(first->duration)));
	add_sentence(&finding->advice,
		     "It may save that time by not trying an address that never answers.");
}

static void release(void *state)
{
	struct connects *connects = state;

	routes_free(connects->routes);
	kept_event_free(&connects->first_timeout);
}

const struct rule connects_rule = {
	.state_size = sizeof(struct connects),
	.events = BIT(EVENT_CONNECT),
	.on_event = on_event,
	.rows = BIT(ROW_WAITING),
	.on_row = on_row,
	.conclude = conclude,
	.release = release,
};
