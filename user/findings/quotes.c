// SPDX-License-Identifier: GPL-2.0-only
#include "findings/quotes.h"

#include "findings/patterns.h"

#include <ctype.h>
#include <stdlib.h>

/* An error may be followed by a hint or a usage line. Past this many, the program had gone on. */
#define MOST_LINES_AFTER_ERROR 6

#define FRAME                                                                                      \
	"^File \"|^at |^from /|^frame #|^@ |^... |^Calls: |^goroutine |^Traceback (|^Stacktrace:|" \
	"^Backtrace|^Stack trace|^stack backtrace|^Original Traceback|^in expression starting at|" \
	"^Exception raised from|^Current thread 0x|^Thread 0x|^Extension modules:"

/* What launchers, shells and runtimes say about a failure, whatever it was. */
#define BOILERPLATE                                                                                \
	"Exited with exit code|: task |: tasks |launch/slurm:|^srun: Job step aborted|"            \
	"^srun: Terminating|^srun: Force|^srun: StepId=|*** STEP |*** JOB |oom-kill event|"        \
	"oom_kill event|^Primary job |^a non-zero exit code|"                                      \
	"detected that one or more processes|^the job to be terminated|^Process name:|"            \
	"^Exit code:|noticed that process rank|MPI_ABORT was invoked|^with errorcode|"             \
	"^NOTE: invoking MPI_ABORT|^You may or may not see|^exactly when Open MPI|"                \
	"more process has sent help|more processes have sent help|^Set MCA parameter|"             \
	"called MPI_Abort|^=  |^YOUR APPLICATION|^This typically refers|^Please see the FAQ|"      \
	"^Execution halted|^In addition: |^Error termination|^Program received signal|"            \
	"^Program aborted|^Could not print backtrace|^During handling of|^The above exception|"    \
	"^note: run with|^Node.js v|^exit status |^collect2: |^compilation terminated|] Error |"   \
	"^xargs: |^Command exited with|^Command terminated by|^real\t|^user\t|^sys\t|^+ |^++ |"    \
	"Segmentation fault|(core dumped)| Killed  |^Killed| Terminated  |^Terminated|"            \
	" Aborted  |^Aborted| Bus error  | Illegal instruction  | Floating point exception|"       \
	"^Try '|^Usage: |exceptions are signalling|^Allocations: |^error: compilation failed|"     \
	"^BEGIN failed--|^Compilation failed in require"

#define NOT_AN_ERROR                                                                               \
	"warning|^warn|] warn|^INFO|[INFO| INFO |^DEBUG|[DEBUG| DEBUG |[ Info:|^note:|: note:"
#define PROGRESS "it/s|s/it|%[|ETA |ETA:|[====|[####|█|━"
#define ERROR                                                                                      \
	"error|exception|fatal|fail|abort|assert|panic|cannot|can't|could not|couldn't|unable to|" \
	"invalid|denied|not found|no such|no space|exceeded|corrupt|double free|smashing|too "     \
	"many|"                                                                                    \
	".pl line |.pm line |-e line |out of |refused|timed out|^terminate called|^what():|bad "   \
	"interpreter|No rule to make"

#define RULE "----------------------------------------"

enum line_kind { IGNORED, PLAIN, ERROR_LINE };

struct line {
	const char *text; /* without its indentation, or a launcher's label */
	enum line_kind kind;
	bool is_indented;
};

struct lines {
	char *bytes;
	struct line *list;
	int count;
};

static void remove_colours(char *text)
{
	char *to = text;

	while (*text) {
		if (text[0] == '\033' && text[1] == '[') {
			text += 2 + strspn(text + 2, "0123456789;?");
			text += *text != '\0';
		} else {
			*to++ = *text++;
		}
	}
	*to = '\0';
}

/* "[rank3]: " of PyTorch, and "3: " of srun --label. */
static char *after_label(char *line)
{
	char *digits = after_prefix(line, "[rank") ? line + strlen("[rank") : line;
	char *rest = digits + strspn(digits, "0123456789");
	const char *end = digits == line ? ": " : "]: ";

	return rest > digits && after_prefix(rest, end) ? rest + strlen(end) : line;
}

static bool has_letter(const char *text)
{
	while (*text && isascii(*text) && !isalpha(*text))
		text++;
	return *text;
}

/* "#3 0x7f...", " [2] f(x)", and each line of Open MPI's trace: "[node1:42] [ 0] ...". */
static bool is_numbered_frame(const char *text)
{
	const char *colon = *text == '[' ? text + strcspn(text, ":] ") : "";

	return (*text == '#' && (isdigit((unsigned char)text[1]) || text[1] == ' ')) ||
	       (*colon == ':' && after_prefix(colon + 1 + strspn(colon + 1, "0123456789"), "] ") &&
		has_any(colon, "] [|] ***|] Signal|] Failing at|] Associated errno"));
}

static enum line_kind kind_of(const struct line *line)
{
	const char *text = line->text;

	if (!has_letter(text) || is_numbered_frame(text) || has_any(text, FRAME) ||
	    has_any(text, BOILERPLATE) || has_any(text, PROGRESS) || strstr(text, "%|"))
		return IGNORED;
	/* An error's name comes first, and its text may speak of a warning. */
	if (has_any(text, NOT_AN_ERROR) && !has_any(text, "error: |^error"))
		return IGNORED;
	if (line->is_indented)
		return has_any(text, "^what():|^error|^fatal|^nested task error") ? ERROR_LINE
										  : IGNORED;
	return has_any(text, ERROR) ? ERROR_LINE : PLAIN;
}

static struct lines split(const char *message)
{
	struct lines lines = {.bytes = duplicate(message)};
	char *rest = lines.bytes;

	remove_colours(lines.bytes);
	do {
		char *text = strsep(&rest, "\n"), *end = text + strlen(text), *redrawn;
		struct line *line = APPEND(lines.list, lines.count);

		while (end > text && isspace((unsigned char)end[-1]))
			*--end = '\0';
		/* A progress bar draws over itself. In a file's name, the return is the mistake. */
		redrawn = strrchr(text, '\r');
		text = after_label(redrawn && !strchr(":'", redrawn[1]) ? redrawn + 1 : text);
		line->is_indented = *text == ' ' || *text == '\t';
		line->text = text + strspn(text, " \t");
		line->kind = kind_of(line);
	} while (rest);
	return lines;
}

/* The last line before `end` that has one of the patterns; -1 if none has. */
static int last_with(const struct lines *lines, int end, const char *patterns)
{
	while (--end >= 0 && !has_any(lines->list[end].text, patterns))
		;
	return end;
}

static int last_of_kind(const struct lines *lines, enum line_kind kind)
{
	int at = lines->count;

	while (--at >= 0 && lines->list[at].kind != kind)
		;
	return at;
}

/* Each of these gives the line that names the error in its runtime's layout, or -1. */

/* After the last frame, leaving aside the tracebacks of objects destroyed at the exit. */
static int python_error(const struct lines *lines)
{
	int end = lines->count, frame;

	while ((frame = last_with(lines, end, "^File \"")) >= 0) {
		int start = last_with(lines, frame, "^Traceback (|^Current thread 0x|^Thread 0x");

		if (start >= 0 && !after_prefix(lines->list[start].text, "Traceback"))
			return -1;
		if (start < 1 ||
		    !has_any(lines->list[start - 1].text, "^Exception ignored|^Error in atexit"))
			break;
		end = start;
	}
	while (frame >= 0 && ++frame < lines->count)
		if (!lines->list[frame].is_indented && *lines->list[frame].text)
			return frame;
	return -1;
}

static int julia_error(const struct lines *lines)
{
	int trace = last_with(lines, lines->count, "^Stacktrace:");

	return trace < 0 ? -1 : last_with(lines, trace, "^ERROR: ");
}

static int java_error(const struct lines *lines)
{
	int of_main = last_with(lines, lines->count, "^Exception in thread \"main\"");

	return of_main >= 0 ? of_main : last_with(lines, lines->count, "^Exception in thread \"");
}

static int r_error(const struct lines *lines)
{
	return last_with(lines, last_with(lines, lines->count, "^Execution halted"), "^Error");
}

/* A compiler's later errors follow from its first. */
static int compiler_error(const struct lines *lines)
{
	for (int at = 0; at < lines->count; at++) {
		const char *text = lines->list[at].text, *mark = strstr(text, ": error: ");
		const char *colon = mark ? memrchr(text, ':', mark - text) : NULL;

		/* A line or column comes before it. A program's name may end in a digit too. */
		if (colon && colon + 1 + strspn(colon + 1, "0123456789") == mark)
			return at;
	}
	return -1;
}

/* Open MPI puts each of its messages between two rules, and says the most in the first line. */
static int open_mpi_error(const struct lines *lines)
{
	int end = last_with(lines, lines->count, "^" RULE), start = last_with(lines, end, "^" RULE);

	return start >= 0 && end >= lines->count - 3 && lines->list[start + 1].kind != IGNORED &&
			       last_with(lines, lines->count, "mpirun|Open MPI|MPI_|slots") > start
		       ? start + 1
		       : -1;
}

static int any_error(const struct lines *lines)
{
	int error = last_of_kind(lines, ERROR_LINE), after = 0;

	for (int at = error + 1; at < lines->count; at++)
		after += lines->list[at].kind == PLAIN;
	return after > MOST_LINES_AFTER_ERROR ? -1 : error;
}

/* The line that goes with the error's: its root cause, its place, or the rest of its sentence. */
static int companion_of(const struct lines *lines, int error)
{
	const char *text = lines->list[error].text;
	int cause = last_with(lines, lines->count, "^Caused by: |^nested task error|^Executable: ");

	if (cause > error)
		return cause;
	if (error &&
	    has_any(lines->list[error - 1].text, "^At line |^terminate called| panicked at "))
		return error - 1;
	if (error + 1 < lines->count && has_letter(lines->list[error + 1].text) &&
	    (text[strlen(text) - 1] == ':' ||
	     (error && after_prefix(lines->list[error - 1].text, RULE))))
		return error + 1;
	return -1;
}

static void add_line(struct text *text, const struct lines *lines, int at)
{
	if (at >= 0)
		text_add_format(text, "%s\n", lines->list[at].text);
}

static void add_context(struct text *context, const struct lines *lines, int first)
{
	/* Python's `raise ... from` puts the error that led to this one before it. */
	int link = last_with(lines, first, "^The above exception was the direct cause");

	for (int at = link - 1; at >= 0 && at >= link - 2; at--)
		add_line(context, lines, at);
	for (int at = first; at < lines->count; at++)
		if (lines->list[at].kind != IGNORED)
			add_line(context, lines, at);
}

void find_quote(struct quote *quote, const char *message)
{
	static int (*const finders[])(const struct lines *) = {
		python_error,	julia_error,	java_error, r_error,
		compiler_error, open_mpi_error, any_error,
	};
	struct lines lines = split(message);
	int error = -1, other;

	for (size_t i = 0; i < ARRAY_SIZE(finders) && error < 0; i++)
		error = finders[i](&lines);
	quote->is_error = error >= 0;
	if (error < 0)
		error = last_of_kind(&lines, PLAIN);
	if (error >= 0) {
		other = companion_of(&lines, error);
		add_line(&quote->lines, &lines, other < error ? other : -1);
		add_line(&quote->lines, &lines, error);
		add_line(&quote->lines, &lines, other > error ? other : -1);
		text_add(&quote->context, text_string(&quote->lines));
		add_context(&quote->context, &lines, error);
	}
	text_string(&quote->lines);
	text_string(&quote->context);
	free(lines.list);
	free(lines.bytes);
}

void quote_free(struct quote *quote)
{
	text_free(&quote->lines);
	text_free(&quote->context);
	quote->is_error = false;
}
