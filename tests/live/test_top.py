# SPDX-License-Identifier: GPL-2.0-only
"""`top`, and through it each kind of wait as the kernel shows it."""

import fcntl
import re
import struct
import sys
import termios

from daemons import *


def top(*options, env=None):
    result = shmwatch("top", *options, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def start_waits(directory, script):
    job = submit(directory, script)
    release(job)
    return job


def pids_in(directory, last):
    output = directory / "job.out"
    until(lambda: output.exists() and f"{last} " in output.read_text(), f"the job has printed {last}")
    return {name: int(pid) for name, pid in map(str.split, output.read_text().splitlines())}


def assert_waits(job, pids, expected):
    """A process takes a moment to reach its wait, so a first look may differ."""

    def look():
        rows = {row["pid"]: row for row in json.loads(top("-j", job, "--json", "--interval=300ms"))["processes"]}
        return {name: (rows[pids[name]].get("wait"), rows[pids[name]].get("detail")) for name in expected}

    deadline = time.monotonic() + TIMEOUT / 4
    while (found := look()) != expected and time.monotonic() < deadline:
        pass
    assert found == expected


def test_each_kind_of_wait_is_named(slurm, tmp_path):
    with open(tmp_path / "outside.lock", "w") as outside:
        fcntl.flock(outside, fcntl.LOCK_EX)
        job = start_waits(tmp_path, f"exec {workload('waits')}")
        pids = pids_in(tmp_path, "parent")
        who = {name: f"{name} (pid {pid})" for name, pid in pids.items()}
        own_name = Path("/proc/self/comm").read_text().strip()
        server = f"127.0.0.1:{pids['port']}"
        connection = next(line for line in output_of("ss", "-Htn", "dst", server).splitlines() if "ESTAB" in line)
        assert_waits(job, pids, {
            "parent": ("child", f"waits for its child waits (pid {pids['last']})"),
            "thread_writes": ("pipe", f"is blocked writing to a pipe whose only reader is {who['sleeps']}"),
            "selects_pipe": ("pipe", f"waits to read from a pipe whose only writer is {who['pauses']}"),
            "opens_fifo": ("pipe", f"waits for another process to open the FIFO {tmp_path}/fifo"),
            "reads_unix": ("socket", f"waits for data from a socket, whose other end is {who['polls_nothing']}"),
            "reads_tcp": ("socket", f"waits for data from {server}, whose other end is {who['polls_tcp']}"),
            "polls_tcp": ("socket", f"waits for data from {connection.split()[3]}, whose other end is {who['reads_tcp']}"),
            "accepts": ("socket", f"waits for a connection on port {pids['port']}"),
            "flocks": ("lock", f"waits for a lock on {tmp_path}/inherited.lock, held by {who['is_stopped']}"),
            "locks_range": ("lock", f"waits for a lock on {tmp_path}/range.lock, held by waits (pid {pids['parent']})"),
            "locks_outside": ("lock", f"waits for a lock on {tmp_path}/outside.lock, held by {own_name} (pid {os.getpid()}) outside this job"),
            "sleeps": ("sleep", "sleeps"),
            "polls_nothing": ("sleep", "sleeps"),
            "pauses": ("signal", "waits for a signal"),
            "is_stopped": ("stopped", "has been stopped by a signal or a debugger"),
            "deadlocks": ("futex", "waits for another thread or process to wake it (a futex)"),
            "takes_semaphore": ("semaphore", "waits for a System V semaphore or message queue"),
            "epolls": ("events", "waits for an event, such as a message, that does not come"),
            "reads_terminal": ("terminal", "waits for its terminal"),
            "reads_device": ("device", "waits for the device /dev/kmsg"),
            "computes": (None, None),
        })  # fmt: skip
        assert_waits(job, pids, {"yields": ("spin", "spins in libc.so.6, polling for input")})


def test_a_dead_filesystem_is_named_and_stalls_nothing(slurm, tmp_path):
    dead = tmp_path / "dead"
    with fuse_server(dead) as server:
        gate = Gate(tmp_path)
        job = start_waits(tmp_path, f"{workload('waits')} {dead} <{gate.path}")
        gate.await_arrival()
        pids_in(tmp_path, "open")
        stop_answering(server)
        gate.open()
        where = f"on the fuse filesystem {dead} (from dead), which does not answer"
        assert_waits(job, pids_in(tmp_path, "parent"), {
            "looks_up": ("filesystem", f"waits for {dead}/data/input, {where}"),
            "reads_file": ("filesystem", f"waits for {dead}/file, {where}"),
            "asks_for_room": ("filesystem", f"waits for a file, probably {dead}, {where}"),
        })  # fmt: skip


HOLDER = """
import mmap, os, time
private = b"x" * (40 << 20)
deleted = mmap.mmap(-1, 16 << 20)
deleted.write(b"x" * len(deleted))
print("ready 0", flush=True)
time.sleep(3600)
"""


@pytest.fixture
def two_jobs(public):
    (public / "holder.py").write_text(HOLDER)
    idle = run_job(public, f"exec {sys.executable} holder.py", "-c2", "--mem=200M", "--job-name=a|b\033[31m", user=ALICE)
    busy = run_job(public, "echo ready; while :; do :; done", "--array=7", "--job-name=busy", user=BOB)
    until(lambda: sum("ready" in path.read_text() for path in public.glob("*.out")) == 2, "both jobs run")
    return idle, busy


def test_top_has_a_row_for_each_job_and_one_for_the_rest(two_jobs):
    idle, busy = two_jobs

    def settled():
        shown = json.loads(top("--json"))
        (row,) = select(shown["jobs"], jobid=idle)
        return row["private"] >= 40 * MIB and row["shared"] > 15 * MIB and shown

    shown = until(settled, "the cgroup's figures have caught up")
    (first,), (second,) = select(shown["jobs"], jobid=idle), select(shown["jobs"], jobid=f"{busy}_7")
    assert (first["user"], first["name"], first["cpus"], first["limit"]) == ("daemon", "a|b\\x1b[31m", 2, 200 * MIB)
    assert 15 * MIB < first["deleted"] <= first["shared"] < 17 * MIB and first["private"] < 60 * MIB
    assert first["cpu"] == 0 and first["idle"] > 0 and first["wait"] == "sleep"
    assert second["user"] == "bin" and 0 < second["cpu"] < 1.2 and "idle" not in second and "wait" not in second
    assert shown["outside"]["private"] > 0 and shown["node"] == "node1"

    header, *rows = top().splitlines()
    assert header.split() == "JOBID USER NAME CPU CPUS PRIVATE SHARED DELETED LIMIT IDLE WAIT DETAIL".split()
    assert re.search(r"200 MiB +\d+ s sleep +python3 \(pid \d+\) sleeps$", rows[-3]) and "(in no job)" in rows[-1]
    assert f"{idle}|a\\x7cb\\x1b[31m|sleep" in top("-P", "-o", "JobID,name,wait").splitlines()
    assert top("-nP", "-o", "program,wait", "-j", idle) == "python3|sleep\n"


def test_top_shows_jobs_without_slurm(two_jobs):
    result = shmwatch("top", "-nP", "-o", "job,user,cpus,limit", env=NO_SLURM)
    assert f"{two_jobs[0]}|daemon||{200 * MIB}" in result.stdout.splitlines() and "Slurm cannot be asked" in result.stderr


def test_top_refreshes_a_terminal_and_fits_it(two_jobs):
    reader, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    with subprocess.Popen([SHMWATCH, "top", "--interval=100ms"], stdout=terminal) as process:
        text = b""
        while text.count(b"\033[J") < 3:
            text += os.read(reader, 4096)
        process.send_signal(signal.SIGINT)
    os.close(terminal)
    os.close(reader)
    frame = re.sub(r"\033\[[HK]", "", text.decode().split("\033[J")[2])
    assert process.returncode == 0 and frame.startswith("JOBID") and max(map(len, frame.splitlines())) < 60


def test_top_says_why_a_job_is_not_shown(slurm, tmp_path):
    held = submit(tmp_path, "true")
    for arguments, status, words in [
        (["-j", held], 1, "has no process on node1 now"),
        (["-j", "999999"], 1, "Slurm does not know job 999999"),
        (["-o", "pid"], 2, "jobid"),
        (["--json", "-P"], 2, "leave out"),
        ([held], 2, "write -j JOBID"),
    ]:
        result = shmwatch("top", *arguments)
        assert (result.returncode, result.stdout) == (status, "") and words in result.stderr, result.stderr
