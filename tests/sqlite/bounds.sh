#!/bin/sh
# What ends a query on constant tables: a wrong number, the bound on memory, a LIMIT and Ctrl-C.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

schema=$HISTQL_SOURCE/tests/schema/6.12
recording=$HISTQL_SOURCE/examples/wakeups.dat
thousand="WITH d(n) AS (VALUES ($(seq -s '),(' 1000)))"

expect 'a recording is not read for a constant' 0 'x?1' '' -i "$recording" -I 1ms -F csv \
	'SELECT 1 AS x'
for sum in '9223372036854775807 + 1' '-9223372036854775807 - 2' '4294967296 * 4294967296' \
	'* FROM (VALUES (1), (9223372036854775807 * 2))'; do
	expect "$sum overflows" 2 '*' '*integer overflow*' -t "$schema" "SELECT $sum"
done
expect 'a bare column may have one value' 0 'a,n?1,2' '' -t "$schema" -F csv \
	'WITH t(a) AS (VALUES (1), (1)) SELECT a, count(*) AS n FROM t'
expect 'or none' 0 'a,n?,0' '' -t "$schema" -F csv \
	'WITH t(a) AS (VALUES (1)) SELECT a, count(*) AS n FROM t WHERE a = 0'
expect 'but not two' 2 '*' '*several values in one group*' -t "$schema" \
	'WITH t(a, b) AS (VALUES (1, 0), (2, 0)) SELECT a FROM t GROUP BY b'
expect 'a table counts once, however often it is used' 0 'n?1000' '' -t "$schema" -F csv \
	"$thousand SELECT count(*) AS n FROM d $(seq -f 'JOIN d t%g USING (n)' 200)"
expect 'LIMIT ends a join' 0 'n?1?1' '' -t "$schema" -F csv \
	"$thousand SELECT a.n FROM d a, d b, d c, d e, d f LIMIT 2"
expect 'and a stream that is joined to a constant table' 0 'n?3?4' '' -i "$recording" -F csv \
	"$thousand SELECT n FROM d, sched_switch LIMIT 2 OFFSET 2"
expect 'a join keeps to the bound' 1 '*' '*do not fit within 20.0 MiB*' -t "$schema" --memory 20M \
	"$thousand SELECT * FROM d a, d b, d c"
expect 'at the end of a run too' 1 '*' '*do not fit within 20.0 MiB*' -i "$recording" --memory 20M \
	"$thousand SELECT * FROM (SELECT cpu FROM sched_switch GROUP BY 1), d a, d b, d c"

# The first result shows that signals are caught. Either message means that the join was given up.
mkfifo results
"$histql" -t "$schema" -F csv \
	"SELECT 1; $thousand SELECT count(*) FROM d a, d b, d c, d e, d f" >results 2>err &
{
	read -r _
	sleep 0.3
	kill -INT $!
	cat >out
} <results
wait $!
status=$?
judge 'Ctrl-C ends a join' 1 '*' '*stopped before*'
tap_done
