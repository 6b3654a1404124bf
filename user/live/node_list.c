// SPDX-License-Identifier: GPL-2.0-only
#include "live/node_list.h"

#include "live/census.h"
#include "live/targets.h"
#include "output/file.h"

static bool belongs_to(const struct item *item, const struct target *target)
{
	for (size_t i = 0; i < item->holder_count; i++)
		if (target_has_raw_id(target, item->holders[i].job) &&
		    job_id_has_step(&target->id, item->holders[i].step))
			return true;
	return target->id.step == NO_STEP && (target_has_raw_id(target, item->private_to) ||
					      target_has_raw_id(target, item->used_by) ||
					      target_has_raw_id(target, item->left_by));
}

static bool is_chosen(const struct item *item, const struct ls_options *options,
		      const struct targets *targets)
{
	if (options->leftover && !item_is_leftover(item))
		return false;
	for (size_t i = 0; i < targets->count; i++)
		if (belongs_to(item, &targets->list[i]))
			return true;
	return !targets->count;
}

/* An empty list would pass for a job that holds nothing. */
static bool is_here(const struct target *target, const struct inventory *inventory,
		    const char *node)
{
	for (const struct item *item = inventory->items; item; item = item->hh.next)
		if (belongs_to(item, target))
			return true;
	for (size_t i = 0; i < target->answer.count; i++)
		if (target->answer.parts[i].state <= PART_HERE)
			return true;
	if (!target->answered)
		return true;
	target_explain_absence(target, node, "shmwatch ls --leftover shows what jobs have left");
	return false;
}

static bool print(const struct inventory *inventory, const struct ls_options *options,
		  const struct targets *targets)
{
	const struct item **chosen = NULL;
	struct output_file out;
	size_t count = 0;

	for (size_t i = 0; i < targets->count; i++)
		if (!is_here(&targets->list[i], inventory, targets->node))
			return false;
	for (const struct item *item = inventory->items; item; item = item->hh.next)
		if (is_chosen(item, options, targets))
			*APPEND(chosen, count) = item;
	output_file_open(&out, "-");
	output_file_start(&out);
	text_add_listing(&out.pending, inventory, chosen, count, &options->listing);
	free(chosen);
	return output_file_close(&out);
}

int list_node(const struct ls_options *options)
{
	struct hierarchies hierarchies = {0};
	struct inventory inventory = {0};
	struct targets targets = {0};
	bool done;

	done = probes_can_run() && hierarchies_find(&hierarchies) &&
	       (!options->id_count || targets_open(&targets, options->ids, options->id_count)) &&
	       take_census(&inventory, &hierarchies, options->directory, options->verbose) &&
	       print(&inventory, options, &targets);
	inventory_free(&inventory);
	targets_close(&targets);
	hierarchies_free(&hierarchies);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
