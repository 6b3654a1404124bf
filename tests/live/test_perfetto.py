# SPDX-License-Identifier: GPL-2.0-only
"""--perfetto."""

from lab import *


def test_a_perfetto_trace_has_every_object(tmp_path):
    tables = [f"--{table}-csv={tmp_path}/{table}" for table in ("segments", "connections", "processes", "memory")]
    output_of(SHMWATCH, "export", *tables, f"--perfetto={tmp_path}/trace", SOURCE / "tests/fixtures/v1.shmwatch")
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    for table, wanted in {"segments": {"ph": "b", "cat": "segment"}, "connections": {"ph": "b", "cat": "connect"},
                          "processes": {"ph": "X"}, "memory": {"ph": "C"}}.items():  # fmt: skip
        found = [event for event in events if wanted.items() <= event.items() and "args" in event]
        assert len(found) == len(read_csv(tmp_path / table)) > 0
    stacks = {}
    for event in (event for event in events if event["ph"] in "be"):
        stack = stacks.setdefault((event["pid"], event["cat"], event["id2"]["local"]), [])
        if event["ph"] == "b":
            stack.append(event)
        else:
            begun = stack.pop()
            assert begun["name"] == event["name"] and begun["ts"] <= event["ts"]
    assert not any(stacks.values())
    assert "cause: shm-retained" in [event["name"] for event in events if event.get("cat") == "finding"]
