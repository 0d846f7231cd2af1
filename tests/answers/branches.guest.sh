#!/bin/sh
# Several branches, and several queries, in one program. The answers follow from steady.c.
# only on: 6.1 6.12 newest
# quick on: 6.12
# shellcheck disable=SC2016
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

odd='FROM sys_enter_write WHERE fd = 777'
even='FROM sys_enter_write WHERE fd = 778'
writes='FROM sys_enter_write WHERE fd IN (777, 778)'
pairs='FROM sys_enter_write e JOIN sys_exit_write x USING (common_pid) WHERE e.fd = 778'
totals='count(*) AS n, min(count) AS least, max(count) AS most'

answer_once 'two branches that are the same' 50,1,99,50,1,99 --engine kernel \
	"SELECT * FROM (SELECT $totals $odd) a, (SELECT $totals $odd) b" -- steady
answer_once 'an aggregate counts on each arm of a union' 'call,100,5050,100 pair,50,2550,100' \
	--engine kernel "SELECT what, count(*), sum(n), max(n) FROM (
		SELECT 'call' AS what, CAST(count AS long) AS n $odd
		UNION ALL SELECT 'pair', x.ret $pairs
		UNION ALL SELECT 'call', CAST(count AS long) $even) GROUP BY 1" -- steady
answer_once 'arms in triggers and in the process fill the same groups' '0,51 1,50' \
	"SELECT count % 2, count(*) FROM (SELECT count $writes
		UNION ALL SELECT count $even AND sqrt(count) = 10) GROUP BY 1" -- steady
answer_once 'arms that share a ring test their own conditions' 'low,1 low,3 high,98 high,100' \
	"SELECT 'high', count $even AND count > 96 UNION ALL SELECT 'low', count $odd AND count < 4" \
	-- steady
answer_once 'pairs from triggers and plain events come in time order' \
	'enter,98 exit,98 enter,99 enter,100 exit,100' --engine kernel \
	"SELECT 'exit', x.ret $pairs AND e.count > 96
	UNION ALL SELECT 'enter', CAST(count AS long) $writes AND count > 97" -- steady
answer_once 'a subquery counts the events that the query reads' 778,100 \
	"SELECT fd, count $writes AND count = (SELECT max(count) $writes)" -- steady
answer_once 'the pid filter is not for one branch alone' 100,200 \
	"SELECT (SELECT count(*) $writes AND common_pid = \$target), (SELECT count(*) $writes)" \
	-- sh -c 'steady; exec steady'
answer_once 'triggers and the ring share a probe' 100,5050,100 \
	"SELECT (SELECT count(*) FROM uprobe('$PWD/steady', 'probed') WHERE comm = 'steady'),
		(SELECT sum(arg1) FROM uprobe('$PWD/steady', 'probed')),
		(SELECT count(*) FROM uprobe('$PWD/steady', 'probed') WHERE sqrt(arg1) > 0)" -- steady
answer_once 'branches test markers' 2,1 \
	"SELECT (SELECT count(*) FROM ftrace.print WHERE buf LIKE 'two%'),
		(SELECT count(*) FROM ftrace.print WHERE buf LIKE 'one%')" \
	-- sh -c 'for word in one two two; do echo $word >/sys/kernel/tracing/trace_marker; done'
answer_once 'each join parts its own tasks' 7500,900 --size 128 \
	"SELECT (SELECT count(*) $pairs), (SELECT count(*) FROM syscalls WHERE name = 'kill')" \
	-- sh -c 'for _ in $(seq 150); do steady; done'

# Runs steady once inside the scope, and once outside it.
mkfifo go 'done'
with_stranger() {
	{ read -r _ <go && steady; echo >'done'; } >/dev/null 2>&1 &
	outcome_is "$1" --only "$2" -- sh -c 'steady; echo >go; read -r _ <done'
}
tap_case '--only holds for every branch' with_stranger 50,50 \
	"SELECT (SELECT count(*) $odd), (SELECT count(*) $pairs)"
tap_case '--only hides nothing from a join whose end is in another task' with_stranger 50,1 \
	"SELECT (SELECT count(*) $odd), (SELECT count(*) FROM sys_enter_kill k
		JOIN (SELECT 10 AS sig FROM task_rename WHERE newcomm = 'one') r USING (sig))"
tap_case '--only keeps a start whose task has gone' with_stranger 6 \
	"SELECT count(*) FROM sys_enter_kill k
	LEFT JOIN (SELECT 99 AS sig FROM task_rename) r USING (sig)"

answer_once 'a pattern counts in triggers' 'sys_enter_kill,6 sys_exit_kill,6' --engine kernel --only \
	"SELECT event, count(*) FROM 'syscalls:sys_*_kill' GROUP BY 1" -- steady
answer_once 'a pattern of hundreds of events' 'sys_enter_kill,6 sys_exit_write,100' --only \
	"SELECT event, count(*) FROM 'syscalls:*' GROUP BY 1
	HAVING event IN ('sys_enter_kill', 'sys_exit_write')" -- steady
answer_once 'a pattern streams in time order, with comm' \
	'one,sys_enter_kill one,sys_exit_kill two,sys_enter_kill' --only \
	"SELECT comm, event FROM 'syscalls:sys_*_kill' LIMIT 3" -- steady

answer_once 'queries at once see one command, and come in order' '100 count 97 99 n 1' --at-once \
	"SELECT count(*) $writes; SELECT count $odd AND count > 95;
	SELECT count(*) AS n FROM sched_process_exec WHERE filename LIKE '%/steady'" -- steady

# The tables and the ring each give every interval its share.
intervals_add_up() {
	histql --at-once -F json -I 200ms "SELECT count(*) AS n $odd; SELECT count(*) AS n, max(count) $even" \
		-- sh -c 'steady; sleep 1; steady' >out || return
	cat out
	awk -F '[:,}]' '{ total[$2] += $6; ends[$2] = ends[$2] " " $4 }
		END { exit !(total[1] == 100 && total[2] == 100 && ends[1] == ends[2] && NR > 2) }' out
}
tap_case 'queries at once have the same intervals' intervals_add_up

one_file() {
	histql --at-once -F prometheus -I 200ms -o metrics \
		"SELECT count(*) AS odd $odd; SELECT sum(count) AS even $even" \
		-- sh -c 'steady; sleep 1; steady' || return
	cat metrics
	[ "$(grep -c -e 'odd[a-z_]* 100$' -e 'even[a-z_]* 5100$' metrics)" = 2 ]
}
tap_case 'and one Prometheus file' one_file
tap_done
