# SPDX-License-Identifier: GPL-2.0-only
"""Jobs across the lab's two nodes, each with a daemon of its own."""

import re
import shutil

from daemons import *


@pytest.fixture
def eth0_drops():
    """node2 drops what comes for an Ethernet address that is not its own."""
    retries = Path("/proc/sys/net/ipv4/tcp_syn_retries")
    before = retries.read_text()
    retries.write_text("1")
    output_of("ip", "neighbour", "replace", "10.77.0.2", "lladdr", "02:00:00:00:00:09", "dev", "eth0")
    yield
    output_of("ip", "neighbour", "delete", "10.77.0.2", "dev", "eth0")
    retries.write_text(before)


def run_case_c(public, daemons):
    Gate(public, "pipe")
    worker = "sleep 600 | srun -N1 -n1 -w node2 ./case_network serve healthy >pipe"
    master = "exec bash -c ': <>/dev/tcp/10.77.0.2/9000'"
    job = run_job(public, f"{worker} & read _ <pipe; {master}", "-p", "both", "-N2", user=ALICE)
    await_published(daemons, [1, 1])
    return job


def test_case_c_names_both_ends_and_the_network_that_was_never_tried(public, cluster, eth0_drops):
    daemons, how = cluster
    job = run_case_c(public, daemons)
    report = daemons[0].report(job, **how)
    assert (column(report["nodes"], "node"), causes(report), report["complete"]) == (["node1", "node2"], ["connect-timeout"], True)
    message = report["findings"][0]["message"]
    assert "sent from eth0" in message and re.search(r"That is node2, where case_network \(rank 0, pid \d+\) listened on 0.0.0.0:9000", message)
    assert "Both also have ib0, where node2 is 10.79.0.2 (node2i)." in message
    rows = daemons[0].rows(job, **how)
    assert set(column(rows, "node")) == {"node1", "node2"} and column(rows, "time") == sorted(column(rows, "time"))
    # What one node has alone says what is missing.
    assert daemons[0].report(job, user=ALICE)["missing_nodes"] == "node2"


def test_case_b_is_found_from_one_job_id(public, cluster):
    daemons, how = cluster
    os.chmod(public, 0o777)
    (public / "job0007.out").touch()
    gate = Gate(public)
    loser = run_job(public, f"{gate.script}; exec unlink job0007.out", user=ALICE)
    gate.await_arrival()
    winner = run_job(public, "exec unlink job0007.out", "-p", "spare", user=ALICE)
    await_published(daemons, [0, 1])
    gate.open()
    await_published(daemons, [1, 1])
    (report,) = daemons[0].reports(loser, **how)
    assert causes(report) == ["unlink-race"]
    assert f"of job {winner} on node2 deleted {public}/job0007.out" in report["findings"][0]["message"]


def test_like_findings_are_grouped_and_a_copy_is_its_owners_alone(public, cluster):
    daemons, how = cluster
    job = run_job(public, "srun ./hog 200 </dev/null", "-p", "both", "-N2", user=ALICE)
    await_published(daemons, [1, 1])
    assert re.search(r"Cause: oom-kill on node\[1-2\], first on node\d", daemons[0].ask("report", "-j", job, **how).stdout)
    copies = list(how["directory"].glob("*/*/*"))
    assert [(path.stat().st_uid, path.stat().st_mode & 0o777) for path in copies] == [(ALICE, 0o400)] * 2
    assert daemons[0].ask("report", "-j", job, directory=how["directory"], user=BOB).returncode == 1


def test_the_report_is_the_same_whether_or_not_nodes_are_read_in_step(public, cluster):
    """`report` reads ahead in each node's recording, and `export` does not."""
    daemons, how = cluster
    job = run_job(public, "srun ./case_sharing retained fails", "-p", "both", "-N2")
    await_published(daemons, [1, 1])
    report = daemons[0].report(job, **how)
    assert len(report["nodes"]) == 2 and "segment" in select(report["findings"], code="shm-retained")[0]["evidence"][0]
    page = daemons[0].ask("export", "--html", "-", "-j", job, **how).stdout
    only_the_pages = {"headline", "all_went_well", "title", "what", "anon"}
    decoder = json.JSONDecoder(object_hook=lambda members: {key: members[key] for key in members.keys() - only_the_pages})
    assert decoder.raw_decode(page.partition('[{"report":')[2])[0] == report


@pytest.mark.skipif(IN_GUEST, reason="nothing in it depends on the kernel")
@pytest.mark.slow
def test_the_manuals_clustershell_commands(public):
    need(shutil.which("clush"), "ClusterShell")
    sshd = need(shutil.which("sshd"), "sshd")
    for key in ("host", "user"):
        output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", public / key)
    os.makedirs("/run/sshd", exist_ok=True)
    (public / "local").mkdir()
    own_disk = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', public / "local"]
    for node, enter in (("node1", []), ("node2", ON_NODE2)):
        settings = [f"AuthorizedKeysFile={public}/user.pub", "StrictModes=no", "PidFile=none", "Subsystem=sftp internal-sftp"]
        settings += [f"SetEnv=SLURMD_NODENAME={node} SLURM_CONF={os.environ['SLURM_CONF']} PATH={public}:/usr/bin:/bin", "ListenAddress=" + node]
        command = [*enter, *own_disk, sshd, "-De", "-f", "/dev/null", "-h", public / "host", *(f"-o{line}" for line in settings)]
        Watch.running.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        Lines(Watch.running[-1].stderr).wait_for("Server listening")
    (public / "clustershell").mkdir()
    ssh_options = f"-i {public}/user -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null -oLogLevel=ERROR"
    (public / "clustershell/clush.conf").write_text(f"[Main]\nssh_options: {ssh_options}\nscp_options: {ssh_options}\n")

    gate = Gate(public)
    job = run_job(public, f"srun sh -c '{gate.script.replace('read _ <', 'exec 3<')}; exit 3'", "-p", "both", "-N2")
    until(lambda: job_field(job, "State") == "RUNNING", "it runs")
    manual = (SOURCE / "docs/cluster.md").read_text()
    commands = re.search(r"```sh\n(job=123\n.*?)```", manual, re.DOTALL)[1].replace("job=123", f"job={job}")
    commands = commands.replace("/var/tmp/", f"{public}/local/")
    shell = subprocess.Popen(
        ["bash", "-ec", commands], cwd=public, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        env={**os.environ, "XDG_CONFIG_HOME": str(public), "PATH": f"{public}:{os.environ['PATH']}"},
    )  # fmt: skip
    Watch.running.append(shell)
    output = Lines(shell.stdout)
    output.wait_for("shmwatch: wa", times=2)
    with open(gate.path, "w"):
        assert shell.wait(TIMEOUT) == 0, output.whole()
    assert f"\nJob {job} on node[1-2] failed after" in output.whole(), output.whole()
