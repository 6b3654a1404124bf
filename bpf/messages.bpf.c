// SPDX-License-Identifier: GPL-2.0-only
/* The end of what each process wrote to standard error. It stays here unless the process fails. */
#include "jobs.h"
#include "processes.h"
#include "syscalls.h"

#define STDOUT 1
#define STDERR 2
#define PIECE_SIZE 512
#define LONGEST_HEADING 256
#define MAX_VECTORS 32

struct writer {
	struct record_message record;
	/* The verifier cannot tell that a piece ends within its tail. */
	char never_written[PIECE_SIZE];
	bool is_mid_line;
	bool is_indented;
	bool was_stopped;
};

DEFINE_TABLE(writers, __u32, struct writer, MAX_WRITERS);

static const struct writer new_writer;

static __always_inline struct writer *own_writer(void)
{
	__u32 tgid = own_tgid();

	return bpf_map_lookup_elem(&writers, &tgid);
}

/* Copies as much as fits before the tail's end, and gives how much that was. */
__noinline __u64 add_piece(__u32 tail, __u64 bytes, __u64 size)
{
	struct writer *writer = own_writer();
	__u64 index = tail, room = TAIL_SIZE(tail), at;

	barrier_var(index);
	if (!writer || index >= TAIL_COUNT)
		return size;
	at = writer->record.totals[index] & (room - 1);
	size = size < room - at ? size : room - at;
	at += TAIL_START(tail);
	barrier_var(at);
	barrier_var(size);
	if (size > PIECE_SIZE)
		size = PIECE_SIZE;
	if (at >= sizeof(writer->record.text))
		return size;
	writer->record.totals[index] += size;
	bpf_probe_read_user(&writer->record.text[at], size, (void *)bytes);
	return size;
}

__noinline int add_to_tail(__u32 tail, __u64 bytes, __u64 size)
{
	for (int piece = 0; piece <= LONG_TAIL_SIZE / PIECE_SIZE && size; piece++) {
		__u64 copied = add_piece(tail, bytes, size);

		bytes += copied;
		size -= copied;
	}
	return 0;
}

__noinline int keep_bytes(__u32 tail, __u64 bytes, __u64 size)
{
	struct writer *writer = own_writer();
	__u64 skipped = size > TAIL_SIZE(tail) ? size - TAIL_SIZE(tail) : 0;
	char first = 0, last = 0;

	if (!writer || !size)
		return 0;
	writer->record.totals[tail == TAIL_OUTPUT ? TAIL_OUTPUT : TAIL_ERRORS] += skipped;
	add_to_tail(tail, bytes + skipped, size - skipped);
	if (tail == TAIL_OUTPUT)
		return 0;
	if (!writer->is_mid_line) {
		bpf_probe_read_user(&first, 1, (void *)bytes);
		writer->is_indented = first == ' ' || first == '\t';
	}
	bpf_probe_read_user(&last, 1, (void *)(bytes + size - 1));
	writer->is_mid_line = last != '\n';
	if (!writer->is_indented)
		add_to_tail(TAIL_HEADINGS, bytes, size < LONGEST_HEADING ? size : LONGEST_HEADING);
	return 0;
}

/* Gives how much of `written` is left for the vectors after this one. */
__noinline __u64 keep_vector(__u32 tail, __u64 address, __u64 written)
{
	struct {
		__u64 base, size;
	} vector = {};

	bpf_probe_read_user(&vector, sizeof(vector), (void *)address);
	if (vector.size > written)
		vector.size = written;
	keep_bytes(tail, vector.base, vector.size);
	return written - vector.size;
}

/* The pages were read by the call itself a moment ago, so they are mapped. */
__noinline int keep_if_message(int fd, __u64 buffer, __u64 vectors, __u64 written)
{
	struct file *file = file_of_descriptor(fd);
	__u32 tail = fd == STDOUT ? TAIL_OUTPUT : TAIL_ERRORS, tgid = own_tgid();
	struct writer *writer;

	if (!settings.keeps_messages || file != file_of_descriptor(STDERR))
		return 0;
	writer = own_writer();
	if (!writer) {
		if (!(own_membership() & WATCHED) ||
		    !table_add(&writers, &tgid, &new_writer, LOSS_WRITER_TABLE))
			return 0;
		writer = own_writer();
	}
	if (!writer)
		return 0;
	if (tail == TAIL_OUTPUT)
		writer->record.output_time = bpf_ktime_get_ns();
	else
		writer->record.errors_time = bpf_ktime_get_ns();
	writer->record.is_discarded = BPF_CORE_READ(file, f_inode, i_rdev) == DEV_NULL;
	if (!vectors)
		return keep_bytes(tail, buffer, written);
	if (vectors > MAX_VECTORS)
		buffer += (vectors - MAX_VECTORS) * 2 * sizeof(__u64);
	for (__u64 i = 0; i < MAX_VECTORS && i < vectors; i++)
		written = keep_vector(tail, buffer + i * 2 * sizeof(__u64), written);
	return 0;
}

/* A process that is stopped may tidy up and exit with 0. */
__noinline int note_stop_request(__u32 tgid)
{
	struct writer *writer = bpf_map_lookup_elem(&writers, &tgid);

	if (writer)
		writer->was_stopped = true;
	return 0;
}

__noinline int end_message(__u64 membership, int failed)
{
	struct writer *writer = own_writer();
	__u32 tgid = own_tgid();

	if (!writer)
		return 0;
	if (membership & WATCHED && (failed || writer->was_stopped)) {
		fill_header(&writer->record.header, RECORD_MESSAGE, current_task(), membership);
		send_copy(&writer->record.header, sizeof(writer->record), ROUTINE);
	}
	bpf_map_delete_elem(&writers, &tgid);
	return 0;
}
