# SPDX-License-Identifier: GPL-2.0-only
"""Jobs under the Slurm settings that sites use."""

from settings import *

HOLD = "sleep infinity | ./hog"
OVER_MEMORY_KILL = {
    "slurm": ["JobAcctGatherParams=OverMemoryKill", "JobAcctGatherFrequency=1"],
    "cgroup": ["ConstrainRAMSpace=no", "ConstrainSwapSpace=no"],
}
only_on_v2 = pytest.mark.skipif(not IS_V2, reason="only cgroup v2 has it")


@pytest.fixture
def swap():
    if not IN_GUEST:
        pytest.skip("adds swap to the whole machine, so it runs only in a guest")
    output_of("mkswap", "-q", "/dev/vdb")
    output_of("swapon", "/dev/vdb")
    yield
    output_of("swapoff", "/dev/vdb")


def await_warning(daemon, job, code):
    return until(lambda: [r for r in daemon.reports(job) if select(r["findings"], code=code)], f"job {job} has {code}")[0]


def stop_at_time_limit(job):
    output_of("scontrol", "update", f"JobId={job}", "TimeLimit=1")


@pytest.mark.parametrize("gatherer", ["cgroup", "linux"])
def test_slurms_own_kill_for_memory(site, public, gatherer):
    site([*OVER_MEMORY_KILL["slurm"], f"JobAcctGatherType=jobacct_gather/{gatherer}"], OVER_MEMORY_KILL["cgroup"])
    daemon = Daemon(public)
    job = run_job(public, f"{HOLD} 400")
    report = daemon.report(job)
    assert (report["outcome"], causes(report)) == ("failed", ["oom-kill"])
    kill = finding(report, "oom-kill")
    assert "the 100 MiB of memory that it asked for" in kill["message"] and f"--mem={report['suggested_mem']}" in kill["advice"]
    assert bytes_of(report["suggested_mem"]) >= 200 * MIB and report["nodes"][0]["request"] == 100 * MIB
    assert {"OverMemoryKill", "ConstrainRAMSpace"} <= notes_of_check().keys()


def test_slurms_own_kill_of_a_step(site, public):
    site(**OVER_MEMORY_KILL)
    daemon = Daemon(public)
    report = daemon.report(run_job(public, f"srun --mem=60M sh -c '{HOLD} 100'", "--mem=1G"))
    assert (report["outcome"], causes(report)) == ("failed", ["oom-kill"])
    assert "for srun, and leave the job's memory as it is" in finding(report, "oom-kill")["advice"]


def test_slurms_own_kill_for_virtual_memory(site, public):
    site([*OVER_MEMORY_KILL["slurm"], "JobAcctGatherType=jobacct_gather/linux", "VSizeFactor=110"], OVER_MEMORY_KILL["cgroup"])
    daemon = Daemon(public)
    # Slurm limits each process's address space too, so it takes several.
    reserve = "/usr/bin/python3 -c 'import mmap, signal; m = mmap.mmap(-1, 70 << 20); signal.pause()'"
    report = daemon.report(run_job(public, f"{reserve} & {reserve} & wait"))
    assert causes(report) == ["oom-kill"] and "virtual memory" in finding(report, "oom-kill")["message"]


def test_advice_starts_from_the_request_and_not_from_a_limit_above_it(site, public):
    site(cgroup=["AllowedRAMSpace=400"])
    daemon = Daemon(public)
    job = output_of("sbatch", "--parsable", "-o/dev/null", "-c2", "--mem-per-cpu=400M", "--wrap", "./hog 200", cwd=public)
    report = daemon.report(job)
    assert (report["nodes"][0]["request"], report["nodes"][0]["limit"]) == (800 * MIB, 3200 * MIB)
    advised = re.search(r"--mem-per-cpu=(\w+)", finding(report, "mem-overasked")["advice"])[1]
    assert 2 * bytes_of(advised) == bytes_of(report["suggested_mem"]) > 200 * MIB
    assert "400%" in notes_of_check()["AllowedRAMSpace"]


@pytest.mark.skipif(IS_V2, reason="cgroup v2 throttles the job long before it gets there")
def test_a_kill_above_the_request_gives_both_figures(site, public):
    site(cgroup=["AllowedRAMSpace=150"])
    daemon = Daemon(public)
    message = finding(daemon.report(run_job(public, "exec ./hog 400")), "oom-kill")["message"]
    assert "limit of 150 MiB" in message and "asked for 100 MiB" in message


@only_on_v2
def test_a_job_that_is_throttled_above_its_request(site, public):
    site(cgroup=["AllowedRAMSpace=300"])
    daemon = Daemon(public)
    job = run_job(public, "exec ./hog 250", "--time=60")
    of_step = run_job(public, "srun --mem=60M ./hog 150", "--mem=1G")
    # Page cache reaches memory.high all the time, and harms nobody.
    writer = run_job(public, f"while :; do dd if=/dev/zero of={public}/file bs=1M count=150 conv=fsync status=none; done")
    running = await_warning(daemon, job, "mem-throttled")
    assert column(running["findings"], "code") == ["mem-throttled"] and not causes(running)
    assert "for srun" in finding(await_warning(daemon, of_step, "mem-throttled"), "mem-throttled")["advice"]
    stop_at_time_limit(job)
    report = daemon.report(job)
    assert (report["state"], column(report["findings"], "code"), causes(report)) == ("TIMEOUT", *[["mem-throttled"]] * 2)
    assert "the 100 MiB of memory that it asked for" in report["findings"][0]["message"]
    assert bytes_of(report["suggested_mem"]) >= 200 * MIB
    assert not select(daemon.reports(writer)[0]["findings"], code="mem-throttled")


def test_a_job_that_thrashes_in_swap(swap, site, public):
    site(cgroup=["ConstrainSwapSpace=no"])
    daemon = Daemon(public)
    job = run_job(public, "exec ./hog 200 1000000", "--time=60")
    await_warning(daemon, job, "swapping")
    stop_at_time_limit(job)
    report = daemon.report(job)
    assert (report["state"], causes(report)) == ("TIMEOUT", ["swapping"])
    assert report["nodes"][0]["peak_swap"] >= 90 * MIB and bytes_of(report["suggested_mem"]) > 250 * MIB
    assert "swap" in notes_of_check()


def test_advice_counts_what_was_swapped_out(swap, site, public):
    site(cgroup=["AllowedSwapSpace=200"])
    daemon = Daemon(public, "--interval=1h")
    finished = daemon.report(run_job(public, "exec ./hog 220"))
    assert (finished["outcome"], finished["findings"]) == ("completed", [])
    assert bytes_of(finished["suggested_mem"]) > 220 * MIB
    killed = daemon.report(run_job(public, "exec ./hog 900"))
    assert "had been swapped out" in finding(killed, "oom-kill")["message"] and bytes_of(killed["suggested_mem"]) > 500 * MIB


@only_on_v2
def test_a_kill_that_takes_the_whole_step(site, public):
    if slurm_version() < (24, 11):
        pytest.skip("OOMKillStep came with Slurm 24.11")
    site(["TaskPluginParam=OOMKillStep"])
    daemon = Daemon(public)
    job = run_job(public, "srun -n3 sh -c '[ $SLURM_PROCID != 2 ] || exec ./hog 400; exec sleep infinity'", "-n3")
    report = daemon.report(job)
    assert (report["outcome"], causes(report)) == ("failed", ["oom-kill"])
    assert "the kernel killed hog (rank 2" in finding(report, "oom-kill")["message"]
    assert len(select(daemon.rows(job), event="oom_kill")) >= 3


def test_preemption_with_requeue(site, public):
    site(["PreemptType=preempt/partition_prio", "PreemptMode=REQUEUE", "PartitionName=urgent Nodes=node1 PriorityTier=9"])
    daemon = Daemon(public)
    job = run_job(public, '[ -n "$SLURM_RESTART_COUNT" ] || srun sleep infinity', "--exclusive")
    daemon.await_row(job, event="exec", step=0)
    urgent = run_job(public, "true", "--partition=urgent", user=BOB)
    first = daemon.report(job)
    assert (first["outcome"], first["state"], first["findings"]) == ("cancelled", "PREEMPTED", [])
    assert "was preempted" in first["verdict"] and daemon.report(urgent)["outcome"] == "completed"
    until(lambda: job_field(job, "State") == "PENDING", "it is queued again")
    output_of("scontrol", "update", f"JobId={job}", "StartTime=now")
    second = daemon.report(job, runs=2)
    assert (second["run"], second["outcome"], second["state"]) == (1, "completed", "COMPLETED")
    assert daemon.reports(job)[0]["state"] == "PREEMPTED"


def test_private_jobs(site, public):
    site(["PrivateData=jobs"])
    daemon = Daemon(public)
    gate = Gate(public)
    job = run_job(public, f"{gate.script}; exec ./hog 400", "--job-name=secret")
    gate.await_arrival()
    elsewhere = public / "login"
    elsewhere.mkdir()
    assert "still running" in daemon.ask("report", "-j", job, user=ALICE, directory=elsewhere).stderr
    assert "may be another user's" in daemon.ask("report", "-j", job, user=BOB, directory=elsewhere).stderr
    gate.open()
    report = daemon.report(job, user=ALICE)
    assert (report["name"], causes(report)) == ("secret", ["oom-kill"])
    assert "PrivateData" in notes_of_check()


def test_a_job_that_is_completing_keeps_its_other_nodes(site, public):
    """squeue leaves out the nodes that are done. Only node2's epilog takes long."""
    gate = Gate(public, "epilog-gate")
    epilog = public / "epilog"
    epilog.write_text(f'#!/bin/sh\n[ "$SLURMD_NODENAME" = node1 ] || {gate.script}\n')
    epilog.chmod(0o755)
    site([f"Epilog={epilog}"])
    late = public / "late"
    late.mkdir()
    (late / "squeue").write_text(f"""#!/bin/sh
        until [ "$({shutil.which("squeue")} -h -o %T%N)" = COMPLETINGnode2 ]; do sleep 0.1; done
        exec {shutil.which("squeue")} "$@" """)
    (late / "squeue").chmod(0o755)
    daemon = Daemon(public, env={"PATH": f"{late}:{os.environ['PATH']}"})
    job = run_job(public, "srun true", "-pboth", "-N2")
    try:
        report = daemon.report(job)
    finally:
        gate.open()
    assert (report["request"]["nodes"], report["request"]["cpus"], report["complete"]) == (2, 2, False)
    assert "no recording from 1 of its 2 nodes" in report["verdict"]
