// SPDX-License-Identifier: GPL-2.0-only
/*
 * dead_fuse DIRECTORY: mounts a FUSE filesystem that has a page-sized file under any name that
 * starts with "f", and a directory under any other. Nothing is cached. After a line of input it
 * answers no request, like a server that has died. It ends with its input.
 */
#include "workload.h"

#include <linux/fuse.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/uio.h>

enum { FILE_NODE = 2, DIRECTORY_NODE };

static int device;

static void reply(const struct fuse_in_header *request, int error, const void *body, size_t size)
{
	struct fuse_out_header header = {sizeof(header) + size, -error, request->unique};

	CHECK(writev(device, (struct iovec[]){{&header, sizeof(header)}, {(void *)body, size}}, 2));
}

static struct fuse_attr attributes_of(uint64_t node)
{
	return (struct fuse_attr){.ino = node,
				  .size = PAGE,
				  .nlink = 1,
				  .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0777};
}

#define REPLY(type, ...) reply(request, 0, &(struct type){__VA_ARGS__}, sizeof(struct type))

static void answer(const struct fuse_in_header *request)
{
	uint64_t node = *(const char *)(request + 1) == 'f' ? FILE_NODE : DIRECTORY_NODE;

	switch (request->opcode) {
	case FUSE_INIT:
		return REPLY(fuse_init_out, .major = FUSE_KERNEL_VERSION, .minor = 31,
			     .max_write = 4096);
	case FUSE_LOOKUP:
		return REPLY(fuse_entry_out, .nodeid = node, .attr = attributes_of(node));
	case FUSE_GETATTR:
		return REPLY(fuse_attr_out, .attr = attributes_of(request->nodeid));
	case FUSE_OPEN:
		return REPLY(fuse_open_out, .fh = 1);
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
		return;
	default:
		return reply(request, ENOSYS, NULL, 0);
	}
}

static void say(const char *state)
{
	puts(state);
	CHECK(fflush(stdout));
}

int main(int argc, char **argv)
{
	static uint64_t buffer[FUSE_MIN_READ_BUFFER];
	struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.events = POLLIN}};
	char options[96];

	sources[1].fd = device = CHECK(open("/dev/fuse", O_RDWR));
	CHECK(snprintf(options, sizeof(options),
		       "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device));
	CHECK(mount("dead", argv[argc - 1], "fuse", 0, options));
	/* The kernel sends no other request until its first, FUSE_INIT, has an answer. */
	CHECK(read(device, buffer, sizeof(buffer)));
	answer((const void *)buffer);
	say("mounted");
	while (CHECK(poll(sources, 2, -1)) && !sources[0].revents) {
		CHECK(read(device, buffer, sizeof(buffer)));
		answer((const void *)buffer);
	}
	say("dead");
	do
		CHECK(read(device, buffer, sizeof(buffer)));
	while (((const struct fuse_in_header *)buffer)->opcode != FUSE_LOOKUP);
	say("a look-up is waiting");
	while (read(STDIN_FILENO, buffer, sizeof(buffer)) > 0)
		;
	return 0;
}
