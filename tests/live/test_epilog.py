# SPDX-License-Identifier: GPL-2.0-only
"""shmwatch epilog."""

from epilogs import *

BOTH = ["-p", "both", "-N2"]
FAILS_ON_NODE2 = "srun sh -c '[ $SLURMD_NODENAME = node1 ] || exec ./endings null fails'"


@pytest.mark.parametrize("flags", [[], ["PrologFlags=Contain"], ["PrologFlags=RunInJob"]], ids=["plain", "Contain", "RunInJob"])
def test_a_failed_job_ends_its_output_with_the_cause_and_is_listed(public, cluster, site, flags):
    if "PrologFlags=RunInJob" in flags and slurm_version() < (24, 5):
        pytest.skip("RunInJob needs Slurm 24.05")
    daemons, how = cluster
    site([install_epilog(public), *flags])
    crash = run_job(public, FAILS_ON_NODE2, *BOTH)
    healthy = run_job(public, "srun printf fine", *BOTH)
    oom = run_job(public, "printf 'no newline'; exec ./hog 200")

    output = output_at_end(public, crash)
    note = output[output.index(f"\n=== shmwatch: job {crash}, ") :]
    assert f"Job {crash} on node[1-2] failed" in note and "\nCause: crash on node2\n" in note and "What to do: " in note
    assert output.count("=== shmwatch") == 1 and note.count("\n") <= 14
    command = note.splitlines()[-1].removeprefix("The whole report: ")
    assert "Cause: crash on node2" in output_of(*f"./{command}".split(), cwd=public, **as_user(ALICE))
    assert output_at_end(public, healthy) == "finefine"
    assert "\nCause: oom-kill\n" in output_at_end(public, oom)
    assert (public / f"{oom}.out").stat().st_uid == ALICE

    await_published(daemons, [3, 2])
    listed = daemons[0].ask("jobs", "--failed", "-S", "now-1hour", "-nP", "-o", "jobid,cause,program", **how)
    assert listed.stdout.split() == [f"{crash}|crash|endings", f"{oom}|oom-kill|hog"]
    assert output_of("sinfo", "--noheader", "--list-reasons") == ""


def test_a_node_that_has_no_step_left_publishes_at_the_epilog(public, site):
    """This daemon may not ask Slurm, and would otherwise keep the job for a minute."""
    shared = public / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    Daemon(public, "--publish", shared)
    Daemon(public, "--publish", shared, "--no-squeue", node="node2")
    site([install_epilog(public)])
    assert "\nCause: crash on node2\n" in output_at_end(public, run_job(public, FAILS_ON_NODE2, *BOTH))


def test_it_is_written_once_and_by_hand_too(public):
    daemon = Daemon(public)
    job = run_job(public, "exec ./hog 200")
    daemon.report(job)
    path = public / f"{job}.out"
    assert "Cause: oom-kill." in run_epilog(public, job).stdout
    output = path.read_text()
    assert output.endswith(f"The whole report, on node1: shmwatch report -j {job} --dir {daemon.directory}\n")
    daemon.stop()
    result = run_epilog(public, job)
    assert "Cause: oom-kill." in result.stdout and "the daemon cannot be reached" in result.stderr
    assert path.read_text() == output


def test_an_error_file_gets_it_and_a_warning_is_enough(public):
    daemon = Daemon(public)
    job = run_job(public, "echo result; exec 2>own.log; head -c 2M /dev/zero >/dev/shm/left", "--error=errors")
    daemon.report(job)
    os.unlink("/dev/shm/left")
    run_epilog(public, job)
    assert "\nWarning: shm-leftover\n" in (public / "errors").read_text()
    assert ((public / f"{job}.out").read_text(), (public / "own.log").read_text()) == ("result\n", "")


def test_each_task_of_an_array_gets_its_own(public):
    daemon = Daemon(public)
    array = run_job(public, "[ $SLURM_ARRAY_TASK_ID = 2 ] || exec ./hog 200", "--array=1-3", "--output=%x-%a.txt")
    daemon.report(array, runs=3)
    for task in daemon.reports(array):
        run_epilog(public, task["job"])
    notes = [re.findall(r"^=== shmwatch: job (\w+),", (public / f"wrap-{task}.txt").read_text(), re.M) for task in (1, 2, 3)]
    assert notes == [[f"{array}_1"], [], [f"{array}_3"]]


def owned_file(path, owner):
    path.write_text("")
    path.chmod(0o666)
    os.chown(path, owner, owner)
    return path


def put_link(path):
    path.symlink_to(owned_file(path.with_name("target"), ALICE))


def put_link_to_itself(path):
    path.symlink_to("moved")


def put_directory_link(path):
    """Root may write to what lies behind it, and the user may not."""
    secret = path.parent.with_name("secret")
    path.parent.rename(secret)
    secret.chmod(0o700)
    (secret / "moved").rename(secret / path.name)
    path.parent.symlink_to(secret)


def make_read_only(path):
    path.with_name("moved").rename(path)
    path.chmod(0o444)


REPLACEMENTS = {
    "link": put_link,
    "link-to-itself": put_link_to_itself,
    "fifo": lambda path: (os.mkfifo(path), path.chmod(0o666)),
    "anothers": lambda path: owned_file(path, BOB),
    "roots": lambda path: owned_file(path, 0),
    "own": lambda path: owned_file(path, ALICE),
    "same-inode-anothers": lambda path: (path.with_name("moved").rename(path), owned_file(path, BOB)),
    "directory-link": put_directory_link,
    "read-only": make_read_only,
    "nothing": lambda path: None,
}


def test_nothing_is_written_to_what_is_put_in_place_of_the_output(public):
    daemon, jobs = Daemon(public), {}
    for name in REPLACEMENTS:
        (public / "cases" / name / "out").mkdir(parents=True)
        (public / "cases" / name / "out").chmod(0o777)
        jobs[name] = run_job(public, "exec ./endings null fails >/dev/null 2>&1", f"--output=cases/{name}/out/file")
    for name, job in jobs.items():
        daemon.report(job)
        path = public / "cases" / name / "out/file"
        path.rename(path.with_name("moved"))
        REPLACEMENTS[name](path)
    reader = os.open(public / "cases/fifo/out/file", os.O_RDONLY | os.O_NONBLOCK)
    for name, job in jobs.items():
        result = run_epilog(public, job)
        assert "the verdict is not added to" in result.stderr and "Cause: crash." in result.stdout, name
    assert os.read(reader, 1) == b""
    os.close(reader)
    assert {path.stat().st_size for path in (public / "cases").rglob("*") if path.is_file()} == {0}


@pytest.mark.slow
def test_a_hung_output_filesystem_holds_no_node(public, site):
    Daemon(public)
    site([install_epilog(public, "--timeout=15s")])
    gate, directory = Gate(public), public / "out"
    directory.mkdir()
    directory.chmod(0o777)
    job = run_job(public, f"{gate.script}; exec ./hog 200", f"--output={directory}/file")
    gate.await_arrival()
    with fuse_server(directory) as server:
        stop_answering(server)
        gate.open()
        await_end(job)
        assert "its output file does not answer" in (public / "epilog.log").read_text()
    assert output_of("sinfo", "--noheader", "--list-reasons") == ""


@pytest.mark.slow
def test_with_a_hung_shared_filesystem_it_says_which_nodes_are_missing(public, site):
    with fuse_server(public / "shared") as server:
        stop_answering(server)
        for node in ("node1", "node2"):
            Daemon(public, "--publish", public / "shared/shmwatch", node=node)
        site([install_epilog(public, "--timeout=15s")])
        output = output_at_end(public, run_job(public, "srun true; exec ./hog 200", *BOTH))
    assert "\nCause: oom-kill\n" in output
    assert re.search(r"There is no recording from node2\. .*not published in time", output.replace("\n", " "))


def test_a_daemon_that_does_not_answer_holds_no_node(public):
    daemon = Daemon(public)
    daemon.process.send_signal(signal.SIGSTOP)
    assert "did not finish its recording in time" in run_epilog(public, "1", "--timeout=2").stderr


def test_wrong_usage_drains_no_node():
    for arguments in (["--comet"], ["123"], []):
        result = shmwatch("epilog", *arguments)
        assert (result.returncode, result.stdout) == (0, "") and result.stderr
    for timeout in ("0", "61s", "soon"):
        result = shmwatch("epilog", "--timeout", timeout)
        assert result.returncode == 0 and "give a time from 1s to 60s" in result.stderr
