#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The stored format: what report reads, what it refuses, and where it writes.
# shellcheck disable=SC2016,SC2154 # jq and inner shells expand; bats sets stderr

load report

ALL_ROWS='(.intervals[]?.rows[], .rows[])'

@test "files of schema version 1 give the rows that they gave when they were written" {
	for sample in "$SAMPLES"/v1-*.json; do
		jq -c "$ALL_ROWS" "$sample" >before
		pmctl report --format json "$sample" | jq -c "$ALL_ROWS" >after
		[ "$(wc -l <before)" -ge 10 ]
		run -1 grep -Fxvf after before
	done
}

@test "JSON and CSV hold the same rows under the same names" {
	for sample in "$SAMPLES"/*.json; do
		pmctl report --format json "$sample" |
			jq -r "(.rows[0] | keys_unsorted), ($ALL_ROWS | map(. // \"\" | tostring)) | join(\",\")" >from-json
		pmctl report --format csv "$sample" >out.csv
		diff from-json out.csv
	done
	[ "$(head -n 1 out.csv)" = host,rank,time_s,region,group,kind,name,scope,id,stat,value,unit,status,coverage,note ]
}

@test "a reformatted file reads like the original" {
	for sample in "$SAMPLES"/*.json; do
		pmctl report -O "$sample" >expected
		jq . "$sample" | pmctl report -O - | cmp - expected
		jq -cS '.later = { more: [1, null] }' "$sample" | pmctl report -O - | cmp - expected
		jq --tab . "$sample" | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' | pmctl report -O - | cmp - expected
	done
}

@test "a count above 2^53 stays exact, even through jq" {
	rank 0 1 '.groups[0].events[1].scale = 1 | .sections[0].readings[6].count = "9007199254740993"' |
		pmctl report --format json - >big.json
	grep -q '"name":"EA_L2","scope":"total","id":null,"stat":"","value":9007199254740993,' big.json
	jq . big.json | pmctl report - -o big.csv
	[ "$(csv big.csv value region=loop1 name=EA_L2 scope=total)" = 9007199254740993 ]
}

@test "a note code from a later release survives" {
	rank 0 1 '.sections[0].readings[6].note = "gap solar-flare"' | pmctl report - -o again.json
	pmctl report again.json -o out.csv
	[ "$(csv out.csv note region=loop1 'name=Energy L2' scope=total)" = 'gap solar-flare' ]
	pmctl report again.json | grep -q 'solar-flare: A newer pmctl'
}

@test "a file that cannot be used is named, with the reason" {
	rank 0 2 >good.json
	: >empty.json
	echo '{"name": "package", "command": 5}' >foreign.json
	pmctl report good.json -o table.csv
	head -c 5000 good.json >short.json
	sed '7s/:/;/' good.json >garbled.json
	cat good.json good.json >twice.json
	iconv -t UTF-16 good.json >wide.json
	mkdir directory
	rank 1 2 '.schema_version = 2 | .sections = "changed"' >newer.json
	rank 1 2 '.sections[1].readings[0].count = -1' >negative.json
	rank 1 2 'del(.sections[0].readings[0].count)' >countless.json
	rank 1 2 '.sections[0].readings[0].event = 3' >stray.json
	rank 1 2 'del(.topology)' >nowhere.json

	refused 'empty.json is empty' good.json empty.json
	refused 'foreign.json is JSON, but not a pmctl result' foreign.json
	refused 'table.csv is not a pmctl result; only JSON' table.csv
	refused 'short.json is damaged: it is cut off' short.json
	refused 'garbled.json is damaged: line 7' garbled.json
	refused 'twice.json goes on after the result' twice.json
	refused 'wide.json is UTF-16' wide.json
	refused 'cannot read directory: Is a directory' directory
	refused 'cannot read absent.json: No such file' absent.json
	refused 'newer.json has schema version 2' good.json newer.json
	refused 'negative.json is damaged: "count" cannot be -1' negative.json
	refused 'countless.json is damaged: "count" is missing' countless.json
	refused 'stray.json is damaged' stray.json
	refused 'nowhere.json is damaged: "topology" is missing' nowhere.json
	refused '2 more cannot be used either: short.json stray.json' empty.json good.json short.json stray.json
	refused 'empty.json is empty' good.json --baseline empty.json
}

@test "a timeline that is cut off keeps its intervals, and says so" {
	sed '/^],$/,$d' "$SAMPLES/v1-timeline.json" | head -c -20 >cut.json
	run -0 --separate-stderr pmctl report cut.json -o cut.csv
	[[ $stderr == *'cut.json is cut off after 2 intervals'* ]]
	sum=$(jq '[.intervals[0:2][].rows[] | select(.name == "task-clock").value] | add' "$SAMPLES/v1-timeline.json")
	[ "$(csv cut.csv value,status,note name=task-clock time_s=)" = "$sum,partial,cut-off" ]
}

@test "a merge has the job's totals without host and rank, and each CMG once" {
	for n in {0..15}; do rank "$n" 16 >"out.$n.json"; done
	pmctl report out.*.json -o job.csv
	[ "$(csv job.csv value,status host= rank= region=loop1 'name=Energy total')" = 1088,ok ]
	[ "$(csv job.csv value host= rank= region=loop1 name=calls)" = 9600 ]
	[ "$(csv job.csv host,id,value region=loop1 'name=Energy L2' scope=cmg | xargs)" = \
		"$(echo node{0,1},{0..3},8)" ]
	[ "$(csv job.csv rank region=loop2 'name=Energy L2' scope=total value=8 | xargs)" = "$(echo {0..15})" ]
	pmctl report out.*.json --format json | pmctl report -O - | cmp - job.csv
}

@test "ranks that fill a CMG are not each other's neighbours" {
	for n in 0 1 2; do rank $n 3 '.sections[0].readings[6].note = "neighbours"' >"out.$n.json"; done
	pmctl report out.*.json -o job.csv
	[ "$(csv job.csv id,note region=loop1 name=EA_L2 scope=cmg | xargs)" = '0, 1,neighbours' ]
}

@test "missing and repeated ranks are named in every format" {
	rank 0 4 >a.json
	rank 3 4 >b.json
	for format in table csv json html; do
		run -0 --separate-stderr pmctl report a.json b.json a.json --format $format
		[[ $output == *'Ranks 1-2 are missing'* && $output == *'Rank 0 is repeated'* ]]
	done
	[[ $stderr == *'Ranks 1-2 are missing'* ]]
}

@test "different jobs are not merged" {
	rank 0 2 >a.json
	rank 1 2 '.job = "4712"' >b.json
	refused "a.json and b.json are from different jobs ('4711' and '4712')" a.json b.json
}

@test "the output never replaces an input" {
	rank 0 1 >a.json
	cp a.json copy
	ln -s a.json link.json
	refused 'is also an input' a.json -o link.json
	refused 'is also an input' copy --baseline a.json -o ./a.json
	cmp a.json copy
}

@test "a failure leaves the old output file, and no other" {
	mkdir out
	echo precious >out/old.csv
	echo broken >broken.json
	rank 0 1 >a.json
	refused broken.json broken.json -o out/old.csv
	run -125 bash -c 'ulimit -f 1; pmctl report a.json -o out/old.csv'
	[[ $output == *'cannot write to out/old.csv: File too large'* ]]
	[ "$(cat out/old.csv)" = precious ]
	[ "$(ls -A out)" = old.csv ]
	refused 'No space left' a.json -o /dev/full
	refused 'cannot write to none/x.csv' a.json -o none/x.csv
	run -125 bash -c 'pmctl report a.json >/dev/full'
}

@test "a replaced file keeps its mode and its links" {
	rank 0 1 >a.json
	install -m 640 /dev/null real.csv
	ln -s real.csv link.csv
	pmctl report a.json -o link.csv
	[ -L link.csv ]
	[ "$(stat -c %a real.csv)" = 640 ]
	pmctl report a.json -O | cmp - real.csv
}

@test "the manual lists every note code, and no other" {
	sed -n 's/^\t\[NOTE_[A-Z_]*\] = { "\([^"]*\)".*/\1/p' "$ROOT/user/lib/base/notes.c" | sort >codes
	sed -n '/^## Note codes/,$s/^| `\([^`]*\)`.*/\1/p' "$ROOT/docs/statuses.md" | sort >listed
	[ "$(wc -l <codes)" = "$(grep -cE '^\s+NOTE_[A-Z_]+( = \w+)?,$' "$ROOT/user/counter/note.h")" ]
	diff codes listed
}
