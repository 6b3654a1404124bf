"""The --mem that is suggested after a success is enough for a rerun."""

from casebook import *

GENEROUS_MIB = 3000
STEADY_MIB = 128
SHAPES = ["hold", "spike", "short-processes", "one-segment", "page-cache"]


def mebibytes(size):
    number, unit = re.fullmatch(r"([1-9]\d*)([MG])", size).groups()
    return int(number) * {"M": 1, "G": 1024}[unit]


def run_shapes(jobs, limits):
    shapes = {shape: jobs.variant("memory", shape, "healthy", STEADY_MIB, [f"--mem={limits[shape]}"]) for shape in SHAPES}
    steady = shapes["hold"]

    def has_been_sampled():
        sizes = column(jobs.watch.table("memory"), "anon", job=steady.id)
        return any(int(size or 0) >= (STEADY_MIB - 8) * MIB for size in sizes)

    jobs.start()
    steady.gate.await_arrival()
    until(has_been_sampled, "the steady job's memory has been sampled")
    steady.gate.open()
    jobs.finish()
    for job in shapes.values():
        job.assert_healthy()
    return shapes


@pytest.mark.slow
def test_five_shapes_of_job_finish_with_the_suggested_mem(jobs, tmp_path_factory):
    suggested = {}
    for shape, job in run_shapes(jobs, dict.fromkeys(SHAPES, f"{GENEROUS_MIB}M")).items():
        suggested[shape] = job.report["suggested_mem"]
        job.assert_finding("mem-overasked", "note", suggested[shape])
        assert mebibytes(suggested[shape]) <= GENEROUS_MIB // 4, shape
    # Neither the 320 MiB of cache nor four times the 96 MiB segment is a need.
    assert mebibytes(suggested["page-cache"]) < 320
    assert mebibytes(suggested["one-segment"]) < 4 * 96
    run_shapes(Jobs(tmp_path_factory.mktemp("rerun")), suggested)
