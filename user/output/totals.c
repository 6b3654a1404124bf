// SPDX-License-Identifier: GPL-2.0-only
#include "output/totals.h"

#include "base/units.h"

#define LEAST_SHOWN (1 << 20)
#define CHART_LINES 3
#define FEWEST_FOR_A_CHART 3
#define CHART_MARGINS (FIGURES_INDENT + sizeof("| 1023 MiB, the limit"))

static void add_label(struct text *text, const char *label, __u64 count)
{
	text_add_format(text, "\n  %-11s", label);
	text_add_count(text, count);
}

static void add_part(struct text *text, __u64 count, const char *what)
{
	if (!count)
		return;
	text_add(text, ", ");
	text_add_count(text, count);
	text_add_format(text, " %s", what);
}

static void add_left(struct text *text, struct tally left, const char *what)
{
	if (!left.count)
		return;
	add_part(text, left.count, what);
	text_add(text, " (");
	text_add_size(text, left.bytes);
	text_add(text, " in RAM)");
}

static void add_losses(struct text *text, const __u64 losses[LOSS_COUNT])
{
	static const struct {
		const char *why;
		unsigned int bound;
	} reasons[LOSS_COUNT] = {
		[LOSS_RING] = {"the ring was full; raise --ring-size, or read the output faster",
			       0},
		[LOSS_CGROUP_TABLE] = {"the table of cgroups was full", MAX_CGROUPS},
		[LOSS_SEGMENT_TABLE] = {"the table of segments was full; raise --max-segments", 0},
		[LOSS_SHARER_TABLE] = {"the table of sharing processes was full", MAX_SHARERS},
		[LOSS_CONNECT_TABLE] = {"the table of pending connects was full", MAX_CONNECTS},
		[LOSS_MOUNT_TABLE] = {"the table of a process's mounts was full", MAX_MOUNTS},
		[LOSS_UNREADABLE] = {"another thread changed a mapping as it was read", 0},
		[LOSS_HOOK_BUSY] = {"the kernel skipped a busy hook, perhaps for another job", 0},
		[LOSS_BACKLOG] = {"Slurm was too slow to name a new job", 0},
		[LOSS_DOWNTIME] = {"the daemon was not running for a time", 0},
		[LOSS_THINNED] = {"routine events gave way to --max-job-size; the totals have them",
				  0},
		[LOSS_DAMAGE] = {"blocks of the recording are damaged", 0},
		[LOSS_INTERFACE_TABLE] = {"the table of network interfaces was full",
					  MAX_INTERFACES},
		[LOSS_WRITER_TABLE] = {"the table of processes' messages was full", MAX_WRITERS},
		[LOSS_CRASH_TABLE] = {"the table of crashing processes was full", MAX_CRASHES},
		[LOSS_THREAD_TABLE] = {"the table of processes with many threads was full",
				       MAX_THREADED},
	};

	for (int loss = 0; loss < LOSS_COUNT; loss++) {
		if (!losses[loss])
			continue;
		/* What follows from a lost event is not counted, such as a lost segment's end. */
		text_add_format(text, "\n  %-11s%s", "lost",
				loss == LOSS_DOWNTIME || loss == LOSS_DAMAGE ? "" : "at least ");
		text_add_count(text, losses[loss]);
		text_add_format(text, ": %s", reasons[loss].why);
		if (reasons[loss].bound)
			text_add_format(text, " at %u", reasons[loss].bound);
	}
}

static void add_figure(struct text *text, const char *before, __u64 bytes, const char *after)
{
	text_add(text, before);
	text_add_size(text, bytes);
	text_add(text, after);
}

static void add_share(struct text *text, const char *label, const struct share *share)
{
	text_add_format(text, "\n  %-11s", label);
	text_add_escaped(text, share->program, "");
	text_add_format(text, " (pid %u): ", share->pid);
	add_figure(text, "", share->rss.anon, " private");
	if (share->rss.shmem)
		add_figure(text, ", ", share->rss.shmem, " shared");
}

/* The others are known only from a sample, and the small ones are shells and launchers. */
static void add_oom_account(struct text *text, const struct oom_account *oom)
{
	add_share(text, "killed", &oom->victim);
	for (size_t i = 0; i < min_u64(oom->other_count, LARGEST_OTHERS) &&
			   (oom->others[i].held >= LEAST_SHOWN || oom->others[i].rss.shmem);
	     i++) {
		add_share(text, i ? "" : "others", &oom->others[i]);
		if (i || !oom->memory.time)
			continue;
		text_add(text, ", measured ");
		text_add_duration(text, oom->time - oom->memory.time);
		text_add(text, " before");
	}
}

static void add_memory(struct text *text, const struct report *report,
		       const struct job_summary *worst)
{
	const struct peaks *peaks = &worst->peaks;

	if (peaks->at_least == UNKNOWN)
		return;
	add_figure(text, "\n  memory     peak ", peaks->at_least, " or more");
	if (peaks->request != UNKNOWN)
		add_figure(text, " of ", peaks->request,
			   peaks->request == peaks->limit && peaks->swap == UNKNOWN ? ""
										    : " asked for");
	if (peaks->limit != UNKNOWN && peaks->limit != peaks->request)
		add_figure(text, ", limit ", peaks->limit, "");
	if (peaks->swap != UNKNOWN)
		add_figure(text, ", in swap up to ", peaks->swap, "");
	if (peaks->shmem != UNKNOWN && peaks->shmem >= LEAST_SHOWN)
		add_figure(text, ", shared up to ", peaks->shmem, "");
	if (report->node_count > 1) {
		text_add(text, ", on ");
		text_add_escaped(text, worst->of.node, "");
	}
}

static void add_cpu(struct text *text, const struct report *report)
{
	__u32 cpus = report->allocation && !report->missing_nodes.length &&
				     report->allocation->node_count <= report->node_count
			     ? report->allocation->cpus
			     : 0;

	if (report->cpu == UNKNOWN)
		return;
	text_add(text, "\n  CPU time   ");
	text_add_duration(text, report->cpu);
	if (cpus && report->elapsed && report->complete)
		text_add_format(text, ", %.0f%% of %u CPU%s",
				100 * (double)report->cpu / (double)report->elapsed / cpus, cpus,
				cpus > 1 ? "s" : "");
}

/* Three lines of blocks, against the limit if the job came near it. */
static void add_chart(struct text *text, const struct job_summary *summary, size_t columns)
{
	static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	const __u64 *bytes = summary->curve.bytes;
	__u64 top = 0, width = 0, samples = 0, step;
	bool to_limit;

	for (size_t i = 0; i < CURVE_POINTS; i++) {
		top = max_u64(top, bytes[i]);
		width = bytes[i] ? i + 1 : width;
		samples += bytes[i] > 0;
	}
	if (samples < FEWEST_FOR_A_CHART || columns <= CHART_MARGINS)
		return;
	step = (width - 1) / (columns - CHART_MARGINS) + 1;
	to_limit = summary->peaks.limit != UNKNOWN && summary->peaks.limit / 4 <= top;
	top = to_limit ? max_u64(top, summary->peaks.limit) : top;
	for (int line = CHART_LINES - 1; line >= 0; line--) {
		text_add_format(text, "\n%13s", "");
		/* Between two samples it stays as it was. */
		for (__u64 i = 0, shown = 0; i < width; i++) {
			double eighths;

			shown = bytes[i] ? bytes[i] : shown;
			if ((width - 1 - i) % step)
				continue;
			eighths = (double)shown / (double)top * 8 * CHART_LINES +
				  (shown ? 0.99 : 0) - 8 * line;
			text_add(text, blocks[eighths < 0 ? 0 : min_u64((__u64)eighths, 8)]);
		}
		if (line == CHART_LINES - 1)
			add_figure(text, "│ ", top, to_limit ? ", the limit" : "");
		else
			text_add(text, line ? "│" : "│ over ");
	}
	text_add_duration(text, width * summary->curve.span);
}

static void add_each(__u64 *sums, const __u64 *counts, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*sums); i++)
		sums[i] += counts[i];
}

/* With the peaks of the node that had the highest, and the account of the first OOM kill. */
static struct job_summary sum_of(const struct report *report)
{
	struct job_summary sum = *report->nodes[0];

	for (size_t i = 1; i < report->node_count; i++) {
		const struct job_summary *node = report->nodes[i];

		if (node->oom.time && (!sum.oom.time || node->oom.time < sum.oom.time))
			sum.oom = node->oom;
		/* UNKNOWN wraps round to the lowest. */
		if (node->peaks.at_least + 1 > sum.peaks.at_least + 1) {
			sum.peaks = node->peaks;
			sum.curve = node->curve;
			sum.of = node->of;
		}
		add_each(sum.events, node->events, sizeof(sum.events));
		add_each(sum.losses, node->losses, sizeof(sum.losses));
		sum.lacks_segments |= node->lacks_segments;
		sum.processes += node->processes;
		sum.programs_of_32_bits += node->programs_of_32_bits;
		sum.segments += node->segments;
		sum.connects += node->connects;
		sum.named = (struct tally){sum.named.count + node->named.count,
					   sum.named.bytes + node->named.bytes};
		sum.deleted = (struct tally){sum.deleted.count + node->deleted.count,
					     sum.deleted.bytes + node->deleted.bytes};
	}
	return sum;
}

void text_add_totals(struct text *text, const struct report *report, size_t width)
{
	const struct job_summary sum = sum_of(report), *summary = &sum;

	add_memory(text, report, summary);
	add_chart(text, summary, width);
	if (summary->oom.time)
		add_oom_account(text, &summary->oom);
	add_cpu(text, report);
	if (summary->processes)
		add_label(text, "processes", summary->processes);
	add_part(text, summary->events[EVENT_OOM_KILL], "killed for lack of memory");
	if (summary->segments) {
		add_label(text, "segments", summary->segments);
		text_add(text, " of shared memory");
	}
	add_left(text, summary->named, summary->ended ? "left behind" : "named");
	add_left(text, summary->deleted, "deleted but still held");
	if (summary->lacks_segments && summary->segments)
		text_add(text, "; more may be left, as not all could be recorded");
	if (summary->connects > summary->events[EVENT_CONNECT]) {
		add_label(text, "connects", summary->connects - summary->events[EVENT_CONNECT]);
		text_add(text, " still waiting");
	}
	add_losses(text, summary->losses);
	if (summary->programs_of_32_bits) {
		add_label(text, "not seen", summary->programs_of_32_bits);
		text_add(text, ": the segments and unlinks of 32-bit programs are not followed");
	}
}
