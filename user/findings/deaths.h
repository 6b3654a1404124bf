/* SPDX-License-Identifier: GPL-2.0-only */
/* Why one process died, and which of two deaths came first. */
#pragma once

#include "findings/inquiry.h"

/* How long a launcher may take to end its other tasks and give up. */
#define TEARDOWN (60 * SECOND)

/* Each of these gives a reference, for release_death(). */
struct death *hold_death(struct death *death);
/* Of the process itself, leaving its children aside. */
struct death *death_of(struct inquiry *inquiry, struct suspect *suspect, const struct event *exit);
/* As if the fault had been fatal; NULL if it proves harmless. */
struct death *death_by(struct inquiry *inquiry, const struct fault *fault, const struct event *end);

/* Makes *kept the one that the other more likely followed from. It may be NULL before. */
void keep_first(struct death **kept, struct death *other);

struct charge *charge_of(struct inquiry *inquiry, const struct fault_kind *kind);
/* Makes the death's fault a finding, at least this severe. */
void press_charge(struct inquiry *inquiry, struct death *death, enum severity severity);
