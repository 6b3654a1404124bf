// SPDX-License-Identifier: GPL-2.0-only
/* crowd PROCESSES THREADS idle|busy: for ever. In a busy crowd, each process's first thread
 * computes. */
#include "../workloads/workload.h"

#include <pthread.h>

static void *wait_for_ever(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	long processes = argc == 4 ? number_from(argv[1]) : 0;
	pthread_t thread;

	if (processes < 1)
		errx(EXIT_FAILURE, "usage: crowd PROCESSES THREADS idle|busy");
	while (--processes && CHECK(fork()))
		;
	for (long count = number_from(argv[2]); count > 1; count--)
		if (pthread_create(&thread, NULL, wait_for_ever, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
	/* As a rank has for its messages. */
	*map_shared(-1, PAGE) = 1;
	puts("ready");
	CHECK(fflush(stdout));
	if (!strcmp(argv[3], "idle"))
		return pause();
	for (volatile unsigned int count = nice(19);; count++)
		;
}
