#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Bash completion.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# offers WORD...: the completions of the last word. Bash makes a word of each "=".
offers() {
	bash -c '
		. /usr/share/bash-completion/bash_completion
		. "$ROOT/packaging/completion.bash"
		COMP_WORDS=(pmctl "$@") COMP_CWORD=$# COMP_LINE="pmctl $*"
		COMP_LINE=${COMP_LINE// = /=}
		COMP_POINT=${#COMP_LINE}
		_pmctl 2>/dev/null
		echo "${COMPREPLY[*]}"' bash "$@"
}

@test "commands are those of the help" {
	[ "$(offers '')" = "$(pmctl --help | awk '/^  [a-z]/ { print $1 }' | xargs) --help --version" ]
	[ "$(offers list g)" = groups ]
}

@test "options and their values" {
	[ "$(offers stat --str)" = --strict ]
	[ "$(offers stat -g ENERGY -m --backend m)" = module ]
	[ "$(offers report --format = h)" = html ]
	[ "$(offers stat --marker = o)" = openmp ]
	[[ " $(offers stat --marker pmct) " == *" pmctl "* ]]
	[ "$(offers stat --format h)" = '' ]
	[ "$(offers list --component cpu,ene)" = cpu,energy ]
}

@test "groups and events come from the machine, in any letter case" {
	[ "$(offers stat -g branc)" = BRANCH ]
	[ "$(offers stat -e page-faults,task-c)" = page-faults,task-clock ]
}

@test "report completes files" {
	touch run.json
	[ "$(offers report ru)" = run.json ]
}

@test "from the measured program on, the words are that program's" {
	[[ " $(offers stat -g ENERGY -m pmct) " == *" pmctl "* ]]
	[ "$(offers stat --group = ENERGY -- pmctl topo)" = topology ]
}
