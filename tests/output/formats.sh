#!/bin/sh
# Each "== SAMPLE FORMAT [WIDTH [HEIGHT]]" of formats.expected is followed by what it must print,
# with ^[ for the escape byte. The samples are in formats.c.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

expected=$HISTQL_SOURCE/tests/output/formats.expected
formats=$HISTQL_BUILD/tests/output/formats
escape=$(printf '\033')
export LC_ALL=C.UTF-8

while read -r _ arguments; do
	# shellcheck disable=SC2086
	tap_is "$arguments" "$("$formats" $arguments 2>&1 | sed "s/$escape/^[/g")" \
		"$(awk -v head="== $arguments" '/^== / { on = $0 == head; next } on' "$expected")"
done <<END
$(grep '^== ' "$expected")
END

tap_is 'a terminal without UTF-8 gets ASCII bars' \
	"$(LC_ALL=C "$formats" powers table 44 | grep -c '#')" 5

for format in table csv tsv json markdown folded prometheus html; do
	tap_is "$format reports a failed write" "$("$formats" text "$format" 2>&1 >/dev/full)" \
		'No space left on device'
done

same_text() {
	/usr/bin/python3 - "$formats" <<'END'
import csv, io, json, subprocess, sys
def run(form):
    return subprocess.check_output([sys.argv[1], "text", form]).decode()
rows = list(csv.reader(io.StringIO(run("csv"), newline=""), strict=True))
objects = [json.loads(line) for line in run("json").split("\n")[:-1]]
assert len(objects) == 12 and rows.pop(0) == list(objects[0])
for (text, count), (wanted, number) in zip(rows, (o.values() for o in objects), strict=True):
    guard = "'" if wanted and wanted.lstrip(" ")[0] in "=+-@" else ""
    assert (text, int(count)) == (guard + (wanted or ""), number), text
END
}
tap_ok 'a CSV reader and a JSON reader get the same awkward text' same_text

lint() {
	"$formats" "$1" prometheus | promtool check metrics
}
for sample in numbers text stacks powers even empty; do
	tap_ok "promtool accepts $sample" lint "$sample"
done
tap_done
