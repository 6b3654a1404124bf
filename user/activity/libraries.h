/* SPDX-License-Identifier: GPL-2.0-only */
/* What it says of a running thread that it is found in a certain file. */
#pragma once

enum library_kind {
	LIBRARY_OF_WORK, /* any that is not known */
	LIBRARY_COMMON,	 /* both work and waiting go through it, as through the C library */
	LIBRARY_OF_MPI,	 /* it polls for messages */
	LIBRARY_OF_GPU,	 /* it polls for the GPU, which may be working */
};

enum library_kind library_kind_of(const char *file_name);
