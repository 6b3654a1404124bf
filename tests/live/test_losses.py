# SPDX-License-Identifier: GPL-2.0-only
"""What a report says when events were lost: to a flood, a restart of the daemon, or a size limit."""

import re

from daemons import *


def gates_of(public, count):
    gates = [Gate(public, f"gate{number}") for number in range(count)]
    for gate in gates:
        os.chmod(gate.path, 0o666)
    return gates


@contextlib.contextmanager
def stopped(process):
    process.send_signal(signal.SIGSTOP)
    yield
    process.send_signal(signal.SIGCONT)


def await_end(job):
    until(lambda: job not in output_of("squeue", "--noheader", "--format=%A").split(), "the job has ended")


# The flood leaves no room for the subshells' forks, so their exits could pass for the script's.
FLOODS = "./flood unlinks 3000; (./flood processes 1; :); ./flood processes 1000; ./flood unlinks 3000"


@pytest.mark.parametrize("status, outcome", [(7, "failed"), (0, "completed")])
def test_no_flood_displaces_the_scripts_exit(public, status, outcome):
    daemon, (gate,) = Daemon(public, "--no-squeue", "--ring-size=256K"), gates_of(public, 1)
    job = run_job(public, f"{gate.script}; {FLOODS}; exit {status}", user=ALICE)
    daemon.await_row(job, event="exec")
    with stopped(daemon.process):
        gate.open()
        await_end(job)
    report = daemon.report(job, user=ALICE)
    assert (report["outcome"], report["exit_status"]) == (outcome, status) and report["lost_events"]


def test_no_flood_makes_a_cancelled_job_a_failed_one(public):
    daemon, gates = Daemon(public, "--no-squeue", "--ring-size=256K"), gates_of(public, 2)
    job = run_job(public, f"{gates[0].script}; {FLOODS}; {gates[1].script}", user=ALICE)
    daemon.await_row(job, event="exec")
    with stopped(daemon.process):
        gates[0].open()
        gates[1].await_arrival()
        end_jobs()
    assert daemon.report(job, user=ALICE)["outcome"] == "cancelled"


def test_a_lone_watch_keeps_the_exit_and_says_that_it_lost_at_least_so_many(public):
    (gate,) = gates_of(public, 1)
    script = f"{gate.script}; ./flood segments 2000; {FLOODS}; exit 7"
    watch = Watch(public, "run", "--ring-size=64K", "--", "sh", "-c", script, cwd=public)
    gate.await_arrival()
    shell = output_of("pgrep", "--parent", str(watch.process.pid), "--exact", "sh")
    with stopped(watch.process):
        gate.open()
        until(lambda: ") Z " in Path(f"/proc/{shell}/stat").read_text(), "the command has ended")
    watch.finish(7)
    (report,) = watch.report()["jobs"]
    assert (report["outcome"], report["exit_status"]) == ("failed", 7)
    assert re.search(r"lost +at least [\d,]+: the ring was full", watch.err.whole())
    assert re.search(r"at least \d+ events were dropped", watch.out.whole())


def test_an_oom_kill_while_the_daemon_was_down_fails_the_job(public):
    daemon, gates = Daemon(public, "--no-squeue"), gates_of(public, 2)
    job = run_job(public, f"{gates[0].script}; ./hog 200; {gates[1].script}", user=ALICE)
    daemon.await_row(job, event="exec")
    daemon.stop()
    gates[0].open()
    gates[1].await_arrival()
    daemon = Daemon(public, "--no-squeue")
    gates[1].open()
    report = daemon.report(job, user=ALICE)
    assert (report["outcome"], causes(report)) == ("failed", ["oom-kill"]) and report["findings"][0]["doubtful"]


@pytest.mark.parametrize("loss", ["restart", "flood"])
def test_segments_keep_their_names_after_a_loss(public, loss):
    daemon, gates = Daemon(public, "--no-squeue", "--ring-size=256K"), gates_of(public, 3)
    own, roots, bobs = (Path(f"/dev/shm/{public.name}-{name}") for name in ("own", "roots", "bobs"))
    roots.touch()
    roots.chmod(0o666)
    bobs.mkdir(0o700)
    os.chown(bobs, BOB, BOB)
    script = (
        f"exec 3>{own} 4>{own}-old 5<>{roots}; echo >&5; {gates[0].script}; ./flood unlinks 6000; mv {own}-old {own}-new; "
        f"{gates[1].script}; {gates[2].script}; rm {own} {own}-new; exec cat {own}"
    )
    job = run_job(public, script, user=ALICE)
    until(lambda: select(daemon.rows(job, "--segments-csv"), name=roots), "the job has its segments")
    with stopped(daemon.process):
        if loss == "restart":
            daemon.process.kill()
        gates[0].open()
        gates[1].await_arrival()
        os.link(own, bobs / "secret")
    if loss == "restart":
        daemon.process.wait()
        daemon = Daemon(public, "--no-squeue")
    gates[1].open()
    until(lambda: select(daemon.rows(job, "--segments-csv"), name=f"{own}-new"), "the names have been read again")
    assert set(column(daemon.rows(job, "--segments-csv"), "name")) == {str(own), f"{own}-new", str(roots)}
    gates[2].open()
    assert causes(daemon.report(job, user=ALICE)) == ["shm-removed"]
    assert b"secret" not in subprocess.check_output(["zstd", "-dc", *daemon.recordings()])
    shutil.rmtree(bobs)
    roots.unlink()


def test_very_many_live_files_stay_within_the_limit(public):
    count = 6_000 if IN_GUEST else 60_000
    limit = (256 << 10) if IN_GUEST else MIB
    daemon, folder = Daemon(public, "--no-squeue", f"--max-job-size={limit >> 10}K"), Path(f"/dev/shm/{public.name}")
    script = f"mkdir {folder}; seq -f {folder}/%.0f {count} | xargs touch; exec ./endings null fails"
    job = run_job(public, script, "--mem=200M", user=ALICE)
    report = daemon.report(job, user=ALICE)
    shutil.rmtree(folder)
    assert daemon.recordings()[0].stat().st_size <= limit
    assert causes(report) == ["crash"]
    text = " ".join(daemon.ask("report", "-j", job).stdout.split())
    assert f"{count:,} of shared memory" in text and "more may be left" in text
    assert not select(daemon.rows(job), event="free")


LEAK = """
import mmap, os, subprocess, time
kept = []
subprocess.run(["./flood", "segments", "10000"])
for number in range(100):
    fd = os.open("/dev/shm/leak", os.O_CREAT | os.O_RDWR)
    os.ftruncate(fd, 4 << 20)
    kept.append(mmap.mmap(fd, 0))
    before = time.time()
    os.unlink("/dev/shm/leak")
    print(before, time.time(), flush=True)
    kept[-1].write(bytes(4 << 20))
    subprocess.run(["./flood", "segments", "600"], stdout=subprocess.DEVNULL)
"""


def test_a_leak_in_a_thinned_recording_has_its_true_time(public):
    daemon = Daemon(public, "--max-job-size=256K")
    (public / "leak.py").write_text(LEAK)
    job = run_job(public, "exec /usr/bin/python3 leak.py")
    report = daemon.report(job)
    assert causes(report)[0] == "shm-retained" and report["lost_events"]
    unlinks = [tuple(map(float, pair)) for pair in re.findall(r"^(\d+\.\d+) (\d+\.\d+)$", (public / f"{job}.out").read_text(), re.M)]
    number, unit = re.search(r"within ([\d.]+) (m?s)", report["findings"][0]["message"]).groups()
    told = float(number) / (1000 if unit == "ms" else 1)
    # Times are rounded to a tenth of a second, and the last segment may have had no page yet.
    assert unlinks[-2][0] - unlinks[0][1] - 0.1 <= told <= seconds(daemon.rows(job)[-1]) - unlinks[0][0] + 0.1
