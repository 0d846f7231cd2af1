#!/bin/bash
# Arguments and results that the graph tracer itself records, for more functions than probes take.
# only on: 6.12 newest 6.12-debug
# quick on: newest
# shellcheck source=tests/graphs/common.sh
. "$HISTQL_SOURCE/tests/graphs/common.sh"

many="graph('ksys_write', '*write*,*read*')"
ask arguments "SELECT args FROM $many WHERE depth = 0"
ask results "SELECT func, retval FROM $many WHERE func IN ('ksys_write', 'write_full')"
ask_tool error-origin "root='ksys_write'" "functions='*write*,*read*'"
run --only -- work fills

if [ "$HISTQL_KERNEL" = newest ]; then
	answered 'named arguments' arguments '"fd=[0-9]*, buf=0x*, count=1"'
else
	tap_like 'a note says why there are no arguments' "$(<messages)" '*args is NULL*Linux 6.19*'
fi
if grep -q ' retval;' $tracefs/events/ftrace/funcgraph_exit/format; then
	answered 'results' results 'ksys_write,-28 write_full,-28'
	answered "an error's origin among them" error-origin 'ksys_write,ENOSPC,write_full,1'
else
	answered 'results are NULL' results 'ksys_write, write_full,'
	tap_like 'and a note names the option' "$(<messages)" '*CONFIG_FUNCTION_GRAPH_RETVAL*'
fi

ask forced "SELECT args, retval FROM $many WHERE depth = 0"
HISTQL_FACTS=graph_arguments=no,graph_results=no run --only -- work fills
answered 'without the two facts, both are NULL' forced ','
tap_like 'and notes say so' "$(<messages)" '*args is NULL*retval is NULL*'
tap_done
