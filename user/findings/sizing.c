// SPDX-License-Identifier: GPL-2.0-only
/* mem-overasked, and the --mem to suggest after a success. */
#include "findings/rules.h"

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

__u64 mem_with_margin(__u64 bytes)
{
	return round_up_mem(bytes + bytes / 100 * MEMORY_MARGIN_PERCENT + MEMORY_MARGIN);
}

void text_add_mem(struct text *text, __u64 bytes)
{
	bool whole = bytes % GIB == 0;

	text_add_number(text, whole ? bytes / GIB : round_to(bytes, MIB) / MIB, 1);
	text_add_char(text, whole ? 'G' : 'M');
}

void note_shared_peak(struct job_analysis *job, __u64 bytes)
{
	struct peaks *peaks = &job->summary.peaks;

	peaks->shmem = max_u64(peaks->shmem == UNKNOWN ? 0 : peaks->shmem, bytes);
	peaks->at_least = max_u64(peaks->at_least == UNKNOWN ? 0 : peaks->at_least, bytes);
	if (peaks->at_most != UNKNOWN)
		peaks->at_most = max_u64(peaks->at_most, peaks->at_least);
}

static enum memory_unit unit_of(const struct job_analysis *job)
{
	return job->allocation && job->allocation->request.memory
		       ? job->allocation->request.memory_unit
		       : MEMORY_UNKNOWN;
}

/* Nodes may have unequal CPUs, so a figure for each CPU is scaled as this node's total must be. */
static __u64 figure_for(const struct job_analysis *job, __u64 bytes, __u64 asked)
{
	if (unit_of(job) != MEMORY_PER_CPU || !asked)
		return bytes;
	return round_to(
		(__u64)((double)bytes * (double)job->allocation->request.memory / (double)asked),
		MIB);
}

const char *mem_option(const struct job_analysis *job, __u64 bytes, __u64 asked)
{
	const struct record_allocation *allocation = job->allocation;
	enum memory_unit unit = unit_of(job);

	if (unit == MEMORY_PER_CPU)
		return phrase("`--mem-per-cpu=%s`", mem_word(figure_for(job, bytes, asked)));
	if (bytes > asked)
		bytes = max_u64(bytes, job->conclusion->largest_request);
	if (unit == MEMORY_PER_EITHER)
		return phrase("`--mem=%s` (the same for `--mem-per-cpu`, if the job uses that)",
			      mem_word(bytes));
	if (unit == MEMORY_PER_NODE || !allocation || !allocation->cpus ||
	    allocation->node_count != 1)
		return phrase("`--mem=%s`", mem_word(bytes));
	return phrase("`--mem=%s`, or `--mem-per-cpu=%s` with %s", mem_word(bytes),
		      mem_word(round_to(bytes / allocation->cpus, MIB)),
		      counted(allocation->cpus, "CPU"));
}

/* A step's limit comes from srun's own --mem, unless the job gave a figure for each CPU. */
const char *step_mem_option(const struct job_analysis *job, __u64 bytes, __u64 asked)
{
	__u64 of_job = job->summary.peaks.request;

	if (unit_of(job) == MEMORY_PER_CPU && asked % job->allocation->request.memory == 0)
		return mem_option(job, bytes, asked);
	if (of_job != UNKNOWN && bytes > of_job)
		return phrase("`--mem=%s` for srun, and %s for the job", mem_word(bytes),
			      mem_option(job, bytes, of_job));
	return phrase("`--mem=%s` for srun, and leave the job's memory as it is", mem_word(bytes));
}

void advise_memory(struct finding *finding, const char *lead, const char *option)
{
	finding->memory_advice = finding->advice.length;
	finding->memory_option = duplicate(option);
	add_sentence(&finding->advice, "%s %s.", lead, option);
}

static void conclude(struct job_analysis *job, void *state)
{
	const struct peaks *peaks = &job->summary.peaks;
	struct finding *finding;
	__u64 enough;

	(void)state;
	if (job->conclusion->outcome != OUTCOME_COMPLETED || !job->conclusion->all_work_succeeded ||
	    !saw_whole_job(&job->summary) || peaks->at_most >= UNLIMITED ||
	    job->suggested_mem != UNKNOWN)
		return;
	enough = mem_with_margin(peaks->at_most);
	/* What it has just finished in is enough too, unless it went beyond that. */
	job->suggested_mem =
		peaks->swap != UNKNOWN || peaks->at_least > peaks->request
			? enough
			: min_u64(enough, peaks->limit == UNKNOWN ? UNKNOWN : peaks->request);
	if (peaks->limit == UNKNOWN || 2 * enough > peaks->request ||
	    peaks->request - enough < LEAST_WORTH_SAVING)
		return;
	finding = add_finding(job, CODE_MEM_OVERASKED, NOTE, job->summary.time);
	finding->size = figure_for(job, enough, peaks->request);
	add_sentence(&finding->message, "the job had %s of memory, and needed %s at most.",
		     size_word(peaks->request), size_word(peaks->at_most));
	advise_memory(finding, "For the same input, ask for",
		      mem_option(job, enough, peaks->request));
	add_sentence(&finding->advice, "That leaves a margin, and the job may start sooner.");
}

const struct rule sizing_rule = {.conclude = conclude};
