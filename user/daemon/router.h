/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes each record to its own job's recorder, and to any other whose job uses its segment. */
#pragma once

#include "daemon/recorder.h"

/* Its context is the struct recorders. */
record_consumer route_record;
