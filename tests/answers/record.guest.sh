#!/bin/sh
# --record: the same query gives the same rows on the file. It runs steady.
# quick on: 6.12 newest armhf s390x
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

# replays PATTERN SQL OPTION... [-- COMMAND...]: the live rows match, and the file's are the same.
replays() {
	pattern=$1 sql=$2 options=
	shift 2
	for word; do
		case $word in --) break ;; --only) ;; *) options="$options $word" ;; esac
	done
	# shellcheck disable=SC2086
	histql -F json --record run.dat "$sql" "$@" >live &&
		histql -F json -i run.dat $options "$sql" >again && diff live again || return
	# shellcheck disable=SC2254
	case $(tr -d '"' <live) in $pattern) ;; *) cat live && return 1 ;; esac
}

# That kernel's probes cannot follow a system call's pointer, so no live query reads its string.
opened="SELECT filename FROM sys_enter_openat WHERE filename = '/dev/null';" name=filename:/dev/null
[ "$HISTQL_KERNEL" != armhf ] || opened='' name=''
tap_case 'fields, names at their moment, strings, stacks, probes and the wall clock' replays \
	"*n:50,sum:2550*comm:one*comm:two*comm:three*$name*stack:*kill*calls:100,sum:5050*" \
	"SELECT count(*) AS n, sum(count) AS sum FROM sys_enter_write WHERE fd = 778;
	SELECT ts, datetime(ts), cpu, comm FROM sys_enter_kill WHERE sig = 10;
	$opened
	SELECT stack, count(*) FROM signal_generate WHERE sig = 10 GROUP BY 1 ORDER BY 1;
	SELECT count(*) AS calls, sum(arg1) AS sum, max(ts) FROM uprobe('$PWD/steady', 'probed')" \
	--at-once -- steady
# shellcheck disable=SC2016
tap_case 'views, --only and $target' replays '*name:write,n:100*waits:1*' \
	'SELECT name, count(*) AS n, max(latency) FROM syscalls WHERE name = '\'write\'' GROUP BY 1;
	SELECT count(*) > 0 AS waits, count(*), sum(latency) FROM wakeups;
	SELECT count(*) FROM sched_process_exit WHERE pid = $target' \
	--at-once --only -- sh -c 'steady; sleep 0.01'
tap_case 'intervals, and the end by -d' replays '*n:*' \
	'SELECT count(*) AS n, min(ts), max(ts) FROM sched_switch' -I 50ms -d 200ms

refuses() {
	rm -f run.dat
	histql --record run.dat "$2" -- true 2>err
	status=$?
	cat err
	[ "$status" = 2 ] && grep -q "$1" err && [ ! -e run.dat ]
}
tap_case 'what a file cannot hold is refused' refuses record \
	"SELECT count(*) FROM sched_switch CAPTURE 'sched:*' ON FIRST"
tap_done
