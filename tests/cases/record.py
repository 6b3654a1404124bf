# SPDX-License-Identifier: GPL-2.0-only
"""In a lab of its own, runs each SCRIPT at once as an ordinary user. It leaves in DIRECTORY each
node's recording, and the state that Slurm gave the job.

    tests/lab/slurm.sh python3 tests/cases/record.py DIRECTORY SCRIPT...
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import SHMWATCH, header

NODES = {"node1": [], "node2": ["nsenter", "--net=/run/netns/node2", "--uts=/run/node2"]}
AS_USER = {"user": 1, "group": 1, "extra_groups": []}
TIMEOUT = int(os.environ.get("SHMWATCH_TEST_TIMEOUT", 240))


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout.strip()


def until(condition, what, pause=0.1):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(pause)


def start_daemon(node, work):
    command = [*NODES[node], work / "shmwatch", "daemon", "--dir", work / node]
    daemon = subprocess.Popen(command, text=True, stderr=subprocess.PIPE, env={**os.environ, "SLURMD_NODENAME": node})
    assert any("shmwatch: watching" in line for line in daemon.stderr), "the daemon did not start"
    threading.Thread(target=daemon.stderr.read, daemon=True).start()
    return daemon


def recordings(job, work):
    return {node: path for node in NODES for path in (work / node).glob(f"1/*/{job}.*.shmwatch")}


def brief(paths):
    return subprocess.run(["./shmwatch", "report", "--brief", *paths], text=True, capture_output=True).stdout


def state_of(job):
    return output_of("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job)


def cancel(job, when, work):
    """After so many seconds, or once the report of the running job says that it has hung."""
    if when == "hung":
        until(lambda: ": hang." in brief(recordings(job, work).values()), "the report says that it hangs", 1)
    else:
        time.sleep(int(when))
    output_of("scancel", job)


def run(script, work, pause):
    """Gives the job's files by their names."""
    folder = work / script.stem
    folder.mkdir()
    folder.chmod(0o1777)
    for command in header(script, "lab"):
        subprocess.run(command, shell=True, check=True, cwd=folder)
    job = output_of("sbatch", "--parsable", "--output=job.out", shutil.copy(script, folder), cwd=folder, **AS_USER)
    until(lambda: state_of(job) != "PENDING", f"{script.name} has started", pause)
    for when in header(script, "cancel"):
        cancel(job, when, work)
    until(lambda: state_of(job) not in ("PENDING", "RUNNING", "COMPLETING"), f"{script.name} has ended", pause)
    print((folder / "job.out").read_text(errors="replace")[-4000:])
    until(lambda: recordings(job, work), "it has a recording")
    for path in recordings(job, work).values():
        until(lambda: " running after " not in (brief([path]) or " running after "), "the daemon has seen its end", pause)
    files = {f"{script.stem}@{node}.shmwatch": path.read_bytes() for node, path in recordings(job, work).items()}
    return {**files, f"{script.stem}.state": state_of(job).encode()}


def run_all(scripts, work):
    daemons = [start_daemon(node, work) for node in NODES]
    with ThreadPoolExecutor(len(scripts)) as pool:
        runs = [pool.submit(run, script, work, min(0.1 * len(scripts), 1)) for script in scripts]
    for daemon in daemons:
        daemon.terminate()
        assert daemon.wait(TIMEOUT) == 0
    return runs


def main(directory, *scripts):
    work = Path(os.environ["SHMWATCH_LAB"], "work")
    for folder in (work, work / "tmp", work / "scripts"):
        folder.mkdir()
        folder.chmod(0o1777)
    # These are copied and opened first, as they may lie in /tmp.
    for program in (SHMWATCH, SHMWATCH.parent / "workloads/dead_fuse"):
        shutil.copy(program, work)
    copies = [Path(shutil.copy(script, work / "scripts")) for script in scripts]
    destination = os.open(directory, os.O_DIRECTORY)
    os.chdir(work)
    Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
    output_of("mount", "--bind", "resolv.conf", "/etc/resolv.conf")
    output_of("mount", "--bind", "tmp", "/tmp")
    julia = shutil.which("julia")
    os.environ.update(PATH=f"/usr/sbin:/usr/bin:{os.path.dirname(julia) if julia else '/bin'}", HOME=str(work), OMP_NUM_THREADS="1")
    runs = run_all(copies, work)
    os.fchdir(destination)
    for finished in runs:
        for name, content in ({} if finished.exception() else finished.result()).items():
            Path(name).write_bytes(content)
    for finished in runs:
        finished.result()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
