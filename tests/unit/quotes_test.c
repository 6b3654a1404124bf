// SPDX-License-Identifier: GPL-2.0-only
/* The lines that are quoted from messages as real programs write them. */
#include "unit.h"

#include "findings/known_messages.h"
#include "findings/quotes.h"

#define PYTHON_FRAME                                                                               \
	"Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    f()\n"

static const struct {
	const char *message, *quote;
} samples[] = {
	{PYTHON_FRAME "KeyError: 'a'\n\nDuring handling of the above exception, another exception "
		      "occurred:\n\n" PYTHON_FRAME "ValueError: b\n",
	 "ValueError: b\n"},
	{PYTHON_FRAME "ValueError: b\nException ignored in: <function Pool.__del__>\n" PYTHON_FRAME
		      "OSError: late\n",
	 "ValueError: b\n"},
	{"[rank1]: Traceback (most recent call last):\n[rank1]:   File \"a.py\", line 1\n[rank1]: "
	 "KeyError: 3\n",
	 "KeyError: 3\n"},
	{"\033[91m\033[1mERROR: \033[22mLoadError: no\nStacktrace:\n [1] error(s::String)\n   @ "
	 "Base ./error.jl:35\nin expression starting at a.jl:1\n",
	 "ERROR: LoadError: no\n"},
	{"Exception in thread \"main\" a.Failure: x\n\tat a.B.c(B.java:1)\nCaused by: a.Root: "
	 "y\n\tat a.B.d(B.java:2)\n\t... 1 more\n",
	 "Exception in thread \"main\" a.Failure: x\nCaused by: a.Root: y\n"},
	{"Error in f(x) : \n  no such column\nCalls: g -> f\nIn addition: Warning message:\nIn h() "
	 ": failed\nExecution halted\n",
	 "Error in f(x) :\nno such column\n"},
	{"ERROR STOP negative mass\n\nError termination. Backtrace:\n#0  0x7f1 in ???\n\tat "
	 "a.f90:3\n",
	 "ERROR STOP negative mass\n"},
	{"thread 'main' panicked at src/main.rs:2:5:\nindex out of bounds\nnote: run with "
	 "`RUST_BACKTRACE=1`\n",
	 "thread 'main' panicked at src/main.rs:2:5:\nindex out of bounds\n"},
	{"panic: runtime error: index out of range\n\ngoroutine 1 "
	 "[running]:\nmain.main()\n\t/a.go:5 +0x1d\nexit status 2\n",
	 "panic: runtime error: index out of range\n"},
	{"Can't locate B.pm in @INC (@INC contains: /lib) at A.pm line 2.\nBEGIN "
	 "failed--compilation aborted at A.pm line 2.\nCompilation failed in require at a.pl line "
	 "1.\nBEGIN failed--compilation aborted at a.pl line 1.\n",
	 "Can't locate B.pm in @INC (@INC contains: /lib) at A.pm line 2.\n"},
	{"a.c:1:2: error: first\na.c:2:2: error: second\n", "a.c:1:2: error: first\n"},
	{"slurmstepd-n1: error: *** STEP 3.0 ON n1 CANCELLED AT 2026-01-01T10:13:06 ***\n", ""},
	{"sort: invalid option\nTry 'sort --help' for more information.\n",
	 "sort: invalid option\n"},
	{"the grid is empty\nsrun: error: n1: task 0: Exited with exit code 1\n",
	 "the grid is empty\n"},
	{"job: line 3: ./a\r: No such file or directory\n",
	 "job: line 3: ./a\r: No such file or directory\n"},
	{"\r 10%|#   | 1/10\r 20%|##  | 2/10 [00:01<00:04, 2.0it/s]", ""},
	{"a.py:1: UserWarning: cannot do that\n  warn()\n2026-01-01 INFO epoch 3\n", ""},
	{"job: line 9:  4101 Segmentation fault      ./sim\n[n1:41] [ 0] "
	 "/lib/libc.so.6(+0x3c050)\n",
	 ""},
	{"", ""},
};

TEST(the_lines_that_matter_are_quoted)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct quote quote = {0};

		find_quote(&quote, samples[i].message);
		assert_string_equal(quote.lines.bytes, samples[i].quote);
		quote_free(&quote);
	}
}

/* A tail may start and end anywhere. */
TEST(any_part_of_any_messages_gives_two_of_its_lines_at_most)
{
	for (uint64_t seed = 1, trial = 0; trial < 20000; trial++) {
		struct text message = {0};
		struct quote quote = {0};
		size_t lines = 0;

		for (int part = 0; part < 3; part++) {
			const char *text =
				samples[random_below(&seed, ARRAY_SIZE(samples))].message;
			size_t start = random_below(&seed, strlen(text) + 1);

			if (!strchr(text, '\033'))
				text_add_bytes(&message, text + start,
					       random_below(&seed, strlen(text) - start + 1));
		}
		find_quote(&quote, text_string(&message));
		for (char *rest = quote.lines.bytes; *rest; lines++)
			assert_non_null(strstr(message.bytes, strsep(&rest, "\n")));
		assert_in_range(lines, 0, 2);
		quote_free(&quote);
		text_free(&message);
	}
}

TEST(well_known_messages_are_told_apart)
{
	assert_non_null(
		strstr(known_message_of("CUDA out of memory. Tried to allocate")->advice, "GPU"));
	assert_non_null(
		strstr(known_message_of("Watchdog caught collective operation timeout")->advice,
		       "NCCL_DEBUG"));
	assert_non_null(
		strstr(known_message_of("libc.so.6: version `GLIBC_2.38' not found")->advice,
		       "newer system"));
	assert_int_equal(known_message_of("[pair.cc:534] Connection closed by peer")->meaning,
			 MEANS_PEER_FAILED);
	assert_null(known_message_of("the grid is empty")->advice);
}

RUN_TESTS(cmocka_unit_test(the_lines_that_matter_are_quoted),
	  cmocka_unit_test(any_part_of_any_messages_gives_two_of_its_lines_at_most),
	  cmocka_unit_test(well_known_messages_are_told_apart))
