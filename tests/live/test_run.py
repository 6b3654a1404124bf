"""shmwatch run."""

import os
import signal

import pytest
from lab import *


@pytest.fixture(autouse=True)
def no_cgroup_is_left():
    yield
    assert not cgroups_named("shmwatch-??????")


def test_the_demo_shows_each_kind_of_trouble(tmp_path):
    shared_before = os.listdir("/dev/shm")
    output_of(SOURCE / "scripts/demo.sh", BUILD, tmp_path / "demo.csv", tmp_path / "demo.html")
    assert "oom-kill" in (tmp_path / "demo.html").read_text()
    rows = read_csv(tmp_path / "demo.csv")
    assert_well_formed(rows, 0)
    assert len(set(column(rows, "pid", event="mmap", segment=1))) == 2
    assert [row["errno"] for row in rows if row["errno"]] == ["ENOENT", "ECONNREFUSED"]
    assert [(row["detail"], row["bytes"]) for row in select(rows, event="oom_kill")] == [("job", str(64 << 20))]
    assert column(rows, "resident", event="free").count(str(16 << 20)) == 3
    assert os.listdir("/dev/shm") == shared_before


def test_it_runs_as_the_user_who_called_sudo_and_gives_the_status():
    sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    result = shmwatch("run", "--csv", "-", "sh", "-c", "echo $(id -u) $(id -G) $USER; exit 7", env=sudo, cwd="/")
    assert result.returncode == 7
    assert f"\n{NOBODY} {NOBODY} nobody\n" in result.stderr
    assert set(column(list(csv.DictReader(result.stdout.splitlines())), "uid")) == {"", str(NOBODY)}


def test_a_missing_command_is_127():
    result = shmwatch("run", "--", "/no/such/program")
    assert result.returncode == 127 and "cannot run /no/such/program" in result.stderr


def test_what_the_command_leaves_running_is_killed_and_what_it_leaves_in_memory_is_told(tmp_path):
    watch = Watch(tmp_path, "run", "--", "sh", "-c", "echo x >/dev/shm/left; sleep 600 &")
    assert column(watch.finish(), "status", event="exit") == ["0", "SIGKILL"]
    os.unlink("/dev/shm/left")
    (segment,) = watch.table("segments")
    assert (segment["state"], segment["bytes"], segment["peak_resident"]) == ("named", "2", "4096")
    assert "1 left behind (4 KiB in RAM)" in watch.err.whole()


def test_a_signal_is_passed_on(tmp_path):
    watch = Watch(tmp_path, "run", "--", "sleep", "600")
    watch.out.wait_for("exec", "sleep")
    watch.process.terminate()
    assert column(watch.finish(128 + signal.SIGTERM), "status", event="exit") == ["SIGTERM"]


def test_the_duration_ends_even_a_command_that_will_not_stop(tmp_path):
    # The signal is blocked from birth, so that there is no moment at which it would work.
    blocking = ["env", "--block-signal=TERM"]
    watch = Watch(tmp_path, "run", "--duration", "100ms", "--", "sleep", "600", before=blocking)
    assert column(watch.finish(128 + signal.SIGKILL), "status", event="exit") == ["SIGKILL"]


def test_a_segment_without_pages_is_seen_to_go(tmp_path):
    script = "exec 3>/dev/shm/bare; rm /dev/shm/bare; read _; exec 3>&-; read _"
    watch = Watch(tmp_path, "run", "--", "sh", "-c", script)
    watch.out.wait_for("unlink", "bare")
    watch.tell()
    watch.out.wait_for("free", "bare")
    watch.tell()
    assert column(watch.finish(), "detail", event="free") == ["inferred"]


def test_the_command_outlives_the_reader_of_the_table():
    script = "read _; rm -f /mark; echo marked >&2; read _; exit 3"
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    process = subprocess.Popen([SHMWATCH, "run", "-P", "--", "sh", "-c", script], text=True, bufsize=1, **pipes)
    Watch.running.append(process)
    messages = Lines(process.stderr)
    process.stdout.readline()
    process.stdout.close()
    process.stdin.write("\n")
    messages.wait_for("marked")
    # Each answer takes a turn of its loop: one to read the event, one to write it, and one to go on.
    for answers in range(1, 4):
        process.send_signal(signal.SIGUSR1)
        messages.wait_for("SIGUSR1", times=answers)
    process.stdin.write("\n")
    assert process.wait(TIMEOUT) == 3, messages.whole()
    assert "cancelled" not in messages.whole()
