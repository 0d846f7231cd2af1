#!/bin/sh
# quick on: 6.12
# only on: 6.12
# A live run's page and trace are whole however it ends.
# shellcheck disable=SC2016
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

histql=$HISTQL_BUILD/histql

"$histql" -F html -I 100ms -o page.html 'SELECT histogram(next_prio) FROM sched_switch' \
	-- sh -c 'kill -INT $PPID; exec sleep 600' secret
tap_like 'Ctrl-C leaves a whole page, with the machine and the date' "$? $(cat page.html)" \
	"0 <!DOCTYPE*$(uname -snrm)* from 2???-??-?? *UTC*</html>"
tap_is "and without the command's arguments" "$(grep -c secret page.html)" 0

"$histql" -F html -o page.html 'SELECT count(*) FROM sched_switch; SELECT 2' \
	-- sh -c 'kill -TERM $PPID; exec sleep 600' 2>/dev/null
tap_like 'a signal that ends the script is on the page' "$? $(cat page.html)" \
	'1 <!DOCTYPE*>Failed<*stopped before all*Query 1*</html>'

"$histql" -F trace --only -o trace.json "SELECT * FROM syscalls WHERE name = 'kill'" \
	-- sh -c 'kill -0 $$; kill -INT $PPID; exec sleep 600'
tap_like 'Ctrl-C leaves a whole trace' "$? $(cat trace.json)" \
	'0 {"traceEvents":*"ph":"X"*"name":"kill"*"name":"sh"*}}'
tap_done
