# SPDX-License-Identifier: GPL-2.0-only
"""Slurm's state, and a hang while it lasts. tests/cases/hangs/ has the kinds of hang."""

import re
import sys

from daemons import *

STUCK = """
import os, sys
print("warning: the licence server is slow, still waiting", file=sys.stderr, flush=True)
os.write(os.pipe()[1], bytes(1 << 20))
"""


def has_printed(public, job, word):
    return (public / f"{job}.out").exists() and word in (public / f"{job}.out").read_text()


@pytest.mark.slow
def test_a_hang_is_told_while_it_lasts_and_as_slurm_stops_it(public):
    (shared := public / "shared").mkdir()
    shared.chmod(0o1777)
    (public / "stuck.py").write_text(STUCK)
    daemon = Daemon(public, "--publish", shared, "--job-labels")
    # This one takes no sample of the job but its first and the one at its stop.
    seldom = Daemon(public, "--interval=1h", node="node2")
    other = run_job(public, f"{sys.executable} stuck.py", "-p", "spare", user=ALICE)
    until(lambda: has_printed(public, other, "warning"), "the other job is stuck")
    job = run_job(public, f"{sys.executable} stuck.py", user=ALICE)
    until(lambda: has_printed(public, job, "warning"), "the job is stuck")
    assert daemon.metrics()["idle_jobs"] == 0 or daemon.metrics()[f'job_idle_seconds{{jobid="{job}"}}'] >= 20

    told = daemon.ask("report", "-j", job, directory=shared, user=ALICE)
    assert told.returncode == 1 and f"job {job} is still running on node1" in told.stderr
    assert "only its owner" in daemon.ask("report", "-j", job, directory=shared, user=BOB).stderr
    command = told.stderr.splitlines()[-1].split()

    def ask_on_the_node():
        return " ".join(output_of(*command, cwd=public, env={**os.environ, "SHMWATCH_DIR": str(shared)}, **as_user(ALICE)).split())

    daemon.await_metric("idle_jobs", 1)
    assert daemon.metrics()[f'job_idle_seconds{{jobid="{job}"}}'] >= 20
    until(lambda: "Warning: hang" in ask_on_the_node(), "the report says that it hangs")
    # Asking was no progress.
    text = ask_on_the_node()
    assert re.search(r"Warning: hang.*stuck\.py \(pid \d+\) is blocked writing to a pipe whose other end it has open itself", text)
    assert "It wrote: warning: the licence server is slow" in text

    output_of("scancel", job, other)
    for report in daemon.report(job), seldom.report(other):
        assert (report["outcome"], report["state"], causes(report)) == ("cancelled", "CANCELLED", ["hang"]) and report["idle"] >= 20
        assert "blocked writing to a pipe" in report["findings"][0]["message"] and "licence" in report["findings"][0]["quote"]
    assert "licence" not in daemon.log.wait_for(f"Job {job} ", "Cause: hang.")
    daemon.await_metric('findings_total{code="hang",severity="cause"}', 1)
    assert daemon.metrics()["idle_jobs"] == 0


def test_report_says_that_a_job_has_not_started(public):
    result = shmwatch("report", "-j", submit(public, "true"), "--dir", public / "nowhere")
    assert result.returncode == 1 and "has not started yet" in result.stderr


TRAP = "trap 'exit 0' TERM; echo ready; sleep 600 & wait"


@pytest.mark.parametrize("options", [[], ["--no-squeue"]], ids=["squeue", "no_squeue"])
def test_the_state_is_slurms_and_takes_no_more_calls(public, options):
    (public / "squeue").write_text(f'#!/bin/sh\necho >>{public}/calls\nexec {shutil.which("squeue")} "$@"\n')
    (public / "squeue").chmod(0o755)
    (public / "calls").touch()
    daemon = Daemon(public, *options, env={"PATH": f"{public}:{os.environ['PATH']}"})
    endings = [
        ("true", None, "COMPLETED", 0),
        ("exit 3", None, "FAILED", 3),
        ("kill -SEGV $$", None, "FAILED", 139),
        ("echo ready; exec sleep 600", ["scancel"], "CANCELLED", 143),
        (TRAP, ["scancel"], "CANCELLED", 0),
        ("echo ready; exec sleep 600", ["scontrol", "requeuehold"], "REQUEUED", 143),
        # Slurm writes its notice of a cancellation for this too, and then lets the job complete.
        (TRAP, ["scancel", "--batch", "--signal=TERM"], None, 0),
    ]
    for script, stop, state, status in endings:
        job = run_job(public, script, user=ALICE)
        if stop:
            until(lambda: has_printed(public, job, "ready") and daemon.reports(job), "the job runs")
            output_of(*stop, job)
        report = daemon.report(job)
        assert (report["state"], report["exit_status"]) == (state, status), script
        assert (f"Slurm shows {state}" in report["verdict"]) == bool(state)
        (end,) = select(daemon.rows(job), event="job_end")
        assert (end["detail"], end["status"]) == (state or "", report["exit_signal"] or str(status))
        assert daemon.rows(job, "--memory-csv")[-1]["cpu"]
    assert len((public / "calls").read_text()) == (0 if options else len(endings))


def test_a_job_whose_other_node_fails_has_no_cause(public):
    daemon = Daemon(public)
    job = run_job(public, "echo ready; sleep 600", "-N2", "--partition=both", "--no-requeue", user=ALICE)
    until(lambda: has_printed(public, job, "ready") and daemon.reports(job), "the job runs")
    output_of("scontrol", "update", "nodename=node2", "state=down", "reason=test")
    try:
        report = daemon.report(job)
    finally:
        output_of("scontrol", "update", "nodename=node2", "state=resume")
        until(lambda: output_of("sinfo", "--noheader", "--partition=spare", "--format=%t") == "idle", "node2 is back")
    assert report["state"] == "NODE_FAIL" and "Slurm shows NODE_FAIL" in report["verdict"] and not report["findings"]


def test_a_job_of_srun_alone_has_no_script(public):
    daemon = Daemon(public)
    result = subprocess.run(["srun", "--mem=100M", "sh", "-c", "echo $SLURM_JOB_ID; exit 3"], text=True, capture_output=True, cwd=public, **as_user(ALICE))
    report = daemon.report(result.stdout.strip())
    assert "script" not in report["verdict"]
    # Whether the controller knew of the end when the daemon asked is a race.
    assert report["state"] is None or "Slurm shows FAILED: the command exited with status 3" in report["verdict"]


def test_ctrl_c_cancels_a_command_and_its_own_sigint_does_not(tmp_path):
    own = shmwatch("run", "--", sys.executable, "-c", "raise KeyboardInterrupt")
    assert "failed after" in own.stderr and "Cause: program-error" in own.stderr
    reader, terminal = os.openpty()
    command = ["setsid", "--ctty", SHMWATCH, "run", "--", sys.executable, "-uc", "print('ready'); input()"]
    with subprocess.Popen(command, text=True, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        Lines(process.stdout).wait_for("ready")
        os.write(reader, b"\x03")
        said = process.stderr.read()
    os.close(reader)
    os.close(terminal)
    assert "was cancelled after" in said and "Cause" not in said


def test_a_job_too_short_for_a_sample_has_a_memory_row(public):
    daemon = Daemon(public, "--interval=1h")
    job = run_job(public, f"{sys.executable} -c 'b\"x\" * (30 << 20)'", user=ALICE)
    report = daemon.report(job)
    (row,) = daemon.rows(job, "--memory-csv")
    assert 25 * MIB < int(row["anon"]) < 60 * MIB and int(row["limit"]) == 100 * MIB
    assert float(row["cpu"]) == pytest.approx(report["cpu"], abs=0.001) and report["cpu"] > 0
    assert report["cpu"] == pytest.approx(sum(map(float, column(daemon.rows(job, "--processes-csv"), "cpu"))), abs=0.001)
