# SPDX-License-Identifier: GPL-2.0-only
"""shmwatch jobs."""

from daemons import *

COLUMNS = "jobid,user,name,start,end,elapsed,nodes,state,outcome,cause,program,peak,limit,cpu".split(",")
HOSTILE = "=a|b\033[2J"
WITHOUT_ROOTS_RIGHTS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def lister(public, directory):
    def jobs(*options, user=ALICE, before=(), since=("-S", "now-1hour")):
        command = [*before, public / "shmwatch", "jobs", "--dir", directory, *since, *options]
        return subprocess.run(command, text=True, capture_output=True, timeout=TIMEOUT, **as_user(user))

    return jobs


def assert_agrees_with_the_report(daemon, row, **how):
    (report,) = daemon.reports(row["jobid"], **how)
    assert [row.get(key) for key in ("outcome", "state", "cause", "start")] == [
        report["outcome"], report["state"], next(iter(causes(report)), None), report["started"],
    ]  # fmt: skip
    assert row["peak"] == max(column(report["nodes"], "peak")) and row["cpu"] == pytest.approx(report["cpu"], abs=0.001)


def test_jobs_are_listed_chosen_and_counted(public, cluster):
    daemons, how = cluster
    jobs = lister(public, how["directory"])
    on_node2 = "srun sh -c '[ $SLURMD_NODENAME = node1 ] || exec ./endings null fails'; true"
    healthy = run_job(public, "srun ./hog 20", "-p", "both", "-N2", f"--job-name={HOSTILE}")
    array = run_job(public, "[ $SLURM_ARRAY_TASK_ID = 9 ] || exec ./hog 200", "--array=9-11")
    hidden = run_job(public, on_node2, "-p", "both", "-N2")
    of_bob = run_job(public, "exec ./endings null fails", "-p", "spare", "-c4", user=BOB)
    await_published(daemons, [5, 3])
    ids = lambda *options, **how: jobs("-nP", "-o", "jobid", *options, **how).stdout.split()
    own = [healthy, f"{array}_9", f"{array}_10", f"{array}_11", hidden]

    assert ids() == own and ids(user=BOB) == [of_bob] and ids(user=0) == ids("-a", user=0) == [*own, of_bob]
    assert ids("-a", user=0, before=WITHOUT_ROOTS_RIGHTS) == [*own, of_bob]
    assert ids("-a") == own and "1 folder cannot be read" in jobs("-a").stderr
    assert ids("-u", "bin", user=0) == [of_bob] and ids("--failed") == own[2:] and ids("--cause", "Crash") == [hidden]
    assert ids("-j", f"{array}_[9-10],{hidden}", since=()) == [own[1], own[2], hidden]
    assert ids("-E", "now-10minutes") == [] and ids("-S", "now+2minutes", "-E", "tomorrow") == []
    partly = jobs("-j", f"{hidden},999999", since=())
    assert partly.returncode == 1 and hidden in partly.stdout and "no recording of job 999999" in partly.stderr

    rows = json.loads(jobs("--json").stdout)["jobs"]
    for row in rows:
        assert_agrees_with_the_report(daemons[0], row, **how)
    assert [(row["user"], row["nodes"], row["program"], row["limit"]) for row in (rows[0], rows[-1])] == [
        ("daemon", "node[1-2]", "hog", 100 * MIB), ("daemon", "node[1-2]", "endings", 100 * MIB),
    ]  # fmt: skip
    table = list(csv.DictReader(jobs("--csv", "-").stdout.splitlines()))
    assert list(table[0])[:14] == COLUMNS and table[0]["name"] == "\\x3da|b\\x1b[2J"
    assert "\033" not in jobs().stdout and jobs("-P", "-o", "name").stdout.split()[1] == "=a\\x7cb\\x1b[2J"

    def by(key):
        return [(row[key], row["jobs"], row["failed"], row["failed_users"]) for row in json.loads(jobs("--by", key, "--json", user=0).stdout)["groups"]]

    assert by("node") == [("node2", 3, 2, 2), ("node1", 5, 2, 1)]
    assert by("user") == [("daemon", 5, 3, 1), ("bin", 1, 1, 1)]
    assert sorted(by("cause")) == [("crash", 2, 2, 2), ("none", 2, 0, 0), ("oom-kill", 2, 2, 1)]
    assert ("endings", 2, 2, 2) in by("program")
    hours, elapsed = (float(jobs("-nP", *options, user=BOB).stdout) for options in (["--by=user", "-ocpu_hours"], ["-oelapsed"]))
    assert hours == pytest.approx(4 * elapsed / 3600, abs=2e-6)


def spoil_middle(path):
    content = path.read_bytes()
    last_block = content.rindex(b"\x28\xb5\x2f\xfd")
    path.write_bytes(content[:28] + bytes(last_block - 28) + content[last_block:])


def test_no_recording_is_replayed_twice(public, cluster):
    """With all but their summaries spoilt, a replay could say nothing."""
    daemons, how = cluster
    jobs = lister(public, how["directory"])
    for script, nodes in (("exec ./hog 200", 1), ("srun true", 2), ("srun ./hog 200", 2)):
        run_job(public, script, "-p", "both", f"-N{nodes}")
    until(lambda: len(list(how["directory"].glob("*/*/*.shmwatch"))) == 5, "all are published")
    before = jobs("-P", user=0).stdout
    assert before.count("|oom-kill|") == 2
    assert [path.stat().st_uid for path in how["directory"].glob("*/*/.*.summary")] == [ALICE]
    for path in how["directory"].glob("*/*/*.shmwatch"):
        spoil_middle(path)
    assert jobs("-P").stdout == before


def test_a_running_job_and_each_run_of_a_requeued_one_have_rows(public):
    daemon, gate = Daemon(public), Gate(public)
    jobs = lister(public, daemon.directory)
    job = run_job(public, f'[ -n "$SLURM_RESTART_COUNT" ] || {gate.script}')
    gate.await_arrival()
    until(lambda: jobs("-nP", "-o", "outcome,end").stdout == "running|\n", "it is listed")
    output_of("scontrol", "requeue", job)
    until(lambda: job_field(job, "State") == "PENDING", "it is requeued")
    # slurmd refuses a credential from the second in which it revoked the last.
    output_of("scontrol", "update", f"jobid={job}", "StartTime=now+2")
    daemon.report(job, runs=2)
    assert jobs("-nP", "-o", "jobid,run,state").stdout.split() == [f"{job}|0|REQUEUED", f"{job}|1|COMPLETED"]


def test_mistakes_are_named(tmp_path):
    for options, remedy in (
        (["-S", "31.12.2026"], "such as today"), (["-E", "2001-01-01"], "give an earlier -S"), (["-u", "no-such"], "no user 'no-such'"),
        (["--cause", "oom"], "oom-kill"), (["--by", "state"], "cause, user, program, node"), (["-o", "maxrss"], "peak"),
        (["--json", "-P"], "keep one"), (["-s", "FAILED"], "--failed"), (["--state=FAILED"], "--failed"),
    ):  # fmt: skip
        result = shmwatch("jobs", "--dir", tmp_path, *options)
        assert result.returncode == 2 and remedy in result.stderr, options
    assert "-S now-7days looks further back" in shmwatch("jobs", tmp_path).stderr
    assert shmwatch("jobs", "--dir", tmp_path / "none").returncode == 1
