-- Scheduler, disk and interrupt metrics for Prometheus, with --at-once.
-- histql --at-once -f dashboard.sql --set min=10ms --names -F prometheus -I 15s -o FILE
-- The comment before each query is the HELP of its metrics.
SET $min = 10ms; -- a wait counts as slow from this long on

-- How long tasks wait for a CPU once they are woken.
SELECT histogram(latency) AS wakeup_latency
FROM wakeups;

-- Wake-ups that were slow, by task.
SELECT comm, count(*) AS slow_wakeups
FROM wakeups
WHERE latency >= $min
GROUP BY comm;

-- Context switches.
SELECT cpu, count(*) AS context_switches
FROM sched_switch
GROUP BY cpu;

-- How long disks take to complete a request.
SELECT dev_name(dev) AS disk, histogram(latency) AS disk_latency
FROM block_io
GROUP BY disk;

-- Runs of each kind of soft interrupt.
SELECT vec AS kind, count(*) AS softirqs
FROM softirq_entry
GROUP BY kind;
