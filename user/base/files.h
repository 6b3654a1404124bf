/* SPDX-License-Identifier: GPL-2.0-only */
/* Small files, as those of /proc and /sys are. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

/* Replaces the text with the file's content. On failure it is empty, and errno says why. */
bool read_file(struct text *content, const char *directory, const char *name);

/* Writes to a file that exists. On failure errno says why. */
bool write_file(const char *directory, const char *name, const char *content);

/* Whether `word` is in the list, between any of the separators. */
bool has_word(const char *list, const char *word, const char *separators);

/* The number on the first line that starts with the label; UNKNOWN if there is none. */
__u64 figure_after(const char *lines, const char *label);
/* The number that a file starts with; UNKNOWN if there is none. */
__u64 read_number(const char *directory, const char *name);

/* Adds all that comes up to the end of a pipe or socket. On failure errno says why. */
bool read_until(struct text *content, int fd, __u64 deadline);

/* On failure errno says why. */
bool write_all(int fd, const char *bytes, size_t size);
/* In one step, so that a reader sees the old file or the new. It follows no link at the path. */
bool replace_file(const char *path, const char *bytes, size_t size, unsigned int mode);

/* Gives the descriptor if its file is root's and nobody else may write to it. Else closes it. */
int only_if_roots(int fd);
bool is_same_file(const struct stat *a, const struct stat *b);

/* As mkdir -p does. Whether it worked shows when the directory is used. */
void make_directories(const char *path);
void allow_many_files(void);

/* The number of a process's namespace of a type, such as "net"; 0 if the process has gone. */
__u64 namespace_of(const char *proc_directory, const char *type);

const char *boot_id(void);
