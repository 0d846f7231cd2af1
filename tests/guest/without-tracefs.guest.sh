#!/bin/sh
# Tries scripts/without-tracefs in a guest, where a failure of it does no harm.
# quick on: 6.12
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

guard=$HISTQL_SOURCE/scripts/without-tracefs
caught='*only a guest may trace*status 1'

# guarded SCRIPT: what it prints, and its status.
guarded() {
	"$guard" sh -c "$1" 2>&1
	echo "status $?"
}

tap_is 'an innocent command passes' "$(guarded 'echo hello')" 'hello
status 0'
tap_is 'a status is passed on' "$(guarded 'exit 7')" 'status 7'
tap_like 'using a tracefs that is mounted fails, even if the command hides that' \
	"$(guarded 'mkdir /sys/kernel/tracing/instances/escaped; true')" "$caught"
tap_ok 'and changes nothing' test ! -e /sys/kernel/tracing/instances/escaped
tap_like 'so does going through debugfs' "$(guarded 'ls /sys/kernel/debug/tracing; true')" "$caught"
tap_like 'so does a library that mounts it unasked' "$(guarded 'trace-cmd stat; true')" "$caught"
tap_is 'a query with no events does not look for it' \
	"$(guarded "$HISTQL_BUILD/histql -F csv 'SELECT 1 AS x'")" 'x
1
status 0'

mkdir elsewhere
tap_like 'it cannot be mounted elsewhere' "$(guarded 'mount -t tracefs none elsewhere')" '*status 32'
mount -t tracefs none elsewhere
tap_is 'and is gone from where it was' "$(guarded 'ls elsewhere')" 'status 0'
umount elsewhere

cp "$guard" /run/guard
tap_like 'one who is not root is caught too' "$(cd / && setpriv --reuid=65534 --regid=65534 \
	--clear-groups /run/guard sh -c 'ls /sys/kernel/tracing/; true' 2>&1; echo "status $?")" "$caught"
rm /run/guard
tap_done
