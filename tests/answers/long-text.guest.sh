#!/bin/sh
# A probe's record that is larger than a page of memory is counted, or histql says that it may not be.
# only on: 6.1 6.12 6.18 newest
# quick on: newest
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

warning='drops an event whose probed strings'
by_call="FROM sys_enter_openat WHERE dfd = 777 AND filename LIKE 'x%'"
by_kprobe="FROM kprobe('do_sys_openat2') WHERE arg1 & 0xffff = 777 AND user_str(arg2) LIKE 'x%'"

# counts_or_warns ARGUMENT...
counts_or_warns() {
	outcome_is 2 "$@" -- wordy longest && ! grep "$warning" err && return
	[ "$got" = 1 ] && grep -e "$warning" -e 'could not be read' err &&
		{ [ "$HISTQL_KERNEL" != newest ] || [ -n "${HISTQL_FACTS-}" ]; }
}

with_small_pages() (
	export HISTQL_FACTS=long_records=no
	outcome_is 1 "$@" -- wordy longest && grep "$warning" err
)

for engine in $engines; do
	tap_case "a system call's longest string, engine $engine" \
		counts_or_warns --engine "$engine" "SELECT count(*) $by_call"
	tap_case "a kprobe's, engine $engine" counts_or_warns --engine "$engine" "SELECT count(*) $by_kprobe"
done
tap_case 'small pages lose it, with a warning' with_small_pages "SELECT count(*) $by_kprobe"
tap_done
