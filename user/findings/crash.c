// SPDX-License-Identifier: GPL-2.0-only
/* crash: a process died of a fault in its own code, or called abort(). */
#include "findings/failures.h"

#include <signal.h>
#include <sys/wait.h>

/* Linux maps nothing below this, so such an address is a null pointer plus an offset. */
#define NULL_REACH (64 << 10)

#define DEBUG_ADVICE                                                                               \
	"If the code is yours, build it with `-g` and bounds checks (`-fsanitize=address`, or "    \
	"`-fcheck=all` for Fortran), and run it again. If not, send this report to its authors."

/* "in relax (solver.f90:7) of solver" */
static const char *location_word(const struct job_analysis *job, const struct code_location *code)
{
	const struct record_symbol *symbol = find_symbol_of(job->key.facts, job->key.job, code);
	const char *file = name_word(basename(code->path.text));
	const char *line = symbol && symbol->line
				   ? phrase("%s:%u", name_word(symbol->file), symbol->line)
				   : NULL;

	if (symbol && *symbol->function)
		return phrase("the function %s%s of %s", name_word(symbol->function),
			      line ? phrase(" (%s)", line) : "", file);
	return line ? phrase("%s of %s", line, file)
		    : phrase("%s, at offset %#llx", file, code->offset);
}

static void add_location(const struct job_analysis *job, const struct failure *failure,
			 struct text *message)
{
	const struct code_location *fault = &failure->crash->frames[FRAME_FAULT];
	const struct code_location *caller = &failure->crash->frames[FRAME_CALLER];
	/* In an interpreter's own code, the nearest call says nothing about the script. */
	bool has_caller =
		*caller->path.text && !is_interpreter(basename(caller->path.text)) &&
		!strcmp(basename(caller->path.text), program_of(&failure->end.event.process));

	if (!(failure->crash->flags & CRASH_RAISED))
		add_sentence(message, "It was in %s.",
			     *fault->path.text ? location_word(job, fault)
					       : "no file's code: either code made at run time, or "
						 "a bad function pointer");
	if (has_caller)
		add_sentence(message, "The program's own last call was probably in %s.",
			     location_word(job, caller));
}

static void explain_stack_overflow(const struct crash *crash, struct finding *finding)
{
	if (crash->flags & CRASH_IN_MAIN_THREAD && crash->stack_limit < UNLIMITED) {
		add_sentence(&finding->message, "This is a stack overflow: `ulimit -s` allows %s.",
			     size_word(crash->stack_limit));
		add_sentence(&finding->advice,
			     "Put `ulimit -s unlimited` in the job's script, before the program.");
	} else {
		add_sentence(&finding->message, "This is a stack overflow in one of its threads.");
		add_sentence(&finding->advice,
			     "Give threads a larger stack: `export OMP_STACKSIZE=512M` for OpenMP, "
			     "or else a size such as `ulimit -s 65536`.");
	}
	add_sentence(&finding->advice,
		     "Or allocate large local arrays instead. If a function calls "
		     "itself, check that the recursion ends.");
}

static void explain_bad_address(const struct crash *crash, struct finding *finding)
{
	if (crash->flags & CRASH_STACK_OVERFLOW)
		return explain_stack_overflow(crash, finding);
	if (crash->code == SEGV_MAPERR && crash->address < NULL_REACH)
		add_sentence(&finding->message,
			     "It used a null pointer, or an array that was not allocated.");
	else if (!(crash->flags & CRASH_RAISED))
		add_sentence(&finding->message,
			     "It used memory that is not its own, as an index out of bounds does.");
}

static void explain_illegal_instruction(const struct crash *crash, struct finding *finding)
{
	if (crash->flags & CRASH_AT_TRAP) {
		add_sentence(&finding->message,
			     "That instruction is a trap, which compilers put where a check "
			     "failed or the code is invalid. It is not a sign of code built for "
			     "another CPU.");
		return;
	}
	add_sentence(&finding->message, "This node's CPU does not know that instruction, so the "
					"code was probably built for another CPU.");
	add_sentence(&finding->advice,
		     "Build it again on this type of node, or without `-march=native`. Or "
		     "ask for newer nodes with `--constraint`.");
}

static void explain_bus_error(const struct crash *crash, struct finding *finding)
{
	if (!*crash->mapped.text)
		return;
	if (crash->flags & CRASH_PAST_FILE_END) {
		add_sentence(&finding->message,
			     "It had mapped the file %s, which is now only %s long: the file "
			     "shrank, or was never long enough.",
			     name_word(crash->mapped.text), size_word(crash->mapped_size));
		add_sentence(&finding->advice,
			     "Do not overwrite or truncate a file while a job uses it. Write a "
			     "new file, and rename that over the old one.");
	} else {
		add_sentence(&finding->message,
			     "A page of the mapped file %s could not be read or written.",
			     name_word(crash->mapped.text));
		add_sentence(&finding->advice,
			     "Check that its filesystem has room and works, and that nothing "
			     "replaced the file during the job.");
	}
}

static const char *meaning_of(int number)
{
	switch (number) {
	case SIGSEGV:
		return "a segmentation fault";
	case SIGBUS:
		return "a bus error";
	case SIGILL:
		return "an illegal instruction";
	case SIGFPE:
		return "an arithmetic error";
	case SIGABRT:
		return "an abort";
	default:
		return "a fault";
	}
}

void explain_crash(const struct job_analysis *job, const struct failure *failure,
		   struct finding *finding)
{
	const struct event *exit = &failure->end.event;
	const struct crash *crash = failure->crash;
	int number = crash ? (int)crash->number : WTERMSIG((int)exit->status);
	size_t advice_before = finding->advice.length;

	add_sentence(&finding->message, "%s crashed with %s (%s) after %s.", who(exit),
		     meaning_of(number), status_word(number), time_word(exit->duration));
	if (crash)
		add_location(job, failure, &finding->message);
	if (number == SIGABRT)
		add_sentence(
			&finding->message,
			"A program does that when a check fails or an exception is not caught.");
	if (crash && number == SIGSEGV)
		explain_bad_address(crash, finding);
	else if (crash && number == SIGILL)
		explain_illegal_instruction(crash, finding);
	else if (crash && number == SIGBUS)
		explain_bus_error(crash, finding);
	else if (crash && number == SIGFPE && !(crash->flags & CRASH_RAISED))
		add_sentence(&finding->message,
			     crash->code == FPE_INTDIV || crash->code == FPE_FLTDIV
				     ? "It divided by zero."
				     : "A result was too large, or not a number.");
	if (finding->advice.length == advice_before)
		add_sentence(&finding->advice, "%s",
			     number == SIGABRT && failure->known->advice ? failure->known->advice
									 : DEBUG_ADVICE);
}
