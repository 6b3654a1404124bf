/* SPDX-License-Identifier: GPL-2.0-only */
/* How much one failed process matters to its job, if the script's exit status does not tell. */
#pragma once

#include "findings/work.h"

enum importance {
	HARMLESS,     /* healthy jobs are full of these */
	WORTH_A_NOTE, /* it was probably handled */
	WORTH_A_WARNING,
	FAILS_THE_JOB,
};

/* Whether comparable work succeeded after it. */
bool is_recovered(const struct failure *failure, const struct work_around *work);

/* Whether it is of a kind that no script does on purpose. */
bool is_grave(const struct failure *failure);

enum importance importance_of(const struct failure *failure, const struct work_around *work);
