"""What befalls shmwatch, or the machine under it, does not befall the job."""

import re

from daemons import *

DAY = 86400


def test_a_reader_that_has_stopped_does_not_hold_up_the_job(tmp_path):
    count = 20000
    script = f"{workload('flood')} unlinks {count}; : >done"
    command = [SHMWATCH, "run", "--ring-size=64k", "--csv=-", "--", "sh", "-c", script]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, cwd=tmp_path) as watch:
        until((tmp_path / "done").exists, "the job has ended")
        rows = list(csv.DictReader(watch.stdout))
    lost = sum(map(int, column(rows, "detail", event="lost")))
    processes_rows, job_rows = 2 + 3, 2
    assert watch.returncode == 0 and lost > 0
    assert len(rows) - len(select(rows, event="lost")) + lost == count + processes_rows + job_rows


def test_after_sigkill_the_job_goes_on_and_nothing_stays_in_the_kernel(tmp_path):
    gate = Gate(tmp_path)
    watch = Watch(tmp_path, "run", "--mem=64M", "--", "sh", "-c", f"{gate.script}; : >done", cwd=tmp_path)
    gate.await_arrival()
    held = "".join(path.read_text() for path in Path(f"/proc/{watch.process.pid}/fdinfo").iterdir())
    objects = set(re.findall(r"^(prog|map)_id:\s+(\d+)", held, re.MULTILINE))
    assert objects and cgroups_named("shmwatch-??????")
    watch.process.kill()

    def exists(kind, number):
        return subprocess.run(["/usr/sbin/bpftool", kind, "show", "id", number], capture_output=True).returncode == 0

    until(lambda: not any(exists(*one) for one in objects), "its programs and maps have gone")
    gate.open()
    until((tmp_path / "done").exists, "the job has ended")
    until(lambda: not cgroups_named("shmwatch-??????"), "its cgroup has gone")


@pytest.mark.slow
def test_eight_instances_see_the_same(tmp_path_factory, slurm):
    job = submit(tmp_path_factory.mktemp("job"), f"{workload('segments')}; {workload('unlinks')}")
    watches = [Watch(tmp_path_factory.mktemp("watch"), "-j", job) for _ in range(8)]
    release(job)
    keys = "pid event name address bytes remote errno status".split()
    seen = [sorted([row[key] for key in keys] for row in watch.finish() if row["event"] != "free") for watch in watches]
    assert len(seen[0]) > 50 and seen == [seen[0]] * 8


# The counter of pids is that of the lab's own namespace. Slurm's threads draw on it too.
REUSE = """
    make() { mount -t tmpfs tmpfs /mnt; sh -c 'echo x >/mnt/file; exit $0' $1 & wait $!; stat -c %d:%i /mnt/file >>inodes; umount /mnt; }
    make 3; first=$!
    until echo $((first - 1)) >/proc/sys/kernel/ns_last_pid; sh -c "[ \\$\\$ = $first ] && exit 4"; [ $? = 4 ]; do :; done
    make 5; echo $first >pid
"""


def test_a_reused_pid_or_inode_number_is_a_new_process_or_segment(tmp_path):
    watch = Watch(tmp_path, "run", "--", "unshare", "--mount", "sh", "-c", REUSE, cwd=tmp_path)
    rows = watch.finish()
    first, second = (tmp_path / "inodes").read_text().split()
    # An older kernel has one counter of inodes for every tmpfs.
    assert first.split(":")[1] == second.split(":")[1] or KERNEL < (5, 9)
    assert len(set(column(rows, "segment", event="create"))) == 2
    assert column(watch.table("segments"), "state") == ["freed"] * 2
    statuses = column(watch.table("processes"), "status", pid=(tmp_path / "pid").read_text().strip())
    assert (statuses[0], statuses[-1]) == ("3", "4")


def step_clock(by):
    time.clock_settime(time.CLOCK_REALTIME, time.time() + by)


@pytest.fixture
def clock():
    if not IN_GUEST:
        pytest.skip("only a guest's clock may be set")
    offset = time.time() - time.monotonic()
    yield
    step_clock(offset - (time.time() - time.monotonic()))


def test_a_clock_stepped_back_leaves_a_watch_in_order(tmp_path, clock):
    watch = Watch(tmp_path, "run", "--", "sh", "-c", "read _; rm -f /mark")
    watch.out.wait_for("exec")
    step_clock(-DAY)
    watch.tell()
    rows = watch.finish()
    assert_well_formed(rows, 0)
    assert select(rows, name="/mark") and 0 < float(rows[-1]["elapsed"]) < DAY / 2


def test_the_daemon_dates_a_job_by_the_clock_as_it_is_then(public, tree, clock):
    daemon = Daemon(public, "--no-squeue")
    step_clock(DAY)
    before = time.time()
    tree.run(memory_jobs(tree)[0] / "job_801/step_batch/user", "rm", "-f", "/mark")
    after = time.time()
    tree.remove()
    daemon.await_row(801, name="/mark")
    assert before <= seconds(select(daemon.rows(801), name="/mark")[0]) <= after
