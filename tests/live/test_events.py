"""Workloads under real Slurm print the events they expect, beside a neighbour that floods."""

import json
import os
import re

import pytest
from lab import *

STEPS = ["segments", "unlinks", "connects", "failures"]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    directory, next_door = tmp_path_factory.mktemp("job"), tmp_path_factory.mktemp("neighbour")
    neighbour = submit(next_door, f"exec {workload('flood')} mixed")
    job = submit(directory, "; ".join(f"srun -o {name}.out {workload(name)}" for name in STEPS))
    watch = Watch(directory, "-j", job, "--jsonl", directory / "events.jsonl")
    release(neighbour)
    until(lambda: (next_door / "job.out").exists() and (next_door / "job.out").read_text(), "floods")
    release(job)
    watch.rows = watch.finish()
    assert job_field(neighbour, "State") == "RUNNING"
    output_of("scancel", neighbour)
    watch.job = job
    return watch


@pytest.mark.parametrize("name", STEPS)
def test_the_csv_has_exactly_the_expected_events(watched, name):
    printed = (watched.directory / f"{name}.out").read_text()
    assert_as_expected(select(watched.rows, step=STEPS.index(name)), printed)


def test_the_job_is_seen_from_its_first_event_and_alone(watched):
    assert watched.greeting.startswith("shmwatch: waiting")
    # The kernel may skip a hook amid the neighbour's connects, and does not say for whom.
    losses = [line for line in watched.err.whole().splitlines() if line.startswith("  lost ")]
    assert all("skipped a busy hook" in line for line in losses), losses
    rows = [row for row in watched.rows if row["event"] != "lost"]
    assert_well_formed(rows, watched.job)
    first = rows[1]
    assert (first["event"], first["step"], first["comm"]) == ("exec", "batch", "slurm_script")
    assert set(column(rows, "step")) == {"", "batch", "0", "1", "2", "3"}
    assert column(rows, "event", step="") == ["job_start", "job_end"]
    assert not {"flood", "slurmstepd"} & set(column(rows, "comm"))
    assert set(column(rows, "node")) == {"node1"}


def test_times_are_the_real_ones(watched):
    start, end = watched.rows[0], watched.rows[-1]
    assert seconds(start) <= os.stat(watched.directory / "connects.out").st_mtime <= seconds(end)
    assert float(end["elapsed"]) == pytest.approx(seconds(end) - seconds(start), abs=1e-5)


def test_a_segment_has_one_id_and_one_row(watched):
    segments = watched.table("segments")
    assert sorted(column(segments, "segment")) == sorted(column(watched.rows, "segment", event="create"))
    assert len(set(column(segments, "segment"))) == len(segments)
    assert set(column(segments, "state")) == {"freed"}
    (early,) = select(segments, name="/dev/shm/early")
    life = select(watched.rows, segment=early["segment"])
    page = os.sysconf("SC_PAGESIZE")
    assert early == {
        "node": "node1", "job": watched.job, "run": "0", "segment": early["segment"],
        "kind": "posix", "name": "/dev/shm/early", "creator_pid": life[0]["pid"],
        "created": life[0]["time"], "first_mapped": life[2]["time"], "unlinked": life[3]["time"],
        "last_unmapped": life[-2]["time"], "freed": life[-1]["time"],
        "bytes": str(8 * page), "peak_resident": str(3 * page), "mappers": "1", "state": "freed",
    }  # fmt: skip
    assert column(segments, "mappers", kind="anon") == ["1", "3"]


def test_connections_have_their_outcome_and_duration(watched):
    rows, events = select(watched.table("connections"), step=2), select(watched.rows, step=2, event="connect")
    for key in ("local", "remote", "errno", "duration"):
        assert column(rows, key) == column(events, key)
    assert column(rows, "interface") == column(events, "detail")
    assert [float(d) >= 0.15 for d in column(rows, "duration", errno="ETIMEDOUT")] == [True] * 5


def test_processes_have_their_whole_life(watched):
    processes = watched.table("processes")
    assert column(processes, "pid") == column(watched.rows, "pid", event="exit")
    assert sorted(column(processes, "status", step=0)) == ["0", "0", "1", "SIGKILL"]
    assert all(p["started"] <= p["ended"] and int(p["peak_rss"]) > 0 for p in processes)


def test_jsonl_is_the_csv_with_numbers_and_without_empty_cells(watched):
    with open(watched.directory / "events.jsonl", encoding="utf-8") as file:
        objects = [json.loads(line) for line in file]
    numbers = "elapsed job run pid ppid uid segment bytes resident duration".split()
    assert objects == [
        {key: float(cell) if key in numbers else cell.replace("\\x3d", "=") for key, cell in row.items() if cell}
        for row in watched.rows
    ]


def test_the_table_fits_and_the_summary_counts(watched):
    table = watched.out.whole()
    assert max(map(len, table.splitlines())) <= 100
    assert "\033" not in table
    assert f"Job {watched.job} on node1 completed after" in watched.err.whole()
    assert f"segments   {len(watched.table('segments'))} of" in watched.err.whole()
    assert not re.search("unlinks|connects|failed| 0$", watched.err.whole().partition("\n  memory ")[2], re.MULTILINE)
