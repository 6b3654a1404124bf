# SPDX-License-Identifier: GPL-2.0-only
"""The rules on recordings of real jobs, which needs no root."""

import fcntl
import struct
import termios

import pytest
from cases import *


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_case(script):
    assert_right(script, recordings_of(script))


@pytest.mark.parametrize("answers", sorted(HERE.glob("*/answers.json")), ids=lambda path: path.parent.name)
def test_the_casebook_and_format_1_keep_their_causes(answers):
    assert answers_in(answers.parent) == json.loads(answers.read_text())


@pytest.mark.parametrize("name", ["slow-leak", "peer-on-its-own-loopback"])
def test_a_report_fits_the_terminal(name):
    reader, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    with subprocess.Popen([SHMWATCH, "report", *recordings_of(Path(name))], stdout=terminal) as process:
        os.close(terminal)
        text = b""
        with pytest.raises(OSError):  # which is how a terminal ends
            while chunk := os.read(reader, 4096):
                text += chunk
    os.close(reader)
    assert process.returncode == 0 and 50 < max(map(len, text.decode().splitlines())) <= 60
