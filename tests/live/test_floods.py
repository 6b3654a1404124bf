"""Very many of each thing. All are seen, or what is not is counted."""

import re
from collections import Counter, defaultdict

from lab import *

SCALE = 50 if IN_GUEST else 1


def flood(directory, kind, count, *options):
    """The ring is large enough that a busy test machine loses nothing."""
    files = [f"--record={directory}/recording", "--events=lost", "--csv=-"]
    result = shmwatch("run", f"--ring-size={256 // SCALE}M", *files, *options, "--", workload("flood"), kind, count)
    assert result.returncode == 0, result.stderr
    return result, list(csv.DictReader(result.stdout.splitlines()))


def tally(directory, columns):
    return Counter(output_of(SHMWATCH, "export", "-nP", "-o", columns, directory / "recording").splitlines())


@pytest.mark.slow
def test_a_hundred_thousand_processes(tmp_path):
    count = 100_000 // SCALE
    _, lost = flood(tmp_path, "processes", count)
    seen = tally(tmp_path, "event,status")
    assert (lost, seen["fork|"], seen["exit|0"]) == ([], count, count + 1)


@pytest.mark.slow
def test_a_million_segments(tmp_path):
    count = 1_000_000 // SCALE
    _, lost = flood(tmp_path, "segments", count)
    seen = tally(tmp_path, "event")
    assert (lost, [seen[event] for event in ("create", "mmap", "munmap", "free")]) == ([], [count] * 4)


@pytest.mark.slow
def test_connects_whose_packets_interrupt_the_hooks(tmp_path):
    count = 150_000 // SCALE
    _, lost = flood(tmp_path, "connects", count)
    seen = tally(tmp_path, "event,errno")
    assert (lost, {key: n for key, n in seen.items() if key.startswith("connect|")}) == ([], {"connect|": count})


def test_threads_that_change_the_tree_of_mappings_under_each_other(tmp_path):
    """Before 6.1 a rotation hides about one mapping in 25,000 from a search of the tree alone."""
    count = 80_000
    _, lost = flood(tmp_path, "threads", count, "--ring-size=64M")
    seen = tally(tmp_path, "event,detail")
    assert (lost, seen["create|anon"], seen["mmap|mmap"], seen["munmap|munmap"]) == ([], count, count, count)


@pytest.mark.slow
def test_an_unlink_frees_a_segment_without_pages_whoever_finds_it_gone_first(tmp_path):
    count = 200_000 // SCALE
    _, lost = flood(tmp_path, "empty", count, "--interval=10ms")
    rows = output_of(SHMWATCH, "export", "-nP", "-o", "segment,event,comm", tmp_path / "recording")
    lives = defaultdict(list)
    for segment, event, comm in (row.split("|") for row in rows.splitlines()):
        lives[segment].append(f"{comm} {event}")
    del lives[""]
    life = "flood create, flood resize, flood unlink, flood free"
    assert (lost, Counter(map(", ".join, lives.values()))) == ([], {life: count})


@pytest.mark.skipif(IN_GUEST, reason="too slow under emulation")
def test_as_many_mappings_as_a_process_may_have(tmp_path):
    result, lost = flood(tmp_path, "held", 65_530)
    held = int(re.search(r"held=(\d+)", result.stderr)[1])
    seen = tally(tmp_path, "event")
    assert held > 65_400 and (lost, [seen[event] for event in ("mmap", "munmap", "free")]) == ([], [held] * 3)


def test_past_a_tables_bound_it_says_so_and_goes_on(tmp_path):
    script = f"{workload('flood')} held 1500; rm -f /mark"
    watch = Watch(tmp_path, "run", "--max-segments=1024", "--interval=1h", "--", "sh", "-c", script)
    rows = watch.finish()
    assert len(select(rows, event="create")) == 1024 and select(rows, event="unlink", name="/mark")
    assert sum(map(int, column(rows, "detail", event="lost"))) >= 1500 - 1024
    assert "--max-segments" in watch.err.whole() and not watch.report()["jobs"][0]["complete"]
