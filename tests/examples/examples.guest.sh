#!/bin/bash
# Runs every file of examples/ against a workload whose answer is known; see workload.c.
# Examples that can watch the same workload share one run, with --at-once.
# EXAMPLES=PATTERN runs only some.
# modules: ext4
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

examples=$HISTQL_SOURCE/examples
work=$PWD/work
mkdir "$work" && mount -t tmpfs work "$work" && cd "$work" || exit
cp "$HISTQL_BUILD/histql" "$HISTQL_BUILD/tests/examples/workload" . || exit
# On the guest's overlay root, one vfs_ function calls itself for the layer below, which is a loss.
ldd workload | grep -o '/[^ ]*' | xargs cp -L -t .
# worst-wakeup.guest.sh and spans.guest.sh have these.
declare -A tried=([wakeup-worst-trace]=1 [wakeup-worst-culprits]=1 [slow-requests]=1 [file-reads]=1)
# tests/profile has these.
tried+=([cpu-functions]=1 [cpu-flame]=1 [blocked-stacks]=1 [futex-stacks]=1)
# tests/answers has these.
tried+=([timer-latency]=1 [timer-worst-trace]=1 [irqs-off]=1 [preempt-off]=1 [deepest-stack]=1)
tried+=([recursive-calls]=1)
# And tests/tasks these.
tried+=([process-syscalls]=1 [user-syscalls]=1 [container-syscalls]=1 [noisy-neighbours]=1)
tried+=([command-lines]=1)
# tests/graphs has these.
tried+=([call-tree]=1 [call-arguments]=1 [error-origin]=1 [call-flame]=1 [function-profile]=1
	[function-counts]=1)
# tests/probes has these.
tried+=([function-jiffies]=1 [malloc-unfreed]=1 [marker-counts]=1 [marker-spans]=1 [python-gc]=1)
tried+=([tcp-backlog]=1 [tcp-connections]=1)
names=() conditions=()

selected() {
	tried[$1]=1
	# shellcheck disable=SC2053
	[[ $1 == ${EXAMPLES:-*} ]]
}

# example NAME CONDITION: in the next run, some row of the example's CSV meets the awk CONDITION.
# One with an END is a whole awk program for those rows.
example() {
	selected "$1" || return 0
	names+=("$1")
	conditions+=("$2")
}

# meets NAME CONDITION
meets() {
	cat messages
	((status == 0)) || return
	local program="($2) { found = 1 } END { exit !found }"
	[[ $2 != *'END {'* ]] || program=$2
	awk -F, "NR == 1 { next } $program" "$1.csv" && return
	head -n 40 "$1.csv"
	return 1
}

# run [OPTION]... -- COMMAND...: for the examples that were named since the last run.
run() {
	local name i
	((${#names[@]})) || return 0
	rm -rf full moved histql.trace ./*.csv
	if ((${#names[@]} == 1)); then
		./histql -F csv -o "${names[0]}.csv" --tool "${names[0]}" "$@" >messages 2>&1
		status=$?
	else
		for name in "${names[@]}"; do
			echo "SELECT '$name' AS example;"
			cat "$examples/$name.sql"
		done >together.sql
		./histql -F csv -o rows --at-once -f together.sql "$@" >messages 2>&1
		status=$?
		awk '$0 == "example" { getline name; next } { print >(name ".csv") }' rows
	fi
	for i in "${!names[@]}"; do
		tap_ok "${names[i]}" meets "${names[i]}" "${conditions[i]}"
	done
	names=() conditions=()
	[ ! -s left ] || kill "$(<left)"
	rm -f left
}

# The trace must show what came before the freeze, and not the rename that came after it.
captured() {
	grep -q "$1" histql.trace && ! grep vfs_rename histql.trace
}

in_triggers() {
	cat "$examples"/{function,module}-latency.sql | ./histql --explain --engine kernel
}

dashboard() {
	./histql --at-once -f "$examples/dashboard.sql" --set min=150ms --names -F prometheus -I 15s \
		-o metrics -- sh -c "./workload starves && ./workload network && ${disk[*]}" || return
	awk -v disk="{disk=\"$device\"}" '
		{ value[$1] = $2 }
		/^# HELP histql_context_switches_total Context switches.$/ { has_help = 1 }
		END {
			exit !(has_help && value["histql_slow_wakeups_total{comm=\"sleeper\"}"] >= 2 &&
			       value["histql_wakeup_latency_seconds_sum"] >= 0.4 &&
			       value["histql_context_switches_total{cpu=\"1\"}"] >= 4 &&
			       value["histql_disk_latency_seconds_count" disk] >= 30 &&
			       value["histql_softirqs_total{kind=\"NET_RX\"}"] >= 25)
		}' metrics && ! grep NaN metrics && return
	grep -v _bucket metrics
	return 1
}

# The conditions are awk's, so the shell must leave their dollars alone.
# shellcheck disable=SC2016
{
	pause=200000000
	: >data

	example wakeup-latency '$1 >= 5 && $2 <= $3 && /low/'
	example wakeup-by-task '$1 == "sleeper" && $2 >= 5 && $3 <= $4'
	example context-switches '$2 > $3'
	example prometheus-wakeups '$NF > 0 && /low/'
	example off-cpu-stacks '$1 == "sleeper" && /pipe_read/ && $3 == 5 && $4 >= '$pause
	run --only -- ./workload sleeps

	example wakeup-slow '$4 == "sleeper" && $6 >= '$pause
	run --only -- ./workload starves

	example programs-started '$3 == "./workload"'
	example signals '$1 == "workload" && $3 == 28 && $4 == 0 && ++n == 11'
	example syscall-counts '$0 == "getppid,1000"'
	example syscall-callers '$1 == "workload" && $2 > 1024'
	example syscall-latency '$1 == "getppid" && $2 == 1000 && $4 <= $5'
	example read-sizes '/low"":2048,""high"":4096,""count"":13}/'
	example syscall-errors '$0 == "workload,rmdir,ENOTEMPTY,7"'
	run --only -- ./workload calls+errors

	# The mixer also makes the prctl() that renames it.
	example syscall-share '{ all += $2 } $1 == "mixer" { calls = $2; percent = $3 }
		END { exit !(calls == 1001 && (percent - 100 * calls / all) ^ 2 <= 0.0025) }'
	example syscall-top '$1 == "mixer" { rows = rows " " $2 ":" $3 ":" $4 }
		END { exit rows != " 1:getppid:400 2:read:300 3:write:200" }'
	example reads-and-writes '$0 == "mixer,300,3000,200,4000" || $0 == "scribe,0,0,50,1500" { n++ }
		END { exit n != 2 }'
	run --only -- ./workload mixes

	example files-opened '$0 == "workload,-2,ENOENT,missing"'
	example function-calls '/,-100,missing,/ && /,-2(,|$)/'
	example hot-inodes "NR == 2 && \$2 == $(stat -c %i data) && \$3 == 321"
	example page-faults '$1 == "toucher" && $2 >= 300'
	example malloc-sizes '$0 == "workload,12345,77"'
	example function-gaps '$1 == 1 && $2 == "vfs_symlink" && $3 == "vfs_unlink" && $4 >= '$pause
	example function-errors '$1 == "vfs_rmdir" && $2 == "ENOTEMPTY" && $3 == 7 && /sys_rmdir/'
	run --only -- ./workload file+memory+links+errors data

	# Reads, because Linux 6.1 leaves it to a worker thread to issue direct writes.
	disk=(dd if=/dev/vdb of=/dev/null bs=8k count=30 iflag=direct status=none)
	device=$(</sys/block/vdb/dev)
	example disk-latency "\$1 == \"$device\" && \$2 >= 30"
	example disk-requests '$2 == "dd" && $5 == 29 * 16 && $6 == 8192'
	example disk-users '$1 == "dd" && $2 == 30 * 8192'
	run --only -- "${disk[@]}"

	example irq-time '$2 ~ /virtio/ && $3 >= 1'
	example tcp-connects '$2 == "workload" && $3 == "127.0.0.1" && $4 == 4321'
	example packet-drops '$2 == "NO_SOCKET" && $3 == 9'
	example packet-path '$1 == 333 + 52 && $2 == 50 && $3 > 0 && $4 > 0'
	example network-traffic '$1 == "lo" && $2 >= 59 && $3 > 50 * 333'
	example softirq-time '$1 == "NET_RX" && $3 >= 25'
	example bash-commands '$3 == "echo typed"'
	run -- sh -c "./workload network && ${disk[*]} && echo 'echo typed' | bash --norc -i >typed 2>&1"

	! selected dashboard || tap_ok dashboard dashboard

	example kmalloc-sites '$1 ~ /^alloc_pipe_info/ && $2 == 120'
	example kmalloc-unfreed '$1 ~ /^alloc_pipe_info/ && $2 == 120'
	run --only -- ./workload pipes left

	example lock-hold-times '$2 >= 502 && $4 >= '$pause' && $5 == "holder"'
	example lock-contention '$4 >= '$pause
	run --only -- ./workload locks
	example lock-unreleased '$4 == "holder"'
	run --only -- ./workload locks left

	if selected function-latency || selected module-latency; then
		mkdir ext4 && mkfs.ext4 -q -F /dev/vda 8M && mount /dev/vda ext4
		example function-latency '$1 == "vfs_symlink" && $2 == 25 && 0 < $3 && $3 <= $4 && $4 <= $5'
		example module-latency '$1 == "ext4_file_write_iter" && $2 == 40'
		run --only -- ./ld-linux* --inhibit-cache --library-path . ./workload links+file ext4/data
		umount ext4
		tap_ok 'function-latency and module-latency run in triggers' in_triggers
	fi

	example first-failure '$2 == "workload" && $3 == "ENOTEMPTY"'
	run -- ./workload errors
	! selected first-failure || tap_ok 'its trace ends at the failure' captured vfs_mkdir
	example first-marker '$3 > 0'
	run -- ./workload marks 'freeze now'
	! selected first-marker || tap_ok 'its trace ends at the marker' captured vfs_symlink
}

untried=
for path in "$examples"/*.sql; do
	name=${path##*/}
	[ -n "${tried[${name%.sql}]}" ] || untried+=" $name"
done
tap_is 'every example is tried' "$untried" ''
cd / && umount "$work"
tap_done
