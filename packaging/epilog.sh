#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# For Epilog= in slurm.conf. A status other than 0 would drain the node.
@BINDIR@/shmwatch epilog "$@" || true
