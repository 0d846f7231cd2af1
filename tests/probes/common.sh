# shellcheck shell=bash
# What the suites of this folder share: many queries over one run of work.c.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

# A tmpfs stacks no other files, so no function of the kernel calls itself for the layer below.
folder=$(mktemp -d /run/work.XXXXXX) && cd "$folder" || exit
trap 'cd / && rm -rf "$folder"' EXIT
cp "$HISTQL_BUILD"/histql "$HISTQL_BUILD"/tests/probes/work . || exit
shopt -s extglob
names=() patterns=()

# expect NAME ROWS SQL: in the next run, the query's CSV rows, joined by spaces, match the pattern.
expect() {
	printf 'SELECT %s AS query;\n%s;\n' "${#names[@]}" "$3" >>together.sql
	names+=("$1")
	patterns+=("$2")
}

# expect_tool NAME ROWS
expect_tool() {
	expect "the tool $1" "$2" "$(<"$HISTQL_SOURCE/examples/$1.sql")"
}

# run LABEL ARGUMENT...: runs the queries that were named since the last run.
run() {
	local label=$1 i rows=()
	shift
	./histql -F csv --size 1024 -o rows --at-once -f together.sql "$@" 2>said
	# On most kernels every string has this warning, which tests/answers/long-text.guest.sh checks.
	tap_is "$label: all is complete" \
		"$? $(grep -v 'whose probed strings take' said | grep -A 3 'error\|warning')" '0 '
	mapfile -t rows < <(awk '$0 == "query" { getline; getline; if (NR > 3) print ""; space = ""; next }
		{ printf "%s%s", space, $0; space = " " }' rows)
	for i in "${!names[@]}"; do
		tap_like "$label: ${names[i]}" "${rows[i]}" "${patterns[i]}"
	done
	rm -f together.sql rows
	names=() patterns=()
}
