# SPDX-License-Identifier: GPL-2.0-only
"""Each script, run in a lab of its own."""

import os
import shutil
import sys

import pytest
from cases import *


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_case(script, tmp_path):
    if re.search(r"^[^#]*\bjulia ", script.read_text(), re.MULTILINE) and not shutil.which("julia"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs julia in PATH")
    subprocess.run([HERE.parent / "lab/slurm.sh", sys.executable, "-B", HERE / "record.py", script, tmp_path], check=True)
    assert_right(script, recordings_of(script, tmp_path))
