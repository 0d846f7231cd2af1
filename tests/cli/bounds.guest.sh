#!/bin/sh
# A run keeps within its memory and its time, and goes by the kernel's clock.
# quick on: 6.12
# shellcheck disable=SC2016 # for the inner shells
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

cp "$histql" "$HISTQL_BUILD/tests/cli/seeks" . || exit
histql=$PWD/histql
clean=$(tracing_state)
seeks='FROM sys_enter_lseek WHERE fd = 777'

# await COMMAND...
await() {
	tries=600
	until "$@"; do
		[ $((tries -= 1)) != 0 ] || return
		busybox usleep 50000
	done
}

# The ts, in ns, up to which the file err says that the result is complete.
complete_until() {
	sed -n 's/.*complete up to ts \([0-9]*\)\.\([0-9]*\)s.*/\1\2/p' err
}

group=/sys/fs/cgroup/small
trap 'umount /sys/fs/cgroup' EXIT
mount -t cgroup2 none /sys/fs/cgroup && echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p $group/inner
# A sanitizer takes many times the memory, before the query and during it.
limit=32M
! grep -q __asan_init "$histql" || limit=96M
echo $limit >$group/memory.max
{
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' $group/inner "$histql" --buffer 16M -F csv \
		"SELECT offset, ts, * $seeks ORDER BY offset" -- ./seeks 1000000 5000 2>err
	echo $? >status
} | cat >out
tap_like 'a sort in a small cgroup gives every row up to the moment that it names' \
	"$(cat status) $(awk -F , -v end="$(complete_until)" \
		'NR > 1 { wrong += $1 != NR - 2 || $2 >= end } END { print (end > 0), wrong + 0 }' out) $(cat err)" \
	'3 1 0 *Raise --memory*'
tap_note "$(($(wc -l <out) - 1)) rows, and $(cat $group/memory.peak) bytes at the peak"
tap_ok 'and nothing was killed' grep -qx 'oom_kill 0' $group/memory.events

"$histql" --engine user --buffer 16M --memory 3M -F csv \
	"SELECT count(*) = coalesce(max(offset) + 1, 0) AS whole, count(*) < 60000 AS cut $seeks" \
	-- busybox sh -c './seeks 100 0; kill -STOP $PPID; ./seeks 60000 0; kill -CONT $PPID' >out 2>err
status=$?
judge 'the pages of a ring count too' 3 'whole,cut?*,1' '*within 3.0 MiB*is complete up to*'
tap_is 'the bound leaves nothing behind' "$(tracing_state)" "$clean"

has_started() {
	find "/proc/$runner/fd" -lname '*histql-spool*' | grep -q .
}

has_stopped() {
	[ "$(tracing_state)" = "$clean" ] && ! busybox pgrep -P "$runner" -l | grep -qv python
}

# stops_on_time NAME: of $runner, which cannot write.
stops_on_time() {
	await has_started
	tap_ok "-d stops tracing and the command while $1" await has_stopped
}

fill() {
	rm -f stuck && mkfifo stuck && exec 3<>stuck
	dd if=/dev/zero of=stuck bs=4096 oflag=nonblock 2>/dev/null
}

# drain FILE: gives $runner its reader, and sets $status.
drain() {
	exec 4<stuck 3<&-
	tr -d '\0' <&4 >"$1"
	exec 4<&-
	wait "$runner"
	status=$?
}

# The command's own output must not keep the pipe open.
seek_and_stay='exec >&- 2>&-; ./seeks 300 0; exec busybox sleep 600'
in_order='NR > 1 { wrong += $1 != NR - 2 } NR == 1 { printf "%s ", $0 } END { print wrong + 0 }'

fill
"$histql" -d 1s -F csv "SELECT offset $seeks" -- busybox sh -c "$seek_and_stay" >stuck 2>err 3<&- &
runner=$!
stops_on_time "a stream's pipe is full"
drain out
tap_is 'and its reader gets the rows later' "$status $(awk "$in_order" out) $(cat err)" '0 offset 0 '

fill
"$histql" -d 1s -F csv "SELECT count(*) < 301 AS n $seeks" -- busybox sh -c "$seek_and_stay" \
	>stuck 2>&1 3<&- &
runner=$!
stops_on_time "a result's pipe is full"
drain out
tap_is 'and its reader gets the result later' "$status $(xargs <out)" '0 n 1'

fill
"$histql" -d 1s -F csv --engine kernel --size 128 'SELECT ts, count(*) FROM sched_switch GROUP BY 1' \
	-- busybox sh -c 'exec >&- 2>&-; exec ./seeks 100000000 1' >out 2>stuck 3<&- &
runner=$!
stops_on_time 'the pipe of its messages is full'
drain err
judge 'and their reader gets them later' 3 '*' '*events lost*'

# The terminal's output is stopped, as by Ctrl-S, until a line comes from the pipe `go`.
mkfifo go
python3 -ISc 'if 1:
	import os, sys, termios
	terminal, line = os.openpty()
	termios.tcflow(line, termios.TCOOFF)
	if not os.fork():
		open("go").read()
		termios.tcflow(line, termios.TCOON)
		sys.exit(os.write(1, os.read(terminal, 6)) and 0)
	os.dup2(line, 1)
	os.dup2(line, 2)
	os.set_inheritable(terminal, True)
	os.execv(sys.argv[1], sys.argv[1:])' \
	"$histql" -d 1s -F csv "SELECT offset $seeks" -- busybox sleep 600 >out &
runner=$!
stops_on_time 'its terminal is stopped'
echo >go
wait $runner
status=$?
await test -s out
tap_is 'and the terminal gets the rows later' "$status $(cat out)" '0 offset'

# With -I, an interval's end is on the clock of ts: a row lies in its own, or with totals before.
for shift in -5 1000; do
	unshare -T --monotonic $shift "$histql" --engine user -F csv -I 100ms "SELECT ts $seeks" \
		-- ./seeks 200 150000 >out 2>err
	tap_is "in a time namespace at $shift s, each row is in its interval" \
		"$? $(awk -F , 'NR > 1 { n += $2 < $1 && $2 >= $1 - 1e8 } END { print n }' out) $(cat err)" '0 200 '
done
unshare -T --monotonic -5 "$histql" --engine kernel -F csv -I 1h "SELECT ts, count(*) $seeks GROUP BY 1" \
	-- ./seeks 1 0 >out 2>err
tap_is 'and so it is in triggers' "$? $(awk -F , 'NR > 1 { print $2 < $1 }' out) $(cat err)" '0 1 '
before=$(date +%s)
unshare -T --monotonic 1000 "$histql" -F csv "SELECT datetime(ts) $seeks" -- ./seeks 1 0 >out 2>err
shown=$(date -d "$(tail -n 1 out)" +%s)
tap_is 'datetime is the wall clock there too' "$((before <= shown && shown <= $(date +%s))) $(cat err)" '1 '
tap_done
