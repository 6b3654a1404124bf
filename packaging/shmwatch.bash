# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for bash. The options come from --help, so they are never out of date.
_shmwatch() {
	local word=${COMP_WORDS[COMP_CWORD]} command=() choices=
	case ${COMP_WORDS[1]} in run | top | ls | report | export | daemon | check) command=("${COMP_WORDS[1]}") ;; esac
	case ${COMP_WORDS[COMP_CWORD - 1]} in
	-j | --jobs) choices=$(timeout 1 squeue --noheader --format=%i 2>/dev/null | grep -x '[0-9_+]*') ;;
	--unlinks) choices='all failed shm' ;;
	*)
		if [[ $word == -* ]]; then
			choices=$("${COMP_WORDS[0]}" "${command[@]}" --help | grep -oE '^ +(-., )?--[a-z0-9-]+' | grep -o -- '--.*')
		elif [ "$COMP_CWORD" -eq 1 ]; then
			choices='run top ls report export daemon check'
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _shmwatch shmwatch
