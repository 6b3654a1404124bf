"""Mixed load on a shmwatch built with ASan and UBSan: `make test-soak`."""

from lab import *

SECONDS = int(os.environ.get("SHMWATCH_SOAK_SECONDS", 0))
# ASan's own memory would pass for growth: the freed blocks that it holds back, and the stack of
# each allocation, which it keeps for ever. Without frame pointers, only two frames of it are true.
SANITIZER = {"ASAN_OPTIONS": "quarantine_size_mb=8:malloc_context_size=2"}


def resident_kib(pid):
    return next(int(line.split()[1]) for line in open(f"/proc/{pid}/status") if line.startswith("RssAnon"))


@pytest.mark.skipif(not SECONDS, reason="run by `make test-soak`")
def test_memory_stays_flat(tmp_path):
    load = f"{workload('flood')} mixed & {workload('segments')}; {workload('unlinks')}; sleep 5; kill $!; wait"
    outputs = [f"--{name}=/dev/null" for name in "csv jsonl segments-csv connections-csv processes-csv perfetto".split()]
    command = [BUILD / "sanitized/shmwatch", "run", *outputs, f"--record={tmp_path}/recording", "--"]
    script = f"while [ ! -e stop ]; do (cd $(mktemp -dp .); {load}) >/dev/null 2>&1; done"
    with subprocess.Popen([*command, "sh", "-c", script], cwd=tmp_path, env={**os.environ, **SANITIZER}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watch:
        sizes = []
        for _ in range(10):
            time.sleep(SECONDS / 10)  # the length of the test, and no wait for anything
            sizes.append(resident_kib(watch.pid))
        (tmp_path / "stop").touch()
        report = watch.stderr.read().decode()
    Path("/dev/shm/flood").unlink(missing_ok=True)
    print("resident KiB:", sizes)
    assert watch.returncode == 0 and "Warning" not in report, report
    assert max(sizes[5:]) <= 1.1 * max(sizes[:5])
