# SPDX-License-Identifier: GPL-2.0-only
"""The size of a recording, and how time and memory grow from one million to ten."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import table
import traces
from job import failure, loop
from settings import BUILD, SHMWATCH, Effort, Failure
from tight_loops import CONNECTS, SEGMENTS, UNLINKS, TightLoop
from traces import Expected, Trace

RECORDING = Path("recording")
EXPORTED = Path("exported.csv")
FACTOR = 10
# The targets are "in proportion" and "flat"; this much more is put down to noise.
TOLERANCE = 1.2


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_rss: int


def record(workload: TightLoop, events: int) -> Trace:
    """Filters never narrow a recording, so this one only spares shmwatch the CSV."""
    RECORDING.unlink(missing_ok=True)
    count = max(1, events // workload.shmwatch.per_operation)
    return traces.shmwatch(loop(workload.name, count), "--record", str(RECORDING), "--events", "job_end")


def replay(*arguments: str, recordings: Sequence[Path] = (RECORDING,)) -> Cost:
    """Through time(1), because a child of this process would inherit its peak RSS."""
    peak, log = Path("peak"), Path("replay.log")
    command = ["time", "--format=%M", f"--output={peak}", SHMWATCH, *arguments, *map(str, recordings)]
    with open(os.devnull, "wb") as stdout, log.open("wb") as stderr:
        start = time.monotonic()
        if subprocess.run(command, stdout=stdout, stderr=stderr).returncode:
            raise failure(f"shmwatch {arguments[0]} failed", log)
        return Cost(time.monotonic() - start, int(peak.read_text()) << 10)


def export(workload: TightLoop, trace: Trace) -> Cost:
    cost = replay("export", "--csv", str(EXPORTED))
    trace.check(workload.shmwatch, EXPORTED)
    return cost


def recording(effort: Effort) -> None:
    for workload in (SEGMENTS, UNLINKS, CONNECTS):
        runs, sizes = [], []
        for _ in range(effort.rounds):
            trace = record(workload, effort.scaled(100_000))
            export(workload, trace)
            runs.append(trace)
            sizes.append(RECORDING.stat().st_size / max(trace.delivered, 1))
        table.at_most(f"{workload.name}: size of an event", sizes, 16, "B")
        table.delivery(workload.name, runs)


def at_both_sizes(effort: Effort, run: Callable[[int], Mapping[str, Cost]]) -> None:
    sizes = [effort.scaled(1_000_000), effort.scaled(1_000_000) * FACTOR]
    show_costs(effort.interleave({f"{size:,}": partial(run, size) for size in sizes}), 1)


def show_costs(runs: Mapping[str, Sequence[Mapping[str, Cost]]], memory_factor: float) -> None:
    for name in next(iter(runs.values()))[0]:
        seconds = {size: [costs[name].seconds for costs in runs[size]] for size in runs}
        peaks = {size: [costs[name].peak_rss for costs in runs[size]] for size in runs}
        show_growth(f"{name}: time", seconds, "s", FACTOR)
        show_growth(f"{name}: peak RSS", peaks, "MiB", memory_factor)


def show_growth(label: str, by_size: Mapping[str, Sequence[float]], unit: str, factor: float) -> None:
    for size, series in by_size.items():
        table.show(f"{label}, {size}", series, unit)
    small, large = by_size.values()
    table.at_most(f"{label}, growth", table.ratios(large, small), factor * TOLERANCE)


def replay_growth(effort: Effort) -> None:
    runs: list[Trace] = []

    def run(events: int) -> dict[str, Cost]:
        runs.append(record(SEGMENTS, events))
        return {"report": replay("report"), "export": export(SEGMENTS, runs[-1])}

    at_both_sizes(effort, run)
    table.delivery("export", runs)


def live_growth(effort: Effort) -> None:
    """Anonymous segments, since ten million named ones would take five minutes. One row each is written."""
    runs: list[Trace] = []

    def run(segments: int) -> dict[str, Cost]:
        trace = traces.shmwatch(loop("anonymous", segments), "--events", "free")
        runs.append(trace.check(Expected(",free,", 1)))
        return {"watch": Cost(trace.cpu_seconds, trace.peak_rss)}

    at_both_sizes(effort, run)
    table.delivery("shmwatch", runs)


def merge_growth(effort: Effort) -> None:
    def run(nodes: int) -> dict[str, Cost]:
        directory = Path(f"nodes-{nodes}")
        directory.mkdir(exist_ok=True)
        subprocess.run([BUILD / "bench/nodes", str(nodes), directory], check=True)
        recordings = sorted(directory.iterdir())
        if f"connect-timeout on node[0000-{nodes - 1:04}]" not in subprocess.check_output([SHMWATCH, "report", *recordings], text=True):
            raise Failure("the report does not have every node's finding")
        return {
            "report": replay("report", recordings=recordings),
            "export": replay("export", "--csv", "-", recordings=recordings),
        }

    sizes = [effort.scaled(100), effort.scaled(100) * FACTOR]
    runs = effort.interleave({f"{size:,} nodes": partial(run, size) for size in sizes})
    show_costs(runs, FACTOR)
