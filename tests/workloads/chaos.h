/* SPDX-License-Identifier: GPL-2.0-only */
/* What chaos.c's coordinator and its workers share. */
#pragma once

#include "workload.h"

#include <stdint.h>

#define SLOTS 5

/* Descriptors: each slot's commands, the replies, a socket for passing files, and those files. */
#define COMMAND_FD(slot) (20 + (slot))
#define REPLY_FD 30
#define PASS_IN_FD 31
#define PASS_OUT_FD 32
#define ZERO_FD 33
#define FIRST_POOL_FD 100
#define POOL_SIZE 8

enum action { ACT, FORK, EXEC, EXIT, LEADER_EXIT, SEND_FD, RECEIVE_FD };

struct command {
	enum action action;
	int slot; /* for a fork's child */
	uint64_t seed;
};

static inline uint32_t below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint32_t)(*seed >> 33) % bound;
}
