/* SPDX-License-Identifier: GPL-2.0-only */
/* The function and the line of an instruction, by elfutils. */
#pragma once

#include "record/record.h"

/* False unless the file at that path is the very one that was running. It may block for ever. */
bool find_symbol(const char *path, const struct code_location *code, struct record_symbol *symbol);
