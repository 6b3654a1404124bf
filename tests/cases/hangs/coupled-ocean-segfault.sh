#!/bin/bash
#SBATCH -t 1 --mem=200M
# The ocean model segfaults before it opens its FIFO, and the coupler waits to open the other end.
# outcome: failed
# cause: crash
# says: ocean
# says: SIGSEGV|[Ss]egmentation|segfault
# says: idle
ulimit -c 0
cat > ocean.c <<'END'
#include <stdio.h>
#include <stdlib.h>
struct grid { int nx; double *sst; };
int main(void) {
    struct grid *g = calloc(1, sizeof *g);
    g->nx = 360;
    for (int i = 0; i < g->nx; i++) g->sst[i] = 288.0;
    FILE *out = fopen("sst.fifo", "w");
    for (int i = 0; i < g->nx; i++) fprintf(out, "%f\n", g->sst[i]);
    return fclose(out);
}
END
gcc -g -O0 -o ocean ocean.c
mkfifo sst.fifo
./ocean &
awk '{ sum += $1 } END { print "mean SST", sum / NR }' sst.fifo
