#!/bin/bash
# Runs every file of examples/ against a workload whose answer is known; see workload.c.
# EXAMPLES=PATTERN runs only some.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

examples=$HISTQL_SOURCE/examples
work=$PWD/work
mkdir "$work" && mount -t tmpfs work "$work" && cd "$work" || exit
cp "$HISTQL_BUILD/histql" "$HISTQL_BUILD/tests/examples/workload" . || exit
# On the guest's overlay root, one vfs_ function calls itself for the layer below, which is a loss.
ldd workload | grep -o '/[^ ]*' | xargs cp -L -t .
declare -A tried=([wakeup-worst-trace]=1) # worst-wakeup.guest.sh has it

# answer NAME CONDITION [OPTION]... -- COMMAND...: some row of the CSV meets the awk CONDITION.
answer() {
	local name=$1 condition=$2
	shift 2
	rm -rf full moved histql.trace
	./histql -F csv -o rows -f "$examples/$name.sql" "$@" || return
	awk -F, "NR > 1 && ($condition) { found = 1 } END { exit !found }" rows && return
	head -n 40 rows
	return 1
}

selected() {
	tried[$1]=1
	# shellcheck disable=SC2053
	[[ $1 == ${EXAMPLES:-*} ]]
}

example() {
	! selected "$1" || tap_ok "$1" answer "$@"
}

# The trace must show what came before the freeze, and not the rename that came after it.
captured() {
	local before=$1
	shift
	answer "$@" && grep -q "$before" histql.trace && ! grep vfs_rename histql.trace
}

in_triggers() {
	./histql "EXPLAIN $(<"$examples/$1.sql")" --engine kernel
}

release() {
	[ ! -s left ] || kill "$(<left)"
	rm -f left
}

# The conditions are awk's, so the shell must leave their dollars alone.
# shellcheck disable=SC2016
{
	pause=200000000
	sleeps=(--only -- ./workload sleeps)
	example wakeup-latency '$1 >= 5 && $2 <= $3 && /low/' "${sleeps[@]}"
	example wakeup-by-task '$1 == "sleeper" && $2 >= 5 && $3 <= $4' "${sleeps[@]}"
	example wakeup-slow '$4 == "sleeper" && $6 >= '$pause --only -- ./workload starves
	example context-switches '$2 > $3' "${sleeps[@]}"
	example off-cpu-stacks '$1 == "sleeper" && /pipe_read/ && $3 == 5 && $4 >= '$pause "${sleeps[@]}"
	example prometheus-wakeups '$NF > 0 && /low/' "${sleeps[@]}"

	calls=(--only -- ./workload calls)
	example programs-started '$3 == "./workload"' "${calls[@]}"
	example signals '$1 == "workload" && $3 == 28 && $4 == 0 && ++n == 11' "${calls[@]}"
	example syscall-counts '$0 == "getppid,1000"' "${calls[@]}"
	example syscall-callers '$1 == "workload" && $2 > 1024' "${calls[@]}"
	example syscall-latency '$1 == "getppid" && $2 == 1000 && $4 <= $5' "${calls[@]}"
	example read-sizes '/low"":2048,""high"":4096,""count"":13}/' "${calls[@]}"
	example syscall-errors '$0 == "workload,rmdir,ENOTEMPTY,7"' --only -- ./workload errors

	: >data
	file=(--only -- ./workload file data)
	example files-opened '$0 == "workload,-2,ENOENT,missing"' "${file[@]}"
	example function-calls '/,-100,missing,/ && /,-2(,|$)/' "${file[@]}"
	example hot-inodes "NR == 2 && \$2 == $(stat -c %i data) && \$3 == 321" "${file[@]}"

	# Reads, because Linux 6.1 leaves it to a worker thread to issue direct writes.
	disk=(--only -- dd if=/dev/vdb of=/dev/null bs=8k count=30 iflag=direct status=none)
	device=$(</sys/block/vdb/dev)
	example disk-latency "\$1 == \"$device\" && \$2 >= 30" "${disk[@]}"
	example disk-requests '$2 == "dd" && $5 == 29 * 16 && $6 == 8192' "${disk[@]}"
	example disk-users '$1 == "dd" && $2 == 30 * 8192' "${disk[@]}"
	example irq-time '$2 ~ /virtio/ && $3 >= 1' "${disk[@]:1}"

	network=(-- ./workload network)
	example tcp-connects '$2 == "workload" && $3 == "127.0.0.1" && $4 == 4321' "${network[@]}"
	example packet-drops '$2 == "NO_SOCKET" && $3 == 9' "${network[@]}"
	example packet-path '$1 == 333 + 52 && $2 == 50 && $3 > 0 && $4 > 0' "${network[@]}"
	example network-traffic '$1 == "lo" && $2 >= 59 && $3 > 50 * 333' "${network[@]}"
	example softirq-time '$1 == "NET_RX" && $3 >= 25' "${network[@]}"

	example page-faults '$1 == "toucher" && $2 >= 300' --only -- ./workload memory
	example malloc-sizes '$0 == "workload,12345,77"' --only -- ./workload memory
	example kmalloc-sites '$1 ~ /^alloc_pipe_info/ && $2 == 120' --only -- ./workload pipes left
	release
	example kmalloc-unfreed '$1 ~ /^alloc_pipe_info/ && $2 == 120' --only -- ./workload pipes left
	release

	locks=(--only -- ./workload locks)
	example lock-hold-times '$2 >= 502 && $4 >= '$pause' && $5 == "holder"' "${locks[@]}"
	example lock-contention '$4 >= '$pause "${locks[@]}"
	example lock-unreleased '$4 == "holder"' "${locks[@]}" left
	release

	links=(--only -- ./workload links)
	example function-latency '$1 == "vfs_symlink" && $2 == 25 && 0 < $3 && $3 <= $4 && $4 <= $5' \
		--only -- ./ld-linux* --inhibit-cache --library-path . ./workload links
	example function-gaps '$1 == 1 && $2 == "vfs_symlink" && $3 == "vfs_unlink" && $4 >= '$pause \
		"${links[@]}"
	example function-errors '$1 == "vfs_rmdir" && $2 == "ENOTEMPTY" && $3 == 7 && /sys_rmdir/' \
		--only -- ./workload errors
	example bash-commands '$3 == "echo typed"' -- sh -c 'echo "echo typed" | bash --norc -i >typed 2>&1'

	if selected module-latency; then
		mkdir ext4 && mkfs.ext4 -q -F /dev/vda 8M && mount /dev/vda ext4
		example module-latency '$1 == "ext4_file_write_iter" && $2 == 40' \
			--only -- ./workload file ext4/data
		umount ext4
		tap_ok 'module-latency runs in triggers' in_triggers module-latency
	fi
	! selected function-latency ||
		tap_ok 'function-latency runs in triggers' in_triggers function-latency

	! selected first-failure || tap_ok first-failure captured vfs_mkdir first-failure \
		'$2 == "workload" && $3 == "ENOTEMPTY"' -- ./workload errors
	! selected first-marker || tap_ok first-marker captured vfs_symlink first-marker \
		'$3 > 0' -- ./workload errors 'freeze now'
}

untried=
for path in "$examples"/*.sql; do
	name=${path##*/}
	[ -n "${tried[${name%.sql}]}" ] || untried+=" $name"
done
tap_is 'every example is tried' "$untried" ''
cd / && umount "$work"
tap_done
