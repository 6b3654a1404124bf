// SPDX-License-Identifier: GPL-2.0-only
#include "store/requests.h"

#include "base/files.h"
#include "store/store.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET_SUFFIX ".socket"

struct sockaddr_un daemon_address(const char *node)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	(void)snprintf(address.sun_path, sizeof(address.sun_path),
		       LINK_DIRECTORY "/%.*s" SOCKET_SUFFIX, NODE_NAME_SIZE, node);
	return address;
}

char *list_daemons(void)
{
	struct text nodes = {0};
	DIR *links = opendir(LINK_DIRECTORY);
	const struct dirent *entry;

	while (links && (entry = readdir(links)))
		if (entry->d_type == DT_LNK)
			text_add_format(&nodes, "%s ", entry->d_name);
	if (links)
		closedir(links);
	return (char *)text_string(&nodes);
}

bool ask_daemon(const char *node, struct request request, __u64 deadline, struct text *answer)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), error;
	struct sockaddr_un address = daemon_address(node);
	bool answered;

	answer->length = 0;
	answered = !connect(fd, (struct sockaddr *)&address, sizeof(address)) &&
		   send(fd, &request, sizeof(request), MSG_NOSIGNAL) == sizeof(request) &&
		   read_until(answer, fd, deadline);
	error = answered ? ECONNRESET : errno;
	close(fd);
	errno = error;
	if (answered && answer->length && !answer->bytes[--answer->length])
		return true;
	answer->length = 0;
	return false;
}
