/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory over time, in a bounded number of samples. Of two that must become one, the higher stays.
 */
#pragma once

#include "base/base.h"

struct sample {
	__u64 time;
	__u64 anon;
	__u64 shmem;
	__u64 deleted;
	__u64 cpu; /* may be UNKNOWN */
};

/* Start from {0}, and free `samples`. */
struct series {
	struct sample *samples;
	size_t count;
	unsigned int halvings;
	__u64 seen;
};

void series_add(struct series *series, struct sample sample, size_t most);
void series_thin(struct series *series, size_t most);

/* Microseconds from the origin, which may be later. */
struct json_object *json_of_time(__u64 time, __u64 origin);
/* An array for each sample: its time and `anon`, and if it is of a job then the rest. */
struct json_object *json_of_series(const struct series *series, __u64 origin, bool is_of_job);
