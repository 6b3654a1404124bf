// SPDX-License-Identifier: GPL-2.0-only
#include "capture/host_names.h"

#include "record/values.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

#define REMEMBERED 64

void add_host_name(struct record_interface *interface)
{
	/* A cluster's table may be long, and the same few addresses come again and again. */
	static struct record_interface known[REMEMBERED];
	static size_t count;
	const __u8 *ipv4 = endpoint_ipv4(&interface->address);
	const struct hostent *host;

	for (size_t i = 0; i < min_u64(count, REMEMBERED); i++) {
		if (same_address(&known[i].address, &interface->address)) {
			memcpy(interface->host, known[i].host, sizeof(interface->host));
			return;
		}
	}
	sethostent(false);
	while (ipv4 && !*interface->host && (host = gethostent()))
		if (host->h_addrtype == AF_INET && !memcmp(host->h_addr, ipv4, host->h_length))
			(void)snprintf(interface->host, sizeof(interface->host), "%s",
				       host->h_name);
	endhostent();
	known[count++ % REMEMBERED] = *interface;
}
