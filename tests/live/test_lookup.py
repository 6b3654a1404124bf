# SPDX-License-Identifier: GPL-2.0-only
"""Jobs that have the same id. tests/unit/replay_test.c has the rules, on made-up recordings."""

from daemons import *

JOB = 4000000123


def test_an_id_that_is_used_again_gives_the_newest_job(public, tree):
    job = CGROUPS / ("slurmstepd.scope" if IS_V2 else f"freezer/slurm/uid_{ALICE}") / f"job_{JOB}"
    task = job / ("step_batch/user/task_0" if IS_V2 else "step_batch")
    for mark in ("old", "new"):
        daemon = Daemon(public, "--no-squeue")
        tree.run(task, "setpriv", f"--reuid={ALICE}", "rm", "-f", f"/mark-{mark}")
        tree.remove()
        daemon.await_metric("recorded_jobs_total", 1)
        daemon.stop()
        started = int(daemon.recordings()[-1].name.split(".")[2])
        until(lambda: time.time() >= started + 1, "a recording would get another name")
    old, new = daemon.recordings()
    assert column(daemon.rows(JOB), "name", event="unlink") == ["/mark-new"]
    assert str(old) in daemon.ask("report", "-j", JOB).stderr
    reports = json.loads(output_of(SHMWATCH, "report", "--json", new, old))["jobs"]
    assert len(reports) == 2 and daemon.reports(JOB) == reports[1:]


def test_two_commands_are_two_jobs_in_every_output(tmp_path):
    recordings = [tmp_path / "fails", tmp_path / "succeeds"]
    for recording, command in zip(recordings, ("false", "true")):
        shmwatch("run", "--record", recording, "--", command)
    reports = json.loads(output_of(SHMWATCH, "report", "--json", *recordings))["jobs"]
    assert column(reports, "outcome") == ["failed", "completed"]
    assert output_of(SHMWATCH, "export", "--html", "-", *recordings).count('{"report":{') == 2
    trace = json.loads(output_of(SHMWATCH, "export", "--perfetto", "-", *recordings))["traceEvents"]
    assert sum(event["ph"] == "M" and event["args"]["name"].startswith("job 0 ") for event in trace) == 2
    piped = shmwatch("report", "--json", "-", recordings[1], before=["sh", "-c", f'cat {recordings[0]} | "$@"', "sh"])
    assert json.loads(piped.stdout)["jobs"] == reports
