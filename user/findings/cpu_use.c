// SPDX-License-Identifier: GPL-2.0-only
/* cpu-overasked: a job that succeeded never needed half of its CPUs. */
#include "findings/rules.h"

void add_cpu_overasked(struct job_analysis **nodes, size_t count)
{
	const struct record_allocation *allocation = nodes[0]->allocation;
	const struct conclusion *conclusion = nodes[0]->conclusion;
	__u64 cpu = 0, elapsed = 0, enough = 0;
	struct finding *finding;
	double mean;

	if (conclusion->outcome != OUTCOME_COMPLETED || !conclusion->all_work_succeeded ||
	    !allocation || allocation->node_count > count)
		return;
	for (size_t i = 0; i < count; i++) {
		const struct job_summary *summary = &nodes[i]->summary;

		if (!saw_whole_job(summary) || !summary->of.facts->start.has_activity)
			return;
		cpu += summary->cpu;
		elapsed = max_u64(elapsed, summary->elapsed);
		enough += max_u64(1, (__u64)(summary->peak_cpus + 1 - SPARE_CPU));
	}
	mean = (double)cpu / (double)max_u64(elapsed, 1);
	enough = max_u64(enough, (__u64)(mean + 1 - SPARE_CPU));
	if (elapsed < SHORTEST_FOR_CPU_ADVICE || 2 * enough > allocation->cpus)
		return;
	finding = add_finding(nodes[0], CODE_CPU_OVERASKED, NOTE, nodes[0]->summary.time);
	add_sentence(&finding->message,
		     "the job had %s, and used %.1f of them on average (%.0f%%). It was never seen "
		     "to need more than %s.",
		     counted(allocation->cpus, "CPU"), mean, 100 * mean / allocation->cpus,
		     count_word(enough));
	add_sentence(
		&finding->advice,
		"If it should run in parallel, check its settings for threads and ranks. If not, "
		"ask for %s, with a lower `--cpus-per-task` or `--ntasks`, and the job may start "
		"sooner.",
		counted(enough, "CPU"));
	if (allocation->request.memory_unit != MEMORY_PER_NODE)
		add_sentence(
			&finding->advice,
			"Its memory is given for each CPU, so then ask for that with `--mem`.");
}
