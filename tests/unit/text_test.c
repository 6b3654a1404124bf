// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include "base/units.h"

#include <time.h>
#include <wchar.h>
#include <wctype.h>

TEST(names_stay_text)
{
	static const char *const cases[][2] = {
		{"plain name", "plain name"},
		{"a\nb\033[0m\177", "a\\x0ab\\x1b[0m\\x7f"},
		{"back\\x41", "back\\\\x41"},
		{"caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80"},
		{"\xff\xc3", "\\xff\\xc3"},
		{"\xc0\x80", "\\xc0\\x80"},		      /* overlong */
		{"\xed\xa0\x80", "\\xed\\xa0\\x80"},	      /* a surrogate */
		{"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past U+10FFFF */
		{"\xc2\x9b", "\\xc2\\x9b"},		      /* a terminal's one-byte CSI */
		// NOLINTNEXTLINE(misc-misleading-bidirectional)
		{"\xe2\x80\xae", "\\xe2\\x80\\xae"}, /* right-to-left override */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_adds(cases[i][1], text_add_escaped(&out, cases[i][0], ""));
	assert_adds("a\\x7cb", text_add_escaped(&out, "a|b", "|"));
}

static void add_unescaped(struct text *raw, const char *safe)
{
	for (; *safe; safe++) {
		if (*safe != '\\' || *++safe == '\\') {
			text_add_char(raw, *safe);
			continue;
		}
		text_add_char(raw, (char)strtol((char[]){safe[1], safe[2], 0}, NULL, 16));
		safe += 2;
	}
}

TEST(any_bytes_are_made_printable_and_can_be_had_back)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		size_t width = random_below(&seed, 20);
		struct text fitted = {0};
		char raw[12] = "";
		wchar_t wide[64];
		char *safe;

		for (size_t i = random_below(&seed, sizeof(raw)); i-- > 0;)
			raw[i] = (char)(1 + random_below(&seed, 255));
		safe = escaped(raw);
		assert_int_not_equal(mbstowcs(wide, safe, ARRAY_SIZE(wide)), (size_t)-1);
		for (const wchar_t *c = wide; *c; c++)
			assert_false(iswcntrl(*c));
		assert_adds(raw, add_unescaped(&out, safe));
		text_add_fitted(&fitted, safe, width);
		assert_in_range(display_width(text_string(&fitted)), 0, width);
		text_free(&fitted);
		free(safe);
	}
}

TEST(a_long_path_keeps_its_end)
{
	assert_adds("/scr...run/file.out",
		    text_add_fitted(&out, "/scratch/someone/project/run/file.out", 19));
	assert_adds("slur+", (text_add(&out, "slurm_script"), text_cut(&out, 5)));
	assert_int_equal(display_width("\xe6\x97\xa5\\x0a"), 6);
}

struct reading {
	const char *text;
	__u64 value; /* UNKNOWN: refused */
};

static void check(bool (*parse)(const char *, __u64 *), const struct reading *cases)
{
	for (; cases->text; cases++) {
		__u64 value;

		if ((parse(cases->text, &value) ? value : UNKNOWN) != cases->value)
			fail_msg("'%s' is read wrongly", cases->text);
	}
}

TEST(sizes_are_read_as_slurm_reads_them)
{
	check(parse_size, (const struct reading[]){
				  {"4096", 4ULL << 30},
				  {"4G", 4ULL << 30},
				  {" 4 gib ", 4ULL << 30},
				  {"1.5GB", 3ULL << 29},
				  {"64k", 64 << 10},
				  {"2T", 2ULL << 40},
				  {"", UNKNOWN},
				  {"G", UNKNOWN},
				  {"-1", UNKNOWN},
				  {"1e3", UNKNOWN},
				  {"0x10", UNKNOWN},
				  {"4B", UNKNOWN},
				  {"1,5G", UNKNOWN},
				  {"99999999T", UNKNOWN},
				  {0},
			  });
}

TEST(durations)
{
	check(parse_duration, (const struct reading[]){
				      {"90", 90 * SECOND},
				      {"0.5", 500 * MILLISECOND},
				      {"250ms", 250 * MILLISECOND},
				      {"5M", 300 * SECOND},
				      {"2 min", 120 * SECOND},
				      {"1h 30m", 5400 * SECOND},
				      {"1d", 86400 * SECOND},
				      {"1:30", 90 * SECOND},
				      {"01:00:05", 3605 * SECOND},
				      {"1-2", 93600 * SECOND},
				      {"1-00:01:02", 86462 * SECOND},
				      {"", UNKNOWN},
				      {"-5", UNKNOWN},
				      {"1h30", UNKNOWN},
				      {"5x", UNKNOWN},
				      {"1:2:3:4", UNKNOWN},
				      {"2026-01-31", UNKNOWN},
				      {0},
			      });
}

TEST(dates_are_local_unless_they_have_a_zone)
{
	setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", true);
	tzset();
	check(parse_date, (const struct reading[]){
				  {"1970-01-02T00:00:01.25Z", 86401250 * MILLISECOND},
				  {"1970-01-01 01:00", 21600 * SECOND},
				  {"1970-01-01", 18000 * SECOND},
				  {"1970-01-01T06:00+05:30", 1800 * SECOND},
				  {"1970-01-01 00:00:01 -0100", 3601 * SECOND},
				  {"1970-01-02z", 86400 * SECOND},
				  {"1972-02-29Z", 86400 * SECOND * 789},
				  {"1970-01-09T00:00+24:00", UNKNOWN},
				  {"1970-01-09T00:00+05:60", UNKNOWN},
				  {"1970-01-09T00:00 CET", UNKNOWN},
				  {"2026-02-29", UNKNOWN},
				  {"2026-02-31T12:00Z", UNKNOWN},
				  {"2026-03-08T02:30", UNKNOWN},
				  {"1970-13-01", UNKNOWN},
				  {"1970-01-01T25:00", UNKNOWN},
				  {"90", UNKNOWN},
				  {0},
			  });
}

TEST(figures_for_people)
{
	assert_adds("0 B", text_add_size(&out, 0));
	assert_adds("1.5 GiB", text_add_size(&out, 1500ULL << 20));
	assert_adds("64 MiB", text_add_size(&out, 64 << 20));
	assert_adds("1.0 MiB", text_add_size(&out, (1 << 20) - 1));
	assert_adds("1,000,020", text_add_count(&out, 1000020));
	assert_adds("127.0 s", text_add_duration(&out, 127 * SECOND));
	assert_adds("25:00:01", text_add_duration(&out, 90001 * SECOND));
}

RUN_TESTS(cmocka_unit_test(names_stay_text),
	  cmocka_unit_test(any_bytes_are_made_printable_and_can_be_had_back),
	  cmocka_unit_test(a_long_path_keeps_its_end),
	  cmocka_unit_test(sizes_are_read_as_slurm_reads_them), cmocka_unit_test(durations),
	  cmocka_unit_test(dates_are_local_unless_they_have_a_zone),
	  cmocka_unit_test(figures_for_people))
