# SPDX-License-Identifier: GPL-2.0-only
"""What the usual table folds, and what it makes red."""

import pty

from casebook import WORKLOADS
from lab import *

RED = "\033[1;31m"
RECORDINGS = SOURCE / "tests/cases/recordings"
not_emulated = pytest.mark.skipif(IN_GUEST, reason="no command is short under emulation")


def events_of(table):
    """The EVENT and WHAT of each line."""
    header, *lines = table.splitlines()
    return [tuple(line[header.index("EVENT") :].split(None, 1)) for line in lines if re.match(r"\d\d:", line)]


def red_lines(*arguments):
    master, terminal = pty.openpty()
    with subprocess.Popen([SHMWATCH, *arguments], stdout=terminal, stderr=subprocess.DEVNULL, env={**os.environ, "NO_COLOR": ""}):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # a terminal's end of file
            while part := os.read(master, 65536):
                shown += part
    os.close(master)
    return [line for line in shown.decode().splitlines() if line.startswith(RED)]


@not_emulated
def test_a_noisy_script_fits_in_20_lines(tmp_path, slurm):
    job = submit(tmp_path, f"{WORKLOADS}/noisy.sh /usr/bin/python3 -c 'x = b\"x\" * 2**30'", "--mem=100M")
    watch = Watch(tmp_path, "-j", job)
    release(job)
    rows = watch.finish()
    for table in (watch.out.whole(), output_of(SHMWATCH, "export", tmp_path / "recording")):
        lines = events_of(table)
        assert len(table.splitlines()) <= 20, table
        assert sum(int(what.split()[0]) if event == "commands" else event == "fork" for event, what in lines) == len(select(rows, event="fork")) > 180
        assert "oom_kill" in dict(lines) and dict(lines)["cause"].startswith("oom-kill")

    everything = [event for event, _ in events_of(output_of(SHMWATCH, "export", "--all", tmp_path / "recording"))]
    assert [event for event in everything if event not in ("memory", "cause")] == column(rows, "event")
    for option in ("-P", "-oevent"):
        assert len(output_of(SHMWATCH, "export", "-n", option, tmp_path / "recording").split("\n")) == len(rows) > 500
    asked_for = events_of(output_of(SHMWATCH, "export", "--events=exec", tmp_path / "recording"))
    assert {event for event, _ in asked_for} == {"exec"} and any("readlink" in what for _, what in asked_for)


@not_emulated
def test_what_touches_a_segment_or_is_blamed_is_not_folded(tmp_path):
    script = "echo x >/dev/shm/few-bytes; rm /dev/shm/few-bytes; head -c 1M /dev/zero >/dev/shm/large; rm /dev/shm/large; ls /none; cp /none . || exit"
    watch = Watch(tmp_path, "run", "--", "nice", "bash", "-c", script)
    watch.finish(status=1)
    lines = events_of(output_of(SHMWATCH, "export", tmp_path / "recording"))
    assert ("segments", "1 small segment") in lines and ("commands", "1 short command: ls") in lines
    assert [event for event, what in lines if "large" in what] == ["create", "unlink", "free"] and not any("few-bytes" in what for _, what in lines)
    assert [what.rpartition("/")[2] for event, what in lines if event == "exec"] == ["bash", "rm", "head", "rm", "cp"]
    assert [line.split()[2:4] for line in red_lines("export", tmp_path / "recording") if "cause" not in line] == [["cp", "exit"]]


@not_emulated
def test_a_small_segment_is_shown_once_it_has_grown(tmp_path):
    script = "truncate -s 8 /dev/shm/grows; read _; truncate -s 1M /dev/shm/grows; rm /dev/shm/grows"
    watch = Watch(tmp_path, "run", "--", "sh", "-c", script)
    watch.out.wait_for("segments", "1 small segment")
    watch.tell()
    watch.finish()
    assert [event for event, what in events_of(watch.out.whole()) if "grows" in what] == ["resize", "unlink", "free"]


def test_memory_is_shown_when_it_has_changed_much(tmp_path):
    watch = Watch(tmp_path, "run", "--mem=200M", "--", workload("hog"), "64")
    assert re.search(r" \d\d(\.\d)? MiB of 200 MiB$", watch.out.wait_for(" memory "))
    watch.process.stdin.close()
    watch.finish()
    assert watch.out.whole().count(" memory ") <= 4


def test_a_live_cause_is_red_even_long_after_its_evidence(tmp_path):
    assert red_lines("run", "--", "sh", "-c", "ls /none; true") == []
    crash = "sh -c 'kill -SEGV $$' || { sleep 1.5; exit 139; }"
    assert " cause " in red_lines("run", "--", "sh", "-c", crash)[-1]


@pytest.mark.skipif(IN_GUEST, reason="it replays recordings, which no kernel changes")
def test_every_recorded_table_is_in_time_order_and_red_only_if_blamed():
    cases = {path.name.partition("@")[0] for path in RECORDINGS.iterdir()}
    assert len(cases) > 100
    for case in cases:
        recordings = list(RECORDINGS.glob(f"{case}@*"))
        times = [line.split()[0] for line in output_of(SHMWATCH, "export", "-n", *recordings, env={"TZ": "UTC"}).splitlines()]
        assert times == sorted(times), case
        (report,) = json.loads(output_of(SHMWATCH, "report", "--json", *recordings))["jobs"]
        is_blamed = bool(select(report["findings"], severity="cause")) or "The first to fail" in report["verdict"]
        assert bool(red_lines("export", *recordings)) == is_blamed, case
