// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bounds on the most memory that a job needed, which samples alone would miss.
 *
 * It cannot have needed more than if every process and segment had been at its own peak all its
 * life. A peak is known only at the object's end, and must then be added to all the time since its
 * start. So time is cut into spans at the starts of the objects that still live. Each span has the
 * highest sum so far within it, kept as the rise from the span before, which makes both steps O(1).
 */
#include "timeline/peaks.h"

#include "timeline/processes.h"

/* On cgroup v1 it is the difference of two counters, which a busy node moves apart for moments. */
#define LEAST_SWAP (16 << 20)

void begin_span(struct job *job, struct span *span)
{
	span->rise = -job->overlap.in_last;
	job->overlap.in_last = 0;
	DL_APPEND(job->overlap.spans, span);
}

void end_span(struct job *job, struct span *span, __u64 peak)
{
	struct overlap *overlap = &job->overlap;

	peak = peak == UNKNOWN ? 0 : peak;
	span->rise += peak;
	overlap->in_last += peak;
	/* It merges with the span before, and the higher of the two stays. */
	if ((__s64)span->rise > 0)
		*(span == overlap->spans ? &overlap->before_first : &span->prev->rise) +=
			span->rise;
	else if (span->next)
		span->next->rise += span->rise;
	else
		overlap->in_last -= span->rise;
	assert(span->next || span != overlap->spans || span->prev == span);
	DL_DELETE(overlap->spans, span);
}

void raise_peak(__u64 *peak, __u64 bytes)
{
	if (bytes != UNKNOWN && (*peak == UNKNOWN || bytes > *peak))
		*peak = bytes;
}

__u64 note_swap(struct job *job, __u64 bytes)
{
	if (bytes < LEAST_SWAP || bytes >= UNLIMITED)
		return 0;
	raise_peak(&job->summary.peaks.swap, bytes);
	return bytes;
}

void note_exit_memory(struct process *process, const struct record_exit *record)
{
	struct job *job = process->job;
	__u64 own = record->peak_rss - min_u64(record->peak_rss, process->rss.file);

	if (record->job_watermark) {
		job->watermark = max_u64(job->watermark, record->job_watermark);
		/* Files that it had mapped are still in the cgroup's cache. */
		own = min_u64(own, record->job_watermark -
					   min_u64(record->job_watermark, record->job_usage));
	}
	if (record->job_limit && record->job_limit < UNLIMITED)
		raise_peak(&job->summary.peaks.limit, record->job_limit);
	note_swap(job, record->job_swap);
	raise_peak(&job->summary.peaks.at_least, own);
}

void finish_peaks(struct job *job)
{
	struct peaks *peaks = &job->summary.peaks;

	if (peaks->request == UNKNOWN)
		peaks->request = request_on_node(job->allocation);
	peaks->request = min_u64(peaks->request, peaks->limit);
	if (peaks->at_least == UNKNOWN)
		return;
	peaks->at_most = job->overlap.before_first + job->peak_kernel_memory;
	if (job->watermark)
		peaks->at_most = min_u64(peaks->at_most, job->watermark);
	/* Neither bound has what was swapped out. */
	if (peaks->swap != UNKNOWN)
		peaks->at_most += peaks->swap;
	raise_peak(&peaks->at_most, peaks->at_least);
}
