// SPDX-License-Identifier: GPL-2.0-only
#include "capture/tmpfs.h"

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

struct place {
	char *point;
	dev_t device;
	const char *kind; /* NULL if it holds no segments */
	bool whole;	  /* and not a bind mount of a part */
};

struct walk {
	file_visitor *visit;
	void *context;
	struct place *places;
	size_t place_count;
	const struct place *place;
	size_t entries;
	bool is_partial;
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

static void visit_file(struct walk *walk, const struct stat *status)
{
	struct tmpfs_file file = {
		.key = {status->st_ino, kernel_device(status->st_dev), 0},
		.kind = walk->place->kind,
		.path = text_string(&walk->path),
		.path_length = walk->path.length,
		.owner = status->st_uid,
		.links = status->st_nlink,
		.bytes = status->st_size,
		.resident = status->st_blocks * 512ULL,
		.touched = max_u64(status->st_atime, status->st_ctime),
		.mode = status->st_mode,
	};

	walk->visit(walk->context, &file);
}

/* Closes the directory. */
// NOLINTNEXTLINE(misc-no-recursion)
static void walk_directory(struct walk *walk, DIR *directory, int depth)
{
	size_t length = walk->path.length;
	const struct dirent *entry;
	struct stat status;

	while ((entry = readdir(directory)) && walk->entries++ < MAX_WALK_ENTRIES) {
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
			visit_file(walk, &status);
		} else if (depth == MAX_WALK_DEPTH) {
			walk->is_partial = true;
		} else {
			DIR *below =
				fdopendir(openat(dirfd(directory), entry->d_name,
						 O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

			if (below)
				walk_directory(walk, below, depth + 1);
		}
	}
	walk->is_partial |= entry != NULL;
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

static void free_walk(struct walk *walk)
{
	for (size_t i = 0; i < walk->place_count; i++)
		free(walk->places[i].point);
	free(walk->places);
	text_free(&walk->path);
}

static bool walk_mounts(struct walk walk, const char *proc_directory, struct seen_set *filesystems)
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
		walk.path.length = walk.entries = 0;
		text_add(&walk.path, strcmp(place->point, "/") ? place->point : "");
		if (directory)
			walk_directory(&walk, directory, 0);
	}
	free_walk(&walk);
	return !walk.is_partial;
}

bool walk_all_tmpfs(const char *proc_directory, struct seen_set *walked, file_visitor *visit,
		    void *context)
{
	return walk_mounts((struct walk){visit, context, .only_device = 0}, proc_directory, walked);
}

bool walk_tmpfs(__u32 device, file_visitor *visit, void *context)
{
	struct seen_set walked = {0};
	bool whole = walk_mounts((struct walk){visit, context, .only_device = device}, "/proc/self",
				 &walked);

	free(walked.values);
	return whole;
}

struct lookup {
	struct inventory *files;
	bool (*wants)(const struct item *);
	name_visitor *visit;
	void *context;
};

/* A part at a time, as its owner could make any of them a link into another filesystem. */
static void look_up(const struct lookup *lookup, struct item *item, int top, const char *path,
		    dev_t device)
{
	struct named_file file = {.directory = fcntl(top, F_DUPFD_CLOEXEC, 0)};
	char *copy = duplicate(path);

	for (char *rest = copy; rest && file.directory >= 0;) {
		int below;

		file.name = strsep(&rest, "/");
		below = openat(file.directory, file.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (below >= 0 && (fstat(below, &file.status) || file.status.st_dev != device)) {
			close(below);
			below = -1;
		}
		if (below >= 0 && !rest && S_ISREG(file.status.st_mode) &&
		    file.status.st_ino == item->key.inode)
			lookup->visit(lookup->context, item, &file);
		close(file.directory);
		file.directory = below;
	}
	if (file.directory >= 0)
		close(file.directory);
	free(copy);
}

static void look_within(const struct lookup *lookup, const struct place *place)
{
	const char *point = strcmp(place->point, "/") ? place->point : "";
	DIR *top = NULL;

	for (struct item *item = lookup->files->items; item; item = item->hh.next) {
		const char *rest = item->name ? after_prefix(item->name, point) : NULL;

		if (item->key.device != kernel_device(place->device) || !rest || *rest != '/' ||
		    (lookup->wants && !lookup->wants(item)))
			continue;
		if (!top && !(top = open_mount("/proc/self", place)))
			return;
		look_up(lookup, item, dirfd(top), rest + 1, place->device);
	}
	if (top)
		closedir(top);
}

void visit_by_name(struct inventory *files, bool (*wants)(const struct item *), name_visitor *visit,
		   void *context)
{
	const struct lookup lookup = {files, wants, visit, context};
	struct walk walk = {0};

	for_each_mount("/proc/self", note_mount, &walk);
	for (size_t i = 0; i < walk.place_count; i++)
		if (walk.places[i].kind && !is_covered(&walk, &walk.places[i]))
			look_within(&lookup, &walk.places[i]);
	free_walk(&walk);
}

int open_named_file(const struct named_file *file)
{
	int fd = openat(file->directory, file->name,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOATIME | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && is_same_file(&status, &file->status)))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

static void measure(void *context, struct item *item, const struct named_file *file)
{
	(void)context;
	item->resident = file->status.st_blocks * 512ULL;
}

void measure_files(struct inventory *files)
{
	for (struct item *item = files->items; item; item = item->hh.next)
		if (item->key.device)
			item->resident = UNKNOWN;
	visit_by_name(files, NULL, measure, NULL);
}
