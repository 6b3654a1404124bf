# SPDX-License-Identifier: GPL-2.0-only
"""What a running process has used."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

RING_MAP_TYPE = "27"


def fields_of(path: Path) -> dict[str, str]:
    pairs = (line.partition(":") for line in path.read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def stat_of(pid: int) -> list[str]:
    """From the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(pid: int) -> float:
    """Of all its threads, past and present, by the clock that clock_getcpuclockid(3) would name."""
    return time.clock_gettime(~pid << 3 | 2)


def children_cpu_seconds(pid: int) -> float:
    return sum(map(int, stat_of(pid)[13:15])) / os.sysconf("SC_CLK_TCK")


def await_idle(pid: int) -> None:
    """Until a tracer has worked off its backlog."""
    while True:
        before = cpu_seconds(pid)
        time.sleep(0.1)
        if cpu_seconds(pid) - before < 0.003 and stat_of(pid)[0] in "SZ":
            return


def peak_rss(pid: int) -> int:
    return int(fields_of(Path(f"/proc/{pid}/status"))["VmHWM"].split()[0]) << 10


@dataclass
class Memory:
    """In bytes. A buffer that is mapped from the kernel counts as the kernel's, and not in `process`."""

    process: int = 0
    buffers: int = 0
    maps: int = 0
    programs: int = 0

    @property
    def total(self) -> int:
        return self.process + self.buffers + self.maps + self.programs


def memory_of(pid: int) -> Memory:
    memory = Memory()
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    mappings = re.findall(r"^\w+-\w+ (.*)\nSize: +(\d+) kB\n(?:.*\n)*?Rss: +(\d+)", smaps, re.MULTILINE)
    for what, size, resident in mappings:
        if "[perf_event]" in what:
            memory.buffers += int(size) << 10
        elif "bpf-map" not in what:
            memory.process += int(resident) << 10

    # Several descriptors may lead to one object, and a link's names its program without a size.
    descriptors = [fields_of(path) for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    objects = {(info.get("map_id"), info.get("prog_id")): info for info in descriptors if "memlock" in info}
    for info in objects.values():
        locked = int(info["memlock"])
        if info.get("map_type") == RING_MAP_TYPE:
            # Before Linux 6.4, memlock leaves out a ring's pages.
            memory.buffers += max(locked, int(info["max_entries"]))
        elif "map_type" in info:
            memory.maps += locked
        else:
            memory.programs += locked
    return memory
