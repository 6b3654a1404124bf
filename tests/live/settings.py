# SPDX-License-Identifier: GPL-2.0-only
"""The lab's Slurm, set up as some site has it."""

import re

from daemons import *

LAB = Path(os.environ.get("SHMWATCH_LAB", "/nonexistent"))


def slurm_version():
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", output_of("sinfo", "--version")).groups()))


def restart_slurm():
    subprocess.run([SOURCE / "tests/lab/restart-slurm.sh"], check=True, timeout=TIMEOUT)


@pytest.fixture
def site(slurm):
    """Sets lines of slurm.conf and cgroup.conf until the test ends."""
    files = {LAB / name: (LAB / name).read_text() for name in ("slurm.conf", "cgroup.conf")}

    def set_up(slurm=(), cgroup=()):
        for (path, text), lines in zip(files.items(), (slurm, cgroup)):
            names = tuple(line.split("=")[0] + "=" for line in lines if not line.startswith("PartitionName"))
            path.write_text("\n".join([*(line for line in text.splitlines() if not line.startswith(names)), *lines, ""]))
        restart_slurm()

    yield set_up
    end_jobs()
    for path, text in files.items():
        path.write_text(text)
    restart_slurm()


def notes_of_check():
    result = shmwatch("check")
    assert result.returncode == 0, result.stdout + result.stderr
    return dict(re.findall(r"^note +(\S+) +(.*)", result.stdout, re.MULTILINE))


def finding(report, code):
    found = select(report["findings"], code=code)
    assert len(found) == 1, json.dumps(report, indent=1)
    return found[0]


def bytes_of(mem):
    return int(mem[:-1]) << {"M": 20, "G": 30}[mem[-1]]
