# SPDX-License-Identifier: GPL-2.0-only
"""Copies the recordings that passing tests left in their temporary directories into the source.

    keep.py CASES_TEMPORARY CASEBOOK_TEMPORARY
"""

import shutil
import sys

from cases import *

cases, casebook = map(Path, sys.argv[1:])
for recording in cases.glob("*[0-9]/*.shmwatch"):
    shutil.copyfile(recording, RECORDINGS / recording.name)
for recording in casebook.glob("*[0-9]/recording"):
    shutil.copyfile(recording, HERE / f"casebook/{recording.parent.name.removeprefix('test_')[:-1]}@node1.shmwatch")
(HERE / "casebook/answers.json").write_text(json.dumps(answers_in(HERE / "casebook"), indent=1) + "\n")
