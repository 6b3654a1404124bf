# SPDX-License-Identifier: GPL-2.0-only
"""What users leave in a tmpfs costs the daemon and `ls` a bounded amount, and misleads neither."""

from daemons import *

DEEP = """
import os, sys
os.chdir(sys.argv[1])
open("data", "wb").write(bytes(1 << 20))
for _ in range(255):
    os.mkdir("d" * 250)
    os.chdir("d" * 250)
for number in range(int(sys.argv[2])):
    os.close(os.open(str(number), os.O_CREAT))
"""


@pytest.fixture
def tmpfs():
    """One of the test's own, which goes in one step however deep it is."""
    path = Path("/dev/shm/own")
    path.mkdir()
    output_of("mount", "-t", "tmpfs", "-o", "size=8M,nr_inodes=0", "tmpfs", path)
    yield path
    output_of("umount", "--lazy", path)
    path.rmdir()


def leftovers(daemon):
    return {row["name"]: row.get("job") for row in listing("--leftover", "--dir", daemon.directory)["segments"]}


def test_long_paths_cost_little_memory(public, tmpfs):
    count = 2000 if IN_GUEST else 20000
    daemon = Daemon(public)
    (public / "deep.py").write_text(DEEP)
    job = run_job(public, f"exec /usr/bin/python3 deep.py {tmpfs} {count}", user=ALICE)
    daemon.await_metric("leftover_bytes", MIB)
    peak_in_kib = int(daemon.status("VmHWM"))
    daemon.stop()
    daemon = Daemon(public)
    daemon.await_metric("leftover_bytes", MIB)
    report = daemon.report(run_job(public, f"exec head -c 8M /dev/zero >{tmpfs}/more", user=BOB), user=BOB)
    assert causes(report) == ["shm-full"] and f"job {job} " in report["findings"][0]["message"]
    # The ring counts twice, as it is mapped twice.
    assert max(peak_in_kib, int(daemon.status("VmHWM"))) < 150 << 10

    listed = shmwatch("ls", "-nP", "-o", "name", before=["prlimit", f"--data={100 * MIB}"])
    names = [name for name in listed.stdout.splitlines() if name.startswith(str(tmpfs))]
    assert len(names) == count + 2 and max(map(len, names)) < 4096, listed.stderr


def test_a_leftover_is_checked_by_its_name_alone(public, tmpfs):
    others = tmpfs / "others"
    others.mkdir()
    os.utime(others, (0, 0))
    daemon = Daemon(public)
    script = f"cd {tmpfs}; mkdir dir; for name in kept 'new\nline' dir/linked gone; do head -c 1M /dev/zero >\"$name\"; done"
    job = run_job(public, script, user=ALICE)
    daemon.await_metric("leftover_bytes", 4 * MIB)
    daemon.stop()
    (tmpfs / "gone").unlink()
    (tmpfs / "dir").rename(tmpfs / "moved")
    (tmpfs / "dir").symlink_to("moved")
    daemon = Daemon(public)
    until(lambda: daemon.metrics()["leftover_bytes"] == 2 * MIB, "it has looked again")
    assert others.stat().st_atime == 0
    assert leftovers(daemon)[f"{tmpfs}/new\\x0aline"] == job


def test_a_ledger_without_names_is_read(public, tmpfs):
    """As the first release wrote it."""
    (tmpfs / "old").write_bytes(bytes(MIB))
    status = (tmpfs / "old").stat()
    device = os.major(status.st_dev) << 20 | os.minor(status.st_dev)
    (public / "node1/state").mkdir(0o700, parents=True)
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    lines = f"{status.st_ino} {device} 0 77 4096\n{status.st_ino + 1} {device} 0 78 4096\n"
    (public / "node1/state/leftovers@node1").write_text(boot + lines)
    daemon = Daemon(public)
    until(lambda: daemon.metrics()["leftover_bytes"] == MIB, "it has found the file")
    assert leftovers(daemon)[f"{tmpfs}/old"] == "77"


@pytest.mark.slow
def test_ls_counts_what_it_has_no_room_for(tmpfs):
    count = 20000
    deep = tmpfs.joinpath(*["d" * 250] * 15)
    deep.mkdir(parents=True)
    subprocess.run(["xargs", "touch"], input="\n".join(map(str, range(count))), text=True, cwd=deep, check=True)
    (deep / "data").write_bytes(bytes(MIB))
    listed = shmwatch("ls", "-nP", "-o", "name")
    names = [name for name in listed.stdout.splitlines() if name.startswith(str(deep))]
    assert f"{deep}/data" in names and 0 < len(names) < count
    assert f"{count + 1 - len(names)} more files, which take 0 B, are not listed" in listed.stderr


@pytest.mark.slow
def test_one_users_files_do_not_hide_anothers_failure(public, tmpfs):
    count = 10_000 if IN_GUEST else 200_000
    daemon, gate = Daemon(public), Gate(public)
    gate.path.chmod(0o666)
    failing = run_job(public, f"{gate.script}; ./flood unlinks {count}; exit 7", user=BOB)
    leaver = run_job(public, f"cd {tmpfs}; echo >data; seq {count} | xargs touch", "--mem=500M", user=ALICE)
    until(lambda: job_field(leaver, "State") not in ("PENDING", "RUNNING"), "it has left its files")
    gate.open()
    daemon.await_metric("recorded_jobs_total", 2)
    report = daemon.report(failing, user=BOB)
    assert (report["outcome"], report["exit_status"]) == ("failed", 7)
    daemon.await_metric("leftover_bytes", PAGE)
