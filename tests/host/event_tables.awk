# SPDX-License-Identifier: MIT
# Compares event tables with the kernel's. The first file has lines of NAME, UNIT, TERMS and
# COUNTERS from its JSON; the others are one model's tables. Prints each difference, and how
# many events were compared. The variable drivers names a file with the drivers' own events.

function number(text,    value, i) {
	text = tolower(text)
	if (text !~ /^0x/)
		return text + 0
	for (i = 3; i <= length(text); i++)
		value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

# The nonzero fields in a fixed order.
function canonical(terms,    count, list, pair, value, fields, text, i) {
	count = split(terms ~ /=/ ? terms : "event=" terms, list, ",")
	for (i = 1; i <= count; i++) {
		split(list[i], pair, "=")
		value[pair[1]] = number(pair[2])
	}
	count = split("event umask cmask edge inv any rdwrmask msr", fields, " ")
	for (i = 1; i <= count; i++) {
		if (value[fields[i]])
			text = text sprintf(" %s=%.0f", fields[i], value[fields[i]])
		delete value[fields[i]]
	}
	for (i in value)
		text = text " " i
	return text
}

function key(name) {
	gsub(/\./, "_", name)
	return toupper(name)
}

function differ(what) {
	print FILENAME ": " $1 ": " what
}

function compare(name, terms) {
	if (encoding[name] != canonical(terms))
		differ("has" canonical(terms) " but " name " has" encoding[name])
	if (pmu[name] != $4)
		differ("is on " $4 " but " name " on " pmu[name])
	# Only from Ice Lake on does the list tell: before, it assumes two threads on a core.
	if (eight && $4 == "cpu" && (counters[name] == "0,1,2,3") != ($6 ~ /low=4/))
		differ("has the traits " $6 " but " name " the counters " counters[name])
}

function trait(name) {
	if (!match($6, name "=[^ ]+"))
		return ""
	return substr($6, RSTART + length(name) + 1, RLENGTH - length(name) - 1)
}

# The value of one field in canonical terms.
function field(terms, name) {
	return match(terms, name "=[0-9]+") ? substr(terms, RSTART + length(name) + 1) + 0 : 0
}

function has_bit(value, bit) {
	return int(value / bit) % 2
}

# Whether events of this name have the code, and each bit of the unit mask unless it sets them all.
function family_has(prefix, terms,    name, code, mask, bit, known, found) {
	code = field(canonical(terms), "event")
	mask = field(canonical(terms), "umask")
	for (name in encoding) {
		if (index(name, prefix) != 1 || field(encoding[name], "event") != code)
			continue
		found = 1
		for (bit = 1; bit < 256; bit *= 2)
			known[bit] += has_bit(field(encoding[name], "umask"), bit)
	}
	for (bit = 1; bit < 256 && mask != 255; bit *= 2) {
		if (has_bit(mask, bit) && !known[bit])
			return 0
	}
	return found
}

function driver_has(name, terms,    line, count, list, pair, i, found) {
	count = split(terms, list, ",")
	while (!found && (getline line <drivers) > 0) {
		if (line !~ "[( ]" name ",")
			continue
		found = 1
		for (i = 1; i <= count; i++) {
			split(list[i], pair, "=")
			sub(/^0x0?/, "", pair[2])
			found = found && line ~ "0x0?" pair[2] "[^0-9a-f]"
		}
	}
	close(drivers)
	return found
}

BEGIN {
	FS = "\t"
	units["cpu"] = units["cpu_core"] = units["cpu_atom"] = "cpu"
	units["M2M"] = "uncore_m2m"
	units["MCHBM"] = "uncore_hbm"
	units["iMC"] = units["IMC"] = "uncore_imc"
	units["CHA"] = "uncore_cha"
	units["UPI"] = "uncore_upi"
	units["UBOX"] = "uncore_ubox"
	units["L3PMC"] = "amd_l3"
	units["DFPMC"] = "amd_df"
	units["UMCPMC"] = "amd_umc"
	# The JSON gives these fixed counters a made-up code, which perf too replaces.
	fixed["INST_RETIRED_ANY"] = "0xc0"
	fixed["CPU_CLK_UNHALTED_THREAD"] = fixed["CPU_CLK_UNHALTED_CORE"] = "0x3c"
}

NR == FNR {
	name = key($1)
	# A table that stands in for a newer CPU's does not overrule that one.
	if (name in pmu)
		next
	pmu[name] = units[$2]
	encoding[name] = canonical(name in fixed ? fixed[name] : $3)
	counters[name] = $4
	eight = eight || $4 == "0,1,2,3,4,5,6,7"
	next
}

# The kernel itself encodes generic events and the msr PMU's.
/^#/ || $1 == "name" || $4 == "hardware" || $4 == "msr" || seen[$1]++ { next }

# These have no encoding, and nothing is there to compare an unlisted one with.
$4 == "formula" || $4 == "none" || $6 ~ /unlisted/ { next }

{ compared++ }

# An event that its driver names: a line of the driver's source must have that name and our numbers.
trait("driver") {
	if (!driver_has(trait("driver"), $5))
		differ("is not " trait("driver") " in the drivers")
	next
}

# A sum of unit masks, or a count of cycles or edges, that the kernel has only the parts of.
trait("like") {
	if (!family_has(key(trait("like")), $5))
		differ("is not made of the events " trait("like"))
	next
}

trait("same") {
	compare(key(trait("same")), $5)
	next
}

# Both halves of a Granite Rapids channel.
split($5, halves, "+") == 2 {
	compare("UNC_M_CAS_COUNT_SCH0" substr($1, 10), halves[1])
	compare("UNC_M_CAS_COUNT_SCH1" substr($1, 10), halves[2])
	next
}

# Zen 5 lists the type of data and the kinds of operation apart; these select all kinds.
$1 ~ /^RETIRED_SSE_AVX_FLOPS_(SCALAR_|PACKED_|BFLOAT)/ {
	terms = $5
	if (!sub(/f$/, "0", terms) || encoding["FP_RET_SSE_AVX_OPS_ALL"] != " event=3 umask=15")
		differ("does not count all kinds of operation")
	compare("FP_RET_SSE_AVX_OPS" substr($1, 22) "_FLOPS", terms)
	next
}

# Before Zen 4 the JSON has this event only with all its unit masks; bit 0 selects the misses.
$1 == "L3_MISS" && !("L3_LOOKUP_STATE_L3_MISS" in encoding) {
	terms = $5
	if (!sub(/umask=0x01$/, "umask=0xff", terms))
		differ("does not select the misses")
	compare("L3_LOOKUP_STATE_ALL_L3_REQ_TYPS", terms)
	next
}

{
	found = 0
	count = split($1 " " $7, names, " ")
	for (i = 1; i <= count; i++) {
		if (key(names[i]) in encoding) {
			compare(key(names[i]), $5)
			found++
		}
	}
	if (!found)
		differ("is not in the kernel's tables")
}

END { print compared + 0 " compared" }
