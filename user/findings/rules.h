/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules, each in a file of its name. */
#pragma once

#include "findings/deletions.h"
#include "findings/ports.h"
#include "findings/processes.h"

extern const struct rule connects_rule, disk_full_rule, kernel_limit_rule, leftover_rule,
	memory_stall_rule, no_room_rule, not_shared_rule, oom_rule, port_in_use_rule, retained_rule,
	segment_names_rule, sizing_rule, unlink_race_rule;

/* segment_names.c: sets the kind of a segment's failed unlink, by its deleter. */
bool examine_lost_segment(struct failed_call *call, const struct deletion *deletion);

/* disk_full.c */
/* Adds nothing unless the file is a temporary one. */
void add_tmpdir_advice(struct text *advice, const struct event *failed);
bool is_out_of_space(const struct event *event);
/* Rather than shared memory. */
bool is_disk_full(const struct job_analysis *job, const struct event *event);

/* oom.c: whether it was by the job's or a step's own limit. */
bool is_own_oom(const struct event *kill);

/* memory_kill.c: if Slurm killed the job for its memory, that is the outcome and the cause. */
void judge_memory_kill(struct conclusion *conclusion, struct job_analysis **nodes, size_t count);

/* cpu_use.c: of the job on all its nodes. */
void add_cpu_overasked(struct job_analysis **nodes, size_t count);

/* sizing.c */
/* Call with any figure of shared memory that a finding gives, so that the report's peaks agree. */
void note_shared_peak(struct job_analysis *job, __u64 bytes);
__u64 round_up_mem(__u64 bytes);
/* What to ask for, with a margin, if that much was seen in use. */
__u64 mem_with_margin(__u64 bytes);
/* Ends the advice with the lead, a space, the option and a full stop. */
void advise_memory(struct finding *finding, const char *lead, const char *option);
/* The option that turns what it `asked` on this node into `bytes`, in the job's own form. */
const char *mem_option(const struct job_analysis *job, __u64 bytes, __u64 asked);
/* The same for a step that `asked` for less than its job. */
const char *step_mem_option(const struct job_analysis *job, __u64 bytes, __u64 asked);
