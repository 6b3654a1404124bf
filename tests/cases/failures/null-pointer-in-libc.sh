#!/bin/bash
#SBATCH --mem=300M
# The fault is in the C library, and the mistake in its caller.
# outcome: failed
# cause: crash
# says: libc\.so
# says: name_length \(names\.c:3\)
cat >names.c <<'END'
#include <stdlib.h>
#include <string.h>
int name_length(void) { return strlen(getenv("SAMPLE_NAME")) > 8; }
int main(void) { return name_length(); }
END
gcc -g names.c -o names
./names
rm -f core
