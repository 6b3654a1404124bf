// SPDX-License-Identifier: GPL-2.0-only
#include "record/values.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/wait.h>

static const __u8 ipv4_prefix[12] = {[10] = 0xff, [11] = 0xff};

const __u8 *endpoint_ipv4(const struct endpoint *endpoint)
{
	bool mapped = !memcmp(endpoint->address, ipv4_prefix, sizeof(ipv4_prefix));

	return mapped ? endpoint->address + sizeof(ipv4_prefix) : NULL;
}

bool same_address(const struct endpoint *a, const struct endpoint *b)
{
	return !memcmp(a->address, b->address, sizeof(a->address));
}

void text_add_host(struct text *text, const struct endpoint *endpoint)
{
	const __u8 *ipv4 = endpoint_ipv4(endpoint);
	char address[INET6_ADDRSTRLEN];

	if (!ipv4) {
		text_add(text, inet_ntop(AF_INET6, endpoint->address, address, sizeof(address)));
		return;
	}
	for (int i = 0; i < 4; i++) {
		if (i)
			text_add_char(text, '.');
		text_add_number(text, ipv4[i], 1);
	}
}

void text_add_endpoint(struct text *text, const struct endpoint *endpoint)
{
	bool brackets;

	if (!endpoint->known)
		return;
	brackets = !endpoint_ipv4(endpoint);
	text_add(text, brackets ? "[" : "");
	text_add_host(text, endpoint);
	text_add(text, brackets ? "]:" : ":");
	text_add_number(text, endpoint->port, 1);
}

void text_add_errno(struct text *text, __u64 error)
{
	const char *name = error ? strerrorname_np((int)error) : NULL;

	if (name)
		text_add(text, name);
	else if (error)
		text_add_format(text, "E%llu", error);
}

void text_add_status(struct text *text, __u64 wait_status)
{
	int status = (int)wait_status;

	if (!WIFSIGNALED(status))
		text_add_number(text, WEXITSTATUS(status), 1);
	else if (sigabbrev_np(WTERMSIG(status)))
		text_add_format(text, "SIG%s", sigabbrev_np(WTERMSIG(status)));
	else
		text_add_format(text, "SIG%d", WTERMSIG(status));
}

int shell_status(__u64 wait_status)
{
	int status = (int)wait_status;

	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
