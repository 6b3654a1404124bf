"""The table, the filters, and what happens when the output or the ring cannot keep up."""

import os
import pty
import re
import signal
import subprocess

import pytest
from lab import *

SCRIPT = "rm -f /mark-a; echo x >/dev/shm/seg; rm /dev/shm/seg; : >file; rm file; rm -f /dev/shm/no; exit 3"


@pytest.mark.parametrize(
    "options, wanted",
    [
        (["--events", "Create, FREE"], ["create|seg", "free|seg"]),
        (["--name", "s?g", "--name=/mark-*"], ["unlink|mark-a", "create|seg", "unlink|seg", "free|seg"]),
        (["--failed"], ["unlink|mark-a", "unlink|no", "exit|"]),
        (["--events=unlink", "--unlinks=failed"], ["unlink|mark-a", "unlink|seg", "unlink|no"]),
        (["--events=unlink", "--unlinks=shm"], ["unlink|seg", "unlink|no"]),
    ],
)
def test_filters_narrow_the_events_but_not_the_objects(tmp_path, options, wanted):
    watch = Watch(tmp_path, "run", "-nP", "-o", "event,name", *options, "--", "sh", "-c", SCRIPT, cwd=tmp_path)
    rows = watch.finish(status=3)
    assert [re.sub("/.*/|/", "", line) for line in watch.out.whole().splitlines()] == wanted
    assert len(rows) == len(wanted)
    assert len(watch.table("segments")) == 1 and len(watch.table("processes")) == 5


def test_a_burst_is_folded_in_the_table_but_not_in_the_file(tmp_path):
    count = 3000 if IN_GUEST else 30000
    (tmp_path / "tree").mkdir()
    for number in range(count):
        os.mknod(tmp_path / "tree" / str(number))
    watch = Watch(tmp_path, "run", "--", "rm", "-rf", tmp_path / "tree")
    assert len(select(watch.finish(), event="unlink")) == count
    lines = [line for line in watch.out.whole().splitlines() if " unlink " in line]
    counts = [re.search(r"([\d,]+) more", line) for line in lines]
    assert sum(int(found[1].replace(",", "")) if found else 1 for found in counts) == count
    assert len(lines) < 30


def test_delivered_and_lost_add_up_and_an_oom_kill_still_arrives(tmp_path):
    script = f"read _; {workload('flood')} unlinks 20000; {workload('hog')} 100; : >done"
    watch = Watch(tmp_path, "run", "--ring-size=64k", "--mem=32M", "--", "sh", "-c", script, cwd=tmp_path)
    watch.out.wait_for("exec")
    watch.process.send_signal(signal.SIGSTOP)
    watch.tell()
    until((tmp_path / "done").exists, "the flood is over")
    watch.process.send_signal(signal.SIGCONT)
    rows = watch.finish()
    lost = sum(map(int, column(rows, "detail", event="lost")))
    processes_rows, job_rows, kills = 2 * 3 + 2, 2, 2  # a kill is a signal too
    assert lost > 0
    assert len(rows) - len(select(rows, event="lost")) + lost == 20000 + processes_rows + job_rows + kills
    assert column(rows, "comm", event="oom_kill") == ["hog"]
    assert f"{lost:,}: the ring was full" in watch.err.whole()


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_is_for_terminals_that_want_it(no_colour):
    master, terminal = pty.openpty()
    subprocess.run([SHMWATCH, "run", "false"], stdout=terminal, env={**os.environ, "NO_COLOR": no_colour})
    shown = b""
    while b"job_end" not in shown:
        shown += os.read(master, 65536)
    assert (b"\033[" in shown) == (not no_colour)


def test_a_closed_pipe_costs_only_the_table(tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    result = subprocess.run([SHMWATCH, "run", "--csv", tmp_path / "a.csv", "true"], stdout=write_end)
    assert result.returncode == 0
    assert_well_formed(read_csv(tmp_path / "a.csv"), 0)


def test_a_full_disk_is_said():
    result = shmwatch("run", "--csv", "/dev/full", "true")
    assert result.returncode == 1 and "cannot write /dev/full (No space left" in result.stderr
