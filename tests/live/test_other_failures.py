# SPDX-License-Identifier: GPL-2.0-only
"""Failures of real programs that are not in the casebook: the rules must fit the mechanism."""

import sys

from casebook import *

pytestmark = pytest.mark.skipif(IN_GUEST, reason="real runtimes take too long under emulation")

SHARED = "from multiprocessing import Process, shared_memory as s; import os, socket, mmap, resource"


def python(code):
    return f"{sys.executable} -c {shlex.quote(SHARED + chr(10) + code)}"


def test_python_and_the_shell(jobs, node):
    node.add_other_host()
    tmpfs = node.small_tmpfs()
    early = """
block = s.SharedMemory(create=True, size=4096); block.unlink()
exit(os.system(f"{os.sys.executable} -c 'import multiprocessing.shared_memory as s; s.SharedMemory(\\"{block.name}\\")'") > 0)
"""
    twice = "a = socket.create_server(('127.0.0.1', 0)); socket.create_server(a.getsockname())"
    descriptors = "resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)); [os.memfd_create('x') for _ in range(99)]"
    memfds = """
kept = []
while True:
    fd = os.memfd_create("batch"); os.ftruncate(fd, 4 << 20); kept.append(mmap.mmap(fd, 0)); kept[-1].write(b"x" * (4 << 20))
"""
    causes = {
        jobs.add(python(early)): "not-shared",
        jobs.add(f"srun {python(twice)}"): "port-in-use",
        jobs.add(python("socket.create_connection(('10.78.1.2', 9000), timeout=1.5)")): "connect-timeout",
        jobs.add(python(descriptors)): "kernel-limit",
        jobs.add(f"set -e; trap 'rm {tmpfs}/copy' EXIT; head -c 9M /dev/zero >{tmpfs}/copy; echo copied"): "shm-full",
        jobs.add(f"ulimit -v 500000; {python('mmap.mmap(-1, 1 << 30)')}"): "kernel-limit",
        jobs.add(f"rm stale.lock; {python('1 / 0')}"): "program-error",
        jobs.add(python("block = s.SharedMemory(create=True, size=4096); block.unlink(); os.abort()")): "crash",
    }
    leak = jobs.add(f"exec {python(memfds)}", "--mem=100M")
    silent = jobs.add(f"srun -n2 {python('exit(3)')}", "-n2")
    jobs.run()
    for job, code in causes.items():
        job.assert_cause(code)
    leak.assert_piled_up_until_killed()
    silent.assert_no_cause()


def test_a_job_that_hangs_on_a_silent_address_until_it_is_cancelled(jobs, node):
    node.add_other_host()
    job = jobs.add(python("socket.create_connection(('10.78.1.2', 9000))"))
    jobs.start()
    until(lambda: "retrans:" in output_of("ss", "-ti", "state", "syn-sent"), "the SYN has been sent again")
    output_of("scancel", job.id)
    jobs.finish()
    job.assert_cause("connect-timeout", "10.78.1.2", "eth1", outcome="cancelled")
