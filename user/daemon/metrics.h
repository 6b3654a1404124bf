/* SPDX-License-Identifier: GPL-2.0-only */
/* Prometheus metrics, for node_exporter's textfile collector. */
#pragma once

#include "daemon/publisher.h"
#include "daemon/recorder.h"

void text_add_metrics(struct text *text, const struct recorders *all,
		      const struct publisher *publisher, bool job_labels);
