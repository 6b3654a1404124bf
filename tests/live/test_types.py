"""Each field and constant in vmlinux/ is in this kernel, with the size that the programs read."""

from lab import *

# Of each choice, one side is there whole. The programs ask which as they load.
CHOICES = [
    (["pt_regs___x86.", "thread_info.status"], ["pt_regs___arm64."]),
    (["mm_struct.mm_mt", "maple_"], ["mm_struct___before_6_1.", "vm_area_struct___before_6_1."]),
    (["mm_struct.rss_stat"], ["mm_struct___before_6_2.", "task_struct___before_6_2.", "mm_rss_stat.", "task_rss_stat."]),
    (["dentry.d_alias"], ["dentry___with_d_u."]),
    (["task_struct.__state"], ["task_struct___before_5_14."]),
    (["file_lock_core."], ["file_lock___before_6_9."], ["file_lock___rhel_8.", "file_lock___before_6_9.fl_pid", "file_lock___before_6_9.fl_file"]),
    (["task_struct.self_exec_id"], ["task_struct___rhel_8.", "task_struct_rh."]),
    (["inode___before_6_6."], []),
]
READ_AS_BITFIELDS = {"sock.sk_userlocks", "sock.sk_protocol", "sock.sk_type"}


def test_the_types_match_the_kernels():
    found = dict(line.split() for line in output_of(workload("compare_types"), BUILD / "types.bpf.o").splitlines())
    assert found["task_struct.tgid"] == "same"
    wrong = {name for name, how in found.items() if how != "same" and (how, name in READ_AS_BITFIELDS) != ("differs", True)}
    for choice in CHOICES:
        sides = [{name for name in found if name.startswith(tuple(prefixes))} for prefixes in choice]
        assert all(side or not prefixes for side, prefixes in zip(sides, choice)) and any(not side & wrong for side in sides), (choice, wrong)
        wrong -= set.union(*sides)
    assert not wrong
