/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that change a process's mappings. */
#pragma once

#include "timeline/processes.h"

/* The detail of a munmap that was not seen, but must have happened. */
#define HOW_UNSEEN "unseen"

/* Until a snapshot or a call confirms them; those that none does are then taken to have gone. */
void doubt_mappings(struct process *process);
void drop_unconfirmed_mappings(struct timeline *timeline, struct process *process);

void inherit_mappings(struct timeline *timeline, struct process *child, struct process *parent,
		      const struct record_fork *record);

/* `how` is NULL when the end was not seen, and then there are no events. */
void leave_address_space(struct timeline *timeline, struct process *process, const char *how);
void on_map(struct timeline *timeline, const struct record_map *record);
void on_unmap(struct timeline *timeline, const struct record_range *record);
void on_advise(struct timeline *timeline, const struct record_range *record);
void on_remap(struct timeline *timeline, const struct record_remap *record);
