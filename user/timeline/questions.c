// SPDX-License-Identifier: GPL-2.0-only
/* Questions for the live system. Each costs a search, so a job cannot have many asked. */
#include "timeline/questions.h"

#include "timeline/segments.h"

#define REPEAT_AFTER (10 * SECOND)

void ask(struct timeline *timeline, struct question question)
{
	typeof(&timeline->questions[0]) unused = NULL;

	if (question.kind == NO_QUESTION)
		return;
	for (size_t i = 0; i < RECENT_QUESTIONS; i++) {
		typeof(unused) earlier = &timeline->questions[i];

		if (!earlier->time || timeline->time >= earlier->time + REPEAT_AFTER)
			unused = earlier;
		else if (!memcmp(&earlier->question, &question, sizeof(question)))
			return;
	}
	if (!unused)
		return;
	timeline->open_questions += !unused->time || unused->taken;
	*unused = (typeof(*unused)){question, timeline->time, false};
}

bool timeline_take_question(struct timeline *timeline, struct question *question)
{
	for (size_t i = 0; timeline->open_questions && i < RECENT_QUESTIONS; i++) {
		if (timeline->questions[i].time && !timeline->questions[i].taken) {
			timeline->questions[i].taken = true;
			timeline->open_questions--;
			*question = timeline->questions[i].question;
			return true;
		}
	}
	return false;
}

void note_device(struct timeline *timeline, __u32 device)
{
	__u32 *devices = timeline->devices;
	size_t at = 0;

	while (at < timeline->device_count && at < RECENT_DEVICES - 1 && devices[at] != device)
		at++;
	timeline->device_count += at == timeline->device_count;
	memmove(devices + 1, devices, at * sizeof(*devices));
	devices[0] = device;
}

const __u32 *timeline_recent_devices(const struct timeline *timeline, size_t *count)
{
	*count = timeline->device_count;
	return timeline->devices;
}

__u64 *timeline_select_inodes(struct timeline *timeline, __u32 job, __u32 device, size_t *count)
{
	__u64 *inodes = NULL;

	*count = 0;
	for (struct segment *at = timeline->segments; at; at = at->hh.next)
		if (at->identity.device == device && find_use(at, find_job(timeline, job)))
			*APPEND(inodes, *count) = at->identity.inode;
	return inodes;
}
