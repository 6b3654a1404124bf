/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers that syscalls.bpf.c calls as a call returns. Results are the call's own. */
#pragma once

#include "common.h"

/* segments.bpf.c */
int after_open(int fd, int always_creates);
int after_shmget(int shmid);
int after_resize(int fd);
int after_write(int fd);

/* opens.bpf.c */
int after_plain_open(int fd);

static __always_inline bool was_interrupted(int result)
{
	return result == -EINTR || result <= -ERESTARTSYS;
}

static __always_inline bool is_out_of_space(long result)
{
	return result == -ENOSPC || result == -EDQUOT;
}

/* messages.bpf.c. With a count of vectors, the buffer is an array of struct iovec. */
int keep_if_message(int fd, __u64 buffer, __u64 vectors, __u64 written);

/* crashes.bpf.c */
int after_sigreturn(void);

/* failures.bpf.c. This may be added to a subject. */
#define OF_HUGE_PAGES 0x100
int after_failure_on_file(int fd, __u32 call, __u64 bytes, int result);
int after_failure(__u32 subject, __u32 sysv, __u32 call, __u64 bytes, int result);
int after_failed_private_mmap(__u64 bytes);
int after_process_limit(__u32 call, int result);
int after_recvmsg(__u64 header);
/* Whether the process failed in the same way a moment ago, as it does when it retries at once. */
int repeats_failure(__u32 call, int result);

/* failed_paths.bpf.c */
int after_failure_on_path(__u32 call, int directory_fd, __u64 path, int result);
/* The file is 0 if it is not known. */
int after_no_space(__u32 call, __u64 file_address, int result);

/* mappings.bpf.c */
int after_shared_mmap(__u64 address, __u64 length, __u64 flags, int fd);
int after_shmat(__u64 address, __u64 flags);
int after_munmap(__u64 address, __u64 length);
int after_mremap(__u64 old_address, __u64 old_length, __u64 new_length, __u64 flags,
		 __u64 new_address);
int after_failed_replacement(__u64 address, __u64 length);
int after_range_call(__u64 address, __u64 length, __u32 call);

/* names.bpf.c */
int after_unlink(int directory_fd, __u64 path, int result);
int after_link(int old_directory, __u64 old_path, int new_directory, __u64 new_path);
int after_rename(int old_directory, __u64 old_path, int new_directory, __u64 new_path, __u32 flags);
int after_removal(__u32 type, int directory_fd, __u64 path, int result);
int after_ipc_rmid(int shmid);

/* connects.bpf.c */
int after_connect(int fd, __u64 address, int result);
int after_taking_error(int fd, __u64 value);

/* listeners.bpf.c */
int after_listen(int fd, int result);
int after_failed_bind(int fd, __u64 address, int result);
