// SPDX-License-Identifier: GPL-2.0-only
/* connect-timeout, connect-refused and connect-unreachable. */
#include "findings/rules.h"

#include "findings/routes.h"
#include "record/values.h"

#include <errno.h>

/* A program that gives up sooner than the kernel sends its SYN again was not really waiting. */
#define LONG_WAIT SECOND
#define FEWEST_RETRIES 3
#define LEAST_RETRY_WINDOW (5 * SECOND)

#define CHOOSE_INTERFACE                                                                           \
	"Name the cluster's network to the program: `--bind-to` for Julia's workers, "             \
	"`NCCL_SOCKET_IFNAME` for NCCL, `--mca btl_tcp_if_include` for Open MPI."

struct connects {
	struct route *routes;
	struct kept_event first_timeout;
	__u64 timeouts;
};

static struct route *routes_of(const struct inquiry *inquiry)
{
	return ((struct connects *)state_of(inquiry, &connects_rule))->routes;
}

/* "36 connections to ports 9000-9035 on 10.1.4.7, sent from eth0," of all the job's processes. */
static const char *attempts_word(const struct inquiry *inquiry, const struct fault *fault,
				 enum result result)
{
	const struct event *failed = &fault->last.event;
	const struct route *route = find_route(routes_of(inquiry), &failed->remote);
	const char *interface = interface_of(inquiry, routes_of(inquiry), fault);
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

static void add_surroundings(struct inquiry *inquiry, const struct fault *fault,
			     struct finding *finding)
{
	struct route *routes = routes_of(inquiry);
	bool far_end_seen = add_far_end(finding, inquiry, fault);

	add_what_worked(finding, routes, &fault->last.event);
	if (!far_end_seen)
		add_what_is_untried(finding, inquiry, routes, fault);
}

static void add_network_advice(struct inquiry *inquiry, const struct fault *fault,
			       struct finding *finding)
{
	const struct route *route = find_route(routes_of(inquiry), &fault->last.event.remote);

	if (is_own_address(inquiry, fault->place, &fault->last.event.remote))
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

static void explain_timeout(struct inquiry *inquiry, const struct fault *fault,
			    struct finding *finding)
{
	const struct event *failed = &fault->last.event;
	__u64 waited =
		failed->type == EVENT_CONNECT ? failed->duration : fault->time - failed->time;

	add_sentence(&finding->message, "%s got no answer%s.",
		     attempts_word(inquiry, fault, TIMED_OUT),
		     waited == UNKNOWN ? "" : phrase(" for %s", time_word(waited)));
	add_surroundings(inquiry, fault, finding);
	add_network_advice(inquiry, fault, finding);
	if (failed->error == ETIMEDOUT)
		add_sentence(&finding->advice,
			     "The timeout is the kernel's (net.ipv4.tcp_syn_retries), so "
			     "no setting of the program's will lengthen it.");
	add_sentence(&finding->message, "%s %s.", who(failed),
		     failed->error == ETIMEDOUT	  ? "got ETIMEDOUT"
		     : failed->error == ECANCELED ? "gave up waiting"
						  : "was still waiting");
}

static void explain_unreachable(struct inquiry *inquiry, const struct fault *fault,
				struct finding *finding)
{
	const struct event *failed = &fault->last.event;

	add_sentence(&finding->message, "%s found no way there.",
		     attempts_word(inquiry, fault, UNREACHABLE));
	add_surroundings(inquiry, fault, finding);
	add_sentence(&finding->message, "%s got %s.", who(failed), errno_word(failed->error));
	add_network_advice(inquiry, fault, finding);
}

static const struct record_interface *own_bridge(const struct inquiry *inquiry, __u32 network,
						 const struct endpoint *address)
{
	const struct record_interface *own = find_interface(inquiry->key.facts, network, address);

	return own && is_bridge(own->name) ? own : NULL;
}

static void explain_local_refusal(const struct inquiry *inquiry, const struct event *failed,
				  struct finding *finding)
{
	const struct event *listen = find_listener(inquiry->site, failed->remote.port);

	add_evidence(finding, listen);
	if (!listen) {
		finding->is_doubtful |= inquiry->summary.only_some_steps;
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

static void explain_refused(struct inquiry *inquiry, const struct fault *fault,
			    struct finding *finding)
{
	const struct event *failed = &fault->last.event;
	const struct record_interface *bridge = own_bridge(inquiry, fault->place, &failed->remote);

	add_sentence(&finding->message, "%s found nothing listening.",
		     attempts_word(inquiry, fault, REFUSED));
	if (bridge) {
		add_sentence(
			&finding->message,
			"that address is this node's own %s, and is the same on every node, so it "
			"leads to no peer.",
			name_word(bridge->name));
		add_what_is_untried(finding, inquiry, routes_of(inquiry), fault);
		add_sentence(&finding->advice, CHOOSE_INTERFACE);
	} else if (is_own_address(inquiry, fault->place, &failed->remote)) {
		explain_local_refusal(inquiry, failed, finding);
	} else {
		add_far_end(finding, inquiry, fault);
		add_sentence(
			&finding->advice,
			"The host answers, so look at the server's own output: it may have failed "
			"first, not yet have started, or use another port.");
	}
	add_sentence(&finding->message, "%s was refused%s.", who(failed),
		     fault->count > 1
			     ? phrase(" for %s", time_word(fault->time - fault->first.event.time))
			     : "");
}

static const struct fault_kind kinds[RESULT_COUNT] = {
	[TIMED_OUT] = {"connect-timeout", SERIOUS, .explain = explain_timeout},
	[REFUSED] = {"connect-refused", COMMON, .may_follow = true, .explain = explain_refused},
	[UNREACHABLE] = {"connect-unreachable", COMMON, .explain = explain_unreachable},
};

/* Many programs try the internet, and work on in silence when a compute node has none. */
static bool is_in_cluster(const struct inquiry *inquiry, const struct endpoint *address)
{
	const __u8 *ipv4 = endpoint_ipv4(address);

	for (size_t i = 0; i < inquiry->key.facts->interface_count; i++)
		if (is_on_network(&inquiry->key.facts->interfaces[i], address))
			return true;
	if (!ipv4)
		return (address->address[0] & 0xfe) == 0xfc;
	return ipv4[0] == 10 || (ipv4[0] == 172 && (ipv4[1] & 0xf0) == 16) ||
	       (ipv4[0] == 192 && ipv4[1] == 168);
}

static void note_failure(struct inquiry *inquiry, const struct event *event, enum result result)
{
	struct fault *fault = note_fault(inquiry, &kinds[result], event);

	if (!fault)
		return;
	fault->place = event->source->connect.network;
	if (fault->count >= FEWEST_RETRIES) {
		/* It may sleep once more, and for longer than before, until it gives up. */
		__u64 mean_pause = (fault->time - fault->first.event.time) / (fault->count - 1);

		fault->is_retried = true;
		fault->window = max_u64(LEAST_RETRY_WINDOW, 3 * mean_pause);
	}
	if (result == REFUSED)
		fault->may_hang = own_bridge(inquiry, fault->place, &event->remote);
	else
		fault->may_hang = is_in_cluster(inquiry, &event->remote) &&
				  (result == TIMED_OUT || fault->count > 1);
}

/* RESULT_COUNT if it tells nothing about the network. */
static enum result result_of(const struct event *event)
{
	switch (event->error) {
	case 0:
		return WORKED;
	case ECANCELED:
		return event->duration >= LONG_WAIT ? TIMED_OUT : RESULT_COUNT;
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

static void on_event(struct inquiry *inquiry, void *state, const struct event *event)
{
	enum result result = result_of(event);
	struct connects *connects = state;

	/* That srun reaches the controller says nothing of the job's own networks. */
	if (result == RESULT_COUNT ||
	    (result == WORKED && event->process.comm && !strcmp(event->process.comm, "srun")))
		return;
	note_route(&connects->routes, event, result);
	if (result != WORKED)
		note_failure(inquiry, event, result);
	if (event->error == ETIMEDOUT && !connects->timeouts++)
		keep_event(&connects->first_timeout, event);
}

static void on_row(struct inquiry *inquiry, void *state, enum row_kind kind, const void *any)
{
	const struct waiting_row *row = any;
	struct fault *fault = note_fault(inquiry, &kinds[TIMED_OUT], &row->start);

	(void)state, (void)kind;
	if (!fault)
		return;
	fault->time = row->time;
	fault->place = row->network;
	fault->may_hang = true;
}

static void conclude(struct inquiry *inquiry, void *state)
{
	const struct connects *connects = state;
	const struct event *first = &connects->first_timeout.event;
	struct finding *finding;

	if (!connects->timeouts || find_finding(inquiry, kinds[TIMED_OUT].code))
		return;
	finding = add_finding(inquiry, kinds[TIMED_OUT].code, NOTE, first->time);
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
