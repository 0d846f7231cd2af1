#!/bin/bash
# Facts are found by experiment, kept for the boot, and acted on.
# timeout: 240
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

cache=/run/histql/.facts-$(histql --version | awk '{ print $2; exit }')
count="SELECT count(*), sum(offset) $seeks"
# It needs hist triggers, their arithmetic, a synthetic event and an event probe.
join="SELECT e.comm, count(*) $pairs AND x.ts - e.ts < 1000s GROUP BY 1"

findings() {
	grep -E '^(has|lacks) ' "$cache" | xargs
}

counts() {
	run "$@" "$count" -- work seek 3
	expect 0 3,6 ''
}

engine_is() {
	histql "EXPLAIN $2" >plan && grep -x "engine: $1" plan
}

tries_what_is_needed() {
	rm -f "$cache"
	counts --engine user && [ "$(findings)" = 'has impossible_pid' ] || return
	counts && [ "$(findings)" = 'has hist_triggers has trigger_arithmetic has impossible_pid' ] &&
		[ "$(stat -c %u:%a "$cache")" = 0:600 ]
}

# The known answers test the facts that differ among these kernels.
check_shows_all() {
	local differ='^(text keys|filters that reject|patterns on markers|stack keys|char pointers'
	differ+='|[a-z ]*the graph tracer|following tasks|task names as keys|large ring pages'
	differ+='|long records)[^,]*,no,'
	run --check
	expect 0 '*hist triggers,yes*the function tracer,yes*above pid_max,yes*' '' &&
		! grep -vE "$differ" out | grep -E '^[^,]*,(no|unknown),' &&
		[[ $(findings) == *event_probes* ]] && [[ $(findings) != *kprobes* ]]
}

# No query asks for these, so only --check can show them.
check_shows_forced() {
	HISTQL_FACTS=monotonic_clock=no,pid_filters=no,syscall_events=no,stack_traces=no run --check
	expect 1 '*monotonic clock,no*pid filters,no*system call events,no*stack traces,no*'
}

believes_the_cache() {
	sed -i 's/has hist_triggers/lacks hist_triggers/' "$cache"
	engine_is user "$count" || return
	sed -i 's/^boot ./boot x/' "$cache"
	engine_is kernel "$count"
}

survives_damage() {
	local edit
	# shellcheck disable=SC2016
	for edit in '$d' '1s/1$/2/' '$s/$/\nmore/' '3s/^/\x00/'; do
		sed -i "s/has hist_triggers/lacks hist_triggers/; $edit" "$cache"
		engine_is kernel "$count" && [[ $(findings) == 'has hist_triggers'* ]] || return
	done
}

runs_together() {
	local each jobs=()
	rm "$cache"
	for each in 1 2 3; do
		histql "EXPLAIN $count" >"plan$each" &
		jobs+=($!)
	done
	for each in "${jobs[@]}"; do
		wait "$each" || return
	done
	cmp plan1 plan2 && cmp plan1 plan3 && engine_is kernel "$count" && [[ $(findings) != *lacks* ]]
}

needs_no_cache() {
	unshare -m sh -c 'mount -t tmpfs -o ro tmpfs /run && exec "$@"' sh \
		histql -F csv --engine kernel "$count" -- work seek 3 >out 2>err
	outcome $?
	expect 0 3,6 ''
}

# The first experiment's changes are its instance, its pid filter, its trigger and their undoing.
interrupted() {
	local moment
	for moment in 2 4; do
		rm -f "$cache"
		FAULT=KILL:$moment LD_PRELOAD=$PWD/faults.so histql "EXPLAIN $count"
		[ $? = 137 ] && ! is_clean >/dev/null && histql --cleanup && is_clean || return
	done
	FAULT=change:3 LD_PRELOAD=$PWD/faults.so histql "EXPLAIN $count" &&
		[ "$(findings)" = 'has trigger_arithmetic has impossible_pid' ]
}

# Root's group may read the formats, but neither make an instance nor read the cache.
explains_without_root() {
	local mode
	mode=$(stat -c %a "$tracefs")
	chmod 755 . "$tracefs"
	setpriv --reuid 65534 ./histql "EXPLAIN $count" >plan
	chmod "$mode" "$tracefs"
	grep hist:keys plan && grep 4194303 plan
}

# forced FACT TEXT
forced() {
	export HISTQL_FACTS=$1=no
	run "$join" -- work seek 3
	# Linux 6.18 does not say which task is renamed, so only an event probe gives comm there.
	if [ "$1" = event_probes ] && ! grep -q ' pid;' "$tracefs/events/task/task_rename/format"; then
		expect 1 '' "*this kernel lacks $2*"
	else
		expect 0 work,3 ''
	fi || return
	run --engine kernel "$join" -- work seek 3
	expect 1 '' "*this kernel lacks $2*"
}

gates() {
	export HISTQL_FACTS=impossible_pid=no
	histql --engine user "EXPLAIN $count" | grep tracing_on && counts --engine user && counts
}

clean_state=$(whole_state)
check 'a query tries only the facts that it needs' tries_what_is_needed
check '--check finds what holds, and keeps those that cannot change' check_shows_all
check '--check fails without an essential fact' check_shows_forced
check 'auto does without hist triggers' forced hist_triggers 'hist triggers'
check 'auto does without arithmetic' forced trigger_arithmetic 'constants and division'
check 'auto does without synthetic events' forced synthetic_events 'synthetic events'
check 'auto does without event probes' forced event_probes 'event probes'
check 'queries start and stop without the impossible pid' gates
check 'the cache holds for its own boot only' believes_the_cache
check 'a damaged cache is replaced' survives_damage
check 'runs find facts out at the same time' runs_together
check 'a read-only /run is no obstacle' needs_no_cache
check 'an interrupted experiment leaves nothing, and is not kept' interrupted
check 'EXPLAIN takes the safe values where it may not try' explains_without_root
tap_done
