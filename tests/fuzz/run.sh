#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs one fuzzer on its corpus, which grows beside it. It prints only what went wrong.
#
#   run.sh build/fuzz/NAME [LIBFUZZER-OPTION...]
set -euo pipefail
fuzzer=$1
shift
tests=$(dirname "$0")/..
corpus=$fuzzer.corpus
mkdir -p "$corpus"

# shellcheck disable=SC2016 # split expands it
case $(basename "$fuzzer") in
recording_file) cp "$tests"/fixtures/*.shmwatch "$corpus" ;;
text) split --lines=1 --filter='tr -d "\n" >$FILE' "$tests/fuzz/text.seeds" "$corpus/seed-" ;;
recording_block)
	for seed in "$tests"/fixtures/*.shmwatch "$tests"/cases/recordings/{queue-deadlock,dead-filesystem,lock-never-released,pool-after-oom,step-*}@*; do
		zstd -dc "$seed" >"$corpus/$(basename "$seed")"
	done
	;;
esac

if ! "$fuzzer" -close_fd_mask=2 -timeout=20 -artifact_prefix="$fuzzer." "$@" "$corpus" 2>"$fuzzer.log"; then
	tail -n 60 "$fuzzer.log" >&2
	exit 1
fi
echo "$(basename "$fuzzer"): $(grep '^Done' "$fuzzer.log")"
