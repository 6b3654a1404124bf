#!/bin/bash
#SBATCH --mem=2G
# Most of its memory is the kernel's, for the threads. It needs over 200M.
# outcome: completed
# cause: none
# says: --mem=([3-9][0-9][0-9]M|1G)
cat >threads.c <<'END'
#include <pthread.h>
pthread_barrier_t all;
void *wait_for_all(void *unused) { pthread_barrier_wait(&all); return unused; }
int main(void)
{
	pthread_t threads[6000];
	pthread_barrier_init(&all, 0, 6001);
	for (int i = 0; i < 6000; i++)
		if (pthread_create(&threads[i], 0, wait_for_all, 0))
			return 1;
	wait_for_all(0);
	for (int i = 0; i < 6000; i++)
		pthread_join(threads[i], 0);
}
END
gcc -pthread threads.c -o threads
./threads
