# shellcheck shell=sh
# Shared by the program's shell tests. They run in a directory of their own.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

histql=$HISTQL_BUILD/histql
scratch=$(mktemp -d) && cd "$scratch" || exit
trap 'rm -rf "$scratch"' EXIT

# judge NAME STATUS OUT ERR: the last run's $status and its files out and err. OUT and ERR are
# shell patterns.
judge() {
	tap_like "$1" "$status|$(cat out)|$(cat err)" "$2|$3|$4"
}

# expect NAME STATUS OUT ERR ARGUMENT...
expect() {
	name=$1 wanted_status=$2 wanted_out=$3 wanted_err=$4
	shift 4
	"$histql" "$@" >out 2>err
	status=$?
	judge "$name" "$wanted_status" "$wanted_out" "$wanted_err"
}
