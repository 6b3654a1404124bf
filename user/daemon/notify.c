// SPDX-License-Identifier: GPL-2.0-only
/* libsystemd would do it, but has no static build. */
#include "daemon/notify.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void notify_ready(void)
{
	static const char ready[] = "READY=1";
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const char *path = getenv("NOTIFY_SOCKET");
	size_t length;
	int fd;

	if (!path)
		return;
	length = strnlen(path, sizeof(address.sun_path));
	memcpy(address.sun_path, path, length);
	/* An abstract address. */
	if (*path == '@')
		*address.sun_path = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sendto(fd, ready, strlen(ready), MSG_NOSIGNAL, (struct sockaddr *)&address,
		   offsetof(struct sockaddr_un, sun_path) + length) < 0)
		say("cannot tell systemd that the daemon is ready (%s); let it reach NOTIFY_SOCKET",
		    strerror(errno));
	close(fd);
}
