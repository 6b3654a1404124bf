// SPDX-License-Identifier: GPL-2.0-only
/* The words for each kind of wait, and what to do about it. */
#include "findings/wait_graph.h"

#include "activity/libraries.h"

#define PIPE_ADVICE                                                                                \
	"Read from the pipe or queue before waiting for its writer to end. In Python, call "       \
	"`communicate()` and not `wait()`, and empty a `Queue` before `join()`."
#define PEER_ADVICE                                                                                \
	"Find out why the other end does not answer. Give the connection a timeout, so that the "  \
	"job fails and does not wait."
#define DEBUGGER_ADVICE                                                                            \
	"To see where it waits, attach `gdb -p PID` or `py-spy dump -p PID` the next time that "   \
	"it hangs."

static const struct {
	const char *name;
	int importance;
	const char *phrase; /* if there is no more to say */
	const char *advice;
	const char *brief; /* for a process by itself; where there is none, the phrase serves */
} kinds[WAIT_KIND_COUNT] = {
	[WAIT_NONE] = {"other", 1, "is ready to run, but has got no further", DEBUGGER_ADVICE,
		       "is idle"},
	[WAIT_OTHER] = {"other", 2, "waits in the kernel", DEBUGGER_ADVICE, NULL},
	[WAIT_CHILD] = {"child", 0, NULL,
			"Find out why the child does not end. A bare `wait` in a script waits for "
			"every command in the background, so give it the pids that matter.",
			"waits for a child"},
	[WAIT_PIPE_READ] = {"pipe", 4, NULL,
			    "Nothing is written to that pipe, and it is not closed. See why its "
			    "writer has stopped. Close the writing end in every process that does "
			    "not need it.",
			    "waits to read from a pipe"},
	[WAIT_PIPE_WRITE] = {"pipe", 10, NULL, PIPE_ADVICE, "waits to write to a full pipe"},
	[WAIT_FIFO_OPEN] =
		{"pipe", 10, NULL,
		 "A FIFO opens only when another process opens its other end. Check that "
		 "this process is started, and has not ended already.",
		 "waits for the other end of a FIFO"},
	[WAIT_RECEIVE] = {"socket", 7, NULL, PEER_ADVICE, "waits for data from a socket"},
	[WAIT_SEND] = {"socket", 9, NULL, PEER_ADVICE, "waits to send on a socket"},
	[WAIT_CONNECT] = {"socket", 9, NULL, PEER_ADVICE, "waits to connect"},
	[WAIT_ACCEPT] = {"socket", 5, NULL,
			 "Check that the processes which should connect are started, and have the "
			 "right host and port.",
			 "waits for a connection"},
	[WAIT_LOCK] =
		{"lock", 11, NULL,
		 "Have the holder release the lock sooner, or give each process a file of its "
		 "own. Take the lock with a timeout.",
		 "waits for a lock"},
	[WAIT_FILESYSTEM] = {"filesystem", 13, NULL,
			     "This is probably not your job's fault. Tell the administrators that "
			     "this filesystem does not answer, and submit again when it does.",
			     "waits for a filesystem"},
	[WAIT_DEVICE] = {"device", 7, NULL, "Ask the administrators to check that device.",
			 "waits for a device"},
	[WAIT_TERMINAL] = {"terminal", 6, "waits for its terminal",
			   "Give the program its input from a file.", NULL},
	[WAIT_FUTEX] = {"futex", 5, "waits for another thread or process to wake it (a futex)",
			"Look for a lock that is never released, or a queue or barrier that nobody "
			"serves. A fork while another thread holds a lock does this "
			"too. " DEBUGGER_ADVICE,
			"waits for a thread or process (a futex)"},
	[WAIT_SEMAPHORE] = {"semaphore", 6, "waits for a System V semaphore or message queue",
			    DEBUGGER_ADVICE, NULL},
	[WAIT_SLEEP] =
		{"sleep", 3, "sleeps",
		 "If it sleeps in a loop until a file or a result appears, check why that never "
		 "came, and give the loop an end.",
		 NULL},
	[WAIT_SIGNAL] = {"signal", 2, "waits for a signal", DEBUGGER_ADVICE, NULL},
	[WAIT_EVENTS] = {"events", 3, "waits for an event, such as a message, that does not come",
			 DEBUGGER_ADVICE, "waits for an event"},
	[WAIT_STOPPED] = {"stopped", 12, "has been stopped by a signal or a debugger",
			  "Find what sent it SIGSTOP. It goes on only after `kill -CONT`.", NULL},
	[WAIT_FROZEN] = {"stopped", 12, "is frozen, as Slurm leaves a job that it suspends",
			 "Ask the administrators why it was suspended.", NULL},
};

static bool spins(const struct vertex *vertex)
{
	return vertex->waiter->pace == PACE_SPINS;
}

bool waits_for_gpu(const struct vertex *vertex)
{
	const struct waiter *waiter = vertex->waiter;

	return spins(vertex) ? library_kind_of(waiter->library) == LIBRARY_OF_GPU
			     : waiter->flags & WAIT_ON_GPU;
}

/* Over TCP it is nearly always found in the C library's poll. */
static bool waits_in_mpi(const struct vertex *vertex)
{
	return spins(vertex) && !waits_for_gpu(vertex) &&
	       (library_kind_of(vertex->waiter->library) == LIBRARY_OF_MPI ||
		vertex->waiter->rank != UNKNOWN);
}

const char *wait_name(const struct vertex *vertex)
{
	if (waits_for_gpu(vertex))
		return "device";
	if (awaits_step(vertex))
		return "step";
	return spins(vertex) ? "spin" : kinds[true_kind(vertex)].name;
}

int wait_importance(const struct vertex *vertex)
{
	if (spins(vertex) || awaits_step(vertex))
		return IMPORTANCE_OF_SPINNING;
	if (vertex->feeds_stuck_reader)
		return 0;
	return is_monitor(vertex->waiter->program) && !is_telling(vertex)
		       ? 1
		       : kinds[true_kind(vertex)].importance;
}

const char *vertex_word(const struct wait_graph *graph, const struct vertex *vertex)
{
	const struct waiter *waiter = vertex->waiter;
	const char *process = process_word(waiter->pid, waiter->program, waiter->rank);

	return graph->has_several_nodes
		       ? phrase("%s on %s", process, name_word(vertex->node->key.facts->start.node))
		       : process;
}

static const char *spin_phrase(const struct vertex *vertex)
{
	const char *library = name_word(vertex->waiter->library);

	if (waits_for_gpu(vertex))
		return phrase("spins in %s, waiting for the GPU", library);
	if (library_kind_of(vertex->waiter->library) == LIBRARY_OF_MPI)
		return phrase("spins in MPI (%s), waiting for another rank", library);
	return phrase("spins in %s, polling for input%s", library,
		      waits_in_mpi(vertex) ? " as MPI does while it waits for another rank" : "");
}

static const char *child_phrase(const struct vertex *vertex, const char *next)
{
	if (next)
		return phrase("waits for its child %s", next);
	if (vertex->others)
		return phrase("waits for its %s children", count_word(vertex->others));
	return is_srun(vertex->waiter) ? "waits for the tasks of its step" : "waits for a child";
}

static const char *pipe_phrase(const struct vertex *vertex, const char *next)
{
	const struct waiter *waiter = vertex->waiter;
	bool writes = waiter->kind == WAIT_PIPE_WRITE;
	const char *role = writes ? "reader" : "writer";
	const char *wait =
		phrase("%s %s", writes ? "is blocked writing to" : "waits to read from",
		       *waiter->path ? phrase("the FIFO %s", name_word(waiter->path)) : "a pipe");

	if (next)
		return phrase("%s whose %s%s is %s", wait, vertex->may_have_more ? "" : "only ",
			      role, next);
	if (vertex->others)
		return phrase("%s that has %s in the job", wait, counted(vertex->others, role));
	if (has_end(waiter, waiter->end))
		return phrase("%s whose other end it has open itself", wait);
	return phrase("%s whose %s was not seen in the job", wait, role);
}

static const char *socket_phrase(const struct vertex *vertex, const char *next)
{
	const struct waiter *waiter = vertex->waiter;
	const char *verb = waiter->kind == WAIT_SEND	  ? "is blocked sending to"
			   : waiter->kind == WAIT_CONNECT ? "waits to connect to"
							  : "waits for data from";
	const char *peer =
		*waiter->path ? phrase("the socket %s", name_word(waiter->path)) : "a socket";

	if (waiter->remote.known)
		peer = endpoint_word(&waiter->remote);
	else if (waiter->local.known)
		peer = phrase("its port %u", waiter->local.port);
	return next ? phrase("%s %s, whose other end is %s", verb, peer, next)
		    : phrase("%s %s", verb, peer);
}

static const char *lock_phrase(const struct waiter *waiter, const char *next)
{
	const char *wait = phrase("waits for a lock on %s", name_word(waiter->path));

	if (next)
		return phrase("%s, held by %s", wait, next);
	if (waiter->other_pid)
		return phrase("%s, held by %s outside this job", wait,
			      process_word(waiter->other_pid, waiter->other_comm, UNKNOWN));
	return phrase("%s, held outside this job or on another node", wait);
}

static const char *filesystem_phrase(const struct waiter *waiter)
{
	if (!*waiter->path)
		return "waits for a filesystem that does not answer";
	return phrase("waits for %s%s, on the %s filesystem %s (from %s), which does not answer",
		      waiter->flags & WAIT_PATH_IS_GUESS ? "a file, probably " : "",
		      name_word(waiter->path), name_word(waiter->filesystem),
		      name_word(waiter->mount), name_word(waiter->source));
}

const char *wait_phrase(const struct wait_graph *graph, const struct vertex *vertex)
{
	const struct waiter *waiter = vertex->waiter;
	const char *next = vertex->next ? vertex_word(graph, vertex->next) : NULL;
	enum wait_kind kind = true_kind(vertex);

	if (spins(vertex))
		return spin_phrase(vertex);
	if (awaits_step(vertex))
		return "waits for Slurm to start its step";
	switch (kind) {
	case WAIT_CHILD:
		return child_phrase(vertex, next);
	case WAIT_PIPE_READ:
	case WAIT_PIPE_WRITE:
		return pipe_phrase(vertex, next);
	case WAIT_FIFO_OPEN:
		return phrase("waits for another process to open the FIFO %s",
			      name_word(waiter->path));
	case WAIT_RECEIVE:
	case WAIT_SEND:
	case WAIT_CONNECT:
		return socket_phrase(vertex, next);
	case WAIT_ACCEPT:
		return waiter->local.known
			       ? phrase("waits for a connection on port %u", waiter->local.port)
			       : "waits for a connection";
	case WAIT_LOCK:
		return lock_phrase(waiter, next);
	case WAIT_FILESYSTEM:
		return filesystem_phrase(waiter);
	case WAIT_DEVICE:
		return phrase("waits for the %s %s", waits_for_gpu(vertex) ? "GPU" : "device",
			      name_word(waiter->path));
	default:
		return waiter->flags & WAIT_UNINTERRUPTIBLE && kind == WAIT_OTHER
			       ? "waits in the kernel and cannot be interrupted, as for a page of "
				 "a file"
			       : kinds[kind].phrase;
	}
}

const char *activity_phrase(const struct record_activity *activity)
{
	const struct wait *wait = &activity->wait;
	enum wait_kind kind = wait->kind < WAIT_KIND_COUNT ? wait->kind : WAIT_OTHER;
	const char *words = kinds[kind].brief ? kinds[kind].brief : kinds[kind].phrase;

	if (activity->pace > PACE_SPINS)
		return NULL;
	if (activity->pace == PACE_SPINS)
		return phrase("spins in %s, waiting", name_word(activity->library));
	if (wait->remote.known)
		return phrase("%s: %s", words, endpoint_word(&wait->remote));
	return *wait->path.text ? phrase("%s: %s", words, name_word(wait->path.text)) : words;
}

void add_wait_advice(struct text *advice, const struct vertex *vertex)
{
	const char *words = kinds[true_kind(vertex)].advice;

	if (waits_for_gpu(vertex))
		words = "If `nvidia-smi` or your log shows that it was working, raise `--time`. If "
			"not, check that all ranks make the same collective calls.";
	else if (awaits_step(vertex))
		words = "Another step probably has all the job's CPUs or memory. Give each srun "
			"its "
			"share with `--exact`, `--ntasks` and `--mem`, or let them share with "
			"`--overlap`.";
	else if (waits_in_mpi(vertex))
		words = "Ranks use their full CPU while they wait. Check that each receive has a "
			"send, and that all ranks make the same collective calls in the same "
			"order.";
	else if (is_monitor(vertex->waiter->program) && vertex->waiter->kind == WAIT_EVENTS)
		words = kinds[WAIT_CHILD].advice;
	else if (spins(vertex))
		words = "Find out what it polls for, and why that never comes. " DEBUGGER_ADVICE;
	add_sentence(advice, "%s", words);
}
