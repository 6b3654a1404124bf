/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a process got anywhere between one look and the next. */
#pragma once

#include "record/record.h"

/* Start from {0}. Times are 0 until the thing has happened. */
struct pace_meter {
	struct record_activity last;
	enum pace pace;
	__u64 computed; /* when it last did each */
	__u64 progressed;
	__u64 wrote;
	char spins_in[FILE_NAME_SIZE];

	__u64 unexplained_cpu;
	__u32 looks_to_spare; /* that may show nothing before it no longer counts as spinning */
};

/* The record becomes `last`. */
void measure_pace(struct pace_meter *meter, const struct record_activity *record);
