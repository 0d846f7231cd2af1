# shellcheck shell=bash
# What the guest suites of call graphs share.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

tracefs=/sys/kernel/tracing
cp "$HISTQL_BUILD"/{histql,tests/graphs/work} . || exit
PATH=$PWD:$PATH

# ask NAME SQL: adds a query to the next run.
ask() {
	printf "SELECT '%s' AS question;\n%s;\n" "$1" "$2" >>questions.sql
}

# ask_tool NAME [PARAMETER=TEXT]...: the same for a file of examples/, with other defaults.
ask_tool() {
	local script='' setting
	for setting in "${@:2}"; do
		script+="s/^SET \\\$${setting%%=*} = [^;]*/SET \$${setting%%=*} = ${setting#*=}/;"
	done
	echo "SELECT '$1' AS question;" >>questions.sql
	sed "$script" "$HISTQL_SOURCE/examples/$1.sql" >>questions.sql
}

# run ARGUMENT...: runs those queries at once. Each one's CSV rows go to the file NAME.rows.
run() {
	histql -F csv --at-once -f questions.sql "$@" >rows 2>messages
	status=$?
	rm -f questions.sql
	awk '$0 == "question" { getline name; getline; printf "" >(name ".rows"); next }
		{ print >(name ".rows") }' rows
}

# answered TITLE NAME PATTERN: the run had status 0, and those rows, joined by spaces, match.
answered() {
	tap_like "$1" "$status: $(paste -sd ' ' "$2.rows")" "0: $3"
	((status == 0)) || tap_note "$(<messages)"
}

has_graph_tracer() {
	mkdir $tracefs/instances/look
	grep -qw function_graph $tracefs/instances/look/available_tracers
	local found=$?
	rmdir $tracefs/instances/look
	return $found
}
