# SPDX-License-Identifier: GPL-2.0-only
"""Jobs that end, or go on, while no daemon runs."""

import re

from daemons import *


def end_while_down(public, last_command, *options):
    daemon, gate = Daemon(public, *options), Gate(public)
    gate.path.chmod(0o666)
    job = run_job(public, f"{gate.script}; {last_command}", user=ALICE)
    daemon.await_row(job, event="exec")
    daemon.stop()
    gate.open()
    until(lambda: job_field(job, "State") not in ("RUNNING", "COMPLETING"), "it has ended")
    return job, Daemon(public, *options).report(job, user=ALICE)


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
