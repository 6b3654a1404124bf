// SPDX-License-Identifier: GPL-2.0-only
/* nodes COUNT DIRECTORY: writes the recordings of a job on that many nodes, which all time out. */
#include "base/files.h"
#include "record/writer.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define JOB 1
#define RANKS 16
#define CONNECTS_OF_A_RANK 100

static struct writer writer;
static __u64 stamp;

static void put(int type, __u32 pid, union record record)
{
	stamp += MILLISECOND;
	record.header = make_header(type, sizeof(record), stamp, JOB);
	record.header.watched = true;
	record.header.step = 0;
	record.header.pid = pid;
	memcpy(record.header.comm, "rank", sizeof("rank"));
	writer_put(&writer, &record);
}

static struct endpoint address_of(__u32 node, __u16 port)
{
	return (struct endpoint){{[10] = 0xff, 0xff, 10, 1, node >> 8, node & 0xff}, port, true};
}

static void put_connect(__u32 pid, struct endpoint remote, int error)
{
	union record record = {
		.connect = {.id = stamp, .started = stamp, .remote = remote, .interface = "eth0"}};

	put(RECORD_CONNECT_START, pid, record);
	record.connect.error = error;
	put(RECORD_CONNECT_END, pid, record);
}

static void write_node(__u32 node, __u32 count, const char *directory)
{
	union record start = {.watch_start.subject = WATCH_OF_JOB};
	union record allocation = {.allocation = {.cpus = RANKS * count, .node_count = count}};
	char *path = formatted("%s/%u", directory, node);
	struct text bytes = {0};

	/* The middle one is the first. */
	stamp = SECOND + (node + count / 2) % count;
	(void)snprintf(start.watch_start.node, NODE_NAME_SIZE, "node%04u", node);
	(void)snprintf(allocation.allocation.nodes, NODE_LIST_SIZE, "node[0000-%04u]", count - 1);
	writer_open(&writer, &bytes);
	put(RECORD_WATCH_START, 0, start);
	put(RECORD_INTERFACE, 0,
	    (union record){.interface = {.address = address_of(node, 16), .name = "eth0"}});
	put(RECORD_JOB_START, 0, (union record){0});
	put(RECORD_ALLOCATION, 0, allocation);
	for (__u32 rank = 1; rank <= RANKS; rank++)
		put(RECORD_LISTEN, rank,
		    (union record){.listen = {.id = rank, .local = address_of(node, 9000 + rank)}});
	for (__u32 i = 0; i < RANKS * CONNECTS_OF_A_RANK; i++)
		put_connect(1 + i % RANKS, address_of((node + 1 + i / RANKS) % count, 9001), 0);
	for (__u32 rank = 1; rank <= RANKS; rank++) {
		put_connect(rank, address_of((node + count - 1) % count, 9001), ETIMEDOUT);
		put(RECORD_EXIT, rank, (union record){.exit.wait_status = 1 << 8});
	}
	put(RECORD_JOB_END, 0, (union record){0});
	put(RECORD_WATCH_END, 0, (union record){0});
	writer_flush(&writer);
	writer_free(&writer);
	if (!replace_file(path, bytes.bytes, bytes.length, 0644))
		err(EXIT_FAILURE, "%s", path);
	text_free(&bytes);
	free(path);
}

int main(int argc, char **argv)
{
	__u32 count;

	if (argc != 3 || !scan_u32(argv[1], &count))
		errx(EXIT_USAGE, "usage: nodes COUNT DIRECTORY");
	for (__u32 node = 0; node < count; node++)
		write_node(node, count, argv[2]);
	return 0;
}
