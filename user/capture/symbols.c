// SPDX-License-Identifier: GPL-2.0-only
#include "capture/symbols.h"

#include "capture/symbol_server.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Many ranks crash at one place, and a job must not keep the server to itself. */
#define REPEAT_AFTER (10 * SECOND)
#define MAX_LOOKUPS_OF_JOB 8

void symbols_open(struct symbols *symbols)
{
	int ends[2];

	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		symbols->server = fork();
		if (!symbols->server)
			serve_symbols(ends[1]);
		close(ends[1]);
		symbols->socket = ends[0];
		if (symbols->server > 0)
			return;
		close(ends[0]);
	}
	symbols->server = 0;
	say("cannot start a process (%s), so crashes will have no function and line",
	    strerror(errno));
}

static void close_lookup(struct symbols *symbols, struct lookup *lookup)
{
	close(lookup->answer_fd);
	lookup->is_open = false;
	symbols->open_lookups--;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols->server)
		return;
	for (size_t i = 0; i < MAX_LOOKUPS; i++)
		if (symbols->lookups[i].is_open)
			close_lookup(symbols, &symbols->lookups[i]);
	close(symbols->socket);
	waitpid(symbols->server, NULL, 0);
	symbols->server = 0;
}

/* NULL if the job has just asked the same, or has asked too much. */
static struct lookup *free_lookup(struct symbols *symbols, __u32 job,
				  const struct code_location *code)
{
	struct lookup *unused = NULL;
	size_t of_job = 0;

	for (struct lookup *at = symbols->lookups; at < symbols->lookups + MAX_LOOKUPS; at++) {
		if (!at->is_open && (!at->header.time || now() > at->header.time + REPEAT_AFTER))
			unused = at;
		else if (at->header.job == job &&
			 (++of_job == MAX_LOOKUPS_OF_JOB ||
			  (at->inode == code->inode && at->offset == code->offset)))
			return NULL;
	}
	return unused;
}

static void ask(struct symbols *symbols, const struct record_crash *record,
		const struct code_location *code)
{
	const struct record_header *header = &record->header;
	struct symbol_request request = {*code, header->uid, record->crash.gid, header->ppid};
	struct lookup *lookup = free_lookup(symbols, header->job, code);
	int ends[2];

	if (!symbols->server || !lookup || *code->path.text != '/' ||
	    pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return;
	*lookup = (struct lookup){
		.header = make_header(RECORD_SYMBOL, sizeof(struct record_symbol), now(),
				      header->job),
		.inode = code->inode,
		.offset = code->offset,
		.is_open = true,
		.answer_fd = ends[0],
	};
	lookup->header.uid = header->uid;
	symbols->open_lookups++;
	/* If this fails, the pipe's end says so. */
	send_symbol_request(symbols->socket, &request, ends[1]);
	close(ends[1]);
}

void symbols_take_crash(struct symbols *symbols, struct record_crash *record)
{
	join_short_path(&record->crash.mapped);
	for (int frame = 0; frame < FRAME_COUNT; frame++) {
		join_short_path(&record->crash.frames[frame].path);
		/* A signal that a process raises always strikes in the C library. */
		if (frame != FRAME_FAULT || !(record->crash.flags & CRASH_RAISED))
			ask(symbols, record, &record->crash.frames[frame]);
	}
}

bool symbols_take_answer(struct symbols *symbols, struct record_symbol *answer)
{
	for (size_t i = 0; symbols->open_lookups && i < MAX_LOOKUPS; i++) {
		struct lookup *lookup = &symbols->lookups[i];
		ssize_t size;

		if (!lookup->is_open)
			continue;
		size = read(lookup->answer_fd, answer, sizeof(*answer));
		if (size < 0 && now() < lookup->header.time + SYMBOL_TIMEOUT)
			continue;
		close_lookup(symbols, lookup);
		if (size != sizeof(*answer))
			continue;
		/* It comes from a process that has read the user's file, and is trusted no more. */
		answer->header = lookup->header;
		answer->inode = lookup->inode;
		answer->offset = lookup->offset;
		answer->function[SYMBOL_SIZE - 1] = answer->file[SYMBOL_SIZE - 1] = '\0';
		return true;
	}
	return false;
}

bool symbols_are_pending(const struct symbols *symbols, __u32 job)
{
	for (const struct lookup *at = symbols->lookups; at < symbols->lookups + MAX_LOOKUPS; at++)
		if (at->is_open && now() < at->header.time + SYMBOL_TIMEOUT &&
		    (job == NO_JOB || at->header.job == job))
			return true;
	return false;
}
