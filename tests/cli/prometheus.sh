#!/bin/sh
# Whole queries in the prometheus format, on a recording.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

recording=$HISTQL_SOURCE/examples/wakeups.dat
schema=$HISTQL_SOURCE/tests/schema/6.12

metrics() {
	"$histql" -i "$recording" -F prometheus "$@"
}

# samples NAME: the labels and values of a metric, from standard input.
samples() {
	sed -n "s/^histql_$1\([{ ]\)/\1/p"
}

# sums NAME HISTOGRAM SUM REST: the histogram's _sum is what the second query gives.
sums() {
	wanted=$(metrics "SELECT cpu, $3 AS s $4" | samples 's\(_[a-z]*\)*' | cut -d ' ' -f 2)
	tap_is "$1" "$(metrics "SELECT cpu, $2 AS h $4" | grep '_sum{' | cut -d ' ' -f 2)" \
		"${wanted:-some samples}"
}
sums 'a histogram has its sum' 'histogram(latency)' 'sum(latency)' 'FROM wakeups GROUP BY cpu'
sums 'of the rows that its filter keeps' 'histogram(latency, 1ms) FILTER (WHERE prio < 100)' \
	'coalesce(sum(latency) FILTER (WHERE prio < 100), 0)' 'FROM wakeups GROUP BY cpu'
sums 'below 0' 'histogram(next_prio - 500)' 'sum(next_prio - 500)' 'FROM sched_switch GROUP BY cpu'
tap_is 'through a subquery' \
	"$(metrics 'SELECT h FROM (SELECT histogram(7) h FROM (SELECT cpu FROM sched_switch LIMIT 3))' |
		samples h_sum)" ' 21'
tap_is 'where sum() would wrap' \
	"$(metrics 'SELECT histogram(1 << 62) h FROM (SELECT cpu FROM sched_switch LIMIT 8)' |
		samples h_sum | awk '{ print $1 == 2 ^ 65 }')" 1
tap_is 'of no rows' \
	"$(metrics 'SELECT histogram(latency) h FROM wakeups WHERE pid < 0' | samples h_seconds_sum)" ' 0'
tap_is 'and over intervals' \
	"$(metrics -I 200ms 'SELECT histogram(latency) h FROM wakeups' | samples h_seconds_sum | tail -n 1)" \
	"$(metrics 'SELECT sum(latency) s FROM wakeups' | samples s_seconds_total)"
types() {
	metrics "$1" | sed -n '/lost_events/d; s/^# TYPE histql_//p' | xargs
}
switches='SELECT count(*) FROM sched_switch'
tap_is 'a count in a subquery is a counter, unless it is that of the first of several groups' \
	"$(types "SELECT ($switches) AS a, ($switches GROUP BY next_pid) AS b")" 'a_total counter b gauge'
tap_is 'with totals since the start' \
	"$(metrics -I 200ms "SELECT ($switches) AS n" | samples n_total | tail -n 1)" \
	"$(metrics 'SELECT count(*) n FROM sched_switch' | samples n_total)"
above='next_prio > (SELECT avg(prev_prio) FROM sched_switch)'
tap_is 'a count that waits for a subquery can fall' \
	"$(types "SELECT count(*) n FROM sched_switch WHERE $above"
	types "SELECT count(*) FILTER (WHERE $above) m, count(*) n FROM sched_switch")" 'n gauge
m gauge n_total counter'
histogram='SELECT histogram(ret) FROM sys_exit_read'
expect 'triggers keep the sum' 0 'engine: kernel*vals=*ret*' '' -t "$schema" -F prometheus \
	--explain "$histogram"
tap_is 'but for no other format' \
	"$("$histql" -t "$schema" -F csv --explain "$histogram" | grep -c 'sum(\|vals=.*ret')" 0

states='SELECT prev_state AS state, count(*) AS n FROM sched_switch WHERE prev_state = 1 GROUP BY 1'
tap_like 'a label is a number' "$(metrics "$states" | samples n_total)" '{state="1"} *'
tap_like 'or with --names a name' "$(metrics --names "$states" | samples n_total)" '{state="S"} *'
expect 'as in other formats' 0 '{"state":"S","n":*}' '' -i "$recording" --names -F json "$states"

cat >two.sql <<'END'
-- About the file.

-- Switches, in C:\dir
-- and "quotes".
SELECT count(*) AS switches FROM sched_switch; -- an aside
SELECT cpu, histogram(latency) AS wait FROM wakeups WHERE latency >= $min GROUP BY cpu;
END
metrics --at-once -f two.sql --set min=1ms -I 200ms -o two.prom
tap_is 'several queries share a file' "$? $(promtool check metrics <two.prom 2>&1; grep '^# HELP' two.prom)" \
	'0 # HELP histql_switches_total Switches, in C:\\dir and "quotes".
# HELP histql_wait_seconds A column of a histql query.
# HELP histql_lost_events_total Events that the query'\''s metrics are missing.'
tap_is 'each with the samples that it has alone' "$(grep -v '^#' two.prom | sort)" "$({
	metrics 'SELECT count(*) AS switches FROM sched_switch'
	metrics 'SELECT cpu, histogram(latency) AS wait FROM wakeups WHERE latency >= 1ms GROUP BY cpu'
} | grep -v '^#' | sort)"
tap_is 'a comment cannot add a line' \
	"$(metrics "$(printf '/* a\nb\033 */ SELECT count(*) n FROM sched_switch')" | head -n 1)" \
	'# HELP histql_n_total a b\\x1b'

count='SELECT count(*) n FROM sched_switch'
expect 'two queries need --at-once, and neither runs' 2 '' '*one query*--at-once*' \
	-i "$recording" -F prometheus "$count; SELECT count(*) m FROM wakeups"
expect 'a metric comes from one query' 2 '' '*query 2 repeats the metric histql_n_total*' \
	-i "$recording" -F prometheus --at-once "$count; SELECT count(*) N_total FROM wakeups"
expect 'a later query that does not suit the format stops the first' 2 '' '*query 2: *folded*' \
	-i "$recording" -F folded 'SELECT comm, count(*) FROM wakeups GROUP BY 1; SELECT comm FROM wakeups'
tap_done
