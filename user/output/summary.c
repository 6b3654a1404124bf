// SPDX-License-Identifier: GPL-2.0-only
#include "output/summary.h"

#include "base/units.h"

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
		[LOSS_SEGMENT_TABLE] = {"the table of segments was full", MAX_SEGMENTS},
		[LOSS_SHARER_TABLE] = {"the table of sharing processes was full", MAX_SHARERS},
		[LOSS_CONNECT_TABLE] = {"the table of pending connects was full", MAX_CONNECTS},
		[LOSS_MOUNT_TABLE] = {"the table of a process's mounts was full", MAX_MOUNTS},
		[LOSS_UNREADABLE] = {"another thread changed a mapping as it was read", 0},
		[LOSS_HOOK_BUSY] = {"the kernel skipped a busy hook, perhaps for another job", 0},
		[LOSS_BACKLOG] = {"Slurm was too slow to name a new job", 0},
		[LOSS_DAMAGE] = {"blocks of the recording are damaged", 0},
		[LOSS_INTERFACE_TABLE] = {"the table of network interfaces was full",
					  MAX_INTERFACES},
	};
	bool any = false;

	for (int loss = 0; loss < LOSS_COUNT; loss++) {
		if (!losses[loss])
			continue;
		any = true;
		add_label(text, "lost", losses[loss]);
		text_add_format(text, ": %s", reasons[loss].why);
		if (reasons[loss].bound)
			text_add_format(text, " at %u", reasons[loss].bound);
	}
	if (!any)
		add_label(text, "lost", 0);
}

static void add_figure(struct text *text, const char *before, __u64 bytes, const char *after)
{
	text_add(text, before);
	text_add_size(text, bytes);
	text_add(text, after);
}

static void add_share(struct text *text, const char *label, const struct share *share)
{
	text_add_format(text, "\n    %-9s", label);
	text_add_escaped(text, share->comm, "");
	text_add_format(text, " (pid %u): ", share->pid);
	add_figure(text, "", share->rss.anon, " private");
	add_figure(text, ", ", share->rss.shmem, " shared");
}

static void add_oom_account(struct text *text, const struct oom_account *oom)
{
	const struct memory_row *memory = &oom->memory;

	text_add(text, "\n  At the first OOM kill, ");
	if (oom->limit == UNKNOWN) {
		text_add(text, "the node ran out of memory:");
	} else {
		text_add_format(text, "the %s's limit", oom->scope);
		add_figure(text, " of ", oom->limit, " was reached:");
	}
	add_share(text, "victim", &oom->victim);
	if (!memory->time)
		return;
	text_add(text, "\n  At the last sample, ");
	text_add_duration(text, oom->time - memory->time);
	text_add(text, " before:");
	if (memory->use.anon != UNKNOWN) {
		add_figure(text, "\n    job      ", memory->use.anon, " private");
		add_figure(text, ", ", memory->use.shmem, " shared");
		add_figure(text, ", of which ", memory->shmem_deleted, " deleted");
	}
	for (size_t i = 0; i < oom->other_count && i < LARGEST_OTHERS; i++)
		add_share(text, i ? "" : "others", &oom->others[i]);
	if (oom->other_count > LARGEST_OTHERS)
		text_add_format(text, "\n%13sand %zu smaller", "",
				oom->other_count - LARGEST_OTHERS);
}

void text_add_summary(struct text *text, const struct job_summary *summary)
{
	text_add_format(text, "Job %llu ", summary->of.job);
	if (summary->of.run)
		text_add_format(text, "(run %llu) ", summary->of.run);
	text_add(text, "on ");
	text_add_escaped(text, summary->of.node, "");
	text_add(text, summary->ended ? " ended after " : " is still running after ");
	text_add_duration(text, summary->elapsed);
	text_add(text, summary->joined_late ? "; what it did before shmwatch joined is not counted."
					    : ".");
	add_label(text, "processes", summary->processes);
	add_part(text, summary->failures[EVENT_EXIT], "failed");
	add_part(text, summary->events[EVENT_OOM_KILL], "OOM-killed");
	add_label(text, "segments", summary->segments);
	add_part(text, summary->freed, "freed");
	add_left(text, summary->named, summary->ended ? "left behind" : "named");
	add_left(text, summary->deleted, "deleted but still held");
	add_label(text, "unlinks", summary->events[EVENT_UNLINK]);
	add_part(text, summary->failures[EVENT_UNLINK], "failed");
	add_label(text, "connects", summary->connects);
	add_part(text, summary->failures[EVENT_CONNECT], "failed");
	add_part(text, summary->connects - summary->events[EVENT_CONNECT], "still waiting");
	if (summary->events[EVENT_ERROR]) {
		add_label(text, "errors", summary->events[EVENT_ERROR]);
		text_add(text, " on shared memory");
	}
	add_losses(text, summary->losses);
	if (summary->programs_of_32_bits) {
		add_label(text, "not seen", summary->programs_of_32_bits);
		text_add(text, ": the segments and unlinks of 32-bit programs are not followed");
	}
	if (summary->events[EVENT_OOM_KILL])
		add_oom_account(text, &summary->oom);
	text_add_char(text, '\n');
}
