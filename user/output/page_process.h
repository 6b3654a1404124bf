/* SPDX-License-Identifier: GPL-2.0-only */
/* What the page keeps of a node's living processes until their rows come: memory and waits. */
#pragma once

#include "timeline/rows.h"

struct json_object;

/* Start from NULL. */
struct living;

enum brevity { NOT_SHORT, SHORT_AND_USUAL, SHORT_BUT_FAILED };

void living_put(struct living **all, enum row_kind kind, const void *row);
enum brevity living_brevity(struct living *all, __u32 pid);

/* Adds what was kept of it to its object, unless that is NULL, and forgets it. */
void living_end(struct living **all, __u32 pid, struct json_object *object, __u64 origin);
void living_free(struct living **all);
