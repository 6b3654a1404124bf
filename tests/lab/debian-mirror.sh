#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Prints the address of the Debian mirror that this machine uses.
set -euo pipefail

# Guests are set up side by side, and apt fails if its lists are locked, instead of waiting.
exec 3<"$0"
flock 3
apt-get update -qq >&2
# shellcheck disable=SC2016 # apt expands it
apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
