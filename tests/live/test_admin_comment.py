# SPDX-License-Identifier: GPL-2.0-only
"""shmwatch epilog --comment, with Slurm's real accounting."""

import socket

from epilogs import *


def await_port(port):
    def is_open():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    until(is_open, f"port {port} is open")


@pytest.fixture
def accounting(tmp_path):
    """Gives the lines for slurm.conf."""
    need(shutil.which("mariadbd") and shutil.which("slurmdbd"), "MariaDB and slurmdbd")
    common = ["--no-defaults", "--user=root", f"--datadir={tmp_path}/database", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
    (tmp_path / "database").mkdir()
    settings = ["DbdHost=node1", "SlurmUser=root", "StorageType=accounting_storage/mysql", "StorageHost=127.0.0.1", f"PidFile={tmp_path}/pid"]
    (LAB / "slurmdbd.conf").touch(0o600)
    (LAB / "slurmdbd.conf").write_text("\n".join([*settings, ""]))
    database = ["mariadbd", *common, "--skip-grant-tables", "--bind-address=127.0.0.1", f"--socket={tmp_path}/socket"]
    with contextlib.ExitStack() as undo:
        for command, port in ((database, 3306), (["slurmdbd", "-D"], 6819)):
            server = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            undo.callback(server.wait)
            undo.callback(server.kill)
            await_port(port)
        yield ["AccountingStorageType=accounting_storage/slurmdbd", "AccountingStorageHost=localhost"]


def comments_of(job):
    return output_of("sacct", "-nPX", "-j", job, "-o", "AdminComment%0").split("\n")


@pytest.mark.slow
@pytest.mark.skipif(IN_GUEST, reason="nothing in it depends on the kernel")
def test_the_cause_is_added_and_nothing_is_overwritten(public, accounting, site):
    Daemon(public)
    site([install_epilog(public, "--comment"), *accounting])
    jobstats = "JS1:H4sIACj7KWIC/1XNQQrCMBCF4bvMOkon"
    plain, noted, encoded = (run_job(public, "exec ./hog 200", "--hold") for _ in range(3))
    output_of("scontrol", "update", f"jobid={noted}", "AdminComment=ticket 17")
    output_of("scontrol", "update", f"jobid={encoded}", f"AdminComment={jobstats}")
    release(f"{plain},{noted},{encoded}")
    # The last task has the array's own id.
    array = run_job(public, "case $SLURM_ARRAY_TASK_ID in 1) ./hog 200;; 3) ./endings null fails;; esac", "--array=1-3")
    for job in (plain, noted, encoded, array):
        await_end(job)
    log = (public / "epilog.log").read_text()
    assert [comments_of(job) for job in (plain, noted, encoded)] == [["shmwatch:oom-kill"], ["ticket 17 shmwatch:oom-kill"], [jobstats]], log
    assert [comments_of(f"{array}_{task}") for task in (1, 2, 3)] == [["shmwatch:oom-kill"], [""], ["shmwatch:crash"]], log
    assert f"job {encoded}: its cause is not put in AdminComment: it has another program's text" in log
    run_epilog(public, plain, "--comment")
    assert comments_of(plain) == ["shmwatch:oom-kill"]


def test_without_accounting_it_says_so_and_still_writes_the_output(public):
    daemon = Daemon(public)
    job = run_job(public, "exec ./hog 200")
    daemon.report(job)
    assert re.search("not put in AdminComment: .*accounting storage is disabled", run_epilog(public, job, "--comment").stderr)
    assert "\nCause: oom-kill\n" in (public / f"{job}.out").read_text()
