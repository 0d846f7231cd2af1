#!/bin/sh
# The values of casts, intervals, patterns, IS, || and names.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

recording=$HISTQL_SOURCE/examples/wakeups.dat

# is VALUES EXPRESSIONS [CLAUSES]: as a row of CSV, in which NULL is empty.
is() {
	"$histql" -i "$recording" -F csv "SELECT $2 FROM sched_switch ${3:-LIMIT 1}" >out 2>&1
	tap_is "$(printf %s "$2" | tr -s '\n\t' ' ')" "$? $(sed 1d out | tr '\n' ' ')" "0 $1 "
}

is 4294967296,0,-3,12,18446744073709551615 "CAST(4294967296 AS INTEGER), CAST(4294967296 AS int),
	CAST(-3.9 AS BIGINT), CAST(' 12abc' AS SIGNED), CAST(-1 AS UNSIGNED)"
is 3.5,3.5,3.5,1.5 "CAST(7 AS DOUBLE PRECISION) / 2, 7::double precision / 2, 7::FLOAT / 2, '1.5x'::real"
is 3,1.25,5 'CAST(7 AS DECIMAL(10, 2)) / 2, CAST(1.25 AS NUMERIC), CAST(5 AS BOOLEAN)'
is 12345,1.0,-1 'CAST(12345 AS VARCHAR(2)), 1.0::char, -1::text::integer'
is ,,,,0,,1 '- NULL, NULL + 1, CAST(NULL AS INTEGER), 2 BETWEEN NULL AND 3, 4 BETWEEN NULL AND 3,
	NULL || NULL, - + - 1'
is 1.5,1,0 'CASE WHEN 0 THEN 1 ELSE 1.5 END, 7.5 % 2 = 1, NULL IN ()'
is 10000000,90000000000,1500000000,172800000000000,3000000000 "INTERVAL '10 ms',
	INTERVAL '1 minute 30 Seconds', INTERVAL '1.5s', INTERVAL '2' days, INTERVAL 3 second"

is 80,32768,65535,2018915346, 'ntohs(0x5000), ntohs(0x10080), ntohs(-1), ntohl(0x12345678), ntohl(NULL)'

is 1,0,0,1,0,1,0 '1 IS 1, 1 IS 2, 1 IS NULL + 0, (NULL) IS (NULL), NULL IS 1, NULL IS NOT 1, 1 IS (NULL)'
is 1,0,0,1,1 '2 IS TRUE, NULL IS TRUE, NULL IS FALSE, 0 IS FALSE, NULL IS NOT TRUE'
is 1,0,1,1,0,1 "1 IS DISTINCT FROM NULL, NULL IS DISTINCT FROM NULL, 'a' IS NOT DISTINCT FROM 'a',
	NULL ISNULL, NULL NOTNULL, 1 NOT NULL"

is 1,0,1,1,0, "'AbC' ILIKE 'a_c', 'AbC' LIKE 'a_c', 'a[*' ILIKE 'A[*', 'x' NOT ILIKE 'y',
	'@' ILIKE '\`', 'a' ILIKE NULL"
is 1,0,1,0,1,1 "'5%' LIKE '5!%' ESCAPE '!', '50' LIKE '5!%' ESCAPE '!', 'a!' LIKE '_!!' ESCAPE '!',
	'ab' LIKE 'a?' ESCAPE '!', '%' LIKE '%%' ESCAPE '%', 'A_' ILIKE 'a\\_' ESCAPE '\\'"
is 1,0,1 "'kworker/3' REGEXP '^kw.*/[0-9]+\$', 'a' REGEXP 'b|c', 'a' NOT REGEXP 'A'"
is 2070,2070 "sum(upper(next_comm) ILIKE next_comm), sum(next_pid IS next_pid)" ' '

is a1b,,a3,1x,1,1 "'a' || 1 || 'b', 'a' || NULL, 'a' || 1 + 2, (1 = 1) || 'x', ('a' || 'b') = 'ab', 0 || 2"
is 1x "(0 OR 1) || 'x'"

is 403,918,57,995,1667 "sum(prev_state = 'D'), sum('R' = prev_state), sum(prev_state = 'R+'),
	sum(prev_state IN ('S', 'D')), sum(prev_state != 'D')" ' '
is '0,x,1667 1,x,403' "ALL prev_state = 'D', 'x', count(ALL + 1)" 'GROUP BY ALL'
is x,0 "'x', count(*)" 'WHERE next_pid < 0 GROUP BY ALL'
tap_done
