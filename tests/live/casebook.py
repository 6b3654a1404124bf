"""Runs jobs side by side under one watch, and judges what the report says of each."""

import contextlib
import re
import subprocess
from pathlib import Path

import pytest
from lab import *

WORKLOADS = SOURCE / "tests/workloads"
SHM = Path("/dev/shm")
MIB = 1 << 20


def reports_of(watch):
    return {report["job"]: report for report in watch.report()["jobs"]}


def case(family, name, variant, argument=""):
    """The command for a case of tests/workloads/case_FAMILY.c."""
    return f"{workload(f'case_{family}')} {name} {variant} {argument}"


def is_row(event, row):
    """Whether an event, as JSON has it, is that row of the CSV."""
    cells = {key: cell for key, cell in row.items() if cell}
    return cells.keys() == event.keys() and all(
        cells[key] == value if isinstance(value, str) else float(cells[key]) == value for key, value in event.items()
    )


class Job:
    """A held job with a directory and a gate of its own. Once it is over it has `rows` and a `report`."""

    def __init__(self, jobs, script, options, gated):
        self.jobs = jobs
        self.directory = jobs.directory / f"job-{len(jobs.all)}"
        self.directory.mkdir()
        self.gate = Gate(self.directory)
        lines = [f"export GATE={self.gate.path}", self.gate.script if gated else "", script]
        self.id = submit(self.directory, "\n".join(lines), *options)

    def output(self):
        return (self.directory / "job.out").read_text()

    def __getitem__(self, key):
        """What the workload printed as key=value."""
        return dict(re.findall(r"^(\w+)=(.*)$", self.output(), re.MULTILINE))[key]

    def await_end(self):
        until(lambda: job_field(self.id, "State") not in ("PENDING", "RUNNING", "COMPLETING"), f"job {self.id} ends")

    @property
    def rows(self):
        return select(self.jobs.rows, job=self.id)

    @property
    def report(self):
        return self.jobs.reports[self.id]

    def told(self):
        """The report as text. Unlike the JSON, pytest shows it whole, and it says why events were lost."""
        return shmwatch("report", "-j", self.id, self.jobs.directory / "recording").stdout

    def saw(self, key, **wanted):
        return column(self.rows, key, **wanted)

    def codes(self, *severities):
        return [finding["code"] for finding in self.report["findings"] if finding["severity"] in severities]

    def assert_status(self, status):
        """Of the batch script, which is the first process to appear."""
        script = self.saw("pid", event="exec", step="batch")[0]
        assert self.saw("status", event="exit", pid=script) == [str(status)], self.output()

    def assert_finding(self, code, severity, *names):
        """There is one such finding, it rests on real events, and its words have each of the names."""
        found = select(self.report["findings"], code=code, severity=severity)
        assert len(found) == 1, self.told()
        (finding,) = found
        words = f"{finding['message']}\n{finding['advice']}"
        for name in names:
            # Pid 81 is not named by "812", "10.0.0.81" or "81.5 MiB".
            assert re.search(rf"(?<![^\W_])(?<!\d\.){re.escape(str(name))}(?![^\W_]|\.\d)", words), (name, words)
        assert finding["evidence"] or severity == "note", finding
        for event in finding["evidence"]:
            assert any(is_row(event, row) for row in select(self.jobs.rows, time=event["time"])), event
        return finding

    def assert_cause(self, code, *names, outcome="failed"):
        assert (self.report["outcome"], self.codes("cause")) == (outcome, [code]), self.told()
        assert self.assert_finding(code, "cause", *names) == self.report["findings"][0]

    def assert_warning(self, code, *names, outcome):
        self.assert_no_cause(outcome)
        assert self.assert_finding(code, "warning", *names) == self.report["findings"][0]

    def assert_no_cause(self, outcome="failed"):
        assert (self.report["outcome"], self.codes("cause")) == (outcome, []), self.told()

    def assert_healthy(self):
        self.assert_status(0)
        assert (self.report["outcome"], self.codes("cause", "warning")) == ("completed", []), self.told()

    def assert_piled_up_until_killed(self, *holders):
        assert (self.report["outcome"], sorted(self.codes("cause"))) == ("failed", ["oom-kill", "shm-retained"])
        assert self.assert_finding("shm-retained", "cause", *holders) == self.report["findings"][0]
        self.assert_finding("oom-kill", "cause", self.saw("pid", event="oom_kill")[0])


class Twins:
    """A case's healthy twin, and the one that later fails for an unrelated reason."""

    def __init__(self, healthy, unrelated):
        self.healthy, self.unrelated = healthy, unrelated

    def __iter__(self):
        return iter((self.healthy, self.unrelated))

    def assert_blameless(self):
        self.healthy.assert_healthy()
        self.unrelated.assert_status(1)
        assert self.unrelated["ending"] == "unrelated"
        self.unrelated.assert_no_cause()


class Jobs:
    def __init__(self, directory):
        self.directory, self.all = directory, []

    def add(self, script, *options, gated=False):
        self.all.append(Job(self, script, options, gated))
        return self.all[-1]

    def variant(self, family, name, variant, argument="", options=(), gated=False):
        return self.add(f"exec {case(family, name, variant, argument)}", *options, gated=gated)

    def twins(self, family, name, argument="", options=()):
        """A callable argument gives each job its own."""
        make = argument if callable(argument) else lambda: argument
        return Twins(*(self.variant(family, name, variant, make(), options) for variant in ("healthy", "unrelated")))

    def case(self, family, name, argument="", options=()):
        """The failure, and its twins."""
        own = argument() if callable(argument) else argument
        return self.variant(family, name, "fails", own, options), self.twins(family, name, argument, options)

    def start(self, *first):
        """Watches them all, and releases those named, or else all."""
        self.watch = Watch(self.directory, "-j", ",".join(job.id for job in self.all))
        self.release(*(first or self.all))

    def release(self, *jobs):
        release(",".join(job.id for job in jobs))

    def finish(self):
        self.rows = self.watch.finish()
        self.reports = reports_of(self.watch)

    def run(self):
        self.start()
        self.finish()


class Node:
    """Changes to the lab's own mounts, network and cgroups, which are undone after the test."""

    def __init__(self, undo):
        self.undo, self.mounts = undo, 0

    def change(self, command, reverse):
        output_of(*command)
        self.undo.callback(output_of, *reverse)

    def set(self, path, value):
        before = path.read_text()
        # Slurm removes a user's cgroup with their last job.
        self.undo.callback(lambda: path.exists() and path.write_text(before))
        path.write_text(str(value))

    def small_tmpfs(self):
        self.mounts += 1
        path = SHM / f"small{self.mounts}"
        path.mkdir()
        self.undo.callback(path.rmdir)
        self.change(["mount", "-t", "tmpfs", "-o", "size=8M", "tmpfs", path], ["umount", "--lazy", path])
        return path

    def add_other_host(self):
        """It is 10.78.N.2, and answers only on ib1. This node also gets a docker0 that leads nowhere."""
        self.change(["ip", "netns", "add", "other"], ["ip", "netns", "delete", "other"])
        links = {"eth1": "10.78.1.1/24", "ib1": "10.78.2.1/24", "ib2": "10.78.3.1/24", "docker0": "172.17.0.1/16"}
        here, there = [], ["address add 10.78.1.2/24 dev eth1", "address add 10.78.2.2/24 dev ib1"]
        for link, address in links.items():
            here += [f"link add {link} type veth peer name {link} netns other"]
            here += [f"address add {address} dev {link}", f"link set {link} up"]
            there += [f"link set {link} up"]
        # Frames for an Ethernet address that is not its own are dropped by the other host.
        here += ["neighbour add 10.78.1.2 lladdr 02:00:00:00:00:09 dev eth1", "route add unreachable 10.78.4.2"]
        reverse = [*(f"link delete {link}" for link in links), "route delete unreachable 10.78.4.2"]
        output_of("ip", "-batch", "-", input="\n".join(here))
        self.undo.callback(output_of, "ip", "-batch", "-", input="\n".join(reverse))
        output_of("ip", "-netns", "other", "-batch", "-", input="\n".join(there))
        command = ["nsenter", "--net=/run/netns/other", *case("network", "serve", "healthy").split()]
        server = self.undo.enter_context(subprocess.Popen(command, **Keeper.PIPES))
        assert server.stdout.readline() == "listening\n"


@pytest.fixture
def node():
    with contextlib.ExitStack() as undo:
        yield Node(undo)


@pytest.fixture
def jobs(tmp_path, slurm):
    """Many cases leave shared memory behind, which later tests must not find."""

    def sysv_ids():
        return {line.split()[1] for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]}

    files, ids = set(SHM.iterdir()), sysv_ids()
    yield Jobs(tmp_path)
    end_jobs()
    for path in set(SHM.iterdir()) - files:
        if not path.is_dir():
            path.unlink(missing_ok=True)
    for left in sysv_ids() - ids:
        output_of("ipcrm", "-m", left)
