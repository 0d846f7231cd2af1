#!/bin/bash
# Runs examples/histql-prometheus.service, unchanged, under systemd. That is the first process of
# namespaces of its own, and starts no other service. It gets a boot of its own, as it changes much.
# only on: 6.12
# quick on: none
# boot with: cgroup_no_v1=all
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"
[ -n "${HISTQL_GUEST:-}" ] || exit

readonly unit=histql-prometheus.service
readonly metrics=/var/lib/prometheus/node-exporter/histql.prom
readonly cgroup=/sys/fs/cgroup/manager/system.slice/$unit

# eventually COMMAND...
eventually() {
	local limit=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < limit)) || return
		sleep 0.5
	done
}

systemctl() {
	nsenter -t "$manager" -p -m -C systemctl "$@"
}

property() {
	systemctl show --value -p "$1" $unit
}

start_manager() {
	mkdir -p units ${metrics%/*} && cp "$HISTQL_SOURCE/examples/$unit" units &&
		cp "$HISTQL_BUILD/histql" /usr/local/bin || return
	for target in default basic sysinit; do
		printf '[Unit]\nDefaultDependencies=no\n' >units/$target.target
	done
	# There is no journal.
	mkdir units/$unit.d &&
		printf '[Service]\nStandardOutput=append:%s\n' "$PWD/manager.log" >units/$unit.d/log.conf
	mount -t cgroup2 none /sys/fs/cgroup && mkdir /sys/fs/cgroup/manager &&
		echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control || return
	container=test SYSTEMD_UNIT_PATH=$PWD/units SYSTEMD_GENERATOR_PATH=$PWD/none \
		unshare --pid --fork --mount-proc sh -c 'echo 0 >/sys/fs/cgroup/manager/cgroup.procs &&
			umount /sys/fs/cgroup && exec unshare --cgroup /lib/systemd/systemd --system \
				--log-target=kmsg' >manager.log 2>&1 &
	eventually test -S /run/systemd/private &&
		read -r manager _ < <(cat "/proc/$!/task/$!/children"; echo)
}

has_metrics() {
	grep -qs '^histql_wakeup_latency_seconds_count [1-9]' "$metrics"
}

main_process() {
	cat $cgroup/cgroup.procs
}

before=$(tracing_state)
if ! start_manager; then
	tap_fail 'systemd starts' "$(cat manager.log)" "$(dmesg | tail -n 20)"
	tap_done
fi

tap_ok 'the unit starts' systemctl start $unit
tap_ok 'it writes its metrics' eventually has_metrics
tap_ok 'it lost no event' grep '^histql_lost_events_total.* 0$' $metrics
tap_like "the exporter's user can read them" "$(stat -c %A $metrics)" '-??????r--'
bound=$(tr '\0' ' ' <"/proc/$(main_process)/cmdline" | sed -n 's/.*--memory \([0-9]*\)M.*/\1/p')
tap_is 'the memory limit is twice --memory' "$(<$cgroup/memory.max)" $((2 * bound << 20))
tap_ok 'it has stayed below that' grep -x 'max 0' $cgroup/memory.events
tap_note "at most $(($(<$cgroup/memory.peak) >> 20)) MiB"

tap_ok 'it is tracing' test "$(tracing_state)" != "$before"
killed=$(main_process)
kill -KILL "$killed"
is_waiting() { [ "$(property SubState)" = auto-restart ]; }
tap_ok 'after a kill it waits to start again' eventually is_waiting
tap_is 'and has cleaned up' "$(tracing_state; ls $metrics* 2>/dev/null)" "$before"
tap_ok 'it starts again' eventually has_metrics

# As after --memory, histql ends with a status that counts as success.
kill -TERM "$(main_process)"
tap_ok 'it also starts again when histql ends by itself' eventually is_waiting
systemctl restart $unit
is_tracing() { [ "$(tracing_state)" != "$before" ]; }
eventually is_tracing

tap_ok 'it stops' systemctl stop $unit
tap_is 'with success' "$(property Result)" success
tap_is 'and leaves no trace' "$(tracing_state; ls $metrics* 2>/dev/null)" "$before"

((tap_failures == 0)) || tap_note "$(cat manager.log; dmesg | tail -n 40)"
kill -KILL "$manager"
wait
tap_done
