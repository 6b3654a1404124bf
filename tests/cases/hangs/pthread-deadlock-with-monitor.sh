#!/bin/bash
#SBATCH --mem=200M -c2
# Two threads take two mutexes in opposite order, while a background loop goes on logging memory use.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: cells
# says: futex|mutex|lock
cat > cells.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
pthread_mutex_t cell[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
pthread_barrier_t both;
void *migrate(void *arg) {
    long from = (long)arg;
    pthread_mutex_lock(&cell[from]);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&cell[1 - from]);
    pthread_mutex_unlock(&cell[1 - from]);
    pthread_mutex_unlock(&cell[from]);
    return NULL;
}
int main(void) {
    pthread_t t[2];
    pthread_barrier_init(&both, NULL, 2);
    puts("moving particles between cells");
    fflush(stdout);
    for (long i = 0; i < 2; i++) pthread_create(&t[i], NULL, migrate, (void *)i);
    for (int i = 0; i < 2; i++) pthread_join(t[i], NULL);
}
END
gcc -pthread -o cells cells.c
while true; do
    { date; grep MemAvailable /proc/meminfo; } >> usage.log
    sleep 5
done &
monitor=$!
./cells
kill "$monitor"
