/* SPDX-License-Identifier: GPL-2.0-only */
/* What each process is doing. */
#pragma once

#include "timeline/processes.h"

void on_activity(struct timeline *timeline, const struct record_activity *record);
/* Call when a living process's message has come. */
void tell_message(struct timeline *timeline, const struct process *process);
/* False if it has none. */
bool read_activity(const struct process *process, union record *record);
/* Gives the job's CPU time so far. */
__u64 note_cpu_use(struct timeline *timeline, struct job *job, struct cpu_use use);
