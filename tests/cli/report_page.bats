#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The pictures of the HTML page.
# shellcheck disable=SC2016 # jq expands

load views

# figure TITLE: that picture of page.html.
figure() {
	sed -n "/<h3>$1<\/h3>/,/<\/figure>/p" page.html | grep .
}

# bars TITLE: each bar's length and the text after it.
bars() {
	figure "$1" | sed -n 's/.*<rect.* width="\([^"]*\)".*>\(.*\)<.text>/\1 \2/p' | paste -sd '|'
}

# timeline RANK RANKS INTERVALS: a whole run that uses 7 W, in intervals of 4 s.
timeline() {
	rank "$1" "$2" -c --argjson count "$3" '
		.sections |= [.[0] | .region = "" | .readings |= [.[0, 6, 7] | del(.time_ns)]] |
		.intervals = [range($count) as $i |
			{ sections: [.sections[0] | .end_ns = 4e9 * ($i + 1)] }]'
}

# levels TITLE: the heights of the first line's steps, in the units of its axis, once each.
levels() {
	figure "$1" | awk -F'[<>]' '
		/text-anchor="end"/ { top = $(NF - 2); top *= top ~ /M/ ? 1e6 : top ~ /G/ ? 1e9 : 1 }
		/class="line c0"/ {
			count = split($2, words, /[ H]/)
			for (i = 5; i <= count; i += 2)
				printf "%.1f\n", top * (256 - words[i]) / 244
		}' | uniq | xargs
}

@test "the page draws energy by region, and needs no network" {
	rank 0 1 | pmctl report - -o page.html
	[ "$(bars 'Energy by region')" = '260.0 136 J|130.0 68 J' ]
	run -1 grep -Ei 'https?:|src=|href=|url\(|@import' page.html
}

@test "pictures by CMG share a scale, and a lone bar is not drawn" {
	for n in {0..3}; do rank "$n" 4 >"$n.json"; done
	pmctl report ./?.json -o page.html
	[ "$(bars 'Energy total by CMG in loop1')" = '130.0 136 J|130.0 136 J' ]
	[ "$(bars 'Energy total by CMG in loop2')" = '260.0 272 J|260.0 272 J' ]
	regions 1 | pmctl report - -o page.html
	run -1 grep '<svg' page.html
}

@test "the page draws power over time, in a size that does not grow with the run" {
	timeline 0 1 3000 | pmctl report - -o page.html
	[ "$(levels 'Power over time')" = 7.0 ]
	[ "$(grep -c '<path class="line' page.html)" = 4 ]
	[ "$(grep 'class="line c0"' page.html | tr -cd H | wc -c)" = 750 ]
}

@test "a timeline of plain events is drawn as their rates" {
	timeline 0 1 3 | jq '.groups[0].metrics = []' | pmctl report - -o page.html
	[ "$(levels 'EA_L2 over time')" = 1000000000.0 ]
	figure 'EA_L2 over time' | grep '>nJ/s<'
}

@test "a merge has the job's power over time, and time and energy by rank" {
	timeline 0 2 4 >0.json
	timeline 1 2 2 >1.json
	pmctl report ./?.json -o page.html
	[ "$(levels 'Power of the job over time')" = '14.0 7.0' ]
	[ "$(figure 'Time by rank' | grep -o 'm-2 0' | wc -l)" = 2 ]
	figure 'Energy by rank' | grep '>Rank<'
}

@test "a comparison draws its baseline" {
	rank 0 1 >old.json
	rank 0 1 '.sections[].readings[].count *= 2' | pmctl report - --baseline old.json -o page.html
	[ "$(bars 'Energy by region')" = '260.0 272 J|130.0 136 J|130.0 136 J|65.0 68 J' ]
	figure 'Change from the baseline' | grep -A1 '>loop1: Energy total<' | grep '>+100.0%<'
	kernels >old.json
	jq '.sections[].time_ns *= 2' old.json | pmctl report - --baseline old.json -o page.html
	figure Roofline | grep 'thin"[^>]*><title>0.5 FLOP/Byte, 192 GFLOP/s'
}

@test "the numbers of points that coincide on a roofline do not" {
	kernels | jq '.sections = [range(12) as $i | .sections[0] | .region = "r\($i)"]' |
		pmctl report - -o page.html
	figure Roofline | sed -n '/<circle/,$s/.*<text x="\([^"]*\)" y="\([^"]*\)" text-anchor="middle".*/\1 \2/p' >places
	[ "$(wc -l <places)" = 12 ]
	awk '{ for (i = 1; i < NR; i++) if ((x[i] - $1) ^ 2 < 81 && (y[i] - $2) ^ 2 < 121) exit 1
	       x[NR] = $1; y[NR] = $2 }' places
}

@test "the roofline takes the A64FX's peaks for the cores in use, or the ones given" {
	whole_run 24 "$MEM_DP" >run.json
	pmctl report run.json -o page.html
	grep -q '0.5 FLOP/Byte, 96 GFLOP/s' page.html
	grep -q '>1536 GFLOP/s<' page.html
	grep -q '>512 GB/s<' page.html
	grep -q '24 cores .* clock of 2 GHz' page.html

	jq '.sections[0] |= (.region = "r" | .readings |= map(select(.cpu < 6) | .scope = "thread"))' run.json |
		pmctl report - -o page.html
	grep -q '6 cores .* 1 CMG at 256 GB/s' page.html

	pmctl report run.json -o page.html --peak-flops 1.2T --peak-bandwidth 200
	grep -q '>1200 GFLOP/s<' page.html
	grep -q '>200 GB/s<' page.html
	run -1 grep Published page.html

	jq 'del(.topology.a64fx) | .topology.cpu_model = "other"' run.json | pmctl report - -o page.html
	grep -q 'Give both ceilings' page.html
	run -1 grep 'class="roof"' page.html
	for peak in 0 -1 nan fast 1,5 2X; do refused --peak-flops run.json --peak-flops $peak; done
}
