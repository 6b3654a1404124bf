/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows whichever jobs have processes on the node, for as long as they have steps here. */
#pragma once

#include "capture/stream.h"
#include "capture/targets.h"

struct node_watch {
	struct stream *stream;
	const struct targets *targets; /* with none, every job is wanted */
	struct command question;       /* one call names all new jobs */
	bool is_asking;
};

void node_watch_begin(struct node_watch *watch, struct stream *stream,
		      const struct targets *targets, const struct hierarchies *hierarchies);
/* Call after each drain. */
void node_watch_step(struct node_watch *watch);
void node_watch_close(struct node_watch *watch);
