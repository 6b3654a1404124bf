"""Healthy jobs raise no alarm, however odd their traces."""

import importlib.util
import shutil
import sys

from casebook import *

not_in_guests = pytest.mark.skipif(IN_GUEST, reason="real runtimes take too long under emulation")


def test_harmless_things_are_never_blamed(jobs):
    everything = case("harmless", "everything", "healthy")
    completed = jobs.add(everything, "--mem=64M")
    failed_later = jobs.add(f"{everything} && /bin/false", "--mem=64M")
    jobs.run()
    assert {"ENOENT", "EEXIST", "ECONNREFUSED", "EADDRINUSE"} <= set(completed.saw("errno"))
    completed.assert_healthy()
    assert failed_later.saw("status", event="exit", comm="false") == ["1"]
    failed_later.assert_no_cause()


def test_a_job_cancelled_while_healthy_has_no_finding(jobs):
    job = jobs.add(f"{case('network', 'no-server', 'healthy')} && exec {case('memory', 'hold', 'healthy', 8)}")
    jobs.start()
    job.gate.await_arrival()
    output_of("scancel", job.id)
    jobs.finish()
    job.assert_status("SIGTERM")
    job.assert_no_cause("cancelled")
    assert job.codes("warning", "note") == []


def assert_shares_without_alarm(jobs, command, typical_name):
    job = jobs.add(f"TMPDIR=$PWD {command}", "-n3", "--mem=3G")
    jobs.run()
    job.assert_healthy()
    assert len({row["pid"] for row in select(job.rows, event="mmap") if typical_name in row["name"]}) >= 3


@not_in_guests
@pytest.mark.slow
def test_julia(jobs):
    julia = need(shutil.which("julia"), "julia in PATH")
    assert_shares_without_alarm(jobs, f"{julia} {WORKLOADS}/shared_arrays.jl", "/jl")


@not_in_guests
@pytest.mark.slow
def test_open_mpi(jobs):
    mpirun = need(shutil.which("mpirun.openmpi"), "Open MPI")
    options = "--allow-run-as-root --oversubscribe --bind-to none -np 3"
    assert_shares_without_alarm(jobs, f"{mpirun} {options} {sys.executable} {WORKLOADS}/exchange.py", "segment")


@not_in_guests
@pytest.mark.slow
def test_mpich(jobs, tmp_path):
    compiler = need(shutil.which("mpicc.mpich"), "MPICH")
    output_of(compiler, WORKLOADS / "mpi/exchange.c", "-o", tmp_path / "exchange")
    assert_shares_without_alarm(jobs, f"mpirun.mpich -np 3 {tmp_path}/exchange", "/dev/shm/")


@not_in_guests
def test_python_multiprocessing(jobs):
    command = f"{sys.executable} {WORKLOADS}/shared_memory.py && {sys.executable} {WORKLOADS}/queue_and_array.py"
    assert_shares_without_alarm(jobs, command, "/pym-")


@not_in_guests
@pytest.mark.slow
def test_a_pytorch_data_loader(jobs):
    need(importlib.util.find_spec("torch"), "PyTorch")
    assert_shares_without_alarm(jobs, f"{sys.executable} {WORKLOADS}/data_loader.py", "/torch_")
