# SPDX-License-Identifier: GPL-2.0-only
"""Recordings, and what report and export make of them."""

import shutil
import tempfile

from lab import *

FIXTURES = SOURCE / "tests/fixtures"


def export_all(recording, directory):
    directory.mkdir()
    files = [f"{flag}={directory / table}.csv" for table, flag in Watch.TABLES.items()]
    assert output_of(SHMWATCH, "export", *files, f"--jsonl={directory}/events.jsonl", recording) == ""


def test_a_replay_gives_byte_for_byte_what_the_live_run_gave(tmp_path, slurm):
    script = "; ".join([workload("segments"), f"srun {workload('connects')}", workload("unlinks"), f"{workload('hog')} 200"])
    job = submit(tmp_path, script, "--mem=64M")
    watch = Watch(tmp_path, "-j", job, "--interval=20ms", f"--jsonl={tmp_path}/events.jsonl")
    release(job)
    assert select(watch.finish(), event="oom_kill")

    export_all(tmp_path / "recording", tmp_path / "again")
    assert len(list((tmp_path / "again").iterdir())) == 7
    for again in (tmp_path / "again").iterdir():
        assert again.read_bytes() == (tmp_path / again.name).read_bytes(), again.name
    report = output_of(SHMWATCH, "report", tmp_path / "recording", env={"TZ": "Asia/Tokyo", "LANG": "C"})
    assert watch.err.whole().endswith(f"\n\n{report}") and "Cause: oom-kill" in report


def test_it_needs_no_root_and_reads_a_pipe(tmp_path):
    Watch(tmp_path, "run", "--", "false").finish(status=1)
    with tempfile.TemporaryDirectory(dir="/tmp") as public, open(tmp_path / "recording") as recording:
        os.chmod(public, 0o755)
        report = output_of(shutil.copy(SHMWATCH, public), "report", "-", stdin=recording, user=NOBODY)
    assert "No cause was seen. The first to fail was false (pid" in report


def test_after_sigkill_it_opens_and_is_marked_incomplete(tmp_path, slurm):
    gate = Gate(tmp_path)
    job = submit(tmp_path, f"rm -f /before-the-kill; {gate.script}")
    watch = Watch(tmp_path, "-j", job)
    release(job)
    until(lambda: "/before-the-kill" in shmwatch("export", "--all", tmp_path / "recording").stdout, "it is on disk")
    watch.process.kill()
    watch.process.wait()
    (report,) = watch.report()["jobs"]
    assert (report["outcome"], report["complete"], report["nodes"][0]["cut_short"]) == ("running", False, True)
    assert "recording is incomplete" in report["verdict"]


def test_a_full_disk_keeps_what_was_written(tmp_path):
    recording = tmp_path / "recording"
    flood = [workload("flood"), "unlinks", "100000"]
    result = shmwatch("run", "--record", recording, "--", *flood, before=["prlimit", "--fsize=60000"], cwd=tmp_path)
    assert result.returncode == 1 and f"cannot write {recording}" in result.stderr
    assert recording.stat().st_size == 60000
    assert output_of(SHMWATCH, "export", "--csv=-", recording).count(",unlink,") > 1000
    assert "recording is incomplete" in output_of(SHMWATCH, "report", recording)


def test_a_replay_can_start_at_a_checkpoint(tmp_path):
    script = f"exec 3>/dev/shm/from-the-start; {workload('flood')} unlinks 30000; rm /dev/shm/from-the-start"
    watch = Watch(tmp_path, "run", "--ring-size=64M", "--", "sh", "-c", script, cwd=tmp_path)
    watch.finish()
    whole = (tmp_path / "recording").read_bytes()
    (tmp_path / "tail").write_bytes(whole[:28] + whole[len(whole) // 3 :])
    output_of(SHMWATCH, "export", "--csv", tmp_path / "tail.csv", tmp_path / "tail")
    rows = read_csv(tmp_path / "tail.csv")
    assert (rows[0]["event"], rows[0]["detail"]) == ("job_start", "joined late")
    assert column(rows, "event", name="/dev/shm/from-the-start") == ["unlink", "free"]
    assert rows[-1] == watch.table("events")[-1]


def test_two_jobs_recordings_are_merged(tmp_path, slurm):
    (tmp_path / "job0.out").touch()
    recordings, jobs = [], []
    for name in ("winner", "loser"):
        (tmp_path / name).mkdir()
        jobs.append(submit(tmp_path / name, "exec unlink ../job0.out"))
        watch = Watch(tmp_path / name, "-j", jobs[-1])
        release(jobs[-1])
        watch.finish()
        recordings.append(tmp_path / name / "recording")
    winner, loser = json.loads(output_of(SHMWATCH, "report", "--json", *reversed(recordings), recordings[0]))["jobs"]
    assert [winner["job"], loser["job"]] == jobs
    assert f"of job {jobs[0]} deleted" in loser["findings"][0]["message"]
    output_of(SHMWATCH, "export", "--csv", tmp_path / "both.csv", *reversed(recordings))
    assert column(read_csv(tmp_path / "both.csv"), "job", event="job_start") == jobs


@pytest.mark.parametrize("recording", sorted(FIXTURES.glob("*.shmwatch")), ids=lambda path: path.name)
def test_every_released_format_opens_whole(recording, tmp_path):
    output_of(SHMWATCH, "export", "--csv", tmp_path / "events.csv", recording)
    expected, rows = read_csv(recording.with_suffix(".csv")), read_csv(tmp_path / "events.csv")
    assert [{key: row[key] for key in expected[0]} for row in rows] == expected
    (report,) = json.loads(output_of(SHMWATCH, "report", "--json", recording))["jobs"]
    assert report["complete"] and "oom-kill" in column(report["findings"], "code")


def test_what_is_no_recording_gets_one_sentence(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "events.csv").write_text("time,elapsed,node,job,run,step,pid\r\n")
    cases = {"empty": "is empty", "events.csv": "not a shmwatch recording", "none": "No such file", ".": "has no recording"}
    for name, words in cases.items():
        result = shmwatch("report", name, cwd=tmp_path)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1) and words in result.stderr


def test_a_recording_is_not_overwritten_by_its_own_export(tmp_path):
    recording = Path(shutil.copy(FIXTURES / "v1.shmwatch", tmp_path))
    assert shmwatch("export", "--csv", recording, recording).returncode == 2
    assert recording.read_bytes() == (FIXTURES / "v1.shmwatch").read_bytes()
