// SPDX-License-Identifier: GPL-2.0-only
#include "activity/libraries.h"

#include "base/base.h"

#include <string.h>

/* The starts of their file names. */
static const char *const prefixes[] = {
	[LIBRARY_COMMON] =
		"libc. libc- libpthread librt. librt- ld-linux ld-2. [vdso] libgomp libomp "
		"libiomp libevent",
	[LIBRARY_OF_MPI] =
		"libmpi. libmpi_ libmpich libopen-pal libopen-rte libmca_ mca_ libpmi "
		"libucp libuct libucs libucc. libfabric libpsm libmlx libibverbs libhcoll "
		"libefa libcxi",
	[LIBRARY_OF_GPU] =
		"libcuda. libcudart libnccl librccl libamdhip libhsa-runtime libze_intel",
};

enum library_kind library_kind_of(const char *file_name)
{
	for (size_t kind = LIBRARY_COMMON; kind < ARRAY_SIZE(prefixes); kind++) {
		for (const char *prefix = prefixes[kind]; *prefix; prefix += strspn(prefix, " ")) {
			size_t length = strcspn(prefix, " ");

			if (!strncmp(file_name, prefix, length))
				return kind;
			prefix += length;
		}
	}
	return LIBRARY_OF_WORK;
}
