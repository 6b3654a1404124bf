# SPDX-License-Identifier: GPL-2.0-only
"""The RPM's unit on a node that tests/lab/systemd.sh has booted. The tests build on each other."""

import re

from daemons import *

pytestmark = pytest.mark.skipif(not os.environ.get("SHMWATCH_SYSTEMD"), reason="needs the guest of `matrix.sh systemd`")


def unit(name, key):
    return output_of("systemctl", "show", "--value", "--property", key, name)


def log():
    return output_of("journalctl", "--quiet", "--output=cat", "--unit=shmwatch")


def syslog():
    """Not by unit: journald cannot tell that of a process which has already ended."""
    return output_of("journalctl", "--quiet", "--output=cat", "--identifier=shmwatch", "_TRANSPORT=syslog")


def ended(job, *options):
    def report():
        command = ["/usr/bin/shmwatch", "report", "--json", "-j", job, *options]
        jobs = json.loads(subprocess.run(command, text=True, capture_output=True, **as_user(ALICE)).stdout or '{"jobs": []}')["jobs"]
        return jobs and not jobs[0]["nodes"][0]["cut_short"] and jobs[0]

    return until(report, f"job {job} has been recorded")


@pytest.fixture(autouse=True)
def show_the_journal():
    yield
    print(output_of("journalctl", "--quiet", "--lines=60"))


def test_slurmd_starts_only_when_the_hooks_are_live():
    assert (unit("shmwatch", "ActiveState"), unit("shmwatch", "NRestarts")) == ("active", "0")
    lines = output_of("journalctl", "--quiet", "--output=json", "--unit=shmwatch", "--grep=watching every job")
    watching = int(json.loads(lines)["__MONOTONIC_TIMESTAMP"])
    assert int(unit("shmwatch", "ExecMainStartTimestampMonotonic")) < watching < int(unit("slurmd", "ExecMainStartTimestampMonotonic"))


def test_a_job_is_recorded_without_the_shared_filesystem_and_published_when_it_comes(public):
    job = run_job(public, "exec ./endings null fails", "--job-name=first")
    report = ended(job)
    assert (report["name"], report["complete"], causes(report)) == ("first", True, ["crash"])
    assert "endings.c:" in report["findings"][0]["message"]
    until(lambda: f"cannot publish job {job}" in log(), "it has tried")
    output_of("mount", "-t", "tmpfs", "none", "/shared")
    output_of("install", "-d", "-m", "1777", "/shared/shmwatch")
    assert ended(job, "--dir=/shared/shmwatch") == report
    until(lambda: "shmwatch_recorded_jobs_total 1" in Path("/var/lib/metrics/shmwatch.prom").read_text(), "it is counted")


def test_the_packages_epilog_ends_a_jobs_output_with_its_cause(public):
    def job_with_note():
        """An emulated guest may be too slow for its deadlines."""
        job = run_job(public, "exec ./hog 200")
        await_end(job)
        return "=== shmwatch" in (public / f"{job}.out").read_text() and job

    job = until(job_with_note, "a job has the note")
    output = (public / f"{job}.out").read_text()
    assert "\nCause: oom-kill\n" in output and output.endswith(f"shmwatch report -j {job} --dir /shared/shmwatch\n")
    until(lambda: re.search(rf"^Job {job} on node1 failed .* Cause: oom-kill\.$", syslog(), re.MULTILINE), "it is logged")
    listed = ["/usr/bin/shmwatch", "jobs", "--failed", "-nP", "-o", "jobid,cause"]
    until(lambda: f"{job}|oom-kill" in output_of(*listed, **as_user(ALICE)), "it is listed")


def test_clean_asks_the_daemon_and_logs(public):
    job = run_job(public, "echo data >/dev/shm/left")
    await_end(job)
    ended(job)
    assert "removed /dev/shm/left" in output_of("/usr/bin/shmwatch", "clean", "--yes")
    until(lambda: f"that job {job} of uid {ALICE} had left: /dev/shm/left" in syslog(), "it is logged")


def test_check_finds_slurm_as_under_sudo():
    assert "with proctrack/cgroup" in output_of("/usr/bin/shmwatch", "check", env={"PATH": "/usr/sbin:/usr/bin"})


def test_a_job_lives_through_a_restart_and_a_crash(public):
    gate = Gate(public)
    job = run_job(public, f"{gate.script}; exec ./hog 200")
    gate.await_arrival()
    output_of("systemctl", "restart", "shmwatch")
    output_of("systemctl", "kill", "--signal=KILL", "shmwatch")
    until(lambda: (unit("shmwatch", "NRestarts"), unit("shmwatch", "ActiveState")) == ("1", "active"), "it is back")
    gate.open()
    assert causes(ended(job, "--dir=/shared/shmwatch")) == ["oom-kill"]


def test_its_directory_is_made_again(public):
    shutil.rmtree("/var/lib/shmwatch")
    assert ended(run_job(public, "true"))["outcome"] == "completed"


def test_an_upgrade_restarts_it_and_removal_stops_it():
    (package,) = (BUILD / "portable").glob("*.rpm")
    settings, before = Path("/etc/default/shmwatch").read_text(), unit("shmwatch", "MainPID")
    output_of("rpm", "--reinstall", "--nodeps", package)
    after = unit("shmwatch", "MainPID")
    assert after not in ("0", before) and Path("/etc/default/shmwatch").read_text() == settings
    output_of("rpm", "--erase", "shmwatch")
    assert not os.path.exists(f"/proc/{after}") and not os.path.lexists("/etc/systemd/system/multi-user.target.wants/shmwatch.service")
