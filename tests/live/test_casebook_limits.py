"""Full file systems, leftovers and the kernel's limits, each beside its healthy twins."""

import signal

from casebook import *


def test_case_1_a_bus_error_on_a_full_tmpfs(jobs, node):
    tmpfs = node.small_tmpfs()
    failure = jobs.variant("limits", "bus-error", "fails", tmpfs)
    twins = jobs.twins("limits", "bus-error", node.small_tmpfs)
    jobs.run()
    failure.assert_status(1)
    assert failure.saw("pid", event="exit", status="SIGBUS") == [failure["worker"]]
    failure.assert_cause("shm-full", tmpfs, failure["worker"])
    twins.assert_blameless()


def test_case_2_preallocation_finds_no_room(jobs, node):
    tmpfs = node.small_tmpfs()
    failure = jobs.variant("limits", "preallocate", "fails", tmpfs)
    twins = jobs.twins("limits", "preallocate", node.small_tmpfs)
    jobs.run()
    failure.assert_status(1)
    for job in jobs.all:
        assert job.saw("detail", event="error", errno="ENOSPC") == ["fallocate"]
    failure.assert_cause("shm-full", tmpfs)
    twins.assert_blameless()


def test_case_3_a_killed_jobs_leftovers_starve_the_next(jobs, node):
    tmpfs = node.small_tmpfs()
    killed = jobs.variant("limits", "fill", "fails", tmpfs)
    tidy_twins = jobs.twins("limits", "fill", node.small_tmpfs)
    starved = jobs.variant("limits", "modest", "fails", tmpfs, gated=True)
    fitting_twins = jobs.twins("limits", "modest", tmpfs)
    jobs.start(killed, *tidy_twins)
    killed.gate.await_arrival()
    os.kill(int(killed["pid"]), signal.SIGKILL)
    killed.await_end()
    jobs.release(starved, *fitting_twins)
    for job in fitting_twins:
        job.await_end()
    starved.gate.open()
    jobs.finish()
    killed.assert_status("SIGKILL")
    starved.assert_status("SIGBUS")
    leftover = Path(killed["file"])
    assert leftover.stat().st_size == 6 * MIB
    killed.assert_cause("killed", os.getpid(), "administrator")
    killed.assert_finding("shm-leftover", "warning", leftover.name)
    starved.assert_cause("shm-full", tmpfs, leftover.name)
    tidy_twins.assert_blameless()
    fitting_twins.assert_blameless()


def test_case_4_the_node_runs_out_of_system_v_segments(jobs, node):
    node.set(Path("/proc/sys/kernel/shmmni"), 16)
    failure = jobs.variant("limits", "many-segments", "fails", gated=True)
    twins = jobs.twins("limits", "many-segments")
    jobs.start()
    for job in twins:
        job.await_end()
    failure.gate.open()
    jobs.finish()
    failure.assert_status(1)
    assert failure.saw("detail", event="error", errno="ENOSPC") == ["shmget"]
    failure.assert_cause("kernel-limit", "kernel.shmmni", 16)
    twins.assert_blameless()


@pytest.mark.slow
def test_case_5_a_process_runs_out_of_mappings(jobs):
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 1 << 17:
        pytest.skip("vm.max_map_count is too high to reach quickly, and is not the lab's to change")
    failure, twins = jobs.case("limits", "many-mappings")
    jobs.run()
    failure.assert_status(1)
    assert failure.saw("detail", event="error", errno="ENOMEM") == ["mmap"]
    failure.assert_cause("kernel-limit", "vm.max_map_count", failure["pid"])
    twins.assert_blameless()


def test_case_9_a_system_v_segment_outlives_the_job(jobs):
    leaver, twins = jobs.case("limits", "keep-loaded")
    jobs.run()
    leaver.assert_status(0)
    assert column(jobs.watch.table("segments"), "state", job=leaver.id) == ["named"]
    leaver.assert_warning("shm-leftover", outcome="completed")
    assert re.search(rf"ipcrm -m {leaver['id']}\b", leaver.assert_finding("shm-leftover", "warning")["advice"])
    twins.assert_blameless()
