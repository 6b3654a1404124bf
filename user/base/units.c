// SPDX-License-Identifier: GPL-2.0-only
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Leaves room to add the result to a clock reading. */
#define LARGEST 0x1p62

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

/* Stricter than strtod, which also takes signs, hex, exponents and "nan". */
static const char *scan_decimal(const char *text, double *number)
{
	size_t length = strspn(text, "0123456789.");
	char *rest;

	*number = strtod(text, &rest);
	return length && rest == text + length ? rest : NULL;
}

bool parse_size(const char *text, __u64 *bytes)
{
	static const char prefixes[] = "KMGT";
	const char *prefix = NULL;
	double number;

	text = scan_decimal(skip_spaces(text), &number);
	if (!text)
		return false;
	text = skip_spaces(text);
	if (*text) {
		prefix = strchr(prefixes, toupper((unsigned char)*text++));
		if (!prefix)
			return false;
		if (!strncasecmp(text, "iB", 2))
			text += 2;
		else if (!strncasecmp(text, "B", 1))
			text++;
	}
	number *= (double)(1ULL << 10 * (prefix ? prefix - prefixes + 1 : 2));
	if (*skip_spaces(text) || number >= LARGEST)
		return false;
	*bytes = (__u64)number;
	return true;
}

static const char *scan_time_unit(const char *text, __u64 *unit)
{
	static const struct {
		const char *name;
		__u64 ns;
	} units[] = {
		{"ms", MILLISECOND}, {"secs", SECOND},	  {"seconds", SECOND},
		{"mins", MINUTE},    {"minutes", MINUTE}, {"hours", HOUR},
		{"hrs", HOUR},	     {"days", DAY},	  {"weeks", 7 * DAY},
	};
	size_t length = 0;

	while (isalpha((unsigned char)text[length]))
		length++;
	/* Any start of a name will do, but "m" is minutes. */
	for (size_t i = length == 1; length && i < ARRAY_SIZE(units); i++) {
		if (!strncasecmp(text, units[i].name, length)) {
			*unit = units[i].ns;
			return text + length;
		}
	}
	return NULL;
}

static const char *scan_with_units(const char *text, double *ns)
{
	for (bool first = true; first || *text; first = false) {
		__u64 unit = SECOND;
		double number;

		text = scan_decimal(text, &number);
		if (text && (*skip_spaces(text) || !first))
			text = scan_time_unit(skip_spaces(text), &unit);
		if (!text)
			return NULL;
		*ns += number * (double)unit;
		text = skip_spaces(text);
	}
	return text;
}

static const char *scan_clock_style(const char *text, double *ns)
{
	__u64 unit = strchr(text, ':') == strrchr(text, ':') ? MINUTE : HOUR;
	double number;

	if (strchr(text, '-')) {
		text = scan_decimal(text, &number);
		if (!text || *text++ != '-')
			return NULL;
		*ns = number * DAY;
		unit = HOUR;
	}
	for (; unit >= SECOND; unit /= 60) {
		text = scan_decimal(text, &number);
		if (!text)
			return NULL;
		*ns += number * (double)unit;
		if (*text != ':')
			return text;
		text++;
	}
	return NULL;
}

bool parse_duration(const char *text, __u64 *ns)
{
	double total = 0;

	text = skip_spaces(text);
	text = strpbrk(text, ":-") ? scan_clock_style(text, &total) : scan_with_units(text, &total);
	if (!text || *skip_spaces(text) || total >= LARGEST)
		return false;
	*ns = (__u64)(total + 0.5);
	return true;
}

bool parse_date(const char *text, __u64 *ns)
{
	struct tm date = {.tm_isdst = -1}, zone = {0}, real;
	bool has_time, has_zone;
	double seconds = 0;
	time_t time;

	text = strptime(text, " %F", &date);
	has_time = text && *text && strchr("Tt ", *text);
	if (has_time)
		text = strptime(text + 1, "%H:%M", &date);
	if (text && has_time && *text == ':')
		text = scan_decimal(text + 1, &seconds);
	has_zone = text && *skip_spaces(text);
	if (has_zone)
		text = *text == 'z' ? text + 1 : strptime(text, "%z", &zone);
	if (!text || *skip_spaces(text) || seconds >= 61 ||
	    (__u64)labs(zone.tm_gmtoff) >= DAY / SECOND)
		return false;
	/* These turn 31 February, or an hour that summer time skips, into another. */
	real = date;
	time = has_zone ? timegm(&real) - zone.tm_gmtoff : mktime(&real);
	if (real.tm_mday != date.tm_mday ||
	    (has_time && (real.tm_hour != date.tm_hour || real.tm_min != date.tm_min)) ||
	    time < 0 || (double)time * SECOND >= 2 * LARGEST)
		return false;
	*ns = time * SECOND + (__u64)(seconds * SECOND + 0.5);
	return true;
}

void text_add_size(struct text *text, __u64 bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1023.5; unit++)
		size /= 1024;
	text_add_format(text, "%.*f %s", size < 9.95 && size != (int)size, size, units[unit]);
}

void text_add_duration(struct text *text, __u64 ns)
{
	double exact = (double)ns;

	if (ns < MILLISECOND)
		text_add_format(text, "%.2f ms", exact / MILLISECOND);
	else if (ns < SECOND)
		text_add_format(text, "%llu ms", ns / MILLISECOND);
	else if (ns < 10 * MINUTE)
		text_add_format(text, "%.1f s", exact / SECOND);
	else
		text_add_format(text, "%llu:%02llu:%02llu", ns / HOUR, ns / MINUTE % 60,
				ns / SECOND % 60);
}

void text_add_span(struct text *text, __u64 ns)
{
	bool in_days = ns >= 48 * HOUR;
	__u64 rest = in_days ? ns / HOUR % 24 : ns / MINUTE % 60;

	if (ns < 2 * MINUTE) {
		text_add_format(text, "%llu s", (ns + SECOND / 2) / SECOND);
	} else if (ns < HOUR) {
		text_add_format(text, "%llu min", ns / MINUTE);
	} else {
		text_add_format(text, "%llu %s", ns / HOUR / (in_days ? 24 : 1),
				in_days ? "days" : "h");
		if (rest)
			text_add_format(text, " %llu %s", rest, in_days ? "h" : "min");
	}
}

void text_add_slurm_time(struct text *text, __u64 ns)
{
	if (ns >= 24 * HOUR)
		text_add_format(text, "%llu-%02llu:", ns / HOUR / 24, ns / HOUR % 24);
	else if (ns >= HOUR)
		text_add_format(text, "%llu:", ns / HOUR);
	text_add_format(text, "%0*llu:%02llu", ns >= HOUR ? 2 : 1, ns / MINUTE % 60,
			ns / SECOND % 60);
}

void text_add_count(struct text *text, __u64 count)
{
	__u64 group = 1;

	while (count / group >= 1000)
		group *= 1000;
	text_add_number(text, count / group, 1);
	while (group /= 1000) {
		text_add_char(text, ',');
		text_add_number(text, count / group % 1000, 3);
	}
}
