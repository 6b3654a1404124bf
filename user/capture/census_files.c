// SPDX-License-Identifier: GPL-2.0-only
/* The files of every tmpfs and hugetlbfs. No other filesystem is entered: it may never answer. */
#include "capture/census.h"

#include "base/files.h"
#include "base/mounts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define OPEN_TIMEOUT_SECONDS 2
#define MAX_DEPTH 256

struct place {
	char *point;
	dev_t device;
	const char *kind; /* NULL if it holds no segments */
	bool whole;	  /* and not a bind mount of a part */
};

struct walk {
	struct inventory *inventory;
	struct place *places;
	size_t place_count;
	const struct place *place;
	__u32 job;
	__u32 only_device; /* 0 for all */
	struct text path;
};

static const char *kind_of_filesystem(const char *type)
{
	if (has_word("tmpfs devtmpfs rootfs", type, " "))
		return "posix";
	return strcmp(type, "hugetlbfs") ? NULL : "hugetlb";
}

static void note_mount(const struct mount *mount, void *context)
{
	struct walk *walk = context;

	*APPEND(walk->places, walk->place_count) =
		(struct place){duplicate(mount->point), mount->device,
			       kind_of_filesystem(mount->type), !strcmp(mount->root, "/")};
}

/* Takes a path that it frees, and gives a DIR. Its thread may outlive the caller's patience. */
static void *open_directory(void *path)
{
	DIR *directory = opendir(path);

	free(path);
	return directory;
}

/* The way to a tmpfs may lead through a filesystem that has stalled. */
static DIR *open_mount(const char *proc_directory, const struct place *place)
{
	struct timespec deadline = {.tv_sec = time(NULL) + 1 + OPEN_TIMEOUT_SECONDS};
	char *path = formatted("%s/root%s", proc_directory, place->point);
	void *directory = NULL;
	pthread_t thread;
	int error = pthread_create(&thread, NULL, open_directory, path);

	if (error)
		free(path);
	else if ((error = pthread_timedjoin_np(thread, &directory, &deadline)))
		pthread_detach(thread);
	if (error) {
		char *name = escaped(place->point);

		say("the tmpfs at %s for %s cannot be reached (%s), so only its held files are "
		    "listed",
		    name, proc_directory, strerror(error));
		free(name);
	}
	return directory;
}

static bool is_mount_point(struct walk *walk)
{
	for (size_t i = 0; i < walk->place_count; i++)
		if (!strcmp(walk->places[i].point, text_string(&walk->path)))
			return true;
	return false;
}

__u32 kernel_device(dev_t device)
{
	return major(device) << 20 | minor(device);
}

static void add_file(struct walk *walk, const struct stat *status)
{
	struct item *item =
		inventory_item(walk->inventory,
			       (struct item_key){status->st_ino, kernel_device(status->st_dev), 0});

	if (item->kind)
		return;
	item->kind = walk->place->kind;
	item->name = duplicate(text_string(&walk->path));
	item->named = true;
	item->owner = status->st_uid;
	item->private_to = walk->job;
	item->bytes = status->st_size;
	item->resident = status->st_blocks * 512ULL;
}

/* Closes the directory. */
// NOLINTNEXTLINE(misc-no-recursion)
static void walk_directory(struct walk *walk, DIR *directory, int depth)
{
	size_t length = walk->path.length;
	const struct dirent *entry;
	struct stat status;

	while ((entry = readdir(directory))) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    (entry->d_type != DT_REG && entry->d_type != DT_DIR))
			continue;
		walk->path.length = length;
		text_add_char(&walk->path, '/');
		text_add(&walk->path, entry->d_name);
		if (is_mount_point(walk) ||
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    status.st_dev != walk->place->device)
			continue;
		if (S_ISREG(status.st_mode)) {
			add_file(walk, &status);
		} else if (depth < MAX_DEPTH) {
			DIR *below =
				fdopendir(openat(dirfd(directory), entry->d_name,
						 O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

			if (below)
				walk_directory(walk, below, depth + 1);
		}
	}
	closedir(directory);
}

/* A later mount on the same place, or above it, hides it. */
static bool is_covered(const struct walk *walk, const struct place *place)
{
	for (const struct place *later = place + 1; later < walk->places + walk->place_count;
	     later++) {
		const char *rest = after_prefix(place->point, later->point);

		if (rest && (!*rest || *rest == '/'))
			return true;
	}
	return false;
}

static void walk_mounts(struct walk walk, const char *proc_directory, struct seen_set *filesystems)
{
	for_each_mount(proc_directory, note_mount, &walk);
	for (size_t i = 0; i < walk.place_count; i++) {
		const struct place *place = walk.place = &walk.places[i];
		DIR *directory;

		/* A part is walked if the whole has not been, and the whole may still come. */
		if (!place->kind ||
		    (walk.only_device && kernel_device(place->device) != walk.only_device) ||
		    is_covered(&walk, place) || !seen_set_add(filesystems, place->device))
			continue;
		filesystems->count -= !place->whole;
		directory = open_mount(proc_directory, place);
		walk.path.length = 0;
		text_add(&walk.path, strcmp(place->point, "/") ? place->point : "");
		if (directory)
			walk_directory(&walk, directory, 0);
	}
	for (size_t i = 0; i < walk.place_count; i++)
		free(walk.places[i].point);
	free(walk.places);
	text_free(&walk.path);
}

void census_of_files(struct inventory *inventory, const char *proc_directory, __u32 job,
		     struct seen_set *filesystems)
{
	walk_mounts((struct walk){.inventory = inventory, .job = job}, proc_directory, filesystems);
}

void census_of_device(struct inventory *inventory, __u32 device)
{
	struct seen_set filesystems = {0};

	walk_mounts((struct walk){.inventory = inventory, .job = NO_JOB, .only_device = device},
		    "/proc/self", &filesystems);
	free(filesystems.values);
}
