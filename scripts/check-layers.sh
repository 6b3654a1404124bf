#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Fails if a folder includes a header of one above it, or is not in the list.
#
#   check-layers.sh DIRECTORY
set -euo pipefail

# From the bottom up. bpf/ has the headers that the kernel side shares.
layers=(bpf base record slurm activity inventory store timeline findings output replay history epilog
	capture engine live check daemon cli)

cd "$1"
status=0
below=
for layer in "${layers[@]}"; do
	below+=${below:+|}$layer
	if [ -d "$layer" ] && grep -rnP "^#include \"(?!($below)/)\w+/" "$layer"; then
		echo "$layer/ may include only ${below//|/, }; move what they share to a lower folder" >&2
		status=1
	fi
done
for folder in */; do
	if ! [[ ${folder%/} =~ ^($below)$ ]]; then
		echo "$folder has no place among the layers; add it to $0" >&2
		status=1
	fi
done
exit $status
