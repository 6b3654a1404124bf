/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the live system knows and a report may need, sent down the stream as records. */
#pragma once

#include "capture/stream.h"
#include "inventory/inventory.h"

/* Those of these devices that the node itself has mounted. */
void send_filesystems(struct stream *stream, const __u32 *devices, size_t count);

/* Whose files take the most of a tmpfs, apart from those `left_by` the job itself. */
void send_occupants(struct stream *stream, __u32 job, __u32 device, struct inventory *files);

/* Only in shmwatch's own network: another may be gone by now. In port_holder.c. */
void send_port_holder(struct stream *stream, __u32 network, __u16 port);
