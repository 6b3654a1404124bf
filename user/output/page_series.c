// SPDX-License-Identifier: GPL-2.0-only
#include "output/page_series.h"

#include "output/formats.h"

#include <json-c/json.h>

static struct sample higher(const struct sample *earlier, const struct sample *later)
{
	return earlier->anon + earlier->shmem > later->anon + later->shmem ? *earlier : *later;
}

void series_thin(struct series *series, size_t most)
{
	struct sample *all = series->samples;

	for (; series->count > most; series->halvings++) {
		for (size_t i = 0; i < series->count; i += 2)
			all[i / 2] = higher(&all[i], &all[min_u64(i + 1, series->count - 1)]);
		series->count = (series->count + 1) / 2;
	}
}

void series_add(struct series *series, struct sample sample, size_t most)
{
	if (series->seen++ % (1ULL << series->halvings) && series->count) {
		struct sample *last = &series->samples[series->count - 1];

		*last = higher(last, &sample);
		return;
	}
	series_thin(series, most - 1);
	*APPEND(series->samples, series->count) = sample;
}

json_object *json_of_time(__u64 time, __u64 origin)
{
	return json_object_new_int64((__s64)(time / MICROSECOND) - (__s64)(origin / MICROSECOND));
}

json_object *json_of_series(const struct series *series, __u64 origin, bool is_of_job)
{
	json_object *array = or_out_of_memory(json_object_new_array());

	for (size_t i = 0; i < series->count; i++) {
		const struct sample *sample = &series->samples[i];
		json_object *values = json_append(array, json_object_new_array());

		json_append(values, json_of_time(sample->time, origin));
		json_append(values, json_object_new_uint64(sample->anon));
		if (!is_of_job)
			continue;
		json_append(values, json_object_new_uint64(sample->shmem));
		json_append(values, json_object_new_uint64(sample->deleted));
		if (sample->cpu != UNKNOWN)
			json_append(values, json_of_time(sample->cpu, 0));
	}
	return array;
}
