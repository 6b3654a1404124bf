"""Job ids, and when a watch begins and ends, on real Slurm."""

import re
import signal
import subprocess

import pytest
from lab import *

pytestmark = pytest.mark.usefixtures("slurm")

MARK = "rm -f /mark-${SLURM_ARRAY_TASK_ID:-$SLURM_JOB_ID}"


def marks(rows):
    return sorted((row["job"], row["name"]) for row in rows if row["name"].startswith("/mark-"))


def test_one_step_is_watched_and_ends_the_watch(tmp_path):
    gate = Gate(tmp_path)
    job = submit(tmp_path, f"srun rm -f /mark-0; srun rm -f /mark-1; {gate.script}")
    watch = Watch(tmp_path, "-j", f"{job}.1")
    release(job)
    rows = watch.finish()
    assert [(row["step"], row["event"]) for row in rows[1:-1]] == [("1", "exec"), ("1", "unlink"), ("1", "exit")]
    assert marks(rows) == [(job, "/mark-1")]
    gate.open()


def test_a_step_that_never_ran_is_an_error(tmp_path):
    job = submit(tmp_path, "true")
    watch = Watch(tmp_path, "-j", f"{job}.7")
    release(job)
    watch.finish(status=1)
    assert f"step {job}.7 had not run" in watch.err.whole()


def test_a_pending_array_element_and_a_whole_array(tmp_path, tmp_path_factory):
    array = submit(tmp_path, f"{MARK}; echo $SLURM_ARRAY_TASK_ID $SLURM_JOB_ID", "--array=1-3")
    one = Watch(tmp_path, "-j", f"{array}_2")
    whole = Watch(tmp_path_factory.mktemp("whole"), "-j", array)
    release(array)
    one_rows, whole_rows = one.finish(), whole.finish()
    raw = dict(line.split() for line in (tmp_path / "job.out").read_text().splitlines())
    assert_well_formed(one_rows, raw["2"])
    assert marks(one_rows) == [(raw["2"], "/mark-2")]
    assert marks(whole_rows) == sorted((raw[task], f"/mark-{task}") for task in "123")
    assert len(select(whole_rows, event="job_end")) == 3


def test_a_component_of_a_heterogeneous_job(tmp_path):
    script = "#SBATCH -p spare\n#SBATCH hetjob\n#SBATCH -p main\nfor i in 0 1; do srun --het-group=$i rm -f /mark-$i; done"
    leader = output_of("sbatch", "--hold", "--parsable", input=f"#!/bin/sh\n{script}\n", cwd=tmp_path)
    watch = Watch(tmp_path, "-j", f"{leader}+1")
    release(leader)
    rows = watch.finish()
    assert_well_formed(rows, int(leader) + 1)
    assert marks(rows) == [(str(int(leader) + 1), "/mark-1")]


def test_several_jobs_and_who_deleted_whose_segment(tmp_path):
    made, deleted = Gate(tmp_path, "made"), Gate(tmp_path, "deleted")
    owner = submit(tmp_path, f"echo x >/dev/shm/a; echo x >/dev/shm/b; {made.script}")
    thief = submit(tmp_path, f"{deleted.script}; rm /dev/shm/a")
    watch = Watch(tmp_path, "-j", f"{owner}, {thief}")
    release(f"{owner},{thief}")
    made.await_arrival()
    deleted.open()
    watch.out.wait_for("job_end", f"job {thief}")
    os.unlink("/dev/shm/b")
    made.open()
    rows = watch.finish()
    for event in ("unlink", "free"):
        assert column(rows, "actor_job", job=owner, event=event) == [thief, "none"]
    assert column(rows, "actor_job", job=thief, event="unlink") == [""]
    watch.out.wait_for(f"{owner}.batch", "create")


def test_a_job_whose_cgroup_goes_between_steps_has_not_ended(tmp_path):
    granted = subprocess.run(["salloc", "--no-shell"], check=True, text=True, capture_output=True)
    job = re.search(r"allocation (\d+)", granted.stderr)[1]
    watch = Watch(tmp_path, "-j", job)
    for step in "01":
        output_of("srun", "--jobid", job, "rm", "-f", f"/mark-{step}")
        until(lambda: not cgroups_named(f"job_{job}"), "its cgroup has gone")
    assert watch.process.poll() is None
    output_of("scancel", job)
    rows = watch.finish()
    assert_well_formed(rows, job)
    assert column(rows, "step", event="unlink") == ["0", "1"]
    assert len(select(rows, event="job_start")) == 1


# A requeued job is COMPLETING until its epilogs end. Here that lasts while a file exists.
SLOW_EPILOG = """#!/bin/sh
cd "$(dirname "$0")"
PATH=${PATH#*:}
[ -e epilog ] || exec squeue "$@"
squeue "$@" | sed s/PENDING/COMPLETING/
echo >>answers
"""


def test_a_requeue_is_a_new_run(tmp_path):
    gate, epilog, answers = Gate(tmp_path), tmp_path / "epilog", tmp_path / "answers"
    (tmp_path / "squeue").write_text(SLOW_EPILOG)
    (tmp_path / "squeue").chmod(0o755)
    job = submit(tmp_path, f"{MARK}; {gate.script}", "--requeue")
    watch = Watch(tmp_path, "-j", job, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    release(job)
    gate.await_arrival()
    epilog.touch()
    output_of("scontrol", "requeue", job)
    watch.out.wait_for("job_end")
    answers.write_text("")
    until(lambda: answers.read_text() or watch.process.poll() is not None, "it has asked again")
    epilog.unlink()
    os.close(gate.fd)
    gate.fd = None
    until(lambda: job_field(job, "State") == "PENDING", "it is pending again")
    # slurmd refuses a credential from the second in which it revoked the last.
    output_of("scontrol", "update", f"JobId={job}", "StartTime=now+2")
    gate.open()
    rows = watch.finish()
    for event in ("job_start", "unlink", "job_end"):
        assert column(rows, "run", event=event) == ["0", "1"]


@pytest.fixture
def running_job(tmp_path):
    gate = Gate(tmp_path)
    step = f"{gate.script}; echo x >/dev/shm/kept-$SLURM_JOB_ID; {Gate(tmp_path, 'never').script}"
    job = submit(tmp_path, f"srun touch began; srun sh -c '{step}'")
    release(job)
    gate.await_arrival()
    return job, gate


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_complete_files_and_a_summary(tmp_path, running_job, stop):
    job, gate = running_job
    watch = Watch(tmp_path, "-j", job)
    assert watch.greeting.startswith("shmwatch: watching")
    gate.open()
    watch.out.wait_for("create", f"kept-{job}")
    watch.process.send_signal(stop)
    rows = watch.finish()
    assert not select(rows, event="job_end")
    assert rows[0]["detail"] == "joined late"
    assert seconds(rows[0]) < os.stat(tmp_path / "began").st_mtime + 0.02
    assert column(watch.table("segments"), "state") == ["named"]
    assert set(column(watch.table("processes"), "ended")) == {""}
    assert "is still running" in watch.err.whole()
    os.unlink(f"/dev/shm/kept-{job}")


def test_what_cannot_be_watched_is_refused_at_once(tmp_path, running_job):
    job, _ = running_job
    done = submit(tmp_path, "true")
    output_of("scancel", done)
    elsewhere = ["unshare", "--uts", "--mount", "sh", "-c"]
    # Another machine: another name, and none of the job's cgroups.
    elsewhere += [f"hostname login; for d in {' '.join(cgroups_named(f'job_{job}'))}; "
                  'do mount -t tmpfs none $d; done; exec "$@"', "sh"]  # fmt: skip
    kept = tmp_path / "kept.csv"
    kept.write_text("precious")
    for arguments, options, words in [
        ("999999", {}, "does not know job 999999"),
        (f"{job},999999", {}, "does not know job 999999"),
        (done, {}, "has already finished (CANCELLED)"),
        (f"{job}_4", {}, "does not know"),
        (f"{job}.0", {}, f"step {job}.0 has already finished"),
        (job, {"before": elsewhere}, "runs on node1, not on login"),
        (f"{job}_4", {"env": NO_SLURM}, "give the raw job id"),
    ]:
        result = shmwatch("-j", arguments, "--csv", kept, "--jsonl", tmp_path / "new", **options)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result
        assert words in result.stderr
    assert kept.read_text() == "precious" and not (tmp_path / "new").exists()

    result = shmwatch("--jobs", job, "--duration", "0.2", env={"SQUEUE_USERS": "nobody"})
    assert result.returncode == 0 and "is still running" in result.stderr
    assert "cannot be asked" not in result.stderr


def test_a_job_cancelled_while_awaited_ends_the_wait(tmp_path):
    job = submit(tmp_path, "true")
    watch = Watch(tmp_path, "-j", job)
    output_of("scancel", job)
    assert watch.finish(status=1) == []
    assert "CANCELLED" in watch.err.whole()


def test_an_oom_kill_in_a_step_of_an_ordinary_user(tmp_path):
    # The user may not be allowed into the checkout.
    copy = Path(os.environ["SHMWATCH_LAB"]) / "hog"
    output_of("install", "-m", "755", workload("hog"), copy)
    job = submit(tmp_path, f"srun --mem=40 {copy} 100", "--mem=300", "--uid=nobody", "--chdir=/", "--output=/dev/null")
    watch = Watch(tmp_path, "-j", job)
    release(job)
    rows = watch.finish()
    (kill,) = select(rows, event="oom_kill")
    assert (kill["comm"], kill["step"], kill["uid"]) == ("hog", "0", str(NOBODY))
    assert (kill["detail"], kill["bytes"]) == ("step", str(40 << 20))
    assert column(rows, "event", pid=kill["pid"]) == ["exec", "signal", "oom_kill", "exit"]
    assert column(rows, "status", pid=kill["pid"], event="exit") == ["SIGKILL"]
    assert "slurmstepd" not in column(rows, "comm")
