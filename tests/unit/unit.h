/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                                                             \
	int main(void)                                                                             \
	{                                                                                          \
		const struct CMUnitTest tests[] = {__VA_ARGS__};                                   \
                                                                                                   \
		text_init();                                                                       \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                   \
	}

/* Checks what a call adds to `&out`. */
#define assert_adds(expected, call)                                                                \
	do {                                                                                       \
		struct text out = {0};                                                             \
                                                                                                   \
		call;                                                                              \
		assert_string_equal(text_string(&out), expected);                                  \
		text_free(&out);                                                                   \
	} while (0)

/* The same on every libc, so that a seed names a run. */
static inline uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint32_t)(*seed >> 33) % bound;
}
