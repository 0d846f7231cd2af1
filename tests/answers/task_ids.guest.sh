#!/bin/sh
# How triggers and the process share tasks by their ids, and what is kept of dead ones. See churn.c.
# not on: 5.10 arm64 armhf s390x
# quick on: 6.12 newest
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

seeks='FROM sys_enter_lseek e JOIN sys_exit_lseek x USING (common_pid) WHERE e.fd = 777'
kernel=/proc/sys/kernel
pid_max=$(cat $kernel/pid_max)

# The pairs that the end's trigger has made. A COMMAND runs this before histql removes it.
cat >hits <<'END'
#!/bin/sh
sed -n 's/^ *Hits: //p' /sys/kernel/tracing/instances/histql_*/events/syscalls/sys_exit_lseek/hist |
	head -n 1 >in_triggers
END
chmod +x hits

answer_once 'without the process, a table fills' 'status 3' --size 128 --engine kernel \
	"SELECT count(*) $seeks HAVING count(*) = 200" -- churn 200
answer_once 'with it, none does' 200 --size 128 "SELECT count(*) $seeks" -- sh -c 'churn 200; hits'
tap_ok 'and each side had a share' test "$(cat in_triggers)" -gt 0 -a "$(cat in_triggers)" -lt 200

answer_once 'rows of both come in order' "$(seq -s ' ' 200)" --size 128 \
	"SELECT e.offset $seeks" -- churn 200
answer_once 'the first of equal rows wins, and distinct values count once' 1,2 --size 1024 \
	"SELECT arg_max(e.offset, x.ret), count(DISTINCT e.offset & 1) $seeks" -- churn 200
answer_once 'a table by task and system call' 'lseek,400 prctl,800' --only \
	"SELECT name, count(*) FROM syscalls GROUP BY 1 HAVING name IN ('lseek', 'prctl')" -- churn 400
answer_once 'the name at the start' churned,200 --size 512 \
	"SELECT e.comm, count(*) $seeks GROUP BY 1" -- churn 200
answer_once 'the name and the time at the end' churned,200,1 --size 128 \
	"SELECT x.comm, count(*), min(x.ts - e.ts) > 0 $seeks GROUP BY 1" -- churn 200
answer_once 'calls of a function' 200 --size 128 --only \
	"SELECT count(*) FROM calls('ksys_lseek')" -- churn 200
answer_once 'a scope that the process tests' 200 --size 128 --only \
	"SELECT count(*) FROM wakeups WHERE comm = 'churned'" -- churn 200

unshare -pf --mount-proc histql -F csv --size 128 "SELECT count(*) $seeks" -- churn 200 >out
tap_is 'in a PID namespace' "$? $(tail -n 1 out)" '0 200'

# While histql is stopped, nobody reads the ring.
histql --size 128 --buffer 64k "SELECT count(*) $seeks" -- \
	sh -c "kill -STOP \$PPID; churn 1500; kill -CONT \$PPID" >out 2>err
tap_like 'a ring that overruns is a loss' "$? $(cat err)" '3 *--buffer*'

# A task that exists, far from the ids that come next.
mkfifo go
echo 20000 >$kernel/ns_last_pid
sh -c 'read -r line <go; exec dd if=/dev/zero of=/dev/null bs=1 skip=777 count=1 2>/dev/null' &
old=$!
echo 10000 >$kernel/ns_last_pid
histql -F csv "SELECT count(*) $seeks OR e.offset = 777" -- \
	sh -c "churn 100; echo >go; while [ -s /proc/$old/exe ]; do sleep 0.1; done; hits" >out
wait $old
tap_is 'on a quiet machine, old tasks and new ones stay in triggers' \
	"$(tail -n 1 out) $(cat in_triggers)" '101 101'

echo 600 >$kernel/pid_max
echo 580 >$kernel/ns_last_pid
answer_once 'ids that wrap and are used again' 700,245350 --size 256 \
	"SELECT count(*), sum(e.offset) $seeks" -- churn 700
# A new thread returns from clone() with no start of its own, and would take a dead one's.
exits="SELECT count(*) > 0 AS any FROM sys_enter e JOIN sys_exit x USING (common_pid)
	WHERE syscall_name(e.id) = 'exit'"
answer_once 'a start outlives its task' 1 --engine user --only "$exits" -- churn 400
tap_like 'but not with intervals' "$(outcome -I 1000s --only "$exits" -- churn 400)" '*,0'
echo "$pid_max" >$kernel/pid_max
tap_done
