"""Slurm's job_container/tmpfs gives each job a /dev/shm of its own."""

from casebook import *


@pytest.mark.skipif(not os.environ.get("SHMWATCH_LAB_CONTAINERS"), reason="run by `make test-matrix SYSTEMS=job-container`")
def test_one_name_in_two_jobs_is_two_segments_and_neither_is_left_over(jobs):
    pair = [jobs.add(f"head -c {size}M /dev/zero >/dev/shm/same; read _ <$GATE") for size in (2, 3)]
    jobs.start()
    for job in pair:
        job.gate.await_arrival()
    assert not (SHM / "same").exists()
    listed = {segment["job"]: segment["resident"] for segment in select(listing()["segments"], name="/dev/shm/same")}
    assert listed == {pair[0].id: 2 * MIB, pair[1].id: 3 * MIB}
    for job in pair:
        job.gate.open()
    jobs.finish()
    assert len({job.saw("segment", event="create", name="/dev/shm/same")[0] for job in pair}) == 2
    for job in pair:
        job.assert_healthy()
