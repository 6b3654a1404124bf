// SPDX-License-Identifier: GPL-2.0-only
#include "capture/host_names.h"

#include "record/values.h"

#include <netdb.h>
#include <nss.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_HOSTS 131072

void host_names_read(struct host_names *hosts)
{
	const struct hostent *entry;

	/* A directory server would be slow to list, and the static build cannot load its module. */
	__nss_configure_lookup("hosts", "files");
	sethostent(false);
	while (hosts->count < MAX_HOSTS && (entry = gethostent())) {
		struct host *host =
			entry->h_addrtype == AF_INET ? APPEND(hosts->list, hosts->count) : NULL;

		if (host) {
			memcpy(host->address, entry->h_addr, sizeof(host->address));
			host->name = duplicate(entry->h_name);
		}
	}
	endhostent();
}

void host_names_free(struct host_names *hosts)
{
	for (size_t i = 0; i < hosts->count; i++)
		free(hosts->list[i].name);
	free(hosts->list);
}

void add_host_name(const struct host_names *hosts, struct record_interface *interface)
{
	const __u8 *ipv4 = endpoint_ipv4(&interface->address);

	for (size_t i = 0; ipv4 && !*interface->host && i < hosts->count; i++)
		if (!memcmp(hosts->list[i].address, ipv4, sizeof(hosts->list[i].address)))
			(void)snprintf(interface->host, sizeof(interface->host), "%s",
				       hosts->list[i].name);
}
