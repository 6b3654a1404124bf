// SPDX-License-Identifier: GPL-2.0-only
#include "base/signals.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/eventfd.h>

static int wake_fd = -1;
static volatile sig_atomic_t stop_request;
static volatile sig_atomic_t from_terminal;
static volatile sig_atomic_t checkpoint_request;

static void on_signal(int number, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
		stop_request = number;
		from_terminal = info->si_code == SI_KERNEL;
	}
	if (number == SIGUSR1)
		checkpoint_request = true;
	eventfd_write(wake_fd, 1);
	errno = saved;
}

int signals_catch(void)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
	struct sigaction inherited;

	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	/* These make a write fail. Caught and not ignored, or our children would ignore them too.
	 */
	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGXFSZ, &action, NULL);
	sigaction(SIGHUP, NULL, &inherited);
	if (inherited.sa_handler != SIG_IGN) /* nohup */
		sigaction(SIGHUP, &action, NULL);
	return wake_fd;
}

void signals_acknowledge(void)
{
	eventfd_t count;

	eventfd_read(wake_fd, &count);
}

int signals_stop_request(void)
{
	return stop_request;
}

bool signals_came_from_terminal(void)
{
	return from_terminal;
}

bool signals_take_checkpoint_request(void)
{
	return __atomic_exchange_n(&checkpoint_request, false, __ATOMIC_RELAXED);
}
