// SPDX-License-Identifier: GPL-2.0-only
#include "capture/mount_views.h"

#include "base/tables.h"

struct mount_point {
	char *path; /* with a slash at its end */
	bool is_tmpfs;
};

struct view {
	__u64 id;
	struct mount_point *points;
	size_t count;
	bool kernel_has_bits;
	UT_hash_handle hh;
};

static void remove_view(struct mount_views *views, struct view *view)
{
	for (size_t i = 0; i < view->count; i++)
		free(view->points[i].path);
	free(view->points);
	TABLE_DELETE(views->views, view);
	free(view);
}

/*
 * A diskless node's root is a tmpfs, where every search of a path list would count. So is
 * /sys/fs/cgroup on v1, which runtimes probe for files of v2's.
 */
static bool may_hold_segments(const char *path)
{
	return strcmp(path, "/") != 0 && !after_prefix(path, "/sys/") &&
	       !after_prefix(path, "/proc/");
}

void mount_views_add(struct mount_views *views, const struct record_path *mount)
{
	const char *path = record_full_path(mount, &views->path);
	struct view *view;

	TABLE_FIND(views->views, mount->view.id, view);
	if (!view) {
		if (HASH_COUNT(views->views) >= MAX_MOUNT_VIEWS) {
			probes_forget_mount_view(views->probes, views->views->id);
			remove_view(views, views->views);
		}
		view = allocate(sizeof(*view));
		view->id = mount->view.id;
		TABLE_ADD(views->views, id, view);
	}
	view->kernel_has_bits = false;
	/* Many processes may send one view at once. */
	if (mount->view.ordinal == view->count)
		*APPEND(view->points, view->count) = (struct mount_point){
			.path = duplicate(path),
			.is_tmpfs = mount->flags & PATH_OF_TMPFS && may_hold_segments(path),
		};
}

static void tell_kernel(struct mount_views *views, struct view *view)
{
	/* "//dev/shm/x" */
	__u64 bits = path_start_bit("//dev");

	for (size_t i = 0; i < view->count; i++)
		if (view->points[i].is_tmpfs)
			bits |= path_start_bit(view->points[i].path);
	probes_set_mount_view(views->probes, view->id, bits);
	view->kernel_has_bits = true;
}

/* Of the mounts on the way, a later one lies within or over an earlier one. */
static const struct mount_point *point_of(const struct view *view, const char *path)
{
	for (size_t i = view ? view->count : 0; i-- > 0;)
		if (after_prefix(path, view->points[i].path))
			return &view->points[i];
	return NULL;
}

bool mount_views_is_under_tmpfs(struct mount_views *views, const struct record_path *open)
{
	const char *path = record_full_path(open, &views->path);
	const struct mount_point *point;
	struct view *view;

	TABLE_FIND(views->views, open->failure.view, view);
	if (!view) {
		probes_forget_mount_view(views->probes, open->failure.view);
		return after_prefix(path, "/dev/shm/");
	}
	if (!view->kernel_has_bits)
		tell_kernel(views, view);
	while (after_prefix(path, "//"))
		path++;
	point = point_of(view, path);
	return point && point->is_tmpfs;
}

size_t mount_views_point_length(struct mount_views *views, const struct record_path *failure)
{
	const char *path = record_full_path(failure, &views->path);
	const struct mount_point *point;
	struct view *view;

	TABLE_FIND(views->views, failure->failure.view, view);
	point = strstr(path, "/../") ? NULL : point_of(view, path);
	return point ? strlen(point->path) : 0;
}

void mount_views_free(struct mount_views *views)
{
	while (views->views)
		remove_view(views, views->views);
	text_free(&views->path);
}
