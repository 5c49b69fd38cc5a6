#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The Python package, on the libraries of the pmctl in PATH.

load ../cli/marker

# Debian's own interpreter is the one that has Debian's pandas.
PYTHON=(/usr/bin/python3 -B)
RESULTS=$ROOT/tests/cli/results
export PYTHONPATH=$ROOT/user/python:$BATS_TEST_DIRNAME/python

@test "a region is a with block or a decorated function, and ends with an exception too" {
	pmctl stat -m -e page-faults -o out.csv "${PYTHON[@]}" - <<-'EOF'
		import pmctl
		from work import raises, touch

		@pmctl.region("décor")
		def decorated(pages):
		    touch(pages)
		    return pages

		with pmctl.region("block"):
		    touch(3000)
		assert decorated(1000) + decorated(pages=1000) == 2000
		assert decorated.__name__ == "decorated"
		with raises(ZeroDivisionError), pmctl.region("failing"):
		    1 / 0
	EOF
	faults block 3000
	faults décor 2000
	equal "$(total décor calls)" 2
	equal "$(total failing calls value,status)" 1,ok
}

@test "a region that could not work is an exception" {
	pmctl stat -m -e page-faults -o out.csv "${PYTHON[@]}" - <<-'EOF'
		import pmctl
		from work import raises

		with raises(pmctl.Error, "region '': Invalid argument"), pmctl.region(""):
		    pass
		with raises(ValueError, "null byte"):
		    pmctl.region("a\0b")
		with raises(TypeError, "needs a name"):
		    pmctl.region(print)
		with raises(TypeError, "generator"):
		    pmctl.region("a")(lambda: (yield))
	EOF
}

@test "measure counts threads old and new, and children, during the block only" {
	"${PYTHON[@]}" - <<-'EOF'
		import concurrent.futures, os, threading, pmctl
		from work import touch

		old = concurrent.futures.ThreadPoolExecutor(1)
		old.submit(touch, 5000).result()
		with pmctl.measure(events="page-faults") as m:
		    touch(10000)
		    assert 10000 <= m["page-faults"].value < 10500
		    old.submit(touch, 10000).result()
		    new = threading.Thread(target=touch, args=(10000,))
		    new.start()
		    new.join()
		    if not os.fork():
		        touch(10000)
		        os._exit(0)
		    os.wait()
		touch(5000)
		faults = m["page-faults"]
		assert 40000 <= faults.value < 43000 and faults.status == "ok", faults
		assert m["time"].unit == "s" and faults in m.totals and len(m.rows) > len(m.totals)
		old.shutdown()
		assert threading.active_count() == 1
	EOF
}

@test "measure keeps its result through an exception, and its errors name their cause" {
	printf 'EVENTSET\nA page-faults\n\nMETRICS\nFaults %s\n' A >ONE.txt
	printf 'EVENTSET\nA page-faults\n\nMETRICS\nFaults %s\n' A+2e6 >TWO.txt
	"${PYTHON[@]}" - <<-'EOF'
		import os, pmctl
		from work import raises

		files = os.listdir("/proc/self/fd")
		with raises(ZeroDivisionError), pmctl.measure("./ONE.txt", "./TWO.txt") as m:
		    1 / 0
		assert m["TWO", "Faults"].value > 1e6 > m["ONE", "Faults"].value
		with raises(KeyError, "ONE, TWO"):
		    m["Faults"]
		with raises(KeyError, "there are"):
		    m["Fault"]
		with raises(pmctl.Error, "unknown group 'NO_SUCH'"), pmctl.measure("NO_SUCH"):
		    pass
		with raises(RuntimeError, "has not begun"):
		    pmctl.measure()["time"]
		assert os.listdir("/proc/self/fd") == files
	EOF
}

@test "load gives the rows of the CSV, for every kind of result" {
	for file in "$RESULTS"/v1-*.json; do
		pmctl report "$file" -o out.csv
		"${PYTHON[@]}" - "$file" <<-'EOF'
			import csv, sys, pmctl

			rows = pmctl.load(sys.argv[1])
			lines = list(csv.DictReader(open("out.csv")))
			assert len(rows) == len(lines) > 0
			for row, line in zip(rows, lines):
			    for column in "host rank region group kind name scope id stat unit status note".split():
			        value = getattr(row, column)
			        assert line[column] == ("" if value is None else str(value)), (row, line)
			    assert row.text == line["value"], (row, line)
		EOF
	done
}

@test "pandas takes the rows, and the totals have each quantity once" {
	"${PYTHON[@]}" - "$RESULTS"/v1-*.json <<-'EOF'
		import pathlib, sys, pandas, pmctl

		for path in map(pathlib.Path, sys.argv[1:]):
		    assert pandas.DataFrame(pmctl.load(path)).value.dtype == float
		    totals = pandas.DataFrame(pmctl.load(path, totals=True))
		    assert not totals.duplicated(["region", "group", "kind", "name"]).any(), path
		    if path.stem == "v1-merge":
		        energy = totals.set_index("name").value["Energy total"]
		assert abs(energy - 4.866899089) < 1e-9
	EOF
}

@test "a directory loads as one job, and one with several jobs is refused" {
	SLURM_JOB_ID=1 pmctl stat -e page-faults -o runs/ true
	"${PYTHON[@]}" -c 'import pmctl; assert pmctl.load("runs", totals=True)'
	SLURM_JOB_ID=2 pmctl stat -e page-faults -o runs/ true
	run -1 "${PYTHON[@]}" -c 'import pmctl; pmctl.load("runs")'
	[[ $output == *'runs holds several jobs'* ]]
}

@test "a bad file is an exception with the library's message" {
	echo '{' >bad.json
	"${PYTHON[@]}" - <<-'EOF'
		import pmctl
		from work import raises

		with raises(pmctl.Error, "cannot read absent.json: No such file"):
		    pmctl.load("absent.json")
		with raises(pmctl.Error, "bad.json"):
		    pmctl.load("bad.json")
	EOF
}
