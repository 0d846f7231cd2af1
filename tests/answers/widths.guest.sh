#!/bin/sh
# What depends on a machine's word size, byte order and registers. The answers follow from widths.c.
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

results="FROM sys_exit_write WHERE common_pid = \$target"
timers='FROM hrtimer_start WHERE expires BETWEEN 1000000s AND 1000001s'
big='ret * 68719476736'
sums="SELECT sum(ret), avg(ret), min(ret), max(ret), sum(abs(ret) % 7) $results"
powers="SELECT log2(ts + 1125899906842624), log2(abs($big)), count(*) $results GROUP BY 1, 2"
counted="SELECT comm, count(*) $timers GROUP BY 1"
buckets='"[{""low"":-5000000000000,""high"":0,""count"":4},{""low"":0,""high"":5000000000000,""count"":2}]"'
position='SELECT pos FROM sys_enter_pwrite64 WHERE fd = 777'

# refused NAME TEXT ARGUMENT...
refused() {
	refused_name=$1
	shift
	tap_case "$refused_name" is_refused "$@"
}

is_refused() {
	text=$1
	shift
	histql "$@" >out 2>err
	status=$?
	cat out err
	[ "$status" != 0 ] && [ ! -s out ] && grep -q "$text" err
}

# is_wrong FACTS RIGHT ARGUMENT...: with these facts forced, the status is 0 and the rows not RIGHT.
is_wrong() {
	export HISTQL_FACTS="$1"
	right=$2
	shift 2
	got=$(outcome "$@")
	unset HISTQL_FACTS
	echo "got: $got" && cat err
	[ "$got" = "${got%status*}" ] && [ "$got" != "$right" ]
}

# in_triggers NAME WANTED ARGUMENT...
in_triggers() {
	triggers_name=$1 triggers_wanted=$2
	shift 2
	answer_once "$triggers_name${HISTQL_FACTS:+, with $HISTQL_FACTS}" "$triggers_wanted" \
		--engine "${engines%% *}" "$@"
}

in_triggers 'negative results' 1075,134.375,-9,1000,20 "$sums" -- widths
in_triggers 'powers of two above 2^32' '50,36,1 50,39,5 50,42,1 50,45,1' "$powers" -- widths
in_triggers '64-bit sums and saved values' 73873437491200,-618475290624,68719476736000 \
	"SELECT sum($big), min($big), arg_max($big, ret) $results" -- widths
in_triggers 'negative and 64-bit keys' '-9,-618475290624,-1,4 1,68719476736,0,1' \
	"SELECT ret, $big, ret / 5, count(*) $results AND ret < 10 GROUP BY 1, 2, 3" -- widths
# The middles of the buckets of 2^36 and of -9 * 2^36.
in_triggers '64-bit percentiles' 69256347648,-622770257920 \
	"SELECT percentile($big, 60), percentile($big, 10) $results" -- widths
in_triggers 'wide buckets' "$buckets" \
	"SELECT histogram($big, 5000000000000) $results AND ret < 100" -- widths
answer_once 'negative results in the process' 1075,134.375,-9,1000,20 \
	--engine user "$sums" -- widths
answer 'text and small fields through a synthetic event' "$PWD/widths,widths,120" \
	"SELECT e.filename, x.comm, x.prio FROM sched_process_exec e JOIN sched_process_exit x
		USING (pid) WHERE x.comm = 'widths'" -- "$PWD/widths"
in_triggers 'a join on a signed key' 8,1075,2150 \
	"SELECT count(*), sum(x.ret), sum(x.ret + w.ret) FROM raw_syscalls.sys_exit x
		JOIN sys_exit_write w USING (common_pid, ret) WHERE x.common_pid = \$target" -- widths
answer_once "an event's 64-bit field" 2000000000000003 "SELECT sum(expires) $timers" -- widths
answer_once 'the same beside comm' widths,2 "$counted" -- widths

answer "a program's arguments and result" 1,2,3,4,5,6,-21 \
	"SELECT arg1, arg2, arg3, arg4, arg5, arg6, retval FROM calls('$PWD/widths', 'six')" -- widths
answer "the kernel's arguments and result" 0,4096,1,2,5,-9 \
	"SELECT arg1, arg2, arg3, arg4, arg6, CAST(retval AS s32) FROM calls('ksys_mmap_pgoff')
		WHERE arg5 = 777" -- widths
answer_once 'an IPv4 address' 192.0.2.1 \
	"SELECT inet(arg1) FROM uprobe('$PWD/widths', 'addressed')" -- widths
if [ -e /sys/kernel/btf/vmlinux ]; then
	answer 'an IPv6 address' ::1,1 "SELECT inet(sk->__sk_common->skc_v6_daddr), count(*)
		FROM kprobe('tcp_connect') GROUP BY 1" -- widths
fi

case $HISTQL_KERNEL in
armhf)
	refused 'triggers cannot read a 64-bit field' wide_fields \
		--engine kernel "SELECT sum(expires) $timers" -- widths
	refused 'an argument in two registers' wide_registers "$position" -- widths
	refused 'Thumb code' Thumb "SELECT count(*) FROM uprobe('$PWD/histql', 'main')" -- true
	tap_case 'wide_fields matters' is_wrong wide_fields=yes 1075 "SELECT sum(ret) $results" -- widths
	tap_case 'wide_buckets matters' is_wrong wide_fields=yes,wide_buckets=yes 50,8 \
		"SELECT log2(ts + 1125899906842624), count(*) $results GROUP BY 1" -- widths
	tap_case 'wide_event_probes matters' is_wrong wide_fields=yes,wide_event_probes=yes widths,2 \
		--engine kernel "$counted" -- widths
	tap_case 'wide_registers matters' is_wrong wide_registers=yes 5000000000 "$position" -- widths
	export HISTQL_FACTS=kprobe_arguments=yes
	refused 'kprobe_arguments matters' arg1 "SELECT sum(arg1) FROM kprobe('ksys_write')" -- true
	;;
*)
	answer_once 'a 64-bit argument' 5000000000 "$position" -- widths
	;;
esac
# The safe values must not lie on a kernel that needs none of them.
if [ "$HISTQL_KERNEL" = 6.12 ]; then
	big='CAST(ret AS s32) * 68719476736'
	export HISTQL_FACTS=wide_fields=no,wide_buckets=no,kprobe_arguments=no
	in_triggers 'halves' 73873437491200,-618475290624,68719476736000 \
		"SELECT sum($big), min($big), arg_max($big, CAST(ret AS s32)) $results" -- widths
	in_triggers 'registers' 4096,5 \
		"SELECT arg2, arg6 FROM kprobe('ksys_mmap_pgoff') WHERE arg5 = 777" -- widths
fi
tap_done
