# SPDX-License-Identifier: GPL-2.0-only
"""Batch scripts with the right answer in their headers, and their recordings. See docs/architecture.md."""

import json
import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHMWATCH = Path(os.environ.get("SHMWATCH_BUILD", HERE.parents[1] / "build"), "shmwatch")
SCRIPTS = sorted(HERE.glob("*/*.sh"))
RECORDINGS = HERE / "recordings"


def header(script, key):
    return re.findall(rf"^# {key}: (.*)$", script.read_text(), re.MULTILINE)


def recordings_of(script, directory=RECORDINGS):
    return sorted(directory.glob(f"{script.stem}@*.shmwatch"))


def report(*arguments):
    return subprocess.run([SHMWATCH, "report", *arguments], check=True, text=True, stdout=subprocess.PIPE).stdout


def answers_in(directory):
    """For each recording, or each job's on several nodes: its jobs' outcomes, causes and warnings."""

    def answer(job):
        alarms = [f"{finding['severity']} {finding['code']}" for finding in job["findings"] if finding["severity"] != "note"]
        return ", ".join([job["outcome"], *alarms])

    names = sorted({path.name.partition("@")[0] for path in directory.glob("*.shmwatch")})
    return {name: list(map(answer, json.loads(report("--json", *recordings_of(Path(name), directory)))["jobs"])) for name in names}


def assert_right(script, recordings):
    assert recordings, f"{script.name} has no recording; `sudo make record-cases` makes it"
    text = report(*recordings)
    (job,) = json.loads(report("--json", *recordings))["jobs"]
    causes = [finding["code"] for finding in job["findings"] if finding["severity"] == "cause"]
    warnings = ["warning" for finding in job["findings"] if finding["severity"] == "warning"]
    (outcome,), (cause,) = header(script, "outcome"), header(script, "cause")
    assert job["outcome"] in outcome.split("|"), text
    assert [*causes, *warnings, "none"][0] in cause.split("|"), text
    unwrapped = " ".join(text.split())
    assert [pattern for pattern in header(script, "says") if not re.search(pattern, unwrapped)] == [], text
    assert [pattern for pattern in header(script, "never") if re.search(pattern, unwrapped)] == [], text
