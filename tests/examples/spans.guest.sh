#!/bin/bash
# The examples that join by time, against server.c and workload.c.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

cp "$HISTQL_BUILD"/{histql,tests/examples/server,tests/examples/workload} . || exit

# answer NAME WANTED AWK [OPTION]... -- COMMAND...: AWK makes WANTED of the example's CSV rows.
answer() {
	local name=$1 wanted=$2 program=$3
	shift 3
	./histql -F csv -o rows --only -f "$HISTQL_SOURCE/examples/$name.sql" "$@" || return
	cat rows
	[ "$(tail -n +2 rows | awk -F, "$program" | sort | xargs)" = "$wanted" ]
}

# The programs are awk's, so the shell must leave their dollars alone.
# shellcheck disable=SC2016
{
	tap_case 'each slow request has its own system calls' answer slow-requests \
		'getppid 3 getppid 7 sleep 1 sleep 1' \
		'$5 == "getppid" { print $5, $6 }
		 $5 ~ /nanosleep/ && $7 >= 200000000 && $7 <= $4 { print "sleep", $6 }' \
		--set program=./server --set function=handle -- ./server
	tap_case 'the turns of the worst wake-up add up to its latency' answer wakeup-worst-culprits \
		'all sleeper workload' \
		'{ ran += $9; latency = $5 } $7 ~ /^(sleeper|workload)$/ && $9 > 0 { print $7 }
		 END { if (ran == latency && latency >= 250000000) print "all" }' \
		--set comm=sleeper -- ./workload starves
	tap_case 'reads count for the file that their descriptor then was' answer file-reads \
		'first,4500,3 second,11,1' '/^(first|second),/' -- ./server
}

# No event follows the one that this row waits for, and without the row the run would go on.
tap_is 'a lookup that waits needs no later event' \
	"$(./histql -F csv "SELECT e.count, s.sig FROM sys_enter_read e ASOF LEFT JOIN sys_enter_kill s
		USING (common_pid, ts) WHERE e.count = 11 AND e.comm = 'server' LIMIT 1" \
		-- bash -c './server; for _ in {1..600}; do sleep 0.1; done; : >late' | tail -n 1)$(ls late 2>/dev/null)" 11,
tap_done
