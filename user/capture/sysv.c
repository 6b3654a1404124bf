// SPDX-License-Identifier: GPL-2.0-only
#include "capture/sysv.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/shm.h>
#include <unistd.h>

/* The columns of /proc/sysvipc/shm that we read. */
enum {
	KEY = 0,
	SHMID = 1,
	MODE = 2,
	SIZE = 3,
	ATTACHED = 6,
	UID = 7,
	DETACHED = 12,
	CHANGED = 13,
	RSS = 14,
	COLUMN_COUNT
};

/* The file shows the namespace of whoever opens it. We have no use for our own afterwards. */
static bool read_table(struct text *table, const char *proc_directory)
{
	char *path = formatted("%s/ns/ipc", proc_directory);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool entered =
		fd >= 0 && (!strcmp(proc_directory, "/proc/self") || !setns(fd, CLONE_NEWIPC));

	if (fd >= 0 && !entered)
		say("cannot enter the IPC namespace of %s (%s), so only its attached System V "
		    "memory "
		    "is listed",
		    proc_directory, strerror(errno));
	if (fd >= 0)
		close(fd);
	free(path);
	return entered && read_file(table, "/proc/sysvipc", "shm");
}

static void add_row(struct inventory *inventory, char *row, struct item_key key)
{
	struct text name = {0};
	__u64 values[COLUMN_COUNT];
	struct item *item;

	for (int column = 0; column < COLUMN_COUNT; column++)
		values[column] = strtoull(row, &row, column == MODE ? 8 : 10);
	key.inode = values[SHMID];
	item = inventory_item(inventory, key);
	item->held_elsewhere = values[ATTACHED];
	if (item->kind)
		return;
	text_add_sysv_name(&name, values[KEY]);
	item->kind = "sysv";
	item->name = (char *)text_string(&name);
	item->named = !(values[MODE] & SHM_DEST);
	item->owner = values[UID];
	item->is_open_to_others = values[MODE] & (S_IRWXG | S_IRWXO);
	item->touched = max_u64(values[DETACHED], values[CHANGED]);
	item->bytes = values[SIZE];
	item->resident = values[RSS];
}

void list_sysv(struct inventory *inventory, const char *proc_directory, __u32 namespace)
{
	struct item_key key = {.ipc_namespace = namespace};
	struct text table = {0};

	if (read_table(&table, proc_directory)) {
		char *rest = (char *)text_string(&table);

		strsep(&rest, "\n"); /* the header */
		while (rest && *rest)
			add_row(inventory, strsep(&rest, "\n"), key);
	}
	text_free(&table);
}
