// SPDX-License-Identifier: GPL-2.0-only
#include "record/summary.h"

#include <unistd.h>

_Static_assert(sizeof(struct record_summary) + 256 <= MAX_LAST_BLOCK, "with room for the framing");

void writer_end_with_summary(struct writer *writer, const struct record_summary *summary)
{
	union record record = {.summary = *summary};

	record.header = make_header(RECORD_SUMMARY, sizeof(*summary), 0, NO_JOB);
	writer_flush(writer);
	writer_put(writer, &record);
	record.watch_end = (struct record_watch_end){
		.header = make_header(RECORD_WATCH_END, sizeof(record.watch_end), 0, NO_JOB)};
	writer_put(writer, &record);
	writer_flush(writer);
}

static bool get_summary(struct cursor *block, struct record_summary *summary)
{
	struct record_header previous = {0};
	static union record record;

	get_number(block); /* its sequence number */
	get_number(block); /* its kind */
	if (!get_record(block, &record, &previous) || record.header.type != RECORD_SUMMARY)
		return false;
	*summary = record.summary;
	return true;
}

bool read_summary(int fd, __u64 size, struct record_summary *summary)
{
	__u8 header[FILE_HEADER_SIZE], tail[MAX_LAST_BLOCK], bytes[MAX_LAST_BLOCK];
	size_t length = min_u64(size, sizeof(tail));
	struct cursor block;

	if (pread(fd, header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header, FILE_SIGNATURE, SIGNATURE_SIZE) != 0 ||
	    pread(fd, tail, length, (off_t)(size - length)) != (ssize_t)length)
		return false;
	for (__u8 *at = tail + length; (at = memrchr(tail, *FRAME_MAGIC, at - tail));)
		if (open_block(&block, bytes, sizeof(bytes), at, tail + length - at,
			       header + sizeof(header) - NONCE_SIZE))
			return get_summary(&block, summary);
	return false;
}
