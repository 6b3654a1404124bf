"""The two Julia cases with real Julia, and the advice that the report gives for them."""

import shutil

from casebook import *

pytestmark = [pytest.mark.slow, pytest.mark.skipif(IN_GUEST, reason="Julia takes too long under emulation")]


def add_julia(jobs, script, memory):
    julia = need(shutil.which("julia"), "julia in PATH")
    return jobs.add(f"exec {julia} {WORKLOADS}/{script}", "-n3", f"--mem={memory}")


def array_mappers(job):
    return {row["pid"] for row in select(job.rows, event="mmap") if row["name"].startswith("/dev/shm/jl")}


def test_case_a_with_real_julia(jobs):
    failure, local, advised = (add_julia(jobs, f"not_shared.jl {how}", "3G") for how in ("srun", "local", "srun pids"))
    # The rule goes by how soon the master fails, so the twins do not compete with it for the CPUs.
    jobs.start(failure)
    failure.await_end()
    jobs.release(local, advised)
    jobs.finish()
    failure.assert_status(1)
    assert "BoundsError" in failure.output()
    (master,) = array_mappers(failure)
    failure.assert_cause("not-shared", master, "pids=workers()")
    for job in (local, advised):
        assert len(array_mappers(job)) == 3
        job.assert_healthy()


def test_case_b_with_real_julia_which_is_slow_to_die(jobs):
    julia = need(shutil.which("julia"), "julia in PATH")
    job = jobs.add(f"exec {julia} -e 'rm(\"job0007.out\")'")
    jobs.run()
    job.assert_cause("unlink-race", "job0007.out")


def test_case_d_with_real_julia(jobs):
    failure, collecting = (add_julia(jobs, f"retained.jl {how}", "1500M") for how in ("", "gc"))
    jobs.run()
    workers = array_mappers(failure) - {failure.saw("pid", event="exec")[0]}
    assert len(workers) == 2
    failure.assert_piled_up_until_killed(*workers)
    collecting.assert_healthy()
