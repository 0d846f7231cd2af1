#!/bin/sh
# histql sqlhist beside libtracefs's tracefs_sql(): all are installed at once, watch one workload,
# and must fire the same events, but for the peer's known faults.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

histql=$HISTQL_BUILD/histql
peer=$HISTQL_BUILD/tests/sql/peer
tracefs=/sys/kernel/tracing
lseek=events/syscalls/sys_enter_lseek
pread=events/syscalls/sys_enter_pread64
pair='FROM sys_enter_lseek AS start JOIN sys_enter_pread64 AS end ON start.fd = end.fd'
names=

# The peer never frees its memory.
run_peer() {
	ASAN_OPTIONS=detect_leaks=0 "$peer" "$@"
}

# install_both NAME SQL [THE PEER'S SQL]
install_both() {
	run_peer "peer_$1" "${3:-$2}" >peer.sh
	while read -r command; do
		eval "$command"
		printf '%s\n' "$command" >>installed
	done <peer.sh
	"$histql" sqlhist -e -n "ours_$1" "$2" >>installed 2>"$1.err"
}

alike() {
	names="$names $1"
	install_both "$@"
}

# Runs the workload, and keeps the trace with one line for each event: its name and its fields.
work() {
	echo 1 >"$tracefs/events/synthetic/enable"
	sh -c 'for file in "$1"/*/set_event_pid; do echo $$ >>"$file"; done; exec "$0"' \
		"$peer" "$tracefs/instances"
	echo 0 >"$tracefs/events/synthetic/enable"
	sed -n 's/^[^#]*[0-9]: \([A-Za-z_]*\): /\1 /p' "$tracefs/trace" >trace
}

rows() {
	while read -r event values; do
		[ "$event" != "$1" ] || printf '%s; ' "$values"
	done <trace
}

# Each field's name, offset, size and sign.
fields() {
	while read -r line; do
		case $line in field:*) printf '%s\n' "${line##* }" ;; esac
	done <"$tracefs/events/synthetic/$1/format"
}

entries() {
	grep '^{' "$1" | sort
}

remove_installed() {
	tac installed | sed -e "s|^echo 's:\([^ ]*\) .*' >>|echo '-:synthetic/\1' >>|" \
		-e "s|^echo 'hist|echo '!hist|" -e 's/^mkdir/rmdir/' | sh -e
}

before=$(tracing_state)
clock=$(sed 's/.*\[\(.*\)\].*/\1/' "$tracefs/trace_clock")
echo 4194303 >"$tracefs/set_event_pid"

alike delta "SELECT start.fd, end.pos - start.offset AS d, TIMESTAMP_DELTA AS ns $pair" \
	"SELECT start.fd, end.pos - start.offset AS d, end.TIMESTAMP - start.TIMESTAMP AS ns $pair"
alike usecs "SELECT (end.TIMESTAMP_USECS - start.TIMESTAMP_USECS) us, end.count + start.whence n $pair"
alike kept "SELECT start.offset, end.pos $pair"
alike keys "SELECT start.offset, end.pos $pair, start.whence == end.count"
alike where "SELECT end.pos - start.offset AS d $pair WHERE start.whence != 1, end.count < 2"
alike octal "SELECT start.offset $pair WHERE start.offset & 010 && !(end.count = 0x1)"
alike label "SELECT start.offset AS o, end.pos $pair WHERE o > 25"
alike and_or "SELECT start.offset $pair WHERE start.fd = 900 && start.whence = 1 || start.whence = 2"
alike or_and "SELECT start.offset $pair WHERE start.fd = 901 || start.fd = 900 && start.whence = 1"
alike or_and_or "SELECT start.offset $pair
	WHERE start.fd = 901 || start.fd = 900, start.whence = 1 || start.whence = 2"
alike or_other "SELECT start.offset $pair WHERE start.fd = 901 || start.fd = 902 && end.count = 1"
alike brackets "SELECT start.offset $pair
	WHERE (start.fd = 900 && start.whence = 1 || start.whence = 2)"
alike wakeup 'SELECT w.pid, w.comm, s.next_prio AS prio, s.TIMESTAMP - w.TIMESTAMP AS lat
	FROM sched.sched_waking w JOIN sched_switch s ON s.next_pid = w.pid WHERE w.comm ~ "pe*"'
"$histql" sqlhist -e -n ours_reversed \
	"SELECT start.offset - end.pos AS d $pair WHERE end.fd = 902" >>installed
install_both unmatched "SELECT end.pos $pair WHERE end.fd = 902"
{
	"$histql" sqlhist -e -n highest -m d "SELECT end.pos - start.offset AS d $pair"
	"$histql" sqlhist -e -n by_start -c offset "SELECT start.offset $pair WHERE end.fd = 900"
	"$histql" sqlhist -e -n common "SELECT start.comm, end.comm AS later, end.common_cpu AS processor,
		end.common_timestamp.usecs - start.common_timestamp.usecs AS us $pair,
		start.common_pid = end.common_pid WHERE end.fd = 902, end.common_cpu < 64"
	"$histql" sqlhist -e -B names 'SELECT comm, common_pid, common_cpu FROM sys_enter_lseek'
} >>installed 2>common.err

histogram='SELECT CAST(fd AS hex), CAST(offset AS log2), CAST(whence AS _COUNTER_),
	CAST(common_pid AS comm) FROM sys_enter_lseek WHERE offset > 10'
mkdir "$tracefs/instances/peer"
echo "mkdir $tracefs/instances/peer" >>installed
run_peer unused "$histogram" | sed "s|' > $tracefs|' >> $tracefs/instances/peer|" |
	tee -a installed | sh
"$histql" sqlhist -e -B ours "$histogram" >>installed
echo 4194303 | tee "$tracefs/instances/peer/set_event_pid" >"$tracefs/instances/ours/set_event_pid"

# The commands as they are printed, run by a shell, on an event that has triggers already.
ln -s "$histql" sqlhist
echo 'SELECT fd FROM sys_enter_pread64 WHERE fd > 900' | ./sqlhist -f - | tee -a installed | sh
./sqlhist SELECT start.offset "$pair" | tee -a installed | sh

work
for name in $names; do
	tap_like "$name fires" "$(rows "ours_$name")" '*=*'
	tap_is "$name fires what the peer's does" "$(rows "ours_$name")" "$(rows "peer_$name")"
	tap_is "$name has the peer's fields" "$(fields "ours_$name")" "$(fields "peer_$name")"
done
tap_like 'a pid keeps its type' "$(cat "$tracefs/events/synthetic/ours_wakeup/format")" '*pid_t pid;*'
tap_like 'a bare mix of && and || draws a warning' "$(cat and_or.err)" '*mixes && and ||*'
tap_is 'a bracketed one does not' "$(cat brackets.err)" ''
tap_is 'a subtraction goes the way that it is written' \
	"$(rows ours_reversed)" 'd=18446744073709551608; '
tap_is 'an end with no start gives no row' "$(rows ours_unmatched)" 'pos=58; '
tap_is 'the peer gives one' "$(rows peer_unmatched)" 'pos=5; pos=58; '
tap_is '-m fires at each maximum of a key' "$(rows highest)" 'd=7; d=9; d=8; d=12; '
tap_is '-c follows a field of the start' "$(rows by_start)" 'offset=20; offset=40; offset=60; '
tap_like 'the event is Anonymous by default' "$(rows Anonymous)" 'offset=20; offset=20; offset=30;*'
tap_like 'a histogram is added to the other triggers' "$(tr -s ' ' <"$tracefs/$pread/hist")" \
	'*ours_delta*keys=fd:vals=hitcount:sort*{ fd: 901 } hitcount: 2*'
tap_like 'a join carries the name, the CPU and microseconds' "$(rows common)" \
	'comm=peer later=peer processor=[01] us=[0-9]*; '
tap_like 'a histogram has them as keys' "$(entries "$tracefs/instances/names/$lseek/hist")" \
	'*{ common_pid: peer *common_cpu: *'
tap_like 'a histogram counts' "$(entries "$tracefs/instances/ours/$lseek/hist")" '*fd: 384*whence:*'
tap_is "a histogram counts what the peer's does" \
	"$(entries "$tracefs/instances/ours/$lseek/hist")" \
	"$(entries "$tracefs/instances/peer/$lseek/hist")"

# A snapshot swaps the trace away, so this comes last.
"$histql" sqlhist -e -n saved -m d -S count,pos -T "SELECT end.pos - start.offset AS d $pair" \
	>>installed
work
tap_like '-T takes a snapshot and fires the event' \
	"$(cat "$tracefs/$pread/hist" "$tracefs/snapshot" trace)" '*Snapshot taken*saved*d=12*'
tap_like '-S saves fields' "$(tr -s ' ' <"$tracefs/$pread/hist")" '*max: 12 count: 0 pos: 72*'

# Only one trigger can take snapshots, so the kernel refuses the last of these three commands.
refused() {
	triggers=$(cat "$tracefs/$lseek/trigger")
	"$histql" sqlhist -e -n second -m d -s "SELECT end.pos - start.offset AS d $pair"
	[ $? = 1 ] && [ "$triggers" = "$(cat "$tracefs/$lseek/trigger")" ]
}
tap_case 'a refused join leaves no half behind' refused

tap_ok 'all can be removed' remove_installed
echo 0 >"$tracefs/snapshot"
echo "$clock" >"$tracefs/trace_clock"
: >"$tracefs/set_event_pid"
tap_is 'nothing else was made' "$(tracing_state)" "$before"
tap_done
