# SPDX-License-Identifier: GPL-2.0-only
"""The report of a job array."""

from daemons import *

TASKS = """case $SLURM_ARRAY_TASK_ID in
    2) ./hog 200;;
    5) ./hog 40 & ./hog 40 & ./hog 40 & ./hog 200;;
    3|6) ./endings null fails;;
    7|8) /usr/bin/python3 -c "open('sample-$SLURM_ARRAY_TASK_ID.txt')";;
    9) /usr/bin/python3 -c 1/0;;
esac"""


def test_an_array_gets_one_report_with_each_cause_once_and_one_mem(public):
    daemon = Daemon(public)
    array = run_job(public, TASKS, "--array=1-9")
    daemon.report(array, runs=9)
    report = lambda *arguments: daemon.ask("report", *arguments, user=ALICE).stdout
    summary = "9 tasks: 2 completed; _[2,5] oom-kill; _[3,6] crash; _[7-9] program-error"
    text = report("-j", array)
    assert text.startswith(f"Job array {array}, {summary}.\n")
    assert re.findall(r"^Cause: (\S+) in .*?(_\S+?)\.?(?: |$)", text, re.M) == [
        ("oom-kill", "_[2,5]"), ("crash", "_[3,6]"), ("program-error", "_[7-8]"), ("program-error", "_9"),
    ]  # fmt: skip

    whole = json.loads(report("--json", "-j", array))
    tasks = {task["jobid"]: task for task in whole["jobs"]}
    assert set(tasks) == {f"{array}_{task}" for task in range(1, 10)} and tasks[f"{array}_9"]["job"] == array
    most = max((task["suggested_mem"] or "0M" for task in tasks.values()), key=lambda mem: int(mem[:-1]))
    assert whole["arrays"] == [{"array_job": int(array), "tasks": 9, "summary": summary, "suggested_mem": most}]
    assert re.findall(r"--mem=(\w+)", text) == [most]

    for id in (f"{array}_2", tasks[f"{array}_2"]["job"]):
        assert report("-j", id).startswith(f"Job {array}_2 on node1 failed")
    assert report("-j", f"{array}_[1-4]").startswith(f"Job array {array}, 4 tasks: 2 completed; _2 oom-kill; _3 crash.\n")
    assert report("-j", f"{array}_[1,3-9:3]").startswith(f"Job array {array}, 4 tasks: 1 completed; _[3,6] crash; _9 program-error.\n")
    assert re.findall(r"^Job (\w+) on", report("-j", f"{array}_1,{array}_3"), re.M) == [f"{array}_1", f"{array}_3"]
    assert report("--brief", "-j", array).count(f"Job {array}_") == 9


def test_less_memory_is_advised_only_if_it_suits_every_task(public):
    daemon = Daemon(public)
    array = run_job(public, "[ $SLURM_ARRAY_TASK_ID != 3 ] && exec ./hog $((SLURM_ARRAY_TASK_ID * 100))", "--array=1-3", "--mem=4G")
    daemon.report(array, runs=3)
    largest = daemon.reports(f"{array}_2")[0]["suggested_mem"]
    assert re.findall(r"--mem=(\w+)", daemon.ask("report", "-j", f"{array}_[1-2]").stdout) == [largest]
    assert "--mem" not in daemon.ask("report", "-j", array).stdout


def test_tasks_that_have_not_ended_are_mentioned(public):
    daemon = Daemon(public)
    array = run_job(public, "true", "--array=1-3", "--hold")
    release(f"{array}_[1-2]")
    daemon.report(array, runs=2)
    assert f"some tasks of array {array} have not ended yet" in daemon.ask("report", "-j", array).stderr
    assert daemon.ask("report", "-j", f"{array}_[1-2]").stderr == ""
    release(f"{array}_3")
    await_end(array)
    daemon.report(array, runs=3)
    assert daemon.ask("report", "-j", array).stderr == ""
