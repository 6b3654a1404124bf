"""Real Julia's SharedArrays, leaking until the job is killed."""

import re
import shutil

import pytest
from lab import *

pytestmark = [pytest.mark.slow, pytest.mark.skipif(IN_GUEST, reason="Julia takes too long under emulation")]


def test_retained_arrays_are_followed_to_the_oom_kill(tmp_path, slurm):
    julia = need(shutil.which("julia"), "julia in PATH")
    job = submit(tmp_path, f"{julia} {SOURCE}/tests/workloads/retained.jl", "-n3", "--mem=1500M")
    watch = Watch(tmp_path, "-j", job)
    release(job)
    rows = watch.finish()
    assert_well_formed(rows, job)
    until_kill = rows[: rows.index(select(rows, event="oom_kill")[0])]
    names = [name for name in column(until_kill, "name", event="unlink") if re.match("/dev/shm/jl", name)]
    assert len(names) >= 5
    for name in names:
        life = select(until_kill, name=name)
        assert (life[0]["event"], column(life, "bytes", event="resize")) == ("create", [str(64 << 20)])
        assert len(set(column(life, "pid", event="mmap"))) == 3
        assert not select(life, event="free")
    assert column(rows, "resident", event="free", name=names[0]) == [str(64 << 20)]
    for event in ("create", "mmap", "unlink"):
        watch.out.wait_for(event, names[0])
    watch.out.wait_for("oom_kill", "julia")
