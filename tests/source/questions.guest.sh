#!/bin/sh
# Thirty everyday questions, each asked while a workload with a known answer runs.
# shellcheck disable=SC2016
# shellcheck source=tests/source/ask.sh
. "$HISTQL_SOURCE/tests/source/ask.sh"

IFS=: read -r major minor </sys/block/vda/dev
disk=$((major << 20 | minor))
read -r other_disk </sys/block/vdb/dev
no_socket=$(sed -n 's/.*{ \([0-9]*\), "NO_SOCKET" }.*/\1/p' \
	/sys/kernel/tracing/events/skb/kfree_skb/format)

ask 'who makes the most system calls' calls \
	"SELECT comm, count(*) FROM sys_enter GROUP BY comm ORDER BY 2 DESC LIMIT 10" \
	'NR == 2 { ok = $0 == "busy,5001" }'

ask 'which system calls are made most' calls \
	"SELECT id, count(*) FROM raw_syscalls.sys_enter GROUP BY id" \
	'$1 == 110 { ok = $2 == 5000 }'

ask 'latency of each system call' sleeps \
	"SELECT a.id, count(*), avg(b.common_timestamp - a.common_timestamp),
	max(b.common_timestamp - a.common_timestamp) FROM sys_enter a JOIN sys_exit b ON
	a.common_pid = b.common_pid GROUP BY a.id" \
	'$1 == 230 { ok = $2 == 5 && $3 >= 20e6 && $4 >= $3 && 5 * $3 <= fact }'

ask 'files opened' opens \
	"SELECT a.comm, a.filename, b.ret FROM sys_enter_openat a JOIN sys_exit_openat b ON
	a.common_pid = b.common_pid" \
	'$0 == "opener,/no/such/file,-2" { missing++ }
	$0 == "opener,/dev/null," fact { ok = missing == 3 }'

ask 'programs started' starts \
	"SELECT pid, filename FROM sched_process_exec" \
	'$0 == fact ",/bin/true" { ok = 1 }'

ask 'sizes of reads' read_sizes \
	"SELECT log2(ret) AS size, count(*) FROM sys_exit_read WHERE comm = 'python3' GROUP BY
	size" \
	'{ all = all $0 " "; ok = all == "0,3 6,2 12,1 " }'

ask 'histogram of run-queue latency' delays \
	"SELECT log2((b.common_timestamp - a.common_timestamp) / 1000) AS us, count(*) FROM
	sched_waking a JOIN sched_switch b ON a.pid = b.next_pid GROUP BY us" \
	'$1 >= 12 { slow += $2; ok = slow >= 20 }'

ask 'worst wake-up of each real-time task' delays \
	"SELECT b.next_comm, max(b.common_timestamp - a.common_timestamp) FROM sched_waking a
	JOIN sched_switch b ON a.pid = b.next_pid WHERE a.prio < 100 GROUP BY b.next_comm" \
	'$1 == "victim" { slow = $2 >= 5e6 } $1 ~ /^kworker/ { plain = 1 } { ok = slow && !plain }'

ask 'each wake-up' delays \
	"SELECT a.pid, b.next_comm, b.common_timestamp - a.common_timestamp AS lat FROM
	sched_waking a JOIN sched_switch b ON a.pid = b.next_pid" \
	'$2 == "victim" && $3 >= 5e6 { ok = ++slow >= 20 }'

ask 'slow wake-ups' delays \
	"SELECT b.next_comm, b.common_timestamp - a.common_timestamp AS lat FROM sched_waking a
	JOIN sched_switch b ON a.pid = b.next_pid WHERE b.common_timestamp - a.common_timestamp
	> 100000" \
	'$1 == "victim" && $2 >= 5e6 { slow++ } $2 <= 1e5 { fast++ } { ok = slow >= 20 && !fast }'

ask 'percentiles of wake-up latency' delays \
	"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY b.common_timestamp -
	a.common_timestamp), percentile_cont(0.99) WITHIN GROUP (ORDER BY b.common_timestamp -
	a.common_timestamp) FROM sched_waking a JOIN sched_switch b ON a.pid = b.next_pid" \
	'{ ok = NR == 2 && $1 > 0 && $1 < $2 && $2 >= 4.95e6 }'

ask 'the worst wake-up' delays \
	"SELECT b.next_comm, b.prev_comm, b.common_timestamp - a.common_timestamp AS lat FROM
	sched_waking a JOIN sched_switch b ON a.pid = b.next_pid ORDER BY lat DESC LIMIT 1" \
	'{ ok = NR == 2 && $3 >= 5e6 }'

ask 'blocked time by stack' blocks \
	"SELECT a.stacktrace, sum(b.common_timestamp - a.common_timestamp) FROM sched_switch a
	JOIN sched_switch b ON a.prev_pid = b.next_pid WHERE a.prev_state & 2 <> 0 GROUP BY
	a.stacktrace" \
	'/kernel_clone/ { within = 1 } NF == 2 { ok += within && $2 >= 90e6; within = 0 }'

ask 'context switches per CPU' switches \
	"SELECT common_cpu, count(*) FROM sched_switch GROUP BY common_cpu" \
	'$1 == 1 { ok = $2 >= 300 && NR == 3 }'

ask 'new processes per second' forks \
	"SELECT common_timestamp / 1000000000 AS sec, count(*) FROM sched_process_fork GROUP BY
	sec" \
	'{ forks += $2; ok = forks >= 25 && forks < 50 && $1 > 0 && $1 < 1e5 }'

tap_case 'histogram of disk latency' judged 0 \
	'$1 == '"$disk"' { reads += $3; ok = reads == 20 }' \
	"SELECT a.dev, log2((b.common_timestamp - a.common_timestamp) / 1000) AS us, count(*)
	FROM block_rq_issue a JOIN block_rq_complete b ON a.dev = b.dev AND a.sector = b.sector
	GROUP BY a.dev, us" \
	-- dd if=/dev/vda of=/dev/null bs=4k count=20 iflag=direct status=none

tap_case 'each disk request' judged 0 \
	'$2 ~ /^R/ && $3 == 8 * reads && $4 == 4096 && $5 > 0 { reads++ } $1 == "dd" { named = 1 }
	{ ok = reads == 20 && named }' \
	"SELECT a.comm, a.rwbs, a.sector, a.bytes, b.common_timestamp - a.common_timestamp AS lat
	FROM block_rq_issue a JOIN block_rq_complete b USING (dev, sector)" \
	-- dd if=/dev/vda of=/dev/null bs=4k count=20 iflag=direct status=none

tap_case 'writeback runs' judged 0 \
	'$1 == "'"$other_disk"'" && $2 == 2 && $4 > 0 { pages += $3; ok = pages >= 0 && pages <= 100 }' \
	"SELECT a.name, a.reason, a.nr_pages - b.nr_pages AS pages, b.common_timestamp -
	a.common_timestamp AS lat FROM writeback_start a JOIN writeback_written b ON a.sb_dev =
	b.sb_dev" \
	-- sh -c 'exec >/dev/vdb && head -c 409600 /dev/zero && sync'

ask 'signals sent' signals \
	"SELECT a.common_pid, a.pid, a.sig, b.ret FROM sys_enter_kill a JOIN sys_exit_kill b ON
	a.common_pid = b.common_pid" \
	'$0 == fact "," fact ",10,0" { sent = 1 } $0 == fact ",4194303,0,-3" { ok = sent }'

ask 'time in each softirq' datagrams \
	"SELECT a.vec, sum(b.common_timestamp - a.common_timestamp) FROM softirq_entry a JOIN
	softirq_exit b ON a.common_cpu = b.common_cpu GROUP BY a.vec" \
	'$1 == 3 { ok = $2 > 0 }'

ask 'outgoing connections' connects \
	"SELECT comm, daddr, dport FROM inet_sock_set_state WHERE newstate = 2" \
	'{ ok = NR == 4 && $0 == "client,127.0.0.1,4567" }'

ask 'dropped packets' datagrams \
	"SELECT location, reason, count(*) FROM kfree_skb GROUP BY location, reason" \
	'$2 == '"$no_socket"' { ok = $3 == 7 }'

ask 'a packet across three events' datagrams \
	"SELECT b.common_timestamp - a.common_timestamp AS tx, c.common_timestamp -
	b.common_timestamp AS rx FROM net_dev_queue a JOIN netif_receive_skb b ON a.skbaddr =
	b.skbaddr JOIN skb_copy_datagram_iovec c ON b.skbaddr = c.skbaddr" \
	'$1 > 0 && $2 >= 10e6 { late++ } { ok = late == 10 && NR == 11 }'

ask 'call sites of kmalloc' allocates \
	"SELECT call_site, count(*), sum(bytes_req) FROM kmalloc GROUP BY call_site ORDER BY
	sum(bytes_req) DESC LIMIT 10" \
	'NR == 2 { ok = $2 == 500 && $3 >= 500 * 2900 && $3 <= 500 * 3100 }'

ask 'allocations never freed' allocates \
	"SELECT a.call_site, sum(a.bytes_alloc) FROM kmalloc a LEFT JOIN kfree b ON a.ptr = b.ptr
	WHERE b.ptr IS NULL GROUP BY a.call_site" \
	'$2 == 96 * 2048 { kept = 1 } $2 >= 500 * 2900 { freed = 1 } { ok = kept && !freed }'

ask 'calls of each vfs function' directories \
	"SELECT func, count(*) FROM kprobe('vfs_*') GROUP BY func" \
	'$0 == "vfs_mkdir,32" { made = 1 } $0 == "vfs_rmdir,36" { ok = made }'

ask 'duration of a function' slow_read \
	"SELECT count(*), min(b.common_timestamp - a.common_timestamp), avg(b.common_timestamp -
	a.common_timestamp), max(b.common_timestamp - a.common_timestamp) FROM
	kprobe('vfs_read') a JOIN kretprobe('vfs_read') b ON a.common_pid = b.common_pid" \
	'{ ok = $1 >= 2 && $2 > 0 && $2 < $3 && $3 < $4 && $4 >= 100e6 }'

ask 'arguments and result of a function' short_reads \
	"SELECT a.arg3, b.retval FROM kprobe('vfs_read') a JOIN kretprobe('vfs_read') b ON
	a.common_pid = b.common_pid" \
	'$0 == "777,5" { reads++ } { ok = reads == 300 }'

ask 'hold time of each lock' locks \
	"SELECT a.arg1, count(*), max(b.common_timestamp - a.common_timestamp) FROM
	kprobe('mutex_lock') a JOIN kprobe('mutex_unlock') b ON a.arg1 = b.arg1 GROUP BY a.arg1" \
	'$2 >= 400 && $2 <= 402 && $3 > 0 { ok = 1 }'

ask 'time between two markers' marks \
	"SELECT a.common_pid, b.common_timestamp - a.common_timestamp AS lat FROM ftrace.print a
	JOIN ftrace.print b ON a.common_pid = b.common_pid WHERE a.buf LIKE 'start%' AND b.buf
	LIKE 'end%'" \
	'$1 == fact && $2 >= 20e6 { spans++ } { ok = spans == 3 && NR == 4 }'

tap_done
