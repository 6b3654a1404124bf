# SPDX-License-Identifier: GPL-2.0-only
"""shmwatch clean, and whose a file is for `ls`."""

from daemons import *

HERE = Path("/dev/shm/clean")


@pytest.fixture
def daemon(public):
    HERE.mkdir()
    HERE.chmod(0o777)
    yield Daemon(public)
    shutil.rmtree(HERE, ignore_errors=True)
    output_of("ipcrm", "--all=shm")


def leave(daemon, script, *options, **how):
    job = run_job(daemon.public, f"cd {HERE}; {script}", *options, **how)
    await_end(job)
    daemon.report(job, runs=2 if options else 1)
    return job


def start(daemon, script, **how):
    gate = Gate(daemon.public, f"gate-{len(list(daemon.public.glob('gate-*')))}")
    job = run_job(daemon.public, f"cd {HERE}; {script}; {gate.script}", **how)
    gate.await_arrival()
    return job, gate


def finish(daemon, job, gate):
    gate.open()
    await_end(job)
    daemon.report(job)


def clean(*options):
    result = shmwatch("clean", *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def files():
    return sorted(str(path.relative_to(HERE)) for path in HERE.rglob("*") if not path.is_dir())


def listed(*options):
    return {Path(s["name"]).name: s.get("job") for s in listing(*options)["segments"] if s["name"].startswith(str(HERE))}


def test_it_removes_only_what_an_ended_job_made_and_nothing_uses(daemon):
    for name in ("foreign", "appended"):
        (HERE / name).write_text("data")
        (HERE / name).chmod(0o666)
    ended = leave(daemon, f"mkdir d; for f in left d/deep held mapped-since; do echo data >$f; done; echo more >>appended; {daemon.public}/keeper sysv=7")
    running, gate = start(daemon, f"echo data >staged; : >empty; {daemon.public}/keeper map=mapped-since sysv=8")
    holder = Keeper(f"open={HERE}/held")

    assert listed("-j", running) == {"staged": running, "empty": running, "mapped-since": running}
    assert listed("--leftover") == {"left": ended, "deep": ended, "appended": ended, "foreign": None}
    before = files()
    assert "Would remove 3 segments" in clean() and files() == before
    printed = clean("--yes")
    assert re.search(rf"^removed {HERE}/d/deep \(\d+ KiB, job {ended}\)$", printed, re.M) and "removed sysv:0x00000007 " in printed
    assert re.search("Spared 4 segments .* that a running job has made or used", printed)
    assert files() == ["appended", "empty", "foreign", "held", "mapped-since", "staged"]
    assert re.findall(r"^0x0+(\w+)", output_of("ipcs", "-m"), re.M) == ["8"]

    holder.end()
    finish(daemon, running, gate)
    clean("--yes")
    assert files() == ["appended", "foreign"] and "0x" not in output_of("ipcs", "-m")


def test_a_file_that_a_running_job_has_only_read_is_spared(daemon):
    leave(daemon, "echo data | tee input unread; cat input")
    maker = start(daemon, "echo data >shared")
    reader = start(daemon, "cat input shared", user=BOB)
    finish(daemon, *maker)
    clean("--yes")
    assert files() == ["input", "shared"] and listed("--leftover") == {}
    finish(daemon, *reader)
    clean("--yes")
    assert files() == []


def waiting_connections():
    """Each has the name of the socket that listens."""
    return Path("/proc/net/unix").read_text().count("/run/shmwatch/node1.socket") - 1


def of_no_job(printed):
    return sum(map(int, re.findall(r"Spared (\d+) .* no recorded job", printed)))


def test_a_file_that_is_swapped_or_opened_under_it_is_spared(daemon):
    """It asks the daemon after it has listed the files, and before it removes any."""
    leave(daemon, "mkdir d; for f in swapped linked d/file opened left; do echo old >$f; done")
    before = clean()
    assert "Would remove 5 segments" in before
    daemon.process.send_signal(signal.SIGSTOP)
    process = subprocess.Popen([SHMWATCH, "clean", "--yes"], stdout=subprocess.PIPE, text=True)
    Watch.running.append(process)
    until(waiting_connections, "it asks the daemon")
    (HERE / "new").write_text("new")
    (HERE / "new").rename(HERE / "swapped")
    (HERE / "linked").rename(HERE / "target")
    (HERE / "linked").symlink_to("target")
    (HERE / "d").rename(HERE / "moved")
    (HERE / "d").symlink_to("moved")
    with open(HERE / "opened"):
        daemon.process.send_signal(signal.SIGCONT)
        printed = process.communicate(timeout=TIMEOUT)[0]
    # If the daemon's own check of its list falls due as it wakes, it has forgotten those that moved.
    moved = [] if of_no_job(printed) >= of_no_job(before) + 3 else ["d/file", "linked", "swapped"]
    assert sorted(re.findall(rf"^kept {HERE}/(\S+)", printed, re.M)) == sorted(["opened", *moved])
    assert re.findall(rf"^removed {HERE}/(\S+)", printed, re.M) == ["left"]
    assert files() == ["linked", "moved/file", "opened", "swapped", "target"] and (HERE / "swapped").read_text() == "new"


def test_jobs_and_ages_choose(daemon):
    array = leave(daemon, "echo data >task$SLURM_ARRAY_TASK_ID", "--array=1-2")
    leave(daemon, "echo data >other")
    assert "nothing to remove" in clean("--yes", "--older-than", "1h") and len(files()) == 3
    assert "with its unit" in shmwatch("clean", "--yes", "--older-than", "7").stderr
    assert f"job {array}_1)" in clean("--yes", "-j", f"{array}_1") and files() == ["other", "task2"]
    clean("--yes", "--older-than", "1ms", "-j", array)
    assert files() == ["other"]


def test_a_job_that_the_daemon_did_not_see_whole_may_have_used_what_it_can_read(daemon):
    leave(daemon, "echo data >open; umask 077; echo data >private")
    assert "Would remove 2" in clean()
    until(lambda: b"private" in (daemon.directory / "state/leftovers@node1").read_bytes(), "the ledger is saved")
    daemon.stop()
    job = start(daemon, "cat open", user=BOB)
    assert "Would remove 1" in clean("--dir", daemon.directory)
    daemon = Daemon(daemon.public)
    assert "as the daemon did not see all of it" in clean("--yes") and files() == ["open"]
    finish(daemon, *job)
    clean("--yes")
    assert files() == []


def test_only_roots_ledger_is_believed(daemon, tmp_path):
    job = leave(daemon, "echo data >left")
    until(lambda: list(daemon.directory.glob("state/leftovers@*")), "the ledger is saved")
    daemon.stop()
    directory = daemon.directory.rename(tmp_path / "moved")
    named = lambda: select(listing(env={"SHMWATCH_DIR": str(directory)})["segments"], name=HERE / "left")[0].get("job")
    assert named() == job
    os.chown(directory / "state", ALICE, ALICE)
    assert named() is None
    refused = shmwatch("clean", "--yes", "--dir", directory)
    assert refused.returncode == 1 and "no daemon has recorded" in refused.stderr and files() == ["left"]


def test_another_user_cannot_ask_the_daemon(daemon):
    script = "import socket; socket.socket(socket.AF_UNIX).connect('/run/shmwatch/node1.socket')"
    assert "PermissionError" in subprocess.run(["/usr/bin/python3", "-c", script], capture_output=True, text=True, **as_user(ALICE)).stderr


@pytest.mark.parametrize("where, command", [(f"{HERE}/cache/a", f"`rm -r {HERE}/cache`"), ("/dev/shm/clean-a", None)])
def test_the_advice_names_the_directory_of_many_files(daemon, where, command):
    job = leave(daemon, f"mkdir -p cache/b; head -c 2M /dev/zero | split -b 64K - {where}; [ ! -e cache/aaa ] || echo >cache/b/c")
    (leftover,) = select(daemon.report(job)["findings"], code="shm-leftover")
    assert re.search(rf" 32 posix .* {Path(where).parent}/\*\n", clean())
    clean("--yes")
    assert f"They are all in {Path(where).parent}." in leftover["message"] and f"`shmwatch clean -j {job}`" in leftover["advice"]
    assert re.findall("`rm .*?`", leftover["advice"]) == [command] * bool(command)
