# shellcheck shell=sh
# What the guest suites of this folder share. They work in a tmpfs, which stacks no other files.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

histql=$HISTQL_BUILD/histql
work=$(mktemp -d /run/work.XXXXXX) && cd "$work" || exit
trap 'cd / && rm -rf "$work"' EXIT
cp "$HISTQL_BUILD/tests/source/workload" "$HISTQL_BUILD/tests/source/workload-static" . || exit

# judged STATUS CHECK HISTQL-ARGUMENT...: histql must end with STATUS, and the awk program CHECK
# must leave `ok` true. It sees the CSV rows without their header, and the workload's `fact`.
judged() {
	wanted=$1 check=$2
	shift 2
	echo 0 >facts
	"$histql" -F csv "$@" >rows
	status=$?
	read -r fact _ <facts
	head -n 40 rows
	[ "$status" = "$wanted" ] || { echo "status $status" && return 1; }
	awk -F, -v fact="$fact" "NR == 1 { next } $check"'
		END { exit !ok }' rows
}

# ask NAME JOB SQL CHECK [OPTION]...: the query runs while the workload does JOB.
ask() {
	name=$1 job=$2 sql=$3 check=$4
	shift 4
	tap_case "$name" judged 0 "$check" "$@" "$sql" -- ./workload "$job"
}
