#!/bin/bash
# A kernel without hist triggers, event probes or pid filters above pid_max runs queries in the process.
# timeout: 240
# only on: 5.10
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

count="SELECT count(*), sum(offset) $seeks"

# gives STATUS ROWS MESSAGES ARGUMENT...
gives() {
	run "${@:4}"
	expect "${@:1:3}"
}

# A task outside the scope seeks all the time.
keeps_to_scope() {
	local other
	work steady &
	other=$!
	run --only "$count" -- work family
	kill "$other"
	expect 0 4,10 ''
}

falls_back() {
	export HISTQL_FACTS=hist_triggers=yes,trigger_arithmetic=yes
	gives 0 3,6 '*runs in the process, because the kernel refused*' "$count" -- work seek 3 &&
		gives 1 '' '*the kernel refused*' --engine kernel "$count" -- work seek 3
}

# This kernel grows the top-level buffer to its full size when any instance is first used.
histql "$count" -- true >/dev/null
clean_state=$(whole_state)
check '--check says what is missing' gives 0 \
	'*pid filters,yes*hist triggers,no*event probes,no*kprobes,yes*above pid_max,no*' '' --check
check 'an aggregate' gives 0 3,6 '' "$count" -- work seek 3
check 'a join, by name' gives 0 work,3,6 '' \
	"SELECT e.comm, count(*), sum(e.offset) $pairs GROUP BY 1" -- work seek 3
check 'a stream' gives 0 '1 2 3' '' "SELECT offset $seeks" -- work seek 3
check 'calls of a function' gives 0 3 '' --only "SELECT count(*) FROM calls('ksys_lseek')" -- work seek 3
check '--only' keeps_to_scope
check '--engine kernel names the fact' gives 1 '' '*lacks hist triggers*' --engine kernel "$count" -- true
check 'a kprobe reads a file name' gives 0 /dev/null,1 '*' --only \
	"SELECT filename, count(*) FROM sys_enter_openat WHERE filename LIKE '/dev/%' GROUP BY 1" \
	-- sh -c 'exec </dev/null'
check 'auto goes on when the kernel refuses a command' falls_back
tap_done
