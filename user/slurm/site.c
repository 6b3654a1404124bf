// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/site.h"

#include "base/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SPACES " \t\r"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* People write "$PATH" there, which nothing expands. A relative directory is no place for root. */
static void extend_list(const char *name, char *directories)
{
	const char *inherited = getenv(name);
	struct text list = {0};

	while (directories) {
		const char *directory = strsep(&directories, ":");

		if (*directory == '/')
			text_add_format(&list, "%s%s", list.length ? ":" : "", directory);
	}
	if (list.length && inherited && *inherited)
		text_add_format(&list, ":%s", inherited);
	if (list.length)
		setenv(name, text_string(&list), true);
	text_free(&list);
}

static char *without_quotes(char *value)
{
	value += strspn(value, SPACES);
	if (*value == '"' || *value == '\'') {
		*strchrnul(value + 1, *value) = '\0';
		return value + 1;
	}
	value[strcspn(value, SPACES)] = '\0';
	return value;
}

/* Gives whether the line is one that shmwatch or systemd has a use for. */
static bool apply_line(char *line)
{
	char *name = line + strspn(line, SPACES), *end, *value;
	bool is_exported = after_prefix(name, "export ");

	if (!*name || strchr("#;", *name))
		return true;
	if (is_exported)
		name += strlen("export") + strspn(name + strlen("export"), SPACES);
	end = name + strspn(name, NAME_LETTERS);
	value = end + strspn(end, SPACES);
	if (*value != '=')
		return false;
	*end = '\0';
	value = without_quotes(value + 1);
	if (has_word("PATH LD_LIBRARY_PATH", name, " "))
		extend_list(name, value);
	else if (after_prefix(name, "SLURM_") || after_prefix(name, "SLURMD_") ||
		 !strcmp(name, "SHMWATCH_DIR"))
		setenv(name, value, false);
	else
		return !is_exported && !strcmp(name, "OPTIONS");
	return true;
}

void site_apply(const char *path)
{
	FILE *file = fopen(path, "re");
	bool is_continued = false;
	char *line = NULL;
	size_t size;

	if (!file && errno != ENOENT)
		say("cannot read %s (%s), which may say where Slurm is; give it mode 644", path,
		    strerror(errno));
	for (int number = 1; file && getline(&line, &size, file) > 0; number++) {
		bool is_rest = is_continued;

		is_continued = strstr(line, "\\\n") || strstr(line, "\\\r\n");
		line[strcspn(line, "\n")] = '\0';
		if (!is_rest && !apply_line(line))
			say("line %d of %s is ignored; write it as NAME=VALUE, where NAME is "
			    "OPTIONS, SHMWATCH_DIR, PATH, LD_LIBRARY_PATH or one of Slurm's, such "
			    "as SLURM_CONF",
			    number, path);
	}
	free(line);
	if (file)
		(void)fclose(file);
}

bool is_in_path(const char *program)
{
	char *directories = duplicate(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
	bool found = false;

	for (char *rest = directories; rest && !found;) {
		char *path = formatted("%s/%s", strsep(&rest, ":"), program);

		found = !access(path, X_OK);
		free(path);
	}
	free(directories);
	return found;
}
