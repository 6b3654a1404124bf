# SPDX-License-Identifier: GPL-2.0-only
"""A tracer with nothing to trace: its memory, its CPU, and how fast it starts and stops."""

import time
from contextlib import AbstractContextManager
from dataclasses import asdict

import procfs
import table
import watchers
from job import Figures, quiet_job
from settings import Effort


def idle(tracer: AbstractContextManager[watchers.Watcher], seconds: float) -> Figures:
    with tracer as watcher:

        def cpu_seconds() -> float:
            """shmwatch's children are its calls to squeue."""
            return procfs.cpu_seconds(watcher.pid) + procfs.children_cpu_seconds(watcher.pid)

        before = cpu_seconds()
        time.sleep(seconds)
        share = (cpu_seconds() - before) / seconds
        memory = procfs.memory_of(watcher.pid)
    timings = {"start": watcher.seconds_to_start, "stop": watcher.seconds_to_stop}
    return {"cpu": share, "memory": memory.total, **asdict(memory), **timings}


def quiet(effort: Effort) -> None:
    seconds = 4 * effort.scale
    with quiet_job() as job_id:
        runs = effort.interleave(
            {
                "shmwatch": lambda: idle(watchers.shmwatch(job_id), seconds),
                "bpftrace": lambda: idle(watchers.bpftrace(), seconds),
            }
        )

    def series(tool: str, figure: str) -> list[float]:
        return [run[figure] for run in runs[tool]]

    def ratios(figure: str) -> list[float]:
        return table.ratios(series("shmwatch", figure), series("bpftrace", figure))

    for tool in runs:
        table.show(f"{tool}: memory", series(tool, "memory"), "MiB")
        for part in asdict(procfs.Memory()):
            table.show(f"  {part}", series(tool, part), "MiB")
    table.at_most("memory, shmwatch / bpftrace", ratios("memory"), 1 / 5)
    for tool in runs:
        table.show(f"{tool}: until the hooks are live", series(tool, "start"), "ms")
    table.at_most("start, shmwatch / bpftrace", ratios("start"), 1 / 4)
    table.at_most("shmwatch: from SIGINT to exit", series("shmwatch", "stop"), 1, "ms")
    table.show("bpftrace: from SIGINT to exit", series("bpftrace", "stop"), "ms")
    table.at_most("shmwatch: share of a core", series("shmwatch", "cpu"), 0.001, "%")
    table.show("bpftrace: share of a core", series("bpftrace", "cpu"), "%")
