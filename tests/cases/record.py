# SPDX-License-Identifier: GPL-2.0-only
"""In a lab of its own, runs SCRIPT as an ordinary user, and leaves each node's recording in DIRECTORY.

    tests/lab/slurm.sh python3 tests/cases/record.py SCRIPT DIRECTORY
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from cases import SHMWATCH, header

NODES = {"node1": [], "node2": ["nsenter", "--net=/run/netns/node2", "--uts=/run/node2"]}
AS_USER = {"user": 1, "group": 1, "extra_groups": []}
TIMEOUT = int(os.environ.get("SHMWATCH_TEST_TIMEOUT", 240))


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout.strip()


def until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


def start_daemon(node, work):
    command = [*NODES[node], work / "shmwatch", "daemon", "--dir", work / node]
    daemon = subprocess.Popen(command, text=True, stderr=subprocess.PIPE, env={**os.environ, "SLURMD_NODENAME": node})
    assert any("shmwatch: watching" in line for line in daemon.stderr), "the daemon did not start"
    return daemon


def is_recorded(job, node, work):
    brief = subprocess.run([work / "shmwatch", "report", "--brief", "-j", job, "--dir", work / node], text=True, capture_output=True)
    return brief.returncode == 0 and "running" not in brief.stdout


def run(script, work):
    """Gives the bytes of each node's recording."""
    daemons = [start_daemon(node, work) for node in NODES]
    for command in header(script, "lab"):
        subprocess.run(command, shell=True, check=True)
    job = output_of("sbatch", "--parsable", "--output=job.out", script, **AS_USER)
    until(lambda: not output_of("squeue", "--noheader", "--jobs", job), "the job has ended")
    print(Path("job.out").read_text(errors="replace")[-4000:])
    paths = {node: path for node in NODES for path in (work / node).glob(f"1/*/{job}.*.shmwatch")}
    until(lambda: all(is_recorded(job, node, work) for node in paths), "the daemons have seen its end")
    for daemon in daemons:
        daemon.terminate()
        assert daemon.wait(TIMEOUT) == 0
    return {node: path.read_bytes() for node in NODES for path in (work / node).glob(f"1/*/{job}.*.shmwatch")}


def main(script, directory):
    work = Path(os.environ["SHMWATCH_LAB"], "work")
    for folder in (work, work / "tmp"):
        folder.mkdir()
        folder.chmod(0o1777)
    shutil.copy(SHMWATCH, work)
    copy = Path(shutil.copy(script, work))
    # Opened first, as it may lie in /tmp.
    destination = os.open(directory, os.O_DIRECTORY)
    os.chdir(work)
    Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
    output_of("mount", "--bind", "resolv.conf", "/etc/resolv.conf")
    output_of("mount", "--bind", "tmp", "/tmp")
    julia = shutil.which("julia")
    os.environ.update(PATH=f"/usr/sbin:/usr/bin:{os.path.dirname(julia) if julia else '/bin'}", HOME=str(work), OMP_NUM_THREADS="1")
    recordings = run(copy, work)
    os.fchdir(destination)
    for node, recording in recordings.items():
        Path(f"{script.stem}@{node}.shmwatch").write_bytes(recording)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
