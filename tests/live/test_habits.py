# SPDX-License-Identifier: GPL-2.0-only
"""What people type who know Slurm's commands, and have not read the manual."""

from daemons import *


def test_every_way_of_asking_for_help():
    overview, of_report = shmwatch("--help").stdout, shmwatch("report", "--help").stdout
    assert overview.index("report -j") < overview.index("root") and of_report != overview
    for words in (["-h"], ["help"]):
        assert shmwatch(*words).stdout == overview
    for words in (["report", "-h"], ["help", "report"], ["-h", "report"], ["--help", "report"]):
        assert shmwatch(*words).stdout == of_report


def test_every_way_of_asking_for_a_report(public):
    daemon = Daemon(public)
    job = run_job(public, "exec ./hog 200")
    daemon.report(job)

    def ask(*words):
        env = {**os.environ, "SHMWATCH_DIR": str(daemon.directory)}
        return subprocess.run([public / "shmwatch", *words], cwd=public, env=env, text=True, capture_output=True, **as_user(ALICE))

    report = ask("report", "-j", job).stdout
    assert report.startswith(f"Job {job} on node1 failed")
    (recording,) = daemon.recordings()
    (public / job).mkdir()  # as people name a job's own folder
    for words in (
        ["report", job], ["-j", job, "report"], [f"-j{job}", "report"], ["report", "--jobid", job], ["report", f"--job={job}"],
        ["report", "-j", f"{job}.batch"], ["report", f"{job}.0"], ["report", "-j", job, "--html", "page.html"],
        ["report", daemon.directory], ["report", daemon.directory, "-j", job], ["report", recording.parent],
    ):  # fmt: skip
        result = ask(*words)
        assert (result.returncode, result.stdout) == (0, report), (words, result.stderr)
    assert (public / "page.html").read_text() == ask("export", "-j", job, "--html", "-").stdout

    partly = ask("report", "-j", f"999999,{job}")
    assert (partly.returncode, partly.stdout) == (1, report) and "no recording of job 999999" in partly.stderr
    for words, status, remedy in (
        (["-j", job], 1, f"shmwatch report -j {job}"),
        ([job], 2, f"shmwatch report -j {job}"),
        (["report", "-j", job, "--csv", "x"], 2, "shmwatch export --csv"),
        (["report", "-j", job, "--html", "-"], 2, "shmwatch export --html -"),
        (["report", "/usr"], 1, "give -j JOBID"),
    ):
        result = ask(*words)
        assert (result.returncode, result.stdout) == (status, "") and remedy in result.stderr, words


def test_an_options_value_is_not_taken_for_a_command(tmp_path):
    result = shmwatch("export", "--csv", "report", SOURCE / "tests/fixtures/v2.shmwatch", cwd=tmp_path)
    assert result.returncode == 0 and (tmp_path / "report").exists()
    assert "--duration cannot be 'top'" in shmwatch("-j", "1", "--duration", "top").stderr


def test_a_merged_table_has_each_events_node():
    recordings = sorted((SOURCE / "tests/cases/recordings").glob("oom-on-the-smaller-node@*"))
    header, *rows = (line.split() for line in shmwatch("export", *recordings).stdout.splitlines())
    assert header[:2] == ["TIME", "NODE"] and {"node1", "node2"} <= {row[1] for row in rows} <= {"node1", "node2", "several"}
    assert "NODE" not in shmwatch("export", recordings[0]).stdout
