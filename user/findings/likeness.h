/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells whether findings of different tasks are of one fault. */
#pragma once

#include "findings/report.h"

/* A string that is the same for alike findings, to be freed. */
char *likeness_of(const struct finding *finding);
