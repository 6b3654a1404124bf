// SPDX-License-Identifier: GPL-2.0-only
/*
 * hog MIB: touches that much private memory, says so, and keeps it until its input ends.
 * hog MIB ROUNDS: goes through it that many times instead.
 */
#include "workload.h"

int main(int argc, char **argv)
{
	size_t size = argc >= 2 ? (size_t)number_from(argv[1]) << 20 : 0;
	volatile char *memory =
		CHECK(mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	char byte;

	memset((char *)memory, 1, size);
	printf("%d\n", getpid());
	CHECK(fflush(stdout));
	for (long rounds = argc == 3 ? number_from(argv[2]) : 0; rounds; rounds--)
		for (size_t at = 0, page = PAGE; at < size; at += page)
			memory[at]++;
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	return 0;
}
