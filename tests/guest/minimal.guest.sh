#!/bin/sh
# For the static build with every --without-* option: it traces, and names what it lacks.
# only on: request
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

cp "$HISTQL_BUILD/histql" . || exit

said() {
	./histql -F csv "$@" 2>&1
	echo "status $?"
}

tap_like 'it is static' "$(ldd histql 2>&1)" '*not a dynamic executable'
for engine in kernel user; do
	tap_like "a join, engine $engine" "$(said --engine $engine "SELECT count(*) AS n
		FROM sched_process_exec JOIN sched_process_exit USING (pid)
		WHERE filename = '/bin/true'" -- /bin/true)" 'n?1?status 0'
done
tap_like 'a kprobe has numbered arguments' \
	"$(said --only "SELECT arg1 FROM kprobe('do_group_exit')" -- /bin/false)" 'arg1?256?*status *'
tap_like 'and no named ones' "$(said "EXPLAIN SELECT file FROM kprobe('vfs_read')")" '*error*file*status [12]'
tap_like 'no uprobes' "$(said "EXPLAIN SELECT count(*) FROM uprobe('$PWD/histql', 'main')")" \
	'*without libelf*status [12]'
tap_like 'user frames have their files and offsets' "$(said --only "SELECT ustack
	FROM sys_enter_exit_group" -- /bin/true)" 'ustack?libc.so.6+0x*status 0'
tap_like 'it reads recordings' "$(said -i "$HISTQL_SOURCE/examples/wakeups.dat" \
	'SELECT count(*) > 0 AS some FROM wakeups')" 'some?1?status 0'
tap_like 'the shell reads plain lines' "$(echo 'DESCRIBE sched_switch;' |
	script -qec ./histql /dev/null; echo "status $?")" '*next_pid*status 0'
tap_done
