#!/bin/bash
# What runs just after an interrupt has a task's flags, and is no child even in a narrow graph().
# quick on: 6.12
# also on: 6.12-debug
# shellcheck source=tests/graphs/common.sh
. "$HISTQL_SOURCE/tests/graphs/common.sh"

# ask_children COLUMN FUNCTIONS. The root may give up the CPU by itself, in __cond_resched.
ask_children() {
	ask children "SELECT count($1) > 0,
		group_concat(DISTINCT func) FILTER (WHERE depth = 1 AND func NOT GLOB '__cond_resched*')
		FROM graph('read_zero', '$2,__cond_resched*')"
}

# Each switch of tasks calls the first, and the end of each interrupt the second.
switch=rcu_note_context_switch interrupt='*idle_cpu'

# Reading retval takes probes. Those that an interrupt meets inside another probe are missed, which
# is a loss for a listed function, but not for one that only marks the interrupt's end.
ask_children retval $switch
run --only -- work yields
answered 'with probes' children '1,'

if has_graph_tracer; then
	ask_children self "$switch,$interrupt"
	ask inside "SELECT count(DISTINCT i.func = '$switch') FROM graph('read_zero', 'read_zero') r
		JOIN graph('$switch,$interrupt', 'read_zero') i
		ON i.pid = r.pid AND i.ts BETWEEN r.ts AND r.ts + r.duration"
	run --only -- work yields
	answered 'with the tracer' children '1,'
	answered 'though both ran within the calls' inside 2
fi
tap_done
