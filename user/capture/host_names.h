/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "record/record.h"

/* Fills in the name that the node's table of hosts has for the address. DNS might hang. */
void add_host_name(struct record_interface *interface);
