"""Random operations in several processes. At checkpoints, shmwatch's state must be the kernel's.

CHAOS_OPERATIONS and CHAOS_SEED make a longer or another run.
"""

import os
import random
import shutil
import signal
import subprocess
from collections import Counter

import pytest
from kernel_state import *
from lab import *

OPERATIONS = int(os.environ.get("CHAOS_OPERATIONS", 5000))
SEED = int(os.environ.get("CHAOS_SEED", 1))
BETWEEN_CHECKPOINTS = 250
CHECKPOINTS_PER_JOIN = 10 if IN_GUEST else 5  # starting beside a flood is slow under emulation
JOB = 900


class Observer:
    """Mappings are rebuilt from the events alone. The rest comes from --holders-csv."""

    def __init__(self, directory, *options):
        self.watch = Watch(directory, "-j", JOB, "-nP", "-o", "event", "--events=lost,mmap,munmap,fork", *options, env=NO_SLURM)
        self.events = Growing(directory / "events.csv")
        self.pages, self.parents, self.details = {}, {}, Counter()
        self.lost = 0

    def summary(self):
        """Ends the watch. Only its summary says why events were lost."""
        self.watch.process.terminate()
        return self.watch.err.whole()

    def replay(self, row):
        pid = int(row["pid"] or 0)
        if row["event"] == "lost":
            self.lost += int(row["detail"])
        elif row["event"] == "fork":
            self.parents[pid] = int(row["ppid"])
        else:
            self.details[row["detail"]] += 1
            start = int(row["address"], 16)
            for page in range(start, start + int(row["bytes"]), PAGE):
                if row["event"] == "mmap":
                    assert (pid, page) not in self.pages, f"a double: {row}"
                    self.pages[pid, page] = row["segment"]
                else:
                    # A child that borrows its parent's memory unmaps the parent's pages.
                    owner = pid if (pid, page) in self.pages else self.parents.get(pid, int(row["ppid"]))
                    assert self.pages.pop((owner, page), None) == row["segment"], f"a gap: {row}"

    def compare(self, kernel, saw_everything):
        rows = self.watch.holders()
        for row in self.events.rows():
            self.replay(row)
        keys = {row["segment"]: key_of_row(row) for row in rows}
        assert len(set(keys.values())) == len(keys), "a segment is counted twice"
        assert {place: keys.get(segment) for place, segment in self.pages.items()} == kernel.pages
        assert {(int(row["pid"]), key_of_row(row)) for row in select(rows, how="descriptor")} == kernel.descriptors
        ours = {key_of_row(r): Segment(int(r["bytes"]), int(r["resident"]), r["state"] == "named") for r in rows}
        # What lay unheld before shmwatch came is not known to be the job's.
        due = kernel.segments.keys() if saw_everything else kernel.held | ours.keys()
        assert ours == {key: kernel.segments.get(key) for key in due}
        for row in select(rows, kind="posix", state="named"):
            assert row["name"] in kernel.names[key_of_row(row)]


class Chaos:
    def __init__(self, tree, seed):
        self.directory = Path("/dev/shm/chaos")
        self.directory.mkdir()
        self.tree, self.seed = tree, seed

    def start(self):
        self.process = self.tree.start(
            memory_jobs(self.tree)[0] / f"job_{JOB}/step_batch/user",
            workload("chaos"), str(self.seed), workload("chaos_worker"),
            cwd=self.directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1,
        )  # fmt: skip

    def begin(self, count):
        self.process.stdin.write(f"{count}\n")

    def finish(self):
        self.pids = [int(pid) for pid in self.process.stdout.readline().split(":")[1].split()]

    def do(self, count):
        self.begin(count)
        self.finish()
        return KernelState(self.pids, self.directory)

    def end(self):
        self.process.stdin.close()
        self.process.stdout.read()  # until the last worker has gone
        shutil.rmtree(self.directory)
        output_of("ipcrm", "--all=shm")


@pytest.fixture
def chaos(tree):
    chaos = Chaos(tree, SEED)
    yield chaos
    chaos.end()


def test_watching_from_the_start(tmp_path, chaos):
    observer = Observer(tmp_path, "--interval=50ms")
    chaos.start()
    for _ in range(OPERATIONS // BETWEEN_CHECKPOINTS):
        observer.compare(chaos.do(BETWEEN_CHECKPOINTS), saw_everything=True)
    assert observer.lost == 0, observer.summary()
    # A snapshot has nothing to put right, but may overtake a call that has yet to return.
    assert observer.details.pop("existing", 0) + observer.details.pop("unseen", 0) <= 2
    assert observer.details.keys() == {"mmap", "shmat", "fork", "mremap", "munmap", "shmdt", "exit", "exec", "replaced"}


def test_joining_in_the_midst_of_it(tmp_path, chaos):
    dice, details = random.Random(SEED), set()
    chaos.start()
    for _ in range(OPERATIONS // (CHECKPOINTS_PER_JOIN * BETWEEN_CHECKPOINTS)):
        chaos.do(dice.randrange(200, 1000))
        chaos.begin(-1)
        observer = Observer(tmp_path)
        observer.watch.out.wait_for("munmap", times=50)
        chaos.begin(0)
        chaos.finish()
        chaos.finish()
        observer.compare(chaos.do(0), saw_everything=False)
        for _ in range(CHECKPOINTS_PER_JOIN):
            observer.compare(chaos.do(BETWEEN_CHECKPOINTS), saw_everything=False)
        assert observer.lost == 0, observer.summary()
        observer.watch.process.terminate()
        observer.watch.process.wait()
        details |= observer.details.keys()
    assert "existing" in details


def test_a_resync_after_a_loss(tmp_path, chaos):
    observer = Observer(tmp_path, "--ring-size=64k")
    chaos.start()
    chaos.do(100)
    for _ in range(OPERATIONS // 600):
        observer.watch.process.send_signal(signal.SIGSTOP)
        kernel = chaos.do(550)
        observer.watch.process.send_signal(signal.SIGCONT)
        observer.compare(kernel, saw_everything=False)
        observer.compare(chaos.do(50), saw_everything=False)
    assert observer.lost > 0 and {"existing", "unseen"} <= observer.details.keys()
