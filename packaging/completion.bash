# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for pmctl. Options, groups, events and components come from pmctl itself.

# _pmctl_offer WORDS [LEAD]: those of the lines that continue the current word, in any letter case. Unlike
# compgen -W, this never expands them: a group is named after a file.
_pmctl_offer() {
	local word lead=${2-} typed=${cur#"${2-}"}

	while IFS= read -r word; do
		[[ $word && ${word,,} == "${typed,,}"* ]] && printf -v word %q "$word" &&
			COMPREPLY+=("$lead$word")
	done <<<"$1"
}

# _pmctl_offer_names groups|events|components: completes the last name of a comma-separated list.
_pmctl_offer_names() {
	local names

	names=$("${words[0]}" list "$1" --format csv 2>/dev/null |
		awk -F, -v kind="${1%s}" '$1 == kind && $2 !~ /"/ { print $2 }')
	_pmctl_offer "$names" "${cur%"${cur##*,}"}"
}

# _pmctl_value COMMAND OPTION
_pmctl_value() {
	case $2 in
	-g | --group) if [[ $cur == */* ]]; then _filedir; else _pmctl_offer_names groups; fi ;;
	-e | --events) _pmctl_offer_names events ;;
	--component | --exclude-component) _pmctl_offer_names components ;;
	-p | --pid) _pids ;;
	--cgroup) _filedir -d ;;
	--marker) _pmctl_offer $'process\nopenmp' ;;
	--backend) _pmctl_offer $'auto\nmodule\nperf' ;;
	--format)
		_pmctl_offer $'table\ncsv\njson'
		[[ $1 != stat && $1 != report ]] || _pmctl_offer prom
		[[ $1 != report ]] || _pmctl_offer html
		;;
	-o | --output | --baseline) _filedir ;;
	esac
}

# _pmctl_takes_value HELP OPTION: the help shows a value one blank after the option's long form.
# It does not list the options that come from perf and LIKWID.
_pmctl_takes_value() {
	local pattern=$'\n'" +(-., )?$2(, --[a-z-]+)? [^ -]"

	[[ $2 == -[IMVsx] ]] || [[ $2 == -* && $2 != *[^a-zA-Z-]* && $1 =~ $pattern ]]
}

# _pmctl_program INDEX: hands over to the completion of the program at that index of words.
_pmctl_program() {
	local offset=0 word

	# COMP_WORDS, unlike words, is also split at each "=".
	for word in "${words[@]:0:$1}"; do
		while [[ $word && $offset -lt $COMP_CWORD ]]; do
			word=${word#"${COMP_WORDS[offset++]}"}
		done
	done
	_command_offset "$offset"
}

_pmctl() {
	local cur prev words cword split help i

	_init_completion -s || return
	if ((cword == 1)); then
		_pmctl_offer "$(printf '%s\n' stat list topology report who doctor --help --version)"
		return
	fi
	help=$("${words[0]}" "${words[1]}" --help 2>/dev/null) || return

	# From the measured program on, the line is that program's.
	for ((i = 2; i <= cword; i++)); do
		if [[ ${words[1]} == stat && (${words[i]} != -* || ${words[i - 1]} == --) ]]; then
			_pmctl_program "$i"
			return
		fi
		! _pmctl_takes_value "$help" "${words[i]}" || ((i++))
	done

	if [[ $split == true ]] || _pmctl_takes_value "$help" "$prev"; then
		_pmctl_value "${words[1]}" "$prev"
	elif [[ $cur == -* ]]; then
		_pmctl_offer "$(grep -oE -e '--[a-z][a-z-]*' <<<"$help" | sort -u)"
	elif [[ ${words[1]} == list ]]; then
		_pmctl_offer $'events\ngroups\ncomponents'
	elif [[ ${words[1]} == report ]]; then
		_filedir
	fi
}

complete -F _pmctl pmctl
