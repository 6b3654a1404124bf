"""Real cgroups and processes in the layouts that the lab's Slurm does not make itself."""

import os
import subprocess

import pytest
from lab import *

UNIFIED = CGROUPS if IS_V2 else CGROUPS / "unified"
SLUID = "sEKNKTV3WPV500"
JOB = 4000000123  # a federation's ids pass INT_MAX


def v1(controller, parent, daemon, task):
    skip = pytest.mark.skipif(IS_V2, reason="this kernel is booted without cgroup v1")
    return pytest.param(CGROUPS / controller / parent, "job_{}", daemon, task, marks=skip, id=controller)


def v2(name, parent, directory, task):
    skip = pytest.mark.skipif(not UNIFIED.exists(), reason="this kernel is booted without cgroup v2")
    return pytest.param(UNIFIED / parent, directory, "step_batch/slurm", task, marks=skip, id=name)


LAYOUTS = [
    v1("freezer", "slurm/uid_1000", ".", "step_batch"),
    v1("memory", "slurm_n7/uid_1000", None, "step_batch/task_0"),
    v2("upstream", "test.slice/slurmstepd.scope", "job_{}", "step_batch/user/task_special"),
    v2("sluid", "box/a-b.slice/n7_slurmstepd.scope", None, "step_batch/user/task_0"),
]


@pytest.mark.parametrize("early", [True, False], ids=["waiting", "joining"])
@pytest.mark.parametrize("parent, directory, daemon, task", LAYOUTS)
def test_the_job_is_found(tmp_path, tree, parent, directory, daemon, task, early):
    ours = parent / (directory.format(JOB) if directory else SLUID)
    other = parent / (directory.format(JOB // 10) if directory else "sEKNKTV3WPV501")

    def start_jobs():
        for path, job in ((other, JOB // 10), (ours, JOB)):
            tree.make(path / task)
            if daemon:
                tree.start_daemon(path / daemon, f"slurmstepd: [{job}.batch]")

    if not early:
        start_jobs()
    watch = Watch(tmp_path, "-j", JOB, env=NO_SLURM)
    assert watch.greeting.startswith("shmwatch: waiting" if early else "shmwatch: watching")
    if early:
        start_jobs()
    tree.run(other / task, "rm", "-f", "/mark-other")
    tree.run(ours / task, "rm", "-f", "/mark-ours")
    tree.remove()
    rows = watch.finish()
    assert_well_formed(rows, JOB)
    assert [(row["step"], row["name"]) for row in select(rows, event="unlink")] == [("batch", "/mark-ours")]


@pytest.mark.skipif(not UNIFIED.exists(), reason="this kernel is booted without cgroup v2")
def test_a_typed_sluid_and_a_step_with_components(tmp_path, tree):
    job = UNIFIED / "test.slice/slurmstepd.scope" / SLUID
    watch = Watch(tmp_path, "-j", SLUID.lower().replace("0", "o") + ".2", env=NO_SLURM)
    tree.start_daemon(job / "step_2+1/slurm", "slurmstepd: [77.2+1]")
    tree.run(job / "step_1/user/task_0", "rm", "-f", "/mark-1")
    tree.run(job / "step_2+1/user/task_0", "rm", "-f", "/mark-2")
    tree.remove()
    rows = watch.finish()
    assert [(r["job"], r["step"], r["name"]) for r in select(rows, event="unlink")] == [("77", "2+1", "/mark-2")]


@pytest.mark.skipif(not UNIFIED.exists(), reason="this kernel is booted without cgroup v2")
def test_a_job_ends_although_slurmstepd_leaves_its_cgroups_behind(tmp_path, tree):
    step = UNIFIED / "test.slice/slurmstepd.scope/job_78/step_batch"
    (tmp_path / "slurmstepd").symlink_to("/bin/sh")
    watch = Watch(tmp_path, "-j", 78, env=NO_SLURM)
    daemon = tree.start_daemon(step / "slurm", "slurmstepd: [78.batch]", tmp_path / "slurmstepd")
    tree.run(step / "user/task_0", "rm", "-f", "/mark")
    daemon.kill()
    assert column(watch.finish(), "event") == ["job_start", "exec", "unlink", "exit", "job_end"]


def limit_memory(cgroup, files, size):
    for limit in filter(Path.exists, (cgroup / name for name in files)):
        limit.write_text(size)
    if IS_V2:
        (cgroup / "memory.swap.max").write_text("0")


def test_a_limit_is_blamed_although_memory_is_freed_before_the_kill(tmp_path, tree):
    parent, limits = memory_jobs(tree)
    if IS_V2:
        (parent / "cgroup.subtree_control").write_text("+memory")
    job = tree.make(parent / "job_503")
    limit_memory(job, limits, "200M")
    watch = Watch(tmp_path, "-j", 503, env=NO_SLURM)
    tasks = job / "step_batch/user"
    on_first, on_last = (["taskset", "--cpu-list", str(pick(os.sched_getaffinity(0)))] for pick in (min, max))
    other = tree.start(tasks, *on_first, workload("free_at_oom"), job, "40", stdout=subprocess.PIPE)
    assert other.stdout.readline() == "ready\n"
    assert tree.start(tasks, *on_last, workload("hog"), "400").wait(TIMEOUT) == -9
    tree.remove()
    assert set(column(watch.finish(), "detail", event="oom_kill")) == {"job"}


def test_an_oom_kill_that_another_job_sets_off(tmp_path, tree):
    parent, limits = memory_jobs(tree)
    limit_memory(parent, limits, "100M")
    watch = Watch(tmp_path, "-j", "501,502", env=NO_SLURM)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    victim = tree.start(parent / "job_501/step_batch/user", workload("hog"), "75", **pipes)
    victim.stdout.readline()
    tree.start(parent / "job_502/step_batch/user", workload("hog"), "35", **pipes).stdout.readline()
    assert victim.wait(TIMEOUT) == -9
    tree.remove()
    (kill,) = select(watch.finish(), event="oom_kill")
    assert (kill["job"], kill["pid"], kill["detail"]) == ("501", str(victim.pid), "ancestor")
    assert 70 << 20 < int(kill["resident"]) < 85 << 20


def test_a_cgroup_that_a_user_names_is_no_job(tmp_path, tree):
    parent, _ = memory_jobs(tree)
    os.chown(parent, NOBODY, NOBODY)

    def forge(job):
        step = parent / f"job_{job}/step_batch"
        subprocess.run(["mkdir", "-p", step], check=True, user=NOBODY)
        tree.made += [step.parent, step]
        return step

    before = forge(601)
    watch = Watch(tmp_path, "-j", "601,602", env=NO_SLURM)
    for step in (before, forge(602)):
        tree.run(step, "rm", "-f", "/mark")
    watch.process.terminate()
    assert watch.finish() == []
    assert "job 601 had not started" in watch.err.whole()
