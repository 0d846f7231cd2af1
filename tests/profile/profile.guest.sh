#!/bin/bash
# Profiles, user stacks and their names, for programs whose frames are known; see work.c.
# quick on: newest
# shellcheck disable=SC2016
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

cp "$HISTQL_BUILD"/histql "$HISTQL_BUILD"/tests/profile/{work,first.so,second.so} . || exit
marks="FROM sys_enter_access WHERE filename GLOB '/mark/*'"

# Prints the output, then the messages and the status if that is not 0.
ask() {
	./histql "$@" 2>said || { echo "status $?" && cat said; }
}

tool() {
	ask -f "$HISTQL_SOURCE/examples/$1.sql" "${@:2}"
}

# The percentage of three_parts, of the samples that the two functions have in the columns given.
share() {
	awk -F "$1" -v name="$2" -v count="$3" '{ n[$name] = $count }
		END { both = n["three_parts"] + n["one_part"]
		      print (both >= 100 ? int(100 * n["three_parts"] / both) : "too few samples") }'
}

within() {
	echo "$1 and $2"
	[ "$1" -ge $(($2 - 12)) ] && [ "$1" -le $(($2 + 12)) ]
}

# A higher rate would leave an emulator on a busy host no time for anything else.
tool cpu-functions -F csv --only -- ./work burn 6000 >functions
ours=$(share , 1 3 <functions)
tap_ok 'the CPU goes 3:1 to two functions' within "$ours" 75
tap_is 'no sample is lost' "$(grep -A 9 ^status functions)" ''

cp work copy
./work burn 4000000000 &
other=$!
tool cpu-flame -F folded --only -- \
	sh -c 'cp work gone; ./gone burn 1000; rm gone; ./copy zeros 1000' >flame
tap_ok 'a flame graph names a program that is gone' \
	grep -E '^gone;(.*;)?main;(burn;)?three_parts [0-9]+$' flame
tap_ok 'with user frames below kernel frames' grep -E '^copy;(.*;)?main;(.*;)?read;.*;vfs_read;' flame
tap_is 'and --only leaves out the rest' "$(grep -Ev '^(histql|sh|cp|gone|rm|copy);' flame)" ''
tap_like '-p names a program that was there before, and sets a sample beside other events' \
	"$(ask -F csv -p $other "
		SELECT p.pid, p.user_mode, s.prev_pid = 0 OR s.next_pid = p.pid
		FROM profile(99) p JOIN sched_switch s ON p.pid = s.prev_pid AND p.cpu = s.cpu
		AND p.func = 'three_parts' LIMIT 1" | tail -n 1)" "$other,1,0"
kill $other

tap_like 'blocked time by user and kernel stack' \
	"$(tool blocked-stacks -F folded --only -- ./work wait | awk '/wait_for_nothing.*do_nanosleep/ {
		print $1, ($2 >= 400000000) } /^status/')" \
	'work;*main;wait_for_nothing;*nanosleep;*;do_nanosleep;schedule* 1'
tap_like 'a contended futex, unwound through the C library' \
	"$(tool futex-stacks -F json --unwind dwarf --only -- ./work contend | grep 'take_lock\|^status')" \
	'*"FUTEX_WAIT"*pthread_mutex_lock+*"take_lock+*"contender+*"waits":5,*'
tap_like 'a task that is woken has the stack that it slept on' \
	"$(ask -F folded --unwind dwarf --only "SELECT ustack, count(*) FROM wakeups GROUP BY 1" \
		-- ./work wait | grep 'wait_for_nothing\|^status')" \
	'_start;*;main;wait_for_nothing;nap;nanosleep;clock_nanosleep [1-9]*'

plugins=(./work plugins ./first.so ./second.so ./first.so)
tap_like 'libraries that take turns at one address, beside text from an event probe' \
	"$(ask -F folded --only "SELECT filename, ustack, 1 $marks" -- "${plugins[@]}" | sort)" \
	'/mark/plugin;*;main;use_plugins;run_plugin;first_plugin;access 2
/mark/plugin;*;main;use_plugins;run_plugin;second::plugin(int);access 1'
tap_like 'sym() tells them apart, in the stack of a probe' \
	"$(ask -F folded "SELECT sym(arg1), ustack, count(*) FROM uprobe('./work', 'run_plugin')
		GROUP BY arg1, ustack" -- "${plugins[@]}" | sort)" \
	'first_plugin;*;main;*run_plugin 2
second::plugin(int);*;main;*run_plugin 1'
tap_like 'a stack that was cut says so' \
	"$(ask -F folded --only "SELECT ustack, 1 $marks" -- ./work descend 300)" '...;descend;*;access 1'
tap_like 'the caller that leaks' "$(ask -F csv --unwind dwarf --only "
	SELECT m.ustack[1], count(*), sum(m.arg1) FROM calls('libc.so.6', 'malloc') m
	LEFT JOIN uprobe('libc.so.6', 'free') f ON f.pid = m.pid AND f.arg1 = m.retval
	WHERE f.arg1 IS NULL AND m.comm = 'work' GROUP BY 1" -- ./work leak | tail -n +2)" 'leaky*,7,54439'

mount -t tmpfs none /mnt && mkdir /mnt/{lower,upper,spare,merged} && cp work /mnt/lower &&
	mount -t overlay -o lowerdir=/mnt/lower,upperdir=/mnt/upper,workdir=/mnt/spare none /mnt/merged &&
	chmod 700 /mnt/merged/work
tap_like 'a program that an overlay has copied up' \
	"$(ask -F folded --only "SELECT ustack, 1 $marks" -- /mnt/merged/work descend 1)" \
	'*;main;descend;descend;access 1'
umount -R /mnt

# The program, its symbols and its /tmp are only in the container. unshare ignores SIGTERM.
id=$(readelf -n work | sed -n 's/.*Build ID: \(..\)/\1\//p')
objcopy --only-keep-debug work work.debug && objcopy -S work stripped
tap_like "a container's program, debug file and perf map" \
	"$(ask -F folded --only "SELECT ustack, 1 $marks LIMIT 1" -- \
		timeout -k 1 600 unshare -mp --kill-child sh -c '
		mount -t tmpfs none /mnt && cp stripped /mnt/inner && mkdir -p /usr/lib/debug &&
		mount -t tmpfs none /usr/lib/debug && install -D work.debug "/usr/lib/debug/.build-id/$0.debug" &&
		mount -t tmpfs none /tmp && exec /mnt/inner jit >/dev/null' "$id")" \
	'*;main;compile_and_run;script:compiled code;access 1'

# A sample copies only the stack that there is. With this environment on it, three fill a ring.
tap_like 'lost samples are counted' "$(ask --buffer 64K --unwind dwarf 'SELECT count(ustack) FROM profile(99)' \
	-- env "PAD=$(printf %16384s '')" sh -c 'kill -STOP $PPID; ./work burn 1000; kill -CONT $PPID')" \
	'*status 3*[0-9][0-9] events lost: samples*'
rate=$(</proc/sys/kernel/perf_event_max_sample_rate)
echo 100 >/proc/sys/kernel/perf_event_max_sample_rate
tap_like 'throttling' "$(ask 'SELECT count(*) FROM profile(1000)' -d 1s -- ./work burn 1000)" \
	'*status 3*throttl*'
echo "$rate" >/proc/sys/kernel/perf_event_max_sample_rate

perf record -q -B -N --no-bpf-event -e cpu-clock:u -F 99 -o perf.data ./work burn 6000
tap_ok 'perf report agrees on where the CPU goes' within "$ours" \
	"$(perf report --stdio -q -n --dsos work --sort sym -i perf.data | share ' +' 5 3)"
tap_done
