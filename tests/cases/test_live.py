# SPDX-License-Identifier: GPL-2.0-only
"""Each script, run in a lab of its own. Those that take a minute share one."""

import os
import shutil
import sys

import pytest
from cases import *

SLOW = [script for script in SCRIPTS if script.parent.name == "hangs"]


def record(directory, *scripts):
    command = [HERE.parent / "lab/slurm.sh", sys.executable, "-B", HERE / "record.py", directory, *scripts]
    with open(directory / "errors", "w") as errors:
        return subprocess.run(command, stderr=errors)


def assert_right_live(script, directory):
    recordings = recordings_of(script, directory)
    assert recordings, (directory / "errors").read_text()
    assert_right(script, recordings)
    (job,) = json.loads(report("--json", *recordings))["jobs"]
    assert job["state"] == (directory / f"{script.stem}.state").read_text()


@pytest.mark.parametrize("script", [script for script in SCRIPTS if script not in SLOW], ids=lambda script: script.stem)
def test_case(script, tmp_path):
    if re.search(r"^[^#]*\bjulia ", script.read_text(), re.MULTILINE) and not shutil.which("julia"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs julia in PATH")
    assert record(tmp_path, script).returncode == 0, (tmp_path / "errors").read_text()
    assert_right_live(script, tmp_path)


@pytest.fixture(scope="module")
def slow_recordings(request, tmp_path_factory):
    """Of those that were selected. One that cannot be recorded fails its own test."""
    directory = tmp_path_factory.mktemp("slow")
    record(directory, *(item.callspec.params["script"] for item in request.session.items if item.originalname == "test_slow_case"))
    return directory


@pytest.mark.xdist_group("hangs")
@pytest.mark.parametrize("script", SLOW, ids=lambda script: script.stem)
def test_slow_case(script, slow_recordings):
    assert_right_live(script, slow_recordings)
