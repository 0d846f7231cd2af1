#!/bin/bash
# A run warns of its cost once. A limit of 0 makes any cost too much, however long the run takes.
# And a reader that has much to read raises its priority.
# quick on: 6.12
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

warning='histql: warning: tracing takes an estimated *% of a CPU;'
spread="SELECT count(*), percentile(x.ts - e.ts, 50) > 0 $pairs"

# says LIMIT ROWS MESSAGE ARGUMENT...
says() {
	HISTQL_COST_LIMIT=$1 run "${@:4}" -- work seek 3
	expect 0 "$2" "$3" && [ "$(wc -l <err)" -le 1 ]
}

has_nice() {
	[ "$(cut -d' ' -f19 "/proc/$reader/stat")" = "$1" ]
}

# follows_load NICE BUSY: a reader that starts with NICE has BUSY during a flood, and then NICE again.
follows_load() {
	local reader flood good
	rm -f started
	nice -n "$1" histql --engine user "SELECT count(*) $seeks" -- \
		sh -c 'touch started; exec sleep 1000' >out 2>err &
	reader=$!
	await test -e started
	work seek 30000
	work seek 1000000000 &
	flood=$!
	await has_nice "$2"
	good=$?
	kill "$flood"
	await has_nice "$1" || good=1
	kill "$reader"
	wait
	return "$good"
}

clean_state=$(whole_state)
check 'dear triggers name the process' says 0 3,1 "$warning --engine user would take about *%" "$spread"
check 'the cheaper engine asks for fewer events' \
	says 0 3,1 "$warning fewer events would take less*" --engine user "$spread"
check 'a few events are below the default limit' says '' 3,1 '' "$spread"
check 'a busy reader raises its priority for a while' follows_load 0 -20
check "but leaves the user's own choice" follows_load 5 5
tap_done
