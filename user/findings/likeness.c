// SPDX-License-Identifier: GPL-2.0-only
#include "findings/likeness.h"

#include "base/files.h"

#include <stdlib.h>

/* Tasks differ in their numbers, their input files and the values that a message quotes. */
static bool may_differ(const char *word)
{
	return strpbrk(word, "0123456789/'\"") ||
	       has_word("ms. s. ms, s, ms s B KiB MiB GiB", word, " ");
}

static void add_lasting_words(struct text *text, const struct text *words)
{
	char *copy = formatted("%.*s", (int)words->length, words->length ? words->bytes : "");

	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, " \n");

		if (*word && !may_differ(word))
			text_add_format(text, " %s", word);
	}
	free(copy);
}

char *likeness_of(const struct finding *finding)
{
	struct text text = {0};

	text_add_format(&text, "%s %s", severity_names[finding->severity],
			finding_codes[finding->code]);
	/* Each of the other codes names one fault. */
	if (finding->code == CODE_CRASH || finding->code == CODE_KILLED ||
	    finding->code == CODE_CANNOT_START || finding->code == CODE_KERNEL_LIMIT)
		add_lasting_words(&text, &finding->message);
	else if (finding->code == CODE_PROGRAM_ERROR || finding->code == CODE_HIDDEN_FAILURE)
		add_lasting_words(&text,
				  finding->quote.length ? &finding->quote : &finding->message);
	return (char *)text_string(&text);
}
