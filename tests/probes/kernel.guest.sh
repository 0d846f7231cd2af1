#!/bin/bash
# Pointers, variables and callers in the kernel, and markers' text; see work.c.
# quick on: 6.12
# shellcheck source=tests/probes/common.sh
. "$HISTQL_SOURCE/tests/probes/common.sh"

threads=$(</proc/sys/kernel/threads-max)
ours='BETWEEN 4804 AND 4805'

# What triggers can do, too.
expect_counts() {
	expect 'the caller at an entry' '__inet_stream_connect,3' "
		SELECT sym(caller), count(*) FROM kprobe('tcp_v4_connect') GROUP BY 1"
	expect 'the caller of a call' '__inet_stream_connect,3' "
		SELECT sym(caller), count(*) FROM calls('tcp_v6_connect') GROUP BY 1"
	expect 'a variable at a tracepoint' "$threads,4" "
		SELECT CAST(kvar('max_threads') AS int), count(*) FROM sys_enter_lseek WHERE fd = 777 GROUP BY 1"
	expect 'a pointer in a variable' "0,4" "
		SELECT CAST(kvar('kthreadd_task') AS struct task_struct *)->tgid - 2, count(*)
		FROM sys_enter_lseek WHERE fd = 777 GROUP BY 1"
	expect "a tracepoint's pointer" '4804,3 4805,3' "
		SELECT sport, max(skaddr->sk_ack_backlog) FROM inet_sock_set_state
		WHERE oldstate = 'TCP_LISTEN' AND skaddr->sk_max_ack_backlog = 9 GROUP BY 1"
	expect 'a cast, and a port' '4804,3 4805,3' "
		SELECT ntohs(sk->__sk_common.skc_dport), count(*) FROM kprobe('tcp_finish_connect')
		WHERE CAST(sk AS struct tcp_sock *)->srtt_us > 0 GROUP BY 1"
	expect 'a structure in two registers, and the argument after it' '0,4,2' "
		SELECT optval.is_kernel, optlen, count(*) FROM kprobe('tcp_setsockopt') GROUP BY 1, 2"
	expect 'the arguments of one system call' '0,1 1,1 2,1 3,1' "
		SELECT arg2, count(*) FROM syscalls WHERE name = 'lseek' AND arg1 = 777 GROUP BY 1"
	expect_tool tcp-backlog '4804,3,2,9 4805,3,2,9'
	expect_tool function-jiffies '*,4[0-9]*,work,do_sys_openat2,__x64_sys_openat,[3-9],*'
}

expect_counts
run 'in triggers' --engine kernel -- ./work calls network

expect_counts
expect 'all six arguments' 'splice,2,3,4,5,-6' "
	SELECT name, arg2, arg3, arg4, arg5, CAST(arg6 AS long) FROM syscalls WHERE arg1 = 777 AND arg3 = 3 AND arg2 = 2"
expect 'a buffer, one that cannot be read, and none' '"GET /\\x0d\\x0a",ET,84,3 ,,, ,,,' "
	SELECT bytes(buf, count), bytes(buf + 1, 2), buf[2], length(user_str(buf + 4))
	FROM sys_enter_write WHERE fd = 777"
expect "an array of a program's structures" '3,1,1,/' "
	SELECT vec->iov_len, vec[1].iov_len, (vec + 1)->iov_len, bytes(vec[1].iov_base, 1)
	FROM sys_enter_writev WHERE fd = 777"
expect 'a pointer in a structure that is passed by value' '1 1' "
	SELECT CAST(t.optval.user AS int *)[0] FROM kprobe('tcp_setsockopt') t"
expect 'addresses' '2,127.0.0.1,7f000001,3 10,::1,*,3' "
	SELECT sk->__sk_common.skc_family,
		iif(sk->__sk_common.skc_family = 2, inet(sk->__sk_common.skc_daddr), inet(sk->__sk_common.skc_v6_daddr)),
		printf('%x', ntohl(sk->__sk_common.skc_daddr)), count(*)
	FROM kprobe('tcp_finish_connect') WHERE ntohs(sk->__sk_common.skc_dport) $ours GROUP BY 1, 2, 3"
expect 'jiffies keep up with the clock' '1' "
	SELECT min(kvar('jiffies')) > 4294000000 AND max(kvar('jiffies') - kvar('jiffies_64')) BETWEEN -1 AND 0
	FROM sys_enter_lseek"
both='*,out,127.0.0.1,*,127.0.0.1,4804,[1-9]* *,in,127.0.0.1,4804,127.0.0.1,*,[1-9]* '
expect_tool tcp-connections "$both*,out,::1,*,::1,4805,[1-9]* *,in,::1,4805,::1,*,[1-9]*"
expect_tool marker-spans '@(frame,1,* "draw é",3,*|"draw é",3,* frame,1,*)'
expect_tool marker-counts '"B|1|draw é",3 E,3 E|1,2 ,1 B|1|frame,1 B|1|open,1'
expect 'markers in their order, and one of writev()' 'E|1 B|1|frame "B|1|draw é" E * B|1|open none' "
	SELECT coalesce(buf, 'none') FROM ftrace.print"
expect 'a join of markers that are read' 'B|1|frame,1,work' "
	SELECT a.buf, b.ts > a.ts, process(a.pid) FROM ftrace.print a JOIN ftrace.print b
	ON a.pid = b.pid AND a.buf = 'B|1|frame' AND b.buf = 'E'"
expect 'markers that are only tested, beside those' 4 "SELECT count(*) FROM ftrace.print WHERE buf = 'E'"
run 'in the process' --engine user -- ./work calls network markers
tap_like 'a note tells of the marker with no text' "$(<said)" '*markers is NULL*writev()*'
tap_like 'and one of a __user pointer' \
	"$(./histql "EXPLAIN SELECT umyaddr->sa_family FROM kprobe('__sys_bind')" 2>&1)" '*__user*'

hiding=$(</proc/sys/kernel/kptr_restrict)
echo 2 >/proc/sys/kernel/kptr_restrict
tap_like "a CPU's own variable is refused, also where addresses are hidden" \
	"$(./histql "EXPLAIN SELECT kvar('process_counts') FROM sys_enter_lseek" 2>&1)" '*each CPU has its own*'
echo "$hiding" >/proc/sys/kernel/kptr_restrict
tap_done
