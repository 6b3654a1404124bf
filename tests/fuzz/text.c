// SPDX-License-Identifier: GPL-2.0-only
/* Gives each input to every parser of text: what people type, and what Slurm and /proc print. */
#include "base/files.h"
#include "base/hostlist.h"
#include "base/mounts.h"
#include "base/units.h"
#include "slurm/dates.h"
#include "slurm/job_range.h"
#include "slurm/layout.h"
#include "slurm/squeue.h"
#include "store/ledger.h"
#include "store/store.h"

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The parsers of files find links in here, to one file in memory. */
static char *directory;
static int file;

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT: libFuzzer's prototype
{
	const char *const links[] = {"mountinfo", STATE_FOLDER "/leftovers@n"};
	char *path;

	(void)argc;
	text_init();
	file = memfd_create("input", 0);
	directory = formatted("%s.files", (*argv)[0]);
	path = formatted("%s/" STATE_FOLDER, directory);
	make_directories(path);
	free(path);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		char *target = formatted("/proc/self/fd/%d", file);

		path = formatted("%s/%s", directory, links[i]);
		unlink(path);
		if (symlink(target, path))
			abort();
		free(target);
		free(path);
	}
	return 0;
}

static void parse_typed(const char *input)
{
	struct job_ranges ranges = {0};
	struct job_id id, again;
	struct text text = {0};
	__u64 value;

	parse_size(input, &value);
	parse_duration(input, &value);
	parse_slurm_date(input, 1800000000 * SECOND, &value);
	job_ranges_add(&ranges, input);
	job_ranges_have(&ranges, 1, &(struct job_id){123, 4, NO_PART, NO_STEP, ""});
	free(ranges.list);
	if (job_id_parse(input, &id)) {
		text_add_job_id(&text, &id);
		assert(job_id_parse(text_string(&text), &again) && job_id_equal(&id, &again));
	}
	text_free(&text);
}

static void parse_slurms(const char *input)
{
	struct job_id id = {1, NO_PART, NO_PART, NO_STEP, ""};
	struct command command = {.succeeded = true};
	struct squeue_answer answer = {0};
	const char *hosts[] = {"n1", input, "n02"};
	struct text text = {0};
	__u32 number;

	layout_holds_jobs(input);
	layout_parse_job(input, &number);
	layout_parse_step(input);
	layout_parse_title(input);
	layout_is_of_other_node(input, "n1");
	hostlist_contains(input, "n1");
	text_add_hosts(&text, hosts, ARRAY_SIZE(hosts));
	text_add_hosts_except(&text, input, hosts, ARRAY_SIZE(hosts));
	text_add(&command.output, input);
	squeue_read(&command, &id, "n1", &answer);
	squeue_answer_free(&answer);
	text_free(&command.output);
	text_free(&text);
}

static void take_mount(const struct mount *mount, void *context)
{
	(void)context;
	assert(mount->root && mount->point && mount->type && mount->options);
}

static void parse_files(const char *input)
{
	struct inventory ledger = {0};
	struct recording_name name;

	if (ftruncate(file, 0) || lseek(file, 0, SEEK_SET))
		abort();
	dprintf(file, "%s\n%s", boot_id(), input);
	for_each_mount(directory, take_mount, NULL);
	read_ledgers(&ledger, directory, NULL);
	inventory_free(&ledger);
	parse_recording_name(input, &name);
	figure_after(input, "shmem");
}

static void escape(const char *input)
{
	char *safe = escaped(input);
	struct text fitted = {0};

	for (const char *at = safe; *at; at++)
		assert((unsigned char)*at >= ' ' && *at != 0x7f);
	text_add_fitted(&fitted, safe, 20);
	assert(display_width(text_string(&fitted)) <= 20);
	text_free(&fitted);
	free(safe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *input = strndup((const char *)data, size);

	parse_typed(input);
	parse_slurms(input);
	parse_files(input);
	escape(input);
	free(input);
	return 0;
}
