# SPDX-License-Identifier: GPL-2.0-only
"""shmwatch daemon on one node."""

import re
import shutil
import signal
import socket
import urllib.request

from daemons import *

# PR_SET_THP_DISABLE. khugepaged adds up to 2 MiB to a process at any time, which would pass for a leak.
WITHOUT_HUGE_PAGES = ["/usr/bin/python3", "-c", "import ctypes, os, sys; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])"]


@pytest.mark.slow
def test_many_short_jobs_of_two_users(public):
    count = 24 if IN_GUEST else 200
    daemon = Daemon(public, before=WITHOUT_HUGE_PAGES)

    def run_batch(size):
        done = daemon.metrics()["recorded_jobs_total"]
        script = ": >/dev/shm/of-$SLURM_JOB_ID; exec rm /dev/shm/of-$SLURM_JOB_ID"
        jobs = {run_job(public, script, user=user): user for user in (ALICE, BOB) * (size // 2)}
        daemon.await_metric("recorded_jobs_total", done + size)
        return jobs

    jobs = run_batch(16)
    began_with = int(daemon.status("RssAnon"))
    jobs |= run_batch(count - 16)
    for job, user in jobs.items():
        report = daemon.report(job, user=user)
        assert (report["outcome"], report["complete"]) == ("completed", True), report
        rows = daemon.rows(job, user=user)
        assert column(rows, "event") == ["job_start", "exec", "create", "exec", "unlink", "free", "exit", "job_end"]
        assert set(column(rows, "name", segment=1)) == {f"/dev/shm/of-{job}"}
    assert len(daemon.recordings()) == count
    assert int(daemon.status("RssAnon")) < began_with + 1024, "in KiB"

    for user, other in ((ALICE, BOB), (BOB, ALICE)):
        own = [str(path) for path in daemon.recordings() if path.parts[-3] == str(user)]
        may = lambda who, test: output_of("sh", "-c", f'for f; do if {test}; then echo; fi; done | wc -l', "sh", *own, **as_user(who))
        assert may(user, '[ -r "$f" ]') == str(count // 2) and may(other, '[ -r "$f" ]') == "0"
        assert may(user, '[ -w "$f" ] || [ -O "$f" ] || [ -w "${f%/*}" ]') == "0"
    result = daemon.ask("report", "-j", min(jobs, key=jobs.get), user=BOB)
    assert result.returncode == 1 and "another user's" in result.stderr


def test_it_keeps_few_capabilities_and_follows_no_link(public):
    (public / "node1").mkdir()
    (public / "elsewhere").mkdir()
    (public / f"node1/{ALICE}").symlink_to(public / "elsewhere")
    daemon = Daemon(public)
    dac_read_search, sys_ptrace, bpf = 2, 19, 39
    assert int(daemon.status("CapPrm"), 16) == 1 << dac_read_search | 1 << sys_ptrace | 1 << bpf
    assert [int(daemon.status(field), 16) for field in ("CapInh", "CapBnd", "CapAmb", "NoNewPrivs")] == [0, 0, 0, 1]
    run_job(public, "true", user=ALICE)
    daemon.log.wait_for("is losing events")
    assert not any((public / "elsewhere").iterdir())
    second = shmwatch("daemon", "--dir", daemon.directory)
    assert second.returncode == 1 and "another daemon" in second.stderr


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM], ids=lambda number: number.name)
def test_it_joins_a_running_job_and_goes_on_after_a_restart(public, stop):
    gates = [Gate(public, name) for name in "abc"]
    steps = [": >/dev/shm/kept", "rm -f /unseen", f"rm /dev/shm/kept; exec {public}/hog 200"]
    job = run_job(public, "; ".join(f"{gate.script}; {step}" for gate, step in zip(gates, steps)))
    gates[0].await_arrival()
    daemon = Daemon(public)
    gates[0].open()
    daemon.await_row(job, event="create")
    assert daemon.reports(job)[0]["outcome"] == "running"
    daemon.process.send_signal(stop)
    daemon.process.wait()
    gates[1].open()
    gates[2].await_arrival()
    daemon = Daemon(public)
    gates[2].open()
    report, rows = daemon.report(job), daemon.rows(job)
    assert (causes(report), report["complete"], len(daemon.recordings())) == (["oom-kill"], False, 1)
    assert column(rows, "event", name="/dev/shm/kept") == ["create", "unlink", "free"]
    assert len(select(rows, event="lost")) == 1 and not select(rows, name="/unseen")
    assert "the daemon was not running" in daemon.ask("report", "-j", job).stdout


def test_a_requeue_is_a_new_run_and_an_array_is_found_by_its_id(public):
    daemon, gate = Daemon(public), Gate(public)
    job = run_job(public, f'[ "$SLURM_RESTART_COUNT" ] || {gate.script}', "--requeue")
    daemon.await_row(job, event="exec")
    output_of("scontrol", "requeue", job)
    until(lambda: job_field(job, "State") == "PENDING", "it is queued again")
    # slurmd refuses a credential from the second in which it revoked the last.
    output_of("scontrol", "update", f"job={job}", "StartTime=now+2")
    array = run_job(public, "exit $SLURM_ARRAY_TASK_ID", "--array=0-1")
    daemon.report(job, runs=2)
    assert [(report["run"], report["outcome"]) for report in daemon.reports(job)] == [(0, "cancelled"), (1, "completed")]
    daemon.report(array, runs=2)
    assert [daemon.report(f"{array}_{task}")["outcome"] for task in (0, 1)] == ["completed", "failed"]


def test_an_answer_that_comes_after_the_job_has_ended_still_gives_its_array_id(public):
    (public / "squeue").write_text(f'#!/bin/sh\nuntil [ -e {public}/go ]; do sleep 0.1; done\nexec {shutil.which("squeue")} "$@"\n')
    (public / "squeue").chmod(0o755)
    daemon = Daemon(public, env={"PATH": f"{public}:{os.environ['PATH']}"})
    array = run_job(public, "exit 1", "--array=7", user=ALICE)
    daemon.await_row(array, event="exit", status=1)
    (public / "go").touch()
    assert daemon.report(f"{array}_7", user=ALICE)["outcome"] == "failed"
    assert len(daemon.recordings()) == 1
    until(lambda: not list(daemon.directory.glob("state/open.*")), "no recording is marked as open")


@pytest.mark.slow
def test_a_controller_that_hangs_holds_nothing_up(public):
    (public / "squeue").write_text("#!/bin/sh\nexec /bin/sleep 600\n")
    (public / "squeue").chmod(0o755)
    daemon = Daemon(public, env={"PATH": str(public)})
    assert daemon.report(run_job(public, "exit 1", user=ALICE), user=ALICE)["outcome"] == "failed"


def test_another_users_names_are_left_out(public):
    daemon, gate = Daemon(public), Gate(public)
    folder = Path("/dev/shm/common")
    script = f"mkdir -m 777 {folder}; echo >{folder}/alices; {gate.script}; exec cat {folder}/alices"
    job = run_job(public, script, user=ALICE)
    gate.await_arrival()
    shutil.copy("/bin/mv", public / "secret-tool")
    other = run_job(public, f"./secret-tool {folder}/alices {folder}/secret-name; rm {folder}/secret-name", user=BOB)
    daemon.report(other)
    gate.open()
    daemon.report(job)
    folder.rmdir()
    assert column(daemon.rows(job), "actor_job", event="unlink") == [other]
    contents = {path.parts[-3]: subprocess.check_output(["zstd", "-dc", path]) for path in daemon.recordings()}
    assert b"secret" in contents[str(BOB)] and b"secret" not in contents[str(ALICE)]


def test_a_job_past_its_limit_keeps_its_failures_totals_and_memory(public):
    daemon, gate = Daemon(public, "--max-job-size=256K"), Gate(public)
    rounds = 30
    churn = f"for i in $(seq {rounds}); do ./flood segments 1000; rm -f /failure-$i; done"
    job = run_job(public, f"{gate.script}; {churn}; exec ./hog 200")
    until(lambda: daemon.rows(job, "--memory-csv"), "it has been sampled")
    gate.open()
    report, rows = daemon.report(job), daemon.rows(job)
    text = daemon.ask("report", "-j", job).stdout
    assert daemon.recordings()[0].stat().st_size <= 256 << 10
    assert column(rows, "name", errno="ENOENT") == [f"/failure-{i + 1}" for i in range(rounds)]
    assert 0 < len(select(rows, event="create")) < 1000 * rounds
    assert f"segments   {1000 * rounds:,} of shared memory\n" in text and "--max-job-size" in text
    assert causes(report) == ["oom-kill"]
    times = [seconds(row) for row in daemon.rows(job, "--memory-csv")]
    assert len(times) > 1 and times[-1] > seconds(select(rows, event="lost")[0])


def test_a_flood_costs_another_job_nothing(public):
    daemon, gates = Daemon(public, "--ring-size=1M"), [Gate(public, name) for name in "ab"]
    flooder = run_job(public, f"{gates[0].script}; ./flood unlinks 50000; ./flood segments 5000; : >flooded")
    quiet = run_job(public, f"{gates[1].script}; ./flood segments 20; : >done")
    for job in (flooder, quiet):
        daemon.await_row(job, event="exec")
    daemon.process.send_signal(signal.SIGSTOP)
    for gate, sign in zip(gates, ("flooded", "done")):
        gate.open()
        until((public / sign).exists, f"the job has {sign}")
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.report(flooder)["lost_events"] > 40000
    assert daemon.report(quiet)["complete"] and len(select(daemon.rows(quiet), event="free")) == 20
    daemon.await_metric('lost_events_total{reason="ring"}', 40000)


@pytest.mark.slow
def test_old_recordings_give_way(public):
    daemon = Daemon(public, "--max-disk=200K")
    written = 0
    while written < 300 << 10:
        job = run_job(public, "./flood segments 1000")
        assert daemon.report(job)["complete"]
        written += next(daemon.directory.glob(f"*/*/{job}.*.shmwatch")).stat().st_size
    daemon.await_metric("deleted_recordings_total", 1)
    daemon.stop()
    assert 0 < sum(path.stat().st_size for path in daemon.recordings()) <= 200 << 10
    *old, newest = sorted(daemon.recordings(), key=os.path.getmtime)
    for path in old:
        os.utime(path, (0, time.time() - 3 * 24 * 3600))
    daemon = Daemon(public, "--max-age=2d")
    until(lambda: daemon.recordings() == [newest], "the old ones have gone")
    assert old


@contextlib.contextmanager
def own_disk(public):
    """A filesystem that can be filled and frozen."""
    output_of("mkfs.ext4", "-q", public / "image", "8M")
    (public / "node1").mkdir()
    output_of("mount", "-o", "loop", public / "image", public / "node1")
    try:
        yield public / "node1"
    finally:
        subprocess.run(["fsfreeze", "--unfreeze", public / "node1"], stderr=subprocess.DEVNULL)
        output_of("umount", "--lazy", public / "node1")


@pytest.mark.skipif(not IN_GUEST, reason="a frozen filesystem belongs in a guest")
def test_a_disk_that_hangs_costs_only_time(public):
    with own_disk(public) as disk:
        daemon = Daemon(public)
        output_of("fsfreeze", "--freeze", disk)
        job = run_job(public, "exec ./hog 200")
        daemon.await_metric('findings_total{code="oom-kill",severity="cause"}', 1)
        output_of("fsfreeze", "--unfreeze", disk)
        assert causes(daemon.report(job)) == ["oom-kill"]
        daemon.stop()


def test_a_full_disk_costs_only_recordings(public):
    disk = public / "node1"
    disk.mkdir()
    output_of("mount", "-t", "tmpfs", "-o", "size=1M,mode=755", "tmpfs", disk)
    try:
        daemon = Daemon(public)
        (disk / "filler").write_bytes(bytes(MIB))
        run_job(public, "true")
        daemon.log.wait_for("is losing events", "No space left")
        daemon.await_metric("dropped_writes_total", 1)
        daemon.await_metric("recorded_jobs_total", 1)
        (disk / "filler").unlink()
        assert daemon.report(run_job(public, "true"))["complete"]
    finally:
        output_of("umount", "--lazy", disk)


def test_it_remembers_who_left_what(public):
    small = Path("/dev/shm/small")
    small.mkdir()
    output_of("mount", "-t", "tmpfs", "-o", "size=8M", "tmpfs", small)
    try:
        daemon = Daemon(public)
        leaver = run_job(public, f"head -c 6M /dev/zero >{small}/secret", user=ALICE)
        daemon.await_metric("leftover_bytes", 6 * MIB)
        daemon.stop()
        daemon = Daemon(public)
        (row,) = select(listing("--leftover", "--dir", daemon.directory)["segments"], name=small / "secret")
        assert str(row["job"]) == leaver
        report = daemon.report(run_job(public, f"exec ./case_limits modest fails {small}", user=BOB), user=BOB)
        assert causes(report) == ["shm-full"]
        assert f"job {leaver} " in report["findings"][0]["message"] and "secret" not in json.dumps(report)
    finally:
        output_of("umount", "--lazy", small)
        small.rmdir()


@pytest.mark.skipif(IN_GUEST, reason="nothing in it depends on the kernel")
@pytest.mark.slow
def test_node_exporter_serves_the_metrics(public):
    exporter = need(shutil.which("prometheus-node-exporter"), "node_exporter")
    promtool = need(shutil.which("promtool"), "promtool")
    daemon, gate = Daemon(public, "--job-labels"), Gate(public)
    job = run_job(public, f"exec 3>/dev/shm/held; rm /dev/shm/held; head -c 2M /dev/zero >&3; {gate.script}; exec ./hog 200")
    daemon.await_metric(f'job_deleted_bytes{{jobid="{job}"}}', MIB)
    output_of(promtool, "check", "metrics", input=daemon.textfile.read_text())
    gate.open()
    daemon.await_metric("recorded_jobs_total", 1)
    daemon.stop()

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "%s:%d" % free.getsockname()
    options = ["--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={public}"]
    server = subprocess.Popen([exporter, *options, f"--web.listen-address={address}"], stderr=subprocess.PIPE, text=True)
    Watch.running.append(server)
    Lines(server.stderr).wait_for("TLS is disabled")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    served = opener.open(f"http://{address}/metrics").read().decode().splitlines()
    assert {"shmwatch_oom_kills_total 1", 'shmwatch_findings_total{code="oom-kill",severity="cause"} 1'} <= set(served)

    rules = SOURCE / "packaging/alerts.yml"
    output_of(promtool, "check", "rules", rules)
    assert set(re.findall(r"shmwatch_\w+", rules.read_text())) <= {re.split("[{ ]", line)[0] for line in served}


def test_a_report_says_whose_job_it_was_and_the_log_has_none_of_its_words(public):
    daemon, name = Daemon(public), f"fit|\n1|N/A|N/A|RUNNING|0|node1|{BOB}|1|1"
    options = ["--array=7", f"--job-name={name}", "-c2", "--time=90"]
    job = run_job(public, "exec ./endings pieces fails 'error: secret'", *options, user=ALICE)
    report = daemon.report(job, user=ALICE)
    assert [report[key] for key in ("name", "user", "array_task")] == [name.replace("\n", "\\x0a"), "daemon", 7]
    assert report["request"] == {"nodes": 1, "cpus": 2, "memory": 100 * MIB, "memory_per": "node", "seconds": 5400}
    assert report["findings"][0]["quote"] == "error: secret\n" and not daemon.reports(job, user=BOB)
    daemon.stop()
    assert "program-error" in daemon.log.whole() and "secret" not in daemon.log.whole() + daemon.textfile.read_text()


def test_a_crashed_program_is_read_with_its_users_rights(public):
    daemon = Daemon(public)
    os.chmod(shutil.copy(public / "endings", public / "licensed"), 0o711)
    for program, has_function in (("endings", True), ("licensed", False)):
        message = daemon.report(run_job(public, f"exec ./{program} null fails", user=ALICE))["findings"][0]["message"]
        assert "SIGSEGV" in message and ("write_to_page" in message) == has_function
    server = output_of("pgrep", "--parent", str(daemon.process.pid), "shmwatch-symbol")
    setgid, setuid = 6, 7
    assert f"CapPrm:\t{1 << setgid | 1 << setuid:016x}" in Path(f"/proc/{server}/status").read_text()
