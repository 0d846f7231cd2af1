-- The reference's own reading of the built-in views.
WITH wakeups AS (
	SELECT w.ts AS ts, s.ts - w.ts AS latency, w.pid AS pid, s.next_comm AS comm,
	       s.next_prio AS prio, s.cpu AS cpu
	FROM sched_waking w JOIN sched_wakeup q ON q.pid = w.pid
	JOIN sched_switch s ON s.next_pid = w.pid
	UNLESS sched_switch o ON o.prev_pid = w.pid
), syscalls AS (
	SELECT e.ts AS ts, x.ts - e.ts AS latency, e.common_pid AS pid, e.comm AS comm, e.id AS id,
	       syscall_name(e.id) AS name, x.ret AS ret
	FROM sys_enter e JOIN sys_exit x ON e.common_pid = x.common_pid AND e.id = x.id
), off_cpu AS (
	SELECT a.ts AS ts, b.ts - a.ts AS latency, a.prev_pid AS pid, a.prev_comm AS comm
	FROM sched_switch a JOIN sched_switch b ON a.prev_pid = b.next_pid AND a.prev_pid != 0
	AND a.prev_state & 48 = 0
), irqs AS (
	SELECT e.ts AS ts, x.ts - e.ts AS latency, e.cpu AS cpu, e.irq AS irq, e.name AS name
	FROM irq_handler_entry e JOIN irq_handler_exit x ON e.cpu = x.cpu AND e.irq = x.irq
), softirqs AS (
	SELECT e.ts AS ts, x.ts - e.ts AS latency, e.cpu AS cpu, e.vec AS vec,
	       CASE e.vec WHEN 0 THEN 'HI' WHEN 1 THEN 'TIMER' WHEN 2 THEN 'NET_TX'
	       WHEN 3 THEN 'NET_RX' WHEN 4 THEN 'BLOCK' WHEN 5 THEN 'IRQ_POLL' WHEN 6 THEN 'TASKLET'
	       WHEN 7 THEN 'SCHED' WHEN 8 THEN 'HRTIMER' WHEN 9 THEN 'RCU' END AS name
	FROM softirq_entry e JOIN softirq_exit x ON e.cpu = x.cpu AND e.vec = x.vec
) SELECT * FROM wakeups
