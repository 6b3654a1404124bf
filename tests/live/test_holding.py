"""Joining late, adoption, samples, containers, huge pages, and a filesystem that has stalled."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from lab import *

JOB = 700
SIZE = 16 * PAGE
needs_exact_cgroup_counts = pytest.mark.skipif(KERNEL < (5, 13), reason="this kernel's memory.stat lags by 32 pages a CPU")


@pytest.fixture
def task(tree):
    yield tree.make(memory_jobs(tree)[0] / f"job_{JOB}/step_extern/user")
    shutil.rmtree("/dev/shm/held-part", ignore_errors=True)
    for path in Path("/dev/shm").glob("*held*"):
        path.unlink()
    output_of("ipcrm", "--all=shm")


def watch_job(directory, *options):
    return Watch(directory, "-j", JOB, *options, env=NO_SLURM)


def holds(rows):
    return sorted((row["name"], row["state"], row["how"], int(row["resident"])) for row in rows)


THINGS = ["map=/dev/shm/held", "open=/dev/shm/held-open", "deleted=/dev/shm/held-gone", "sem=/held"]
THINGS += ["anon", "memfd", "sysv=7", "listen", "connect"]


@pytest.mark.parametrize("way", ["joined", "adopted"])
def test_what_a_process_has_already_is_found(tmp_path, tree, task, way):
    if way == "joined":
        keeper = Keeper(*THINGS, before=tree.entering(task))
        watch = watch_job(tmp_path)
    else:
        keeper = Keeper(*THINGS)
        watch = watch_job(tmp_path)
        (task / "cgroup.procs").write_text(keeper.pid)
    watch.out.wait_for("connect_start")
    assert holds(watch.holders()) == [
        ("/dev/shm/held", "named", "mapping", SIZE // 4),
        ("/dev/shm/held-gone", "deleted", "mapping", SIZE // 4),
        ("/dev/shm/held-open", "named", "descriptor", SIZE // 4),
        ("/dev/shm/sem.held", "named", "mapping", PAGE),
        ("anon", "deleted", "mapping", SIZE // 4),
        ("memfd:kept", "deleted", "descriptor", SIZE // 4),
        ("sysv:0x00000007", "named", "mapping", SIZE // 4),
    ]
    os.unlink("/dev/shm/sem.held")
    keeper.end()
    tree.remove()
    rows = watch.finish()
    assert_well_formed(rows, JOB)
    assert column(rows, "detail", event="mmap") == ["existing"] * 5
    assert sorted(column(rows, "address", event="munmap")) == sorted(column(rows, "address", event="mmap"))
    assert column(rows, "detail", event="listen") == ["existing"]
    assert [(r["remote"], r["errno"], r["duration"]) for r in select(rows, event="connect")] == [
        ("10.77.0.9:9009", "ECANCELED", "")
    ]
    assert column(rows, "actor_job", event="unlink") == ["none"]
    assert sorted(column(rows, "name", event="free")) == ["/dev/shm/held-gone", "/dev/shm/sem.held", "anon", "memfd:kept"]
    assert not select(rows, event="create")


@needs_exact_cgroup_counts
def test_samples_follow_growth_and_count_a_segment_once(tmp_path, slurm):
    grow, end = Gate(tmp_path, "grow"), Gate(tmp_path, "end")
    # Each takes a line to touch all its pages, and ends with its input.
    keeper = f"({grow.script}; echo; {end.script}) | {workload('keeper')} deleted=/dev/shm/held anon"
    job = submit(tmp_path, keeper, "--mem=100")
    watch = Watch(tmp_path, "-j", job, "--interval=20ms")
    samples = Growing(tmp_path / "memory.csv")
    release(job)

    def sample_with(deleted):
        return until(lambda: select(samples.rows(), shmem_deleted=deleted, shmem=deleted), f"{deleted} are deleted")[0]

    assert sample_with(2 * SIZE // 4)["limit"] == str(100 << 20)
    grow.open()
    assert int(sample_with(2 * SIZE)["anon"]) > 0
    end.open()
    watch.finish()
    assert column(watch.table("segments"), "peak_resident") == [str(SIZE)] * 2


@needs_exact_cgroup_counts
def test_an_oom_kill_has_the_victims_share_and_the_others(tmp_path):
    script = f"{workload('keeper')} deleted=/dev/shm/held <gate & read _; exec {workload('hog')} 200"
    gate = Gate(tmp_path)
    watch = Watch(tmp_path, "run", "--mem=64M", "--interval=20ms", "--", "sh", "-c", script, cwd=tmp_path)
    gate.await_arrival()
    samples = Growing(tmp_path / "memory.csv")
    until(lambda: select(samples.rows(), shmem_deleted=SIZE // 4), "a sample has the keeper's segment")
    watch.tell()
    watch.finish(status=137)
    summary = watch.err.whole()
    assert "The job reached its memory limit of 64 MiB" in summary
    assert re.search(r"killed     hog \(pid \d+\): 6\d MiB private\n", summary)
    assert re.search(r"others     keeper \(pid \d+\): \d+ KiB private, 16 KiB shared", summary)
    assert holds(select(watch.table("holders"), comm="keeper")) == [("/dev/shm/held", "deleted", "mapping", SIZE // 4)]


CONTAINER = """
    mount -t tmpfs tmpfs session; cd session; mkdir upper work root
    mount -t overlay -o lowerdir=../image,upperdir=upper,workdir=work overlay root
    for directory in usr proc; do mount --rbind /$directory root/$directory; done
    mount --bind /dev/shm/held-part root/scratch; mount --bind "$(dirname "$0")" root/opt
    mount -t tmpfs tmpfs root/dev/shm
    cd root; pivot_root . mnt; umount -l mnt; cd /
    exec unshare --user --map-user=1000 --pid --fork --ipc /opt/keeper "$@"
"""


def test_a_container_as_apptainer_makes_it(tmp_path, tree, task):
    for name in "session image/usr image/proc image/opt image/mnt image/scratch image/dev/shm".split():
        (tmp_path / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64", "sbin"):
        (tmp_path / "image" / name).symlink_to(f"usr/{name}")
    os.mkdir("/dev/shm/held-part")
    watch = watch_job(tmp_path)
    inside = [*tree.entering(task), "env", "-C", tmp_path, "unshare", "--mount", "sh", "-ec", CONTAINER]
    things = ["map=/on-overlay", "deleted=/gone", "map=/dev/shm/private", "map=/scratch/bound", "sysv=7"]
    keeper = Keeper(*things, before=inside)
    outside = Keeper("sysv=7")
    assert keeper.pid == "1"
    rows = watch.holders()
    (pid,) = set(column(rows, "pid"))
    assert Path(f"/proc/{pid}/comm").read_text() == "keeper\n"
    names = ["/dev/shm/private", "/gone", "/on-overlay", "/scratch/bound", "sysv:0x00000007"]
    assert holds(rows) == [(name, "deleted" if name == "/gone" else "named", "mapping", SIZE // 4) for name in names]

    listed = listing("-j", JOB, env=NO_SLURM)["segments"]
    assert sorted(s["name"] for s in listed) == sorted({*names, "/dev/shm/held-part/bound"} - {"/scratch/bound"})
    assert [s["holders"][0]["pid"] for s in listed] == [int(pid)] * 5

    outside.end()
    output_of("ipcrm", "--shmem-key=7")
    os.unlink("/dev/shm/held-part/bound")
    os.rmdir("/dev/shm/held-part")
    keeper.end()
    # The kernel takes namespaces down in its own time.
    for name in names:
        watch.out.wait_for("free", name)
    tree.remove()
    rows = watch.finish()
    assert column(rows, "name", event="unlink", actor_job="none") == ["/dev/shm/held-part/bound"]
    assert set(column(rows, "uid", event="create")) == {"0"}
    assert set(column(watch.table("segments"), "state")) == {"freed"}


@pytest.mark.skipif(not IN_GUEST, reason="huge pages need a sysctl, which only a guest's may be changed")
def test_huge_pages(tmp_path, tree, task):
    huge = 2 << 20
    Path("/proc/sys/vm/nr_hugepages").write_text("8")
    watch = watch_job(tmp_path)
    mounted = after_mounting(f"mount -t hugetlbfs none /mnt; fallocate -l {huge} /mnt/file")
    keeper = Keeper("huge", before=[*tree.entering(task), *mounted])
    listed = listing()
    assert listed["hugetlb"] == 2 * huge
    assert {(s["name"], s["job"]) for s in listed["segments"] if s["kind"] == "hugetlb"} == {("anon", str(JOB)), ("/mnt/file", str(JOB))}
    keeper.end()
    watch.out.wait_for("free", "/mnt/file")
    tree.remove()
    rows = watch.finish()
    assert column(rows, "detail", event="create") == ["hugetlb"] * 2
    assert column(rows, "bytes", event="munmap") == [str(2 * huge)]
    assert column(rows, "resident", event="free") == [str(huge)] * 2


STUCK = """
import mmap, os, sys, threading
page = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 4096, mmap.MAP_PRIVATE)
kept = mmap.mmap(-1, 4096)
print(flush=True)
input()
threading.Thread(target=os.write, args=(os.open("/dev/shm/held-copy", os.O_WRONLY | os.O_CREAT), page)).start()
os.execv(sys.argv[1], ["stuck"])
"""


def test_a_stalled_filesystem_stalls_nothing(tmp_path, tree, task):
    dead = tmp_path / "dead"
    with fuse_server(dead) as server:
        output_of("mount", "-t", "tmpfs", "tmpfs", dead / "beyond")
        stuck = tree.start(task, sys.executable, "-c", STUCK, dead / "file", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stuck.stdout.readline()
        stop_answering(server)
        os.write(stuck.stdin.fileno(), b"\n")
        assert server.stdout.readline() == "a look-up is waiting\n"

        watch = watch_job(tmp_path, "--interval=20ms")
        assert "anon" in column(watch.holders(), "name", pid=stuck.pid)
        tree.run(task, "rm", "-f", "/mark")
        watch.out.wait_for("unlink", "/mark")
        result = shmwatch("ls", "-j", JOB, env=NO_SLURM)
        assert f"[{stuck.pid}]" in result.stdout and "beyond" in result.stderr
        watch.process.terminate()
        watch.finish()
