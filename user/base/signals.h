/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns signals into something that poll() can wait for. */
#pragma once

#include <stdbool.h>

/* Gives a descriptor that is readable after SIGINT, SIGTERM, SIGHUP, SIGUSR1 or SIGCHLD. */
int signals_catch(void);
void signals_acknowledge(void);

/* The signal that asked us to stop, or 0. */
int signals_stop_request(void);

/* Whether it came from the terminal, which sends it to our children as well. */
bool signals_came_from_terminal(void);

/* Whether SIGUSR1 has come since this was last asked. */
bool signals_take_checkpoint_request(void);
