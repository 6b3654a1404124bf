// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/dates.h"

#include "base/units.h"

#include <strings.h>

static bool parse_from_now(const char *text, __u64 present, __u64 *ns)
{
	__u64 span = 0;

	text += strspn(text, " ");
	if (*text && (!strchr("+-", *text) || !parse_duration(text + 1, &span)))
		return false;
	*ns = *text == '+' ? present + span : present - min_u64(present, span);
	return true;
}

static bool parse_word(const char *text, struct tm *date)
{
	static const struct {
		const char *word;
		int days, hour;
	} words[] = {
		{"today", 0, 0}, {"midnight", 0, 0},   {"yesterday", -1, 0}, {"tomorrow", 1, 0},
		{"noon", 0, 12}, {"elevenses", 0, 11}, {"fika", 0, 15},	     {"teatime", 0, 16},
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i].word)) {
			date->tm_mday += words[i].days;
			date->tm_hour = words[i].hour;
			return true;
		}
	}
	return false;
}

/* Gives the rest of the text after the first format that fits; NULL if none does. */
static const char *scan_any(const char *text, const char *const *formats, struct tm *date)
{
	for (; *formats; formats++) {
		struct tm tried = *date;
		const char *rest = strptime(text, *formats, &tried);

		if (rest && (!*rest || strchr("- ", *rest))) {
			*date = tried;
			return rest;
		}
	}
	return NULL;
}

/* A day without a year is the last such day, up to the end of this month. */
static bool parse_day_and_time(const char *text, struct tm *date)
{
	static const char *const days[] = {"%m/%d", "%m.%d", "%m%d", NULL};
	static const char *const dates[] = {"%m/%d/%y", "%m.%d.%y", "%m%d%y", NULL};
	static const char *const times[] = {"%I:%M:%S %p", "%I:%M %p", "%T", "%R", NULL};
	int month = date->tm_mon;
	const char *rest;
	struct tm real;

	/* strptime would take 123, which is more likely a job's id, for 3 December. */
	if (strspn(text, "0123456789") % 2 && strspn(text, "0123456789") > 2)
		return false;
	rest = scan_any(text, days, date);
	date->tm_year -= date->tm_mon > month;
	rest = rest ? rest : scan_any(text, dates, date);
	if (!rest || *rest)
		rest = scan_any(rest ? rest + 1 : text, times, date);
	real = *date;
	timegm(&real);
	return rest && !*rest && real.tm_mday == date->tm_mday;
}

bool parse_slurm_date(const char *text, __u64 present, __u64 *ns)
{
	time_t time = (time_t)(present / SECOND);
	struct tm date;

	text += strspn(text, " ");
	if (!strncasecmp(text, "now", strlen("now")))
		return parse_from_now(text + strlen("now"), present, ns);
	if (parse_date(text, ns))
		return true;
	localtime_r(&time, &date);
	date.tm_hour = date.tm_min = date.tm_sec = 0;
	if (!*text || (!parse_word(text, &date) && !parse_day_and_time(text, &date)))
		return false;
	date.tm_isdst = -1;
	time = mktime(&date);
	*ns = time * SECOND;
	return time >= 0;
}
