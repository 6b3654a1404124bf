"""shmwatch ls."""

import os
import re
import shutil

import pytest
from lab import *

SIZE = 16 * PAGE
HERE = "/dev/shm/ls"


@pytest.fixture
def node(tmp_path, slurm):
    """A job that holds things, an outsider that shares one, and what earlier ones left."""
    os.mkdir(HERE)
    gate = Gate(tmp_path)
    things = f"map={HERE}/shared deleted={HERE}/gone memfd sysv=7"
    job = submit(tmp_path, f"srun sh -c '{workload('keeper')} {things} <gate'")
    release(job)
    gate.await_arrival()
    pid = until(lambda: (tmp_path / "job.out").read_text().strip(), "it has hold of them")
    outsider = Keeper(f"map={HERE}/shared")
    Keeper("sysv=8").end()
    for number in range(5):
        Path(f"{HERE}/psm_{0xA1B2C3D4 * (number + 1) % 2**32:08x}").write_bytes(b"x" * 2 * SIZE)
    Path(f"{HERE}/\033evil|").touch()
    os.link(f"{HERE}/shared", f"{HERE}/shared-too")
    os.chown(f"{HERE}/shared", NOBODY, NOBODY)
    yield job, int(pid), int(outsider.pid)
    os.close(gate.fd)
    end_jobs()
    shutil.rmtree(HERE)
    output_of("ipcrm", "--all=shm")


def test_every_segment_is_listed_once_with_its_holders(node):
    job, pid, outsider = node
    files_before = sorted(os.listdir(HERE))
    listed = listing()
    segments = listed["segments"]
    assert [s["resident"] for s in segments] == sorted((s["resident"] for s in segments), reverse=True)
    assert listed["resident"] == sum(s["resident"] for s in segments if s["kind"] != "hugetlb")
    assert listed["unexplained"] == max(0, listed["shmem"] - listed["resident"])
    ours = {
        s["name"].removesuffix("-too"): (s["kind"], s["state"], s["owner"], s.get("job"), [h["pid"] for h in s["holders"]])
        for s in segments
        if (s["bytes"], s["resident"]) == (SIZE, SIZE // 4)
    }
    assert ours == {
        f"{HERE}/shared": ("posix", "named", "nobody", job, [pid, outsider]),
        f"{HERE}/gone": ("posix", "deleted", "root", job, [pid]),
        "memfd:kept": ("memfd", "deleted", "root", job, [pid]),
        "sysv:0x00000007": ("sysv", "named", "root", job, [pid]),
        "sysv:0x00000008": ("sysv", "named", "root", None, []),
    }
    assert sum("shared" in s["name"] for s in segments) == 1

    table = shmwatch("ls").stdout
    assert re.search(rf"\n *640 KiB +640 KiB +5 posix +named +root +nobody +{HERE}/psm_\*\n", table)
    assert re.search(rf"{job} +keeper\[{pid}\] \+1 ", table)
    assert "\033" not in table and "is unexplained" in table
    assert shmwatch("ls", "--all").stdout.count("psm_") == 5

    leftover = shmwatch("ls", "--leftover", "-nP", "-o", "Name,holders").stdout.splitlines()
    assert {f"{HERE}/\\x1bevil\\x7c|0", "sysv:0x00000008|0"} <= set(leftover)
    assert not any("shared" in line or "0x00000007" in line for line in leftover)
    assert sum("psm_" in line for line in leftover) == 5

    assert len(listing("-j", f"{job}.0")["segments"]) == 4
    assert listing("-j", f"{job}.batch")["segments"] == []
    unknown = shmwatch("ls", "-j", 999999)
    assert (unknown.returncode, unknown.stdout) == (1, "") and "does not know" in unknown.stderr
    assert sorted(os.listdir(HERE)) == files_before


def test_without_a_daemon_a_running_jobs_file_is_known_by_its_pages(tmp_path, slurm):
    """The step that wrote it has ended, and so has that step's cgroup."""
    staged, gate = Path("/dev/shm/staged"), Gate(tmp_path)
    job = submit(tmp_path, f"srun dd if=/dev/zero of={staged} bs=1M seek=1 count=1; {gate.script}")
    release(job)
    gate.await_arrival()
    try:
        assert column(listing("-j", job)["segments"], "job", name=staged) == [job]
        assert not select(listing("--leftover")["segments"], name=staged)
        assert staged.stat().st_blocks * 512 == 1 << 20
        gate.open()
        until(lambda: select(listing("--leftover")["segments"], name=staged), "the job has left it")
    finally:
        staged.unlink()
