# SPDX-License-Identifier: GPL-2.0-only
"""Jobs that end, or go on, while no daemon runs."""

import re

from daemons import *

SEGMENT = "/dev/shm/kept-for-a-while"


def end_while_down(public, last_command, *options):
    daemon, gate = Daemon(public, *options), Gate(public)
    gate.path.chmod(0o666)
    job = run_job(public, f"head -c 2M /dev/zero >{SEGMENT}; {gate.script}; rm {SEGMENT}; {last_command}", user=ALICE)
    until(lambda: select(daemon.rows(job, "--segments-csv"), peak_resident=2 * MIB), "it has its segment")
    daemon.stop()
    stopped = time.time()
    gate.open()
    until(lambda: job_field(job, "State") not in ("RUNNING", "COMPLETING"), "it has ended")
    daemon = Daemon(public, *options)
    report = daemon.report(job, user=ALICE)
    start, *_, end = map(seconds, daemon.rows(job))
    minutes, rest = map(int, job_field(job, "TimeUsed").split(":"))
    assert end < max(stopped, start + 60 * minutes + rest) + 0.01, "it is not dated by the restart"
    assert not select(report["findings"], code="shm-leftover")
    assert column(daemon.rows(job, "--segments-csv"), "state") == ["unknown"]
    assert ("s or more." in daemon.ask("report", "-j", job).stdout.splitlines()[0]) == ("--no-squeue" in options)
    return job, report


@pytest.mark.parametrize("command, outcome", [("exit 7", "failed"), ("exec ./hog 200", "failed"), ("true", "completed")])
def test_slurm_says_how_it_ended(public, command, outcome):
    job, report = end_while_down(public, command)
    assert (report["outcome"], report["state"], report["complete"]) == (outcome, job_field(job, "State"), False)


def test_without_slurm_the_outcome_is_unknown(public):
    assert end_while_down(public, "true", "--no-squeue")[1]["outcome"] == "unknown"


def test_a_job_between_steps_goes_on_in_the_same_recording(public):
    daemon = Daemon(public)
    granted = subprocess.run(["salloc", "--no-shell"], check=True, text=True, capture_output=True, cwd=public, **as_user(ALICE))
    job = re.search(r"allocation (\d+)", granted.stderr)[1]
    for step in "01":
        output_of("srun", "--jobid", job, "rm", "-f", f"/mark-{step}", cwd=public, **as_user(ALICE))
        daemon.await_row(job, name=f"/mark-{step}")
        until(lambda: not cgroups_named(f"job_{job}"), "its cgroup has gone")
        daemon.stop()
        daemon = Daemon(public)
    output_of("scancel", job)
    daemon.report(job, user=ALICE)
    assert len(daemon.recordings()) == 1


def test_a_job_that_slurm_has_given_up_is_not_recorded_again(public, tree):
    job = run_job(public, "exit 1", user=ALICE)
    until(lambda: job_field(job, "State") == "FAILED", "it has ended")
    stuck = tree.start(memory_jobs(tree)[0] / f"job_{job}/step_batch/user", "sh", "-c", "echo; exec sleep 600", stdout=subprocess.PIPE)
    stuck.stdout.readline()
    daemon = Daemon(public)
    later = run_job(public, "true", user=ALICE)
    daemon.report(later, user=ALICE)
    until(lambda: daemon.metrics()["jobs"] == 0, "neither job is being recorded")
    assert [path.name.split(".")[0] for path in daemon.recordings()] == [later]
