"""Failures over the names of files and segments, each beside its healthy twins."""

from casebook import *


def test_case_a_the_workers_never_map_the_masters_array(jobs):
    failure, twins = jobs.case("sharing", "not-shared", options=["-n2"])
    jobs.run()
    failure.assert_status(1)
    assert failure.saw("pid", event="mmap", name=failure["file"]) == [failure["master"]] * 2
    assert len(set(twins.healthy.saw("pid", event="mmap", name=twins.healthy["file"]))) == 3
    failure.assert_cause("not-shared", failure["master"], "pids=workers()")
    twins.assert_blameless()


def test_case_b_another_job_deletes_the_file_first(jobs, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    for number in range(20):
        (shared / f"job{number:04}.out").touch()
    winner = jobs.variant("files", "clear-outputs", "fails", shared)
    loser, twins = jobs.case("files", "clear-outputs", shared)
    jobs.start()
    for job in jobs.all:
        job.gate.await_arrival()
    winner.gate.open()
    until(lambda: not any(shared.iterdir()), "the first job has deleted them all")
    for job in (loser, *twins):
        job.gate.open()
    jobs.finish()
    loser.assert_status(1)
    assert loser.saw("name", event="unlink", errno="ENOENT") == [f"{shared}/job0000.out"]
    loser.assert_cause("unlink-race", "job0000.out", f"job {winner.id}")
    winner.assert_healthy()
    twins.assert_blameless()


def test_case_6_a_tracker_deletes_a_segment_in_use(jobs):
    failure, twins = jobs.case("files", "tracker")
    jobs.run()
    failure.assert_status(1)
    assert failure.saw("pid", event="unlink", errno="") == [failure["tracker"]]
    assert failure.saw("pid", event="error", name=failure["file"], errno="ENOENT") == [failure["user"]]
    failure.assert_cause("shm-removed", Path(failure["file"]).name, failure["tracker"])
    twins.assert_blameless()


def test_case_7_a_process_outside_the_job_deletes_its_segment(jobs):
    failure, twins = jobs.case("files", "removed-from-outside")
    jobs.start()
    directory = os.open(SHM, os.O_DIRECTORY)
    for job in jobs.all:
        job.gate.await_arrival()
        os.unlink(Path(job["file"]).name, dir_fd=directory)
        job.gate.open()
    os.close(directory)
    jobs.finish()
    failure.assert_status("SIGABRT")
    assert failure.saw("errno", event="unlink", name=failure["file"]) == ["", "ENOENT"]
    assert failure.saw("pid", event="unlink", actor_job="none") == [str(os.getpid())]
    failure.assert_cause("shm-removed", Path(failure["file"]).name, os.getpid())
    twins.assert_blameless()


def test_case_8_a_restart_trips_over_its_old_segment(jobs):
    name = SHM / "000010_locals"
    killed = jobs.variant("files", "fixed-name", "fails", name)
    restart, twins = jobs.case("files", "fixed-name", name)
    jobs.start(killed)
    killed.await_end()
    jobs.release(restart, *twins)
    jobs.finish()
    killed.assert_status("SIGKILL")
    restart.assert_status(1)
    for job in (restart, *twins):
        assert job.saw("name", event="error", errno="EEXIST") == [str(name)]
    restart.assert_cause("shm-collision", name)
    killed.assert_no_cause()
    twins.assert_blameless()


def test_case_10_a_file_that_nfs_keeps_busy(jobs, node, tmp_path):
    placeholder = tmp_path / ".nfs00000000004d2a1b00000007"
    placeholder.touch()
    node.change(["mount", "--bind", placeholder, placeholder], ["umount", placeholder])
    failure, twins = jobs.case("files", "busy", placeholder)
    jobs.run()
    failure.assert_status(1)
    for job in jobs.all:
        assert job.saw("name", event="unlink", errno="EBUSY") == [str(placeholder)]
    failure.assert_cause("unlink-race", placeholder.name)
    twins.assert_blameless()


def test_a_segment_is_truncated_under_its_mapper(jobs):
    failure, twins = jobs.case("files", "truncated")
    jobs.run()
    failure.assert_status("SIGBUS")
    assert failure.saw("bytes", event="resize") == [str(16 * PAGE), str(PAGE)]
    failure.assert_cause("shm-fault", Path(failure["file"]).name, failure["mapper"])
    twins.assert_blameless()


def test_a_segment_that_never_existed(jobs):
    failure, twins = jobs.case("files", "missing")
    jobs.run()
    failure.assert_status(1)
    for job in jobs.all:
        assert job.saw("name", event="error", errno="ENOENT") == [job["file"]]
    failure.assert_cause("shm-missing", failure["file"])
    twins.assert_blameless()
