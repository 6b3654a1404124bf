# SPDX-License-Identifier: GPL-2.0-only
"""Three workers grow at different speeds, until one is killed. Then their parent stops the others and fails."""

import multiprocessing.connection
import sys
import time

MIB = 1 << 20


def grow(step: int) -> None:
    kept = []
    while True:
        kept.append(b"x" * step * MIB)
        print(f"{len(kept) * step} MiB loaded", file=sys.stderr)
        time.sleep(0.1)


# Its semaphore is a segment of a few bytes.
lock = multiprocessing.Lock()
workers = [multiprocessing.Process(target=grow, args=(step,), daemon=True) for step in (1, 2, 5)]
for worker in workers:
    worker.start()
multiprocessing.connection.wait([worker.sentinel for worker in workers])
sys.exit(1)
