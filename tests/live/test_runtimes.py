"""Real runtimes under Slurm, watched by shmwatch and by strace in one run. The two must agree."""

import re
import shutil
import sys
from collections import Counter

import pytest
from lab import *

pytestmark = [pytest.mark.slow, pytest.mark.skipif(IN_GUEST, reason="these take too long under emulation")]

CALLS = "mmap,munmap,ftruncate,unlink,unlinkat,shmctl,connect"
SEGMENT = r"\d+<(/dev/shm/[^>]*|/memfd:[^>]*)>(?:\(deleted\))?"


def whole_pages(length):
    return -(-int(length) // PAGE) * PAGE


class Trace:
    """What strace saw. Its files are of threads, so nothing here goes by pid."""

    def __init__(self, directory):
        self.maps, self.unmaps, self.sizes, self.unlinks, self.connects = (Counter() for _ in range(5))
        self.segment_unmaps = Counter()
        for file in directory.glob("trace.*"):
            self.mapped = set()
            for line in file.read_text(errors="replace").splitlines():
                self.read(line)

    def read(self, line):
        if found := re.match(rf"mmap\(\w+, (\d+), [\w|]+, MAP_SHARED[\w|]*, (?:{SEGMENT}|-1), \w+\) += (0x\w+)", line):
            self.maps[found[3], whole_pages(found[1])] += 1
            self.mapped.add(found[3])
        elif found := re.match(r"munmap\((\w+), (\d+)\) += 0", line):
            self.unmaps[found[1], whole_pages(found[2])] += 1
            if found[1] in self.mapped:
                self.mapped.remove(found[1])
                self.segment_unmaps[found[1], whole_pages(found[2])] += 1
        elif found := re.match(rf"ftruncate\({SEGMENT}, (\d+)\) += 0", line):
            self.sizes[found[1], found[2]] += 1
        elif found := re.match(r'unlink(?:at)?\((?:\w+<(.*?)>, )?"(.*)"(?:, 0)?\) += (?:0|-1 (\w+))', line):
            self.unlinks[os.path.join(found[1] or "", found[2]), found[3] or ""] += 1
        elif re.match(r"shmctl\(\d+, IPC_RMID, \w+\) += 0", line):
            self.unlinks["sysv:0x00000000", ""] += 1
        elif found := re.match(r"connect\(\d+<TCP.*sin6?_port=htons\((\d+)\)", line):
            self.connects[found[1]] += 1


def commands():
    workloads = SOURCE / "tests/workloads"
    mpirun = "mpirun --allow-run-as-root --oversubscribe --bind-to none -np 3"
    return {
        "openmpi": ("mpirun", f"{mpirun} {sys.executable} {workloads}/exchange.py", "segment"),
        "python": ("strace", f"{sys.executable} {workloads}/shared_memory.py", "psm_"),
        "julia": ("julia", f"julia {workloads}/shared_arrays.jl", "/jl"),
    }


@pytest.mark.parametrize("runtime", commands())
def test_the_timeline_agrees_with_strace(tmp_path, slurm, runtime):
    program, command, typical_name = commands()[runtime]
    need(shutil.which(program), f"{program} in PATH")
    script = f"TMPDIR={tmp_path} exec strace -ff -yy --seccomp-bpf -o trace -e trace={CALLS} {command}"
    job = submit(tmp_path, script, "-n3", "--mem=3G")
    watch = Watch(tmp_path, "-j", job)
    release(job)
    rows = watch.finish()
    assert job_field(job, "State") in ("COMPLETED", "COMPLETING"), (tmp_path / "job.out").read_text()
    assert_well_formed(rows, job)
    trace = Trace(tmp_path)

    def ranges(**wanted):
        return Counter((row["address"], int(row["bytes"])) for row in select(rows, **wanted))

    assert len({row["pid"] for row in select(rows, event="mmap") if typical_name in row["name"]}) >= 3
    assert ranges(event="mmap", detail="mmap") == trace.maps
    # strace shows a munmap to be a segment's only if that thread had mapped it, and did not inherit it.
    assert trace.segment_unmaps <= ranges(event="munmap", detail="munmap") <= trace.unmaps
    assert ranges(event="munmap") == ranges(event="mmap")
    assert not trace.sizes - Counter((row["name"], row["bytes"]) for row in select(rows, event="resize"))
    assert Counter((row["name"], row["errno"]) for row in select(rows, event="unlink")) == trace.unlinks
    assert Counter(remote.rsplit(":")[-1] for remote in column(rows, "remote", event="connect")) == trace.connects
    assert set(column(watch.table("segments"), "state")) == {"freed"}
