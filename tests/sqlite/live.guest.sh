#!/bin/sh
# Joins, set operations and subqueries over live events, in triggers and in the process.
# quick on: 6.12
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

# 30 reads and 30 writes of 7001 bytes; then 20 reads of 7002 bytes and 10 writes of 14004.
work='dd if=/dev/zero of=/dev/null bs=7001 count=30 status=none
dd if=/dev/zero of=/dev/null ibs=7002 obs=14004 count=20 status=none'
tables="WITH r AS (SELECT count AS size FROM sys_enter_read WHERE count IN (7001, 7002)),
w AS (SELECT count AS size FROM sys_enter_write WHERE count > 7000),
names(size, name) AS (VALUES (7001, 'odd'), (7002, 'even'))"

# gives NAME ROWS QUERY OPTION...
gives() {
	name=$1 rows=$2 query=$3
	shift 3
	expect "$name" 0 "$rows" '' -F csv --only "$@" "$tables $query" -- sh -c "$work"
}

for engine in auto user; do
	gives "$engine: groups side by side" 'size,a,b?7001,30,30?7002,20,' \
		'SELECT * FROM (SELECT size, count(*) a FROM r GROUP BY 1)
		LEFT JOIN (SELECT size, count(*) b FROM w GROUP BY 1) USING (size)' --engine $engine
done
gives 'a stream and a constant table' 'name,n?even,20?odd,30' \
	'SELECT name, count(*) n FROM names JOIN r USING (size) GROUP BY 1'
gives 'a stream that waits for subqueries' 'n,total?20,40' \
	'SELECT count(*) n, (SELECT count(*) FROM w) total FROM r WHERE size NOT IN (SELECT * FROM w)'
gives 'a set operation in triggers' 'size?14004' 'SELECT * FROM w EXCEPT SELECT * FROM r' \
	--engine kernel
gives 'a pairing over a lookup' 'name,bytes?even,140040?odd,210030' \
	'SELECT name, sum(ret) bytes
	FROM (SELECT pid, name FROM sys_enter_read JOIN names ON size = count) e
	JOIN sys_exit_read x USING (pid) GROUP BY 1'
tap_done
