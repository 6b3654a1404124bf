/* SPDX-License-Identifier: GPL-2.0-only */
/* What `shmwatch jobs` needs of a report. */
#pragma once

#include "findings/report.h"

struct record_summary summary_of_report(const struct report *report);
