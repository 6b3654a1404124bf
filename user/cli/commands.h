/* SPDX-License-Identifier: GPL-2.0-only */
/* Each takes the arguments after its own name, behind a first one, and gives the exit status. */
#pragma once

#include <stdbool.h>

int command_watch(int argc, char **argv);
int command_run(int argc, char **argv);
int command_ls(int argc, char **argv);
int command_top(int argc, char **argv);
int command_report(int argc, char **argv);
int command_export(int argc, char **argv);
int command_daemon(int argc, char **argv);
int command_jobs(int argc, char **argv);
int command_clean(int argc, char **argv);
int command_epilog(int argc, char **argv);
int command_check(int argc, char **argv);

/* main.c */
bool is_command(const char *word);
