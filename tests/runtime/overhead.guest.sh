#!/bin/bash
# A run warns of its cost once. A limit of 0 makes any cost too much, however long the run takes.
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

clean_state=$(whole_state)
check 'dear triggers name the process' says 0 3,1 "$warning --engine user would take about *%" "$spread"
check 'the cheaper engine asks for fewer events' \
	says 0 3,1 "$warning fewer events would take less*" --engine user "$spread"
check 'a few events are below the default limit' says '' 3,1 '' "$spread"
tap_done
