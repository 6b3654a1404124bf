/* SPDX-License-Identifier: GPL-2.0-only */
/* Which hosts a job has tried to reach, how that went, and what it has not tried. */
#pragma once

#include "findings/ports.h"
#include "findings/processes.h"

enum result { WORKED, TIMED_OUT, REFUSED, UNREACHABLE, RESULT_COUNT };

struct route {
	__u8 address[16];
	char interface[INTERFACE_SIZE];
	struct attempts {
		__u64 count;
		__u16 lowest_port;
		__u16 highest_port;
	} attempts[RESULT_COUNT];
	struct kept_event success; /* the first */
	UT_hash_handle hh;
};

void note_route(struct route **routes, const struct event *connect, enum result result);
/* NULL if it was not tried, or came after the first MAX_ROUTES. */
const struct route *find_route(struct route *routes, const struct endpoint *remote);
void routes_free(struct route *routes);

/* Whether the interface only leads to this node's containers or virtual machines. */
bool is_bridge(const char *interface);

bool is_on_network(const struct record_interface *interface, const struct endpoint *address);

/* That the failed connect was sent from, or "". The kernel tells only with the outcome. */
const char *interface_of(const struct job_analysis *job, struct route *routes,
			 const struct failed_call *call);

/* Each adds a sentence if there is anything to say about the failed connect. */
void add_what_worked(struct finding *finding, struct route *routes, const struct event *failed);
void add_what_is_untried(struct finding *finding, const struct job_analysis *job,
			 struct route *routes, const struct failed_call *call);
/* The job's listener at that port on another node, if only that node can reach it; or NULL. */
const struct event *find_loopback_listener(const struct job_analysis *job,
					   const struct event *failed);
/* From the other node's recording. Gives whether there was one. */
bool add_far_end(struct finding *finding, const struct job_analysis *job,
		 const struct failed_call *call);
