#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Prints a page with its style sheet and scripts in place, as the bytes of a C array.
#
#   inline-page.sh PAGE.html
set -euo pipefail
cd "$(dirname "$1")"

while IFS= read -r line; do
	if [[ $line =~ ^\<link\ rel=\"stylesheet\"\ href=\"(.*)\"\>$ ]]; then
		printf '<style>\n%s\n</style>\n' "$(<"${BASH_REMATCH[1]}")"
	elif [[ $line =~ ^\<script\ src=\"(.*)\"\>\</script\>$ ]]; then
		printf '<script>\n%s\n</script>\n' "$(<"${BASH_REMATCH[1]}")"
	else
		printf '%s\n' "$line"
	fi
done <"$(basename "$1")" | od -An -v -tx1 | sed "s/ \(..\)/'\\\\x\1',/g"
