// SPDX-License-Identifier: GPL-2.0-only
/* The least that anything on shmwatch's tracepoints can cost. bench.mk defines PROGRAMS. */

#define EMPTY(name)                                                                                \
	__attribute__((section("tp_btf/" #name), used)) int empty_##name(void)                     \
	{                                                                                          \
		return 0;                                                                          \
	}

PROGRAMS

__attribute__((section("license"), used)) char LICENSE[] = "GPL";
