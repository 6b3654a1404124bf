# SPDX-License-Identifier: GPL-2.0-only
"""`shmwatch ls` on a crowded node, beside the tools that list open files."""

import ctypes
import mmap
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from subprocess import PIPE

import table
from settings import SHMWATCH, Effort

HOLDERS = 4


def hold(directory: Path, number: int, count: int) -> None:
    """Maps that many segments, and deletes every other one."""
    libc = ctypes.CDLL(None)
    libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
    for serial in range(count):
        path = directory / f"crowd-{number}-{serial}"
        with path.open("w+b", buffering=0) as file:
            file.write(b"x")
            # Python's own mmap would keep a descriptor for each.
            libc.mmap(None, mmap.PAGESIZE, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)
        if serial % 2:
            path.unlink()
    print(flush=True)
    sys.stdin.read()


def time_listing(command: list[str]) -> tuple[float, int]:
    """Also gives how many of the segments it named."""
    start = time.monotonic()
    output = subprocess.run(command, stdout=PIPE, stderr=subprocess.DEVNULL).stdout
    return time.monotonic() - start, output.count(b"/crowd-")


def crowd(effort: Effort) -> None:
    each = effort.scaled(100_000) // HOLDERS
    directory = Path("/dev/shm")
    holders = [
        subprocess.Popen([sys.executable, "-B", __file__, str(number), str(each)], stdin=PIPE, stdout=PIPE)
        for number in range(HOLDERS)
    ]
    try:
        for holder in holders:
            assert holder.stdout and holder.stdout.readline()
        commands = {"shmwatch ls": [SHMWATCH, "ls", "-P"], "lsof": ["lsof", "-n", "-w"], "lsfd": ["lsfd", "--raw"]}
        runs = effort.interleave({tool: partial(time_listing, commands[tool]) for tool in commands})
        for tool, results in runs.items():
            named = min(count for _, count in results)
            table.row(tool, table.spread([seconds for seconds, _ in results], "s"), f"named {named:,} of {each * HOLDERS:,}")
    finally:
        for holder in holders:
            holder.communicate()
        for path in directory.glob("crowd-*"):
            path.unlink()


if __name__ == "__main__":
    hold(Path("/dev/shm"), int(sys.argv[1]), int(sys.argv[2]))
