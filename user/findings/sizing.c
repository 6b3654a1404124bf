// SPDX-License-Identifier: GPL-2.0-only
/* mem-overasked, and the --mem to suggest after a success. */
#include "findings/rules.h"

#define GIB (1024 * MIB)
/* For the kernel's own tables, some page cache, and a run that differs a little. */
#define MARGIN_PERCENT 25
#define MARGIN (64 * MIB)
#define LEAST_WORTH_SAVING (256 * MIB)

static __u64 round_to(__u64 bytes, __u64 step)
{
	return (bytes + step - 1) / step * step;
}

__u64 round_up_mem(__u64 bytes)
{
	if (bytes > 4 * GIB)
		return round_to(bytes, GIB);
	return round_to(bytes, bytes > GIB / 2 ? 128 * MIB : 16 * MIB);
}

void text_add_mem(struct text *text, __u64 bytes)
{
	bool whole = bytes % GIB == 0;

	text_add_number(text, whole ? bytes / GIB : round_to(bytes, MIB) / MIB, 1);
	text_add_char(text, whole ? 'G' : 'M');
}

const char *mem_options(const struct inquiry *inquiry, __u64 bytes)
{
	const struct record_allocation *allocation = inquiry->allocation;
	__u64 cpus = allocation && allocation->node_count
			     ? allocation->cpus / allocation->node_count
			     : 0;

	if (!cpus)
		return phrase("`--mem=%s`", mem_word(bytes));
	return phrase("`--mem=%s`, or `--mem-per-cpu=%s` with %s on a node", mem_word(bytes),
		      mem_word(round_to(bytes / cpus, MIB)), counted(cpus, "CPU"));
}

static void conclude(struct inquiry *inquiry, void *state)
{
	const struct peaks *peaks = &inquiry->summary.peaks;
	struct finding *finding;
	__u64 enough;

	(void)state;
	if (inquiry->outcome != OUTCOME_COMPLETED || !saw_whole_job(&inquiry->summary) ||
	    peaks->at_most >= UNLIMITED)
		return;
	enough = round_up_mem(peaks->at_most + peaks->at_most / 100 * MARGIN_PERCENT + MARGIN);
	/* What it has just finished in is enough too. */
	inquiry->suggested_mem = min_u64(enough, peaks->limit);
	if (peaks->limit == UNKNOWN || 2 * enough > peaks->limit ||
	    peaks->limit - enough < LEAST_WORTH_SAVING)
		return;
	finding = add_finding(inquiry, "mem-overasked", NOTE, inquiry->summary.time);
	finding->size = enough;
	add_sentence(&finding->message, "the job had %s of memory, and needed %s at most.",
		     size_word(peaks->limit), size_word(peaks->at_most));
	add_sentence(
		&finding->advice,
		"For the same input, ask for %s. That is the need plus %d%% and %s, and may start "
		"sooner.",
		mem_options(inquiry, enough), MARGIN_PERCENT, size_word(MARGIN));
}

const struct rule sizing_rule = {.conclude = conclude};
