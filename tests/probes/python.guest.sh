#!/bin/bash
# The static probes of Debian's Python, which fire only while their semaphores are set.
# quick on: newest
# shellcheck source=tests/probes/common.sh
. "$HISTQL_SOURCE/tests/probes/common.sh"

PATH=/usr/bin:$PATH
# Python itself collects only the youngest generation as it starts, and the oldest as it ends.
expect_tool python-gc '*python3,1,3,30,[1-9]*'
expect 'text' 'keyword' "
	SELECT str(arg1) FROM usdt('python3', 'python:import__find__load__start') WHERE str(arg1) GLOB 'k*'"
run python --only -- python3 -I -S -c 'import gc, keyword
gc.disable()
gc.collect()
for _ in range(3):
    for _ in range(10):
        cycle = []
        cycle.append(cycle)
    del cycle
    gc.collect(1)'
tap_done
