# SPDX-License-Identifier: GPL-2.0-only
"""The daemon's directory and the published one, when they fail or other users meddle."""

import shutil

from daemons import *


@pytest.fixture
def shared(public):
    (public / "shared").mkdir()
    (public / "shared").chmod(0o1777)
    return public / "shared"


def copies(shared):
    return [path for path in shared.glob("*/*/*.shmwatch") if path.stat().st_uid == ALICE]


def test_another_users_files_are_ignored(public, shared):
    daemon = Daemon(public, "--publish", shared)
    job = run_job(public, "exit 3", user=ALICE)
    daemon.await_metric("published_recordings_total", 1)
    (copy,) = copies(shared)
    shard, forged = copy.parent.name, public / "forged"
    forged.write_bytes(copy.read_bytes())

    def plant(folder, source):
        output_of("install", "-D", "-m644", source, shared / str(folder) / shard / copy.name, **as_user(BOB))

    plant(4242, forged)
    plant(BOB, "/dev/null")
    for user in (ALICE, 0):
        result = daemon.ask("report", "--brief", "-j", job, directory=shared, user=user)
        assert (result.returncode, result.stdout.count("failed")) == (0, 1), result.stderr
    plant(BOB, forged)
    copy.unlink()
    result = daemon.ask("report", "-j", job, directory=shared, user=ALICE)
    assert (result.returncode, result.stdout) == (1, "") and "no recording" in result.stderr


@pytest.mark.parametrize("command", ["mkdir -m777", "mkdir -m700", "mkfifo", "ln -s ."])
def test_no_user_can_block_anothers_publishing(public, shared, command):
    output_of(*command.split(), shared / str(ALICE), **as_user(BOB))
    daemon = Daemon(public, "--publish", shared)
    jobs = [run_job(public, "true", user=ALICE) for _ in range(2)]
    daemon.await_metric("published_recordings_total", 2)
    assert [daemon.report(job, directory=shared, user=ALICE)["complete"] for job in jobs] == [True, True]
    (folder,) = [path for path in shared.iterdir() if path.lstat().st_uid == ALICE]
    assert folder.stat().st_mode & 0o777 == 0o700 and len(list(folder.glob("*/*"))) == 2


@pytest.mark.parametrize("given, understood", [("30", "30 s"), ("3M", "3 min")])
def test_it_says_how_long_it_keeps_recordings_and_which_it_deletes(public, given, understood):
    daemon = Daemon(public)
    job = run_job(public, "true", user=ALICE)
    daemon.report(job)
    daemon.stop()
    assert "for 30 days" in daemon.log.whole() and "is short" not in daemon.log.whole()
    os.utime(daemon.recordings()[0], (0, time.time() - 600))
    daemon = Daemon(public, "--max-age", given)
    daemon.log.wait_for(f"for {understood} ", "2 GiB")
    daemon.log.wait_for("is short", "30d")
    daemon.log.wait_for("deleted 1 recording", f"--max-age ({understood})", f"job {job}")
    assert not daemon.recordings()


@pytest.mark.parametrize("part", ["", "state", str(ALICE)], ids=["all", "state", "folder"])
def test_it_goes_on_when_its_directory_is_deleted(public, shared, part):
    daemon, gate = Daemon(public, "--publish", shared), Gate(public)
    gate.path.chmod(0o666)
    running = run_job(public, f"{gate.script}; exit 3", user=ALICE)
    daemon.await_row(running, event="exec")
    (daemon.directory / part).rename(public / "gone")  # in one step, as the daemon still writes there
    shutil.rmtree(public / "gone")
    daemon.log.wait_for("was deleted")
    later = run_job(public, "true", user=ALICE)
    until(lambda: daemon.reports(running), "its recording can be read again")
    gate.open()
    daemon.await_metric("published_recordings_total", 2)
    how = {"directory": shared, "user": ALICE}
    assert daemon.report(later, **how)["complete"]
    assert daemon.report(running, **how)["complete"] == (part == "state")
    assert daemon.metrics()["damaged_recordings_total"] == (part != "state")
    second = shmwatch("daemon", "--dir", daemon.directory)
    assert second.returncode == 1 and "another daemon" in second.stderr


def test_it_says_when_its_directory_cannot_be_made_again(public):
    daemon = Daemon(public)
    run_job(public, "true", user=ALICE)
    daemon.await_metric("recorded_jobs_total", 1)
    until(lambda: daemon.recordings() and not list(daemon.directory.glob("state/open.*")), "it is finished")
    daemon.directory.rename(public / "moved")
    daemon.directory.touch()
    run_job(public, "true", user=ALICE)
    daemon.log.wait_for("no job is recorded until", "Not a directory")
    daemon.await_metric("lost_recordings_total", 1)
    daemon.directory.unlink()
    assert daemon.report(run_job(public, "true", user=ALICE))["complete"]


def test_a_recording_that_found_no_room_is_not_published(public, shared):
    disk = public / "node1"
    disk.mkdir()
    output_of("mount", "-t", "tmpfs", "-o", "size=1M,mode=755", "tmpfs", disk)
    try:
        daemon = Daemon(public, "--publish", shared)
        (disk / "filler").write_bytes(bytes(MIB))
        lost = run_job(public, "true", user=ALICE)
        daemon.await_metric("recorded_jobs_total", 1)
        daemon.log.wait_for(f"job {lost} has no recording")
        daemon.await_metric("lost_recordings_total", 1)
        (disk / "filler").unlink()
        kept = run_job(public, "true", user=ALICE)
        daemon.await_metric("published_recordings_total", 1)
        assert [path.name.split(".")[0] for path in copies(shared) + daemon.recordings()] == [kept, kept]
    finally:
        output_of("umount", "--lazy", disk)


def test_it_says_when_publishing_hangs_and_publishes_afterwards(public, shared):
    with fuse_server(shared) as server:
        daemon = Daemon(public, "--publish", shared)
        stop_answering(server)
        first = run_job(public, "true", user=ALICE)
        daemon.log.wait_for(f"{shared} has not answered")
        daemon.await_metric("publish_stall_seconds", 1)
        assert daemon.report(first)["complete"]
    daemon.log.wait_for(f"{shared} answers again")
    run_job(public, "true", user=ALICE)
    daemon.await_metric("published_recordings_total", 2)
    until(lambda: daemon.metrics()["publish_stall_seconds"] == 0, "the metric is back at 0")


def test_a_slow_sync_holds_up_no_copy_and_a_crash_before_it_loses_none(public, shared):
    daemon = Daemon(public, "--publish", shared, before=[workload("stuck_fsync")])
    jobs = []
    for count in (1, 2):
        jobs.append(run_job(public, "exit 3"))
        daemon.await_metric("published_recordings_total", count)
        assert daemon.report(jobs[-1], directory=shared)["outcome"] == "failed"
    assert daemon.metrics()["published_recordings_total"] == 2

    daemon.process.kill()
    daemon.process.wait(TIMEOUT)
    for copy in copies(shared):
        os.truncate(copy, 0)
    daemon = Daemon(public, "--publish", shared)
    daemon.await_metric("published_recordings_total", 2)
    assert [daemon.report(job, directory=shared)["outcome"] for job in jobs] == ["failed"] * 2
    until(lambda: not any(daemon.directory.glob("state/unpublished*")), "both are synced")


def test_it_never_publishes_as_root_by_mistake(public, shared):
    daemon = Daemon(public, "--publish", shared, before=["setpriv", "--bounding-set=-setuid"])
    run_job(public, "true")
    daemon.log.wait_for("cannot publish", "not permitted")
    assert not any(shared.iterdir())
