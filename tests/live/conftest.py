import os
import signal

import pytest

pytest.register_assert_rewrite("lab", "casebook", "daemons", "settings", "epilogs", "browsers")

import lab  # noqa: E402


@pytest.fixture(autouse=True)
def fail_if_stuck():
    """A read from a pipe has no time limit of its own."""
    seconds = 4 * lab.TIMEOUT + 2 * int(os.environ.get("SHMWATCH_SOAK_SECONDS", 0))
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"still running after {seconds} s"))
    signal.alarm(seconds)
    yield
    signal.alarm(0)


@pytest.fixture(autouse=True)
def leave_nothing_running():
    yield
    lab.stop_all()


@pytest.fixture
def slurm():
    """For tests that submit jobs. The lab's Slurm has no jobs but theirs."""
    yield
    lab.end_jobs()


@pytest.fixture
def tree():
    tree = lab.Tree()
    yield tree
    tree.remove()


def pytest_collection_modifyitems(items):
    """Tests that step the clock come last, as Slurm may start no job afterwards."""
    items.sort(key=lambda item: "clock" in item.fixturenames)
