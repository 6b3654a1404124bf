// SPDX-License-Identifier: GPL-2.0-only
#include "output/listing.h"

#include "base/units.h"
#include "output/formats.h"

#include <json-c/json.h>

/* clang-format off */
#define COLUMN(name, type, field) {name, offsetof(struct listing_row, field), CELL_##type, 0}

static const struct column all_columns[] = {
	COLUMN("name", TEXT, name),
	COLUMN("kind", TEXT, kind),
	COLUMN("state", TEXT, state),
	COLUMN("owner", TEXT, owner),
	COLUMN("uid", NUMBER, uid),
	COLUMN("count", NUMBER, count),
	COLUMN("bytes", NUMBER, bytes),
	COLUMN("resident", NUMBER, resident),
	COLUMN("holders", NUMBER, holders),
	COLUMN("pids", TEXT, pids),
	COLUMN("job", TEXT, job),
	COLUMN("device", DEVICE, device),
	COLUMN("inode", NUMBER, inode),
};

static const struct column columns_for_people[] = {
	COLUMN("resident", SIZE, resident),
	COLUMN("size", SIZE, bytes),
	COLUMN("count", NUMBER, count),
	COLUMN("kind", TEXT, kind),
	COLUMN("state", TEXT, state),
	COLUMN("owner", TEXT, owner),
	COLUMN("job", TEXT, job),
	COLUMN("holders", TEXT, held_by),
	COLUMN("name", TEXT, name),
};
/* clang-format on */

struct totals {
	__u64 segments;
	__u64 resident; /* without huge pages */
	__u64 huge;
	__u64 unexplained;
};

struct columns listing_columns(void)
{
	return COLUMNS(all_columns);
}

static struct totals totals_of(const struct inventory *inventory)
{
	struct totals totals = {0};

	for (const struct item *item = inventory->items; item; item = item->hh.next) {
		totals.segments++;
		*(item_is_huge(item) ? &totals.huge : &totals.resident) += item->resident;
	}
	totals.unexplained = inventory->shmem - min_u64(inventory->shmem, totals.resident);
	return totals;
}

static json_object *json_holders(const struct item *item)
{
	json_object *list = or_out_of_memory(json_object_new_array());

	for (const struct holder *at = item->holders; at && at < item->holders + item->holder_count;
	     at++) {
		json_object *holder = or_out_of_memory(json_object_new_object());
		char *comm = escaped(at->comm);

		json_put(holder, "pid", json_object_new_int64(at->pid));
		json_put(holder, "comm", json_object_new_string(comm));
		if (at->job != NO_JOB)
			json_put(holder, "job", json_object_new_int64(at->job));
		json_object_array_add(list, holder);
		free(comm);
	}
	return list;
}

/* The segments are written one by one, as a tree of them all would be large. */
static void add_json(struct text *text, const struct inventory *inventory,
		     const struct listing_row *rows, size_t count)
{
	struct totals totals = totals_of(inventory);

	text_add_format(text,
			"{\"schema\":%d,\"shmem\":%llu,\"resident\":%llu,\"unexplained\":%llu,"
			"\"hugetlb\":%llu,\"segments\":[",
			JSON_SCHEMA, inventory->shmem, totals.resident, totals.unexplained,
			totals.huge);
	for (size_t i = 0; i < count; i++) {
		json_object *segment = json_of_row(listing_columns(), &rows[i]);

		json_object_object_del(segment, "count");
		json_object_object_del(segment, "pids");
		json_put(segment, "holders", json_holders(rows[i].first));
		text_add(text, i ? ",\n" : "\n");
		text_add_json(text, segment);
	}
	text_add(text, "\n]}\n");
}

static void add_totals(struct text *text, const struct inventory *inventory,
		       const struct listing_row *rows, size_t count)
{
	struct totals totals = totals_of(inventory);
	__u64 listed = 0, resident = 0;

	for (size_t i = 0; i < count; i++) {
		listed += rows[i].count;
		resident += rows[i].resident;
	}
	text_add_char(text, '\n');
	if (listed != totals.segments) {
		text_add(text, "Listed:   ");
		text_add_size(text, resident);
		text_add(text, " in ");
		text_add_count(text, listed);
		text_add(text, listed == 1 ? " segment\n" : " segments\n");
	}
	text_add(text, "The node: ");
	text_add_size(text, totals.resident);
	text_add(text, " in ");
	text_add_count(text, totals.segments);
	text_add(text, totals.segments == 1 ? " segment" : " segments");
	text_add(text, "; Shmem in /proc/meminfo is ");
	text_add_size(text, inventory->shmem);
	text_add(text, ", so ");
	text_add_size(text, totals.unexplained);
	text_add(text, " is unexplained\n");
	if (totals.huge) {
		text_add(text, "Huge pages, which Shmem leaves out: ");
		text_add_size(text, totals.huge);
		text_add_char(text, '\n');
	}
}

void text_add_listing(struct text *text, const struct inventory *inventory,
		      const struct item **chosen, size_t count,
		      const struct listing_options *options)
{
	bool for_scripts = options->json || options->table.parsable;
	struct listing_row *rows =
		listing_rows(chosen, count, for_scripts ? UNGROUPED : options->grouping, &count);

	if (options->json)
		add_json(text, inventory, rows, count);
	else
		table_add_rows(text, &options->table,
			       options->table.parsable ? listing_columns()
						       : COLUMNS(columns_for_people),
			       rows, sizeof(*rows), count);
	if (!for_scripts && !options->table.no_header && !options->has_no_totals)
		add_totals(text, inventory, rows, count);
	listing_rows_free(rows, count);
}
