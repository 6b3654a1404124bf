// SPDX-License-Identifier: GPL-2.0-only
/* Questions for the live system. Each costs a search, so a job cannot have many asked. */
#include "timeline/model.h"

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
