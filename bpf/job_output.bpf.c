// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file that Slurm opened for a batch script, to which the Epilog adds the verdict. Slurm tells
 * an Epilog only a pattern for its name, and a name may lead to another file by then.
 */
#include "jobs.h"
#include "paths.h"
#include "processes.h"

__noinline int send_job_output(__u64 membership)
{
	struct task_struct *task = current_task();
	struct draft *draft = draft_of(DRAFT_EXEC);
	char comm[COMM_SIZE] = {};
	struct file *file;

	bpf_get_current_comm(comm, sizeof(comm));
	if (!draft || !EQUALS(comm, "slurm_script") || !is_task((__u64)task))
		return 0;
	/* A job with an error file of its own may have results in the other. */
	file = file_of_descriptor(STDERR);
	if (file_type(file) != S_IFREG)
		file = file_of_descriptor(STDOUT);
	if (file_type(file) != S_IFREG)
		return 0;
	draft_begin_with_file(DRAFT_EXEC, (__u64)file);
	draft->record.identity.inode = BPF_CORE_READ(file, f_inode, i_ino);
	draft->record.identity.owner = BPF_CORE_READ(file, f_inode, i_uid.val);
	return draft_send(DRAFT_EXEC, RECORD_JOB_OUTPUT, TASK_END, membership);
}
