# SPDX-License-Identifier: MIT
# Reads pmctl's preprocessed headers, with their #defines, and writes a C program that prints the
# value of every constant and the place and type of every member.

function show(label, expression) {
	body = body sprintf("\tprintf(\"%s %%lld\\n\", (long long)(%s));\n", label, expression)
}

/^#define PMCTL_[A-Z0-9_]+ "/ {
	body = body sprintf("\tputs(\"%s \" %s);\n", $2, $2)
	next
}

/^#define PMCTL_[A-Z0-9_]+ ./ { show($2, $2) }

/^#/ { next }

/^\}/ { structure = "" }

# The highest attribute is meant to rise.
/^[ \t]+PMCTL_[A-Z0-9_]+/ && $1 !~ /_MAX$/ {
	sub(/,.*/, "", $1)
	show($1, $1)
}

# Reserved members are there to be renamed.
structure && /;/ && !/reserved|padding/ {
	gsub(/\[[^]]*\]|;|__attribute__\(.*\)\)/, "")
	for (i = split($0, members, ","); i > 0; i--) {
		sub(/[ \t]+$/, "", members[i])
		sub(/.*[ \t*]/, "", members[i])
		member = "((struct " structure " *)0)->" members[i]
		label = structure "." members[i]
		show(label " offset", "offsetof(struct " structure ", " members[i] ")")
		show(label " size", "sizeof(" member ")")
		show(label " class", "__builtin_classify_type(" member ")")
	}
}

# The module's callers lay out arrays of these, and so does the module: neither may grow.
/^struct pmctl_ioc_(cpu|node|counter|tally|reading|earning) \{/ { show($2, "sizeof(struct " $2 ")") }

/^struct pmctl_[a-z0-9_]+ \{/ { structure = $2 }

END { printf "#include <stddef.h>\n#include <stdio.h>\nint main(void)\n{\n%s}\n", body }
