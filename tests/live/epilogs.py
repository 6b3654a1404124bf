# SPDX-License-Identifier: GPL-2.0-only
"""The lab's Slurm with shmwatch as its Epilog."""

from settings import *

# A busy machine must not decide a test. One of a hang gives a short timeout after this one.
LONG_TIMEOUT = "--timeout=60s"


def install_epilog(public, *options):
    """Gives the line for slurm.conf. What the package's script prints goes to epilog.log."""
    script = (SOURCE / "packaging/epilog.sh").read_text().replace("@BINDIR@", str(public))
    path = public / "epilog.sh"
    path.write_text(script.replace('"$@"', f"{shlex.join([LONG_TIMEOUT, *options])} >>{public}/epilog.log 2>&1"))
    path.chmod(0o755)
    return f"Epilog={path}"


def run_epilog(public, job, *options):
    """As slurmd would, on node1."""
    env = {"SLURM_JOB_ID": job, "SLURM_JOB_UID": str(ALICE), "SLURM_JOB_GID": str(ALICE)}
    env |= {"SLURMD_NODENAME": "node1", "SLURM_SCRIPT_CONTEXT": "epilog_slurmd", "SLURM_CONF": os.environ["SLURM_CONF"]}
    command = [public / "shmwatch", "epilog", LONG_TIMEOUT, *options]
    result = subprocess.run(command, env=env, text=True, capture_output=True, timeout=TIMEOUT)
    assert result.returncode == 0
    return result


def output_at_end(public, job):
    await_end(job)
    return (public / f"{job}.out").read_text()
