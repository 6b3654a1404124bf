# SPDX-License-Identifier: GPL-2.0-only
"""`shmwatch jobs` on a month of a cluster's jobs."""

import os
import subprocess
from functools import partial
from pathlib import Path

import table
from growth import replay
from settings import BUILD, SHMWATCH, Effort, Failure

MONTH = ["-a", "-S", "now-31days"]
QUESTIONS = {
    "all": (MONTH, 3.0),
    "all, as JSON": ([*MONTH, "--json"], 3.0),
    "all, by node": ([*MONTH, "--by", "node"], 3.0),
    "one user's day": (["-u", "1", "-S", "now-1day"], 0.2),
}


def measure_for(effort: Effort, users: int) -> None:
    """The first listing replays the jobs that failed on several nodes, as no Epilog has."""
    count, directory = effort.scaled(100_000), Path(f"users-{users}")
    directory.mkdir()
    subprocess.run([BUILD / "bench/history", str(count), str(users), directory], check=True)
    table.show(f"{users} users, the first listing", [replay("jobs", *MONTH, recordings=[directory]).seconds], "s")
    listed = subprocess.check_output([SHMWATCH, "jobs", "-n", *MONTH, directory], text=True)
    if (listed.count("\n"), listed.count(" failed")) != (count, count // 7):
        raise Failure("the listing does not have every job, or every failure")
    # An Epilog saves a summary at the job's end, and so leaves its folder's time as it was.
    for shard in directory.glob("*/*"):
        newest = max(path.stat().st_mtime for path in shard.glob("*.shmwatch"))
        os.utime(shard, (newest, newest))
    runs = effort.interleave(
        {name: partial(replay, "jobs", *options, recordings=[directory]) for name, (options, _) in QUESTIONS.items()}
    )
    for name, (_, seconds) in QUESTIONS.items():
        table.at_most(f"{users} users, {name}: time", [cost.seconds for cost in runs[name]], seconds, "s")
        table.at_most(f"{users} users, {name}: peak RSS", [cost.peak_rss for cost in runs[name]], 100 << 20, "MiB")


def many_jobs(effort: Effort) -> None:
    for users in (100, 1):
        measure_for(effort, users)
