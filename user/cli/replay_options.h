/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that `report` and `export` share. */
#pragma once

#include "cli/options.h"
#include "replay/replay.h"

/* Its input is a struct replay_options. It takes the arguments. */
extern const struct argp replay_argp;

/* Gives the exit status. */
int replay_and_free(struct replay_options *options);
