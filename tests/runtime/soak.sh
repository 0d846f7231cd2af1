#!/bin/bash
# Long runs leave memory where it was. It runs in the guest, from tests/runtime/prove.
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

kernel_kib() {
	sync
	echo 3 >/proc/sys/vm/drop_caches
	sleep 5
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { kib += $2 } END { print kib }' /proc/meminfo
}

some_runs() {
	local i
	for ((i = 0; i < $1; i++)); do
		run --size 2048 "SELECT count(*), max(e.offset), histogram(x.ts - e.ts) $pairs" -- work seek 3
		expect 0 '3,3,*' || return
	done
}

# One leaked table of the query takes more than the allowance for all runs together.
kernel_memory_stays() {
	local before after
	some_runs 20 && before=$(kernel_kib) && some_runs "${RUNS:-500}" && after=$(kernel_kib) || return
	echo "kernel memory: $before KiB before, $after KiB after" | tee figures
	((after - before < 400))
}

resident_kib() {
	awk '/^VmRSS:/ { print $2 }' "/proc/$running/status"
}

resident_size_stays() {
	local seconds=${STREAM_SECONDS:-600} early late
	histql -F csv --engine user "SELECT e.comm, e.offset, x.ts - e.ts $pairs" -- work steady \
		2>err > >(wc -l >out) &
	running=$!
	sleep $((seconds / 5))
	early=$(resident_kib)
	sleep $((seconds - seconds / 5))
	late=$(resident_kib)
	finish
	await test -s out
	echo "resident: $early KiB early, $late KiB late; $(<out) rows" | tee figures
	expect 0 && ((late - early < 1024))
}

add_bystanders
for soak in resident_size_stays kernel_memory_stays; do
	: >figures
	check $soak $soak
	tap_note "$(<figures)"
done
tap_done
