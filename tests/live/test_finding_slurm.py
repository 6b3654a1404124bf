# SPDX-License-Identifier: GPL-2.0-only
"""Slurm's commands and slurm.conf are not always where, or when, a daemon would look."""

from daemons import *

BARE = ["env", "-u", "SLURM_CONF", "PATH=/nonexistent"]


def with_site_file(directory, text):
    (directory / "default").mkdir(exist_ok=True)
    (directory / "default/shmwatch").write_text(text, newline="")
    return [*after_mounting(f"mount --bind {directory}/default /etc/default"), *BARE]


@pytest.mark.parametrize(
    "text",
    [
        "PATH=/usr/bin\nSLURM_CONF={conf}",
        'OPTIONS="--max-age 7d \\\n --no-messages"\n# Slurm\n\n export PATH="$PATH:/usr/bin"\r\nSLURM_CONF = \'{conf}\' \r\n',
    ],
    ids=["plain", "as people write it"],
)
def test_the_site_file_says_where_slurm_is(tmp_path, text):
    result = shmwatch("check", before=with_site_file(tmp_path, text.format(conf=os.environ["SLURM_CONF"])))
    assert "with proctrack/cgroup" in result.stdout and not result.stderr


def test_a_line_that_has_no_effect_is_named(tmp_path):
    result = shmwatch("--version", before=with_site_file(tmp_path, "PATH=/usr/bin\nexport OPTIONS=-v\npath=/bin\n--dir /x\n"))
    assert [line.split()[2] for line in result.stderr.splitlines()] == ["2", "3", "4"]


def test_check_and_the_log_say_that_squeue_is_not_found(public):
    remedy = "add its directory to PATH in /etc/default/shmwatch"
    assert all(words in shmwatch("check", before=BARE).stdout for words in ("squeue is not in PATH", remedy))
    Daemon(public, before=BARE).log.wait_for("squeue is not in PATH", remedy)


def test_slurm_clusters_does_not_send_the_question_elsewhere(public):
    daemon = Daemon(public, env={"SLURM_CLUSTERS": "another"})
    assert daemon.report(run_job(public, "true", "--job-name=here"))["name"] == "here"


def test_the_nodes_name_is_asked_again_when_slurm_conf_comes_late(public):
    """As on a configless node, whose host name is not Slurm's name for it."""
    conf, published = public / "slurm.conf", public / "published"
    published.mkdir(mode=0o777)
    published.chmod(0o1777)
    # With no file at all, scontrol would try again for a minute.
    conf.write_text("NoSuchSetting=1\n")
    renamed = ["env", "-u", "SLURMD_NODENAME", "unshare", "--uts", "sh", "-c", 'hostname login && exec "$@"', "sh"]
    daemon = Daemon(public, "--publish", published, before=renamed, env={"SLURM_CONF": str(conf)})
    assert "watching every job on login" in daemon.log.wait_for("watching")
    conf.write_text(Path(os.environ["SLURM_CONF"]).read_text().replace("NodeName=node1", "NodeName=node1 NodeHostname=login"))
    job = run_job(public, "true")
    assert column(daemon.report(job, directory=published)["nodes"], "node") == ["node1"]
    assert os.readlink("/run/shmwatch/node1") == str(daemon.directory)
