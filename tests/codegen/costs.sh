#!/bin/sh
# EXPLAIN's estimates are within a quarter of what bench/run has measured.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

export HISTQL_FACTS=text_keys_end=yes

explain() {
	"$HISTQL_BUILD/histql" -t "$HISTQL_SOURCE/tests/schema/6.12" --explain "$@" |
		grep -E '^(cost|with --engine [a-z]*):'
}

# near TRIGGERS PROCESS SQL
near() {
	lines=$(explain "$3")
	echo "$lines"
	echo "$lines" | sed 's/^[^:]*: about \([0-9]*\) .*/\1/' | awk -v measured="$1 $2" '
		{ split(measured, each); close_ += $1 >= each[NR] * 0.75 && $1 <= each[NR] * 1.25 }
		END { exit close_ != 2 }'
}

tap_ok 'a count' near 900 870 'SELECT id, count(*) FROM sys_enter GROUP BY 1'
tap_ok 'an event probe' near 3530 950 'SELECT comm, count(*) FROM sys_enter GROUP BY 1'
tap_ok 'a join' near 3900 1790 'SELECT id, count(*), avg(latency), max(latency) FROM syscalls GROUP BY 1'
tap_ok 'a synthetic event' near 5100 1820 'SELECT id, count(*), histogram(latency) FROM syscalls GROUP BY 1'
tap_ok 'ranges' near 5900 1870 'SELECT id, count(*), percentile(latency, 99) FROM syscalls GROUP BY 1'
tap_ok 'kprobes' near 5800 2280 "SELECT count(*), avg(duration) FROM calls('vfs_read')"
HISTQL_FACTS=$HISTQL_FACTS,common_comm=yes
tap_ok "the kernel's key for comm" near 2010 990 'SELECT comm, count(*) FROM sys_enter GROUP BY 1'

join='SELECT count(*) FROM irqs'
tap_like 'each event of a join has its share' "$(explain "$join")" \
	'cost: about * instructions: * for each irq_handler_entry, * for each irq_handler_exit?with --engine user: *'
tap_is 'the other engine costs what it would if it were chosen' \
	"$(explain --engine user "$join" | sed 's/^[^:]*://' | tac)" "$(explain "$join" | sed 's/^[^:]*://')"
tap_like 'triggers may be no choice' "$(explain 'SELECT tgid, count(*) FROM sys_enter GROUP BY 1')" \
	'cost: about * instructions for each sys_enter?with --engine kernel: refused'
tap_like 'many events have a mean' "$(explain "SELECT count(*) FROM 'sched:*'")" \
	'cost: about * instructions on average for each of * events?with *'
tap_like 'a view has no other engine' "$(explain "CREATE MATERIALIZED VIEW v AS $join")" \
	'cost: *irq_handler_exit'
tap_is 'a query with no events has no cost' "$(explain 'SELECT 1')" ''
tap_done
