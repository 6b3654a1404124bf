// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/job_id.h"

#include <ctype.h>
#include <string.h>

/* Slurm keeps the numbers above this for "no value" and the like. */
#define LAST_NUMBER 0xfffffff0U

const char *scan_sluid(const char *text, char sluid[SLUID_LENGTH + 1])
{
	if (tolower((unsigned char)text[0]) != 's')
		return NULL;
	sluid[0] = 's';
	/* Crockford's base 32. */
	for (int i = 1; i < SLUID_LENGTH; i++) {
		char digit = (char)toupper((unsigned char)text[i]);

		if (digit == 'O')
			digit = '0';
		else if (digit == 'I' || digit == 'L')
			digit = '1';
		if (!digit || !strchr("0123456789ABCDEFGHJKMNPQRSTVWXYZ", digit))
			return NULL;
		sluid[i] = digit;
	}
	sluid[SLUID_LENGTH] = '\0';
	return text + SLUID_LENGTH;
}

static const char *scan_number(const char *text, __u32 *number)
{
	text = scan_u32(text, number);
	return text && *number <= LAST_NUMBER ? text : NULL;
}

static const char *scan_job(const char *text, struct job_id *id)
{
	if (!isdigit((unsigned char)*text))
		return scan_sluid(text, id->sluid);
	text = scan_number(text, &id->number);
	if (!text || !id->number)
		return NULL;
	if (*text == '_')
		return scan_number(text + 1, &id->array_task);
	if (*text == '+')
		return scan_number(text + 1, &id->het_offset);
	return text;
}

bool job_id_parse(const char *text, struct job_id *id)
{
	*id = (struct job_id){.array_task = NO_PART, .het_offset = NO_PART, .step = NO_STEP};
	text = scan_job(text, id);
	if (text && *text == '.')
		text = scan_step(text + 1, &id->step);
	return text && !*text;
}

bool job_id_equal(const struct job_id *a, const struct job_id *b)
{
	return a->number == b->number && a->array_task == b->array_task &&
	       a->het_offset == b->het_offset && a->step == b->step && !strcmp(a->sluid, b->sluid);
}

void text_add_job_id(struct text *text, const struct job_id *id)
{
	if (!*id->sluid)
		text_add_number(text, id->number, 1);
	else
		text_add(text, id->sluid);
	if (id->array_task != NO_PART)
		text_add_format(text, "_%u", id->array_task);
	if (id->het_offset != NO_PART)
		text_add_format(text, "+%u", id->het_offset);
	if (id->step != NO_STEP) {
		text_add_char(text, '.');
		text_add_step(text, id->step);
	}
}

struct job_id job_id_of(__u32 raw_id, const struct job_request *request)
{
	if (request && request->array_job)
		return (struct job_id){request->array_job, request->array_task, NO_PART, NO_STEP,
				       ""};
	if (request && request->het_job)
		return (struct job_id){request->het_job, NO_PART, request->het_offset, NO_STEP, ""};
	return (struct job_id){raw_id, NO_PART, NO_PART, NO_STEP, ""};
}

bool job_id_has_step(const struct job_id *id, __u32 step)
{
	return id->step == NO_STEP || id->step == step ||
	       (step < STEP_INTERACTIVE && id->step == (step & STEP_NUMBER_MASK));
}
