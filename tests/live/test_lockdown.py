"""Lockdown cannot be undone, so this has a guest to itself: `make test-matrix SYSTEMS=lockdown`."""

from lab import *

LOCKDOWN = Path("/sys/kernel/security/lockdown")


@pytest.mark.skipif(not (IN_GUEST and os.environ.get("SHMWATCH_MAY_LOCK_DOWN")), reason="it needs a guest of its own")
def test_integrity_lets_it_work_and_confidentiality_is_named():
    LOCKDOWN.write_text("integrity")
    assert shmwatch("check").returncode == 0
    LOCKDOWN.write_text("confidentiality")
    result = shmwatch("check")
    assert result.returncode == 1 and "locked down" in result.stdout and "lockdown=integrity" in result.stderr
