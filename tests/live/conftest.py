import subprocess

import pytest

pytest.register_assert_rewrite("lab", "casebook", "daemons")

import lab  # noqa: E402


@pytest.fixture(autouse=True)
def leave_nothing_running():
    yield
    lab.stop_all()


@pytest.fixture
def slurm():
    """For tests that submit jobs. The lab's Slurm has no jobs but theirs."""
    yield
    subprocess.run(["scancel", "--state=PENDING"], check=True)
    subprocess.run(["scancel", "--state=RUNNING"], check=True)


@pytest.fixture
def tree():
    tree = lab.Tree()
    yield tree
    tree.remove()


def pytest_collection_modifyitems(items):
    """Tests that step the clock come last, as Slurm may start no job afterwards."""
    items.sort(key=lambda item: "clock" in item.fixturenames)
