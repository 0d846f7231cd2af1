#!/bin/sh
# Queries that run at once, and patterns of events, on a recording.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

recording=$HISTQL_SOURCE/examples/wakeups.dat
switches='SELECT count(*) AS switches FROM sched_switch'
wakings='SELECT cpu, count(*) AS wakings FROM sched_waking GROUP BY 1'
stream='SELECT ts, pid FROM sched_waking WHERE pid > 0'
latency='SELECT count(*), max(s.ts - w.ts) FROM sched_waking w JOIN sched_switch s ON w.pid = s.next_pid'

# same_as_in_turn NAME ARGUMENT...
same_as_in_turn() {
	name=$1
	shift
	"$histql" -i "$recording" "$@" >in_turn && "$histql" -i "$recording" --at-once "$@" >at_once
	tap_is "$name" "$? $(cmp in_turn at_once 2>&1)" '0 '
}

# gives NAME ROWS ARGUMENT...: ROWS has a space for each line's end.
gives() {
	name=$1 rows=$2
	shift 2
	"$histql" -i "$recording" "$@" >out
	tap_is "$name" "$? $(tr '\n' ' ' <out)" "0 $rows "
}

for format in table csv tsv markdown; do
	same_as_in_turn "results come in order, as $format" -F $format \
		"$stream; $switches; $stream LIMIT 3; $latency; $wakings ORDER BY 2 LIMIT 1; $stream"
done
same_as_in_turn 'each query has the views of its own place' -F csv \
	"CREATE VIEW v AS $switches; SELECT * FROM v; DROP VIEW v;
	CREATE VIEW v AS $wakings; SELECT * FROM v; DROP VIEW v"

gives 'JSON rows say whose they are' '{"query":1,"switches":2070} {"query":2,"query_2":1093}' \
	--at-once -F json "$switches; SELECT count(*) AS query FROM sched_waking"
gives 'even those of one query' '{"query":1,"switches":2070}' --at-once -F json "$switches"
gives 'the LIMIT of one query does not end another' 'cpu 1 switches 2070' --at-once -F csv \
	"SELECT cpu FROM sched_waking LIMIT 1; $switches"
gives 'nor does a smaller LIMIT' 'n 1 n 2 2 2' --at-once -F csv \
	'SELECT 1 AS n FROM sched_waking LIMIT 1;
	SELECT 2 AS n FROM sched_switch WHERE ts > 7.5s LIMIT 3'

"$histql" -i "$recording" -I 300ms -F json --at-once "$stream; $switches; $wakings" >all
tap_ok 'each interval has the results in order' sort -c -s -t : -k 3,3n -k 2,2n all
"$histql" -i "$recording" -I 300ms -F json "$wakings" >alone
tap_is 'and they are those of the query alone' "$(sed -n 's/"query":3,//p' all)" "$(cat alone)"
"$histql" -i "$recording" -I 300ms -F csv --at-once "$switches; $wakings" >all
tap_is 'each result has its heading' "$(grep -c '^interval,switches$' all)" \
	"$(grep -c '^[0-9]*,[0-9]*$' all)"

"$histql" -i "$recording" -I 300ms -F prometheus -o metrics --at-once \
	"$switches; SELECT count(*) AS wakings FROM sched_waking"
tap_like 'one Prometheus file has all the totals' "$(cat metrics)" '*switches* 2070*wakings* 1093*'
tap_is 'each once' "$(grep '^# TYPE' metrics | sort | uniq -d)" ''

expect 'the number of queries is bounded' 2 '' '*at most 100 queries can run at once*' \
	-i "$recording" --at-once "$(yes "$switches;" | head -n 101)"
expect 'a script is not run' 2 '' '*--at-once is for queries that would run*' --at-once -n "$switches"

gives 'a pattern is all its events' 'event,n sched_switch,2070 sched_waking,1093' -F csv \
	"SELECT event, count(*) AS n FROM 'sched:*' GROUP BY 1"
gives 'or some' 'n 1093' -F csv "SELECT count(*) AS n FROM 'SCHED:sched_wak*'"
gives 'in time order' 'n 0' -F csv \
	"SELECT count(*) AS n FROM (SELECT ts - lag(ts) OVER () AS gap FROM 'sched:*') WHERE gap < 0"
gives 'and its pid is that of the task that ran' 'n 0' -F csv \
	"SELECT count(*) AS n FROM 'sched:*' WHERE pid <> common_pid"
expect 'a pattern must match' 2 '' '*1:15: error: no event matches "ext4:\*"*' \
	-i "$recording" "SELECT * FROM 'ext4:*'"
expect 'and has no fields of its events' 2 '' '*has no field "prio"*' \
	-i "$recording" "SELECT prio FROM 'sched:*'"
tap_done
