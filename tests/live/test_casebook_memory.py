"""OOM kills, each beside its healthy twins."""

from casebook import *

TIGHT = ["--mem=64M"]


def test_case_d_deleted_arrays_pile_up_in_the_workers(jobs):
    failure, twins = jobs.case("sharing", "retained", options=TIGHT)
    jobs.run()
    failure.assert_status(1)
    before_kill = failure.rows[: failure.rows.index(select(failure.rows, event="oom_kill")[0])]
    assert len(select(before_kill, event="unlink")) >= 10 and not select(before_kill, event="free")
    failure.assert_piled_up_until_killed(failure["worker0"], failure["worker1"])
    twins.assert_blameless()


def test_case_e_programs_pass_the_limit_together(jobs):
    failure, twins = jobs.case("memory", "four-programs", options=TIGHT)
    unnoticed = jobs.add(f"{case('memory', 'four-programs', 'fails')}; exit 0", *TIGHT)
    jobs.run()
    for job, status in ((failure, 137), (unnoticed, 0)):
        job.assert_status(status)
        job.assert_cause("oom-kill", job.saw("pid", event="oom_kill")[0], "--mem", "--mem-per-cpu")
    twins.assert_blameless()


def test_case_11_files_in_memory_fill_the_limit(jobs):
    failure, twins = jobs.case("memory", "files-in-memory", options=TIGHT)
    jobs.run()
    failure.assert_status("SIGKILL")
    assert failure.saw("pid", event="oom_kill") == [failure["writer"]]
    assert not failure.saw("pid", event="mmap")
    failure.assert_cause("oom-kill", failure["writer"])
    twins.assert_blameless()


def leave_room_above(job, node, touched, room):
    """Limits the cgroup that holds all the lab's jobs to what they cannot give back, and that much more."""
    (cgroup,) = cgroups_named(f"job_{job.id}" if IS_V2 else f"memory/*/uid_0/job_{job.id}")
    above = Path(cgroup).parent

    def counted():
        # Until the kernel's next flush, memory.stat may lack nearly all that was just touched.
        stat = dict(line.split() for line in (above / "memory.stat").read_text().splitlines())
        private, shared = (int(stat[key]) for key in (("anon", "shmem") if IS_V2 else ("total_rss", "total_shmem")))
        return private >= touched and private + shared

    held = until(counted, "the cgroup's figures have what its jobs touched")
    limits = {"memory.max": held + room, "memory.swap.max": 0}
    limits |= {"memory.limit_in_bytes": held + room, "memory.memsw.limit_in_bytes": held + room}
    for name, limit in limits.items():
        if (above / name).exists():
            node.set(above / name, limit)


def test_case_12_a_shortage_outside_the_job_kills_it(jobs, node):
    victim = jobs.variant("memory", "hold", "fails", 128)
    bystanders = jobs.twins("memory", "hold", 8)
    neighbour = jobs.add(f"exec {workload('hog')} 80 </dev/null", gated=True)
    jobs.start()
    for job in jobs.all:
        job.gate.await_arrival()
    leave_room_above(victim, node, touched=(128 + 2 * 8) * MIB, room=48 * MIB)
    neighbour.gate.open()
    victim.await_end()
    for job in bystanders:
        job.gate.open()
    jobs.finish()
    victim.assert_status("SIGKILL")
    assert victim.saw("detail", event="oom_kill", pid=victim["pid"]) == ["ancestor"]
    victim.assert_cause("oom-outside", victim["pid"])
    neighbour.assert_healthy()
    bystanders.assert_blameless()
