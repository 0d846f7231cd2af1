#!/bin/sh
# $name, SET and --set, on a recording.
# shellcheck disable=SC2016
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

recording=$HISTQL_SOURCE/examples/wakeups.dat
schema=$HISTQL_SOURCE/tests/schema/6.12

# gives NAME ROWS ARGUMENT...: each result's rows, with no headings and on one line.
gives() {
	name=$1 rows=$2
	shift 2
	"$histql" -i "$recording" -F json "$@" >out 2>err
	tap_is "$name" "$? $(sed 's/{"x": *\(.*\)}/\1/' out | tr '\n' ' ')$(cat err)" "0 $rows "
}

# refuses NAME MESSAGE ARGUMENT...
refuses() {
	name=$1 message=$2
	shift 2
	expect "$name" 2 '' "*$message*" -i "$recording" "$@"
}

one='FROM sched_switch LIMIT 1'
gives 'SET gives a default' 5 "SET \$a = 5; SELECT \$A x $one"
gives 'a later SET changes it' '5 -1.5' "SET \$a = 5; SELECT \$a x $one; SET \$a = -1.5; SELECT \$a x $one"
gives '--set wins, and the last one' 8 --set a=6 --set a=7 "SET \$a = 5; SELECT \$a + 1 x $one"
gives 'a duration' 1500000 --set a=1.5ms "SELECT \$a x $one"
gives 'a negative number' -16 --set '$a=-0x10' "SELECT \$a x $one"
gives 'an interval' 90000000000 "SET \$a = INTERVAL '1 min 30 s'; SELECT \$a x $one"
gives 'NULL, TRUE and another parameter' 1 \
	"SET \$a = NULL; SET \$b = TRUE; SET \$c = \$b; SELECT coalesce(\$a, \$c) x $one"
for text in '' '1 + 1' "a' OR '1" '5 -- six' '10 ms' 'a=b' 1e99; do
	gives "[$text] is text" "\"$text\"" --set "a=$text" "SELECT \$a x $one"
done
gives 'text may have two lines' 3 "$(printf -- '--set=a=b\nc')" "SELECT length(\$a) x $one"
gives 'text stays text where the default is' '"007"' --set a=007 "SET \$a = ''; SELECT \$a x $one"
gives 'in a condition and a LIMIT' '2 2' --set n=2 --set s=D \
	'SELECT prev_state x FROM sched_switch WHERE prev_state = $s LIMIT $n'
gives 'a parameter is no position' 2070 --set n=9 'SELECT count(*) x FROM sched_switch GROUP BY $n'
gives 'a view takes the value at each use' '1 2' \
	"SET \$a = 1; CREATE VIEW v AS SELECT \$a x $one; SELECT * FROM v; SET \$a = 2; SELECT * FROM v"
gives 'an alias of that name wins' 3 'SET $a = 1; SELECT $a x FROM (SELECT 3 AS $a FROM sched_switch) LIMIT 1'

refuses 'no value' '$a has no value*--set a=VALUE' "SELECT \$a $one"
refuses 'a SET that comes too late' '$a has no value' "SELECT \$a $one; SET \$a = 1"
refuses 'a misspelt use' 'Did you mean $limit?' "SET \$limit = 1; SELECT \$limti $one"
refuses 'a misspelt --set' 'no statement uses $limti. The parameters are: limit, b. Did you mean limit?' \
	--set limti=2 "SET \$limit = 1; SET \$b = 1; SELECT \$limit, \$b $one"
refuses 'a --set that is only set' 'has no parameters' --set a=2 "SET \$a = 1; SELECT '\$a' $one"
refuses 'no equals sign' 'NAME=VALUE' --set a "SELECT \$a $one"
refuses 'no name' 'cannot be the name' --set 'a b=1' "SELECT 1 $one"
refuses '--set target' 'cannot be the name' --set target=1 "SELECT \$target $one"
refuses 'SET $time' 'cannot be set' 'SET $time = 1'
refuses 'an expression' 'SET takes a number' 'SET $a = pid + 1'

count='SELECT count(*) x FROM sched_switch'
short=$("$histql" -i "$recording" -d 5ms -F csv "$count" | tail -n 1)
tap_ok 'the duration leaves events out' test "$short" -lt 2070
gives 'SET duration holds from its place on' "2070 $short 2070" \
	"$count; SET duration = 5ms; $count; SET duration = DEFAULT; $count"
gives 'an option takes a parameter' "$short" --set d=5ms "SET duration = \$d; $count"
gives 'sizes' 2070 "SET memory = 500M; SET buffer = '16M'; SET size = 1024; $count"
tap_is 'SET interval is -I' "$("$histql" -i "$recording" -F csv "SET interval = 50ms; $count")" \
	"$("$histql" -i "$recording" -F csv -I 50ms "$count")"
refuses 'a wrong option stops the script before it runs' 'Did you mean duration?' "$count; SET duraton = 1s"
refuses 'a wrong value' 'engine takes auto, kernel or user' 'SET engine = fast'
refuses 'a value out of range' ':1:12: *from 128 to 131072' 'SET size = 5'

expect 'SET engine is --engine' 0 '*' '' -t "$schema" "SET engine = user; EXPLAIN $count"
tap_is 'and gives its plan' "$(cat out)" "$("$histql" -t "$schema" --engine user "EXPLAIN $count")"
expect 'a value reaches the filter' 0 '*size=256*next_pid == 77*' '' -t "$schema" -n --set p=77 \
	'SET size = 256; SELECT count(*) FROM sched_switch WHERE next_pid = $p GROUP BY prev_pid'
expect 'a probe takes a parameter' 0 '*vfs_read*' '' -t "$schema" --set f=vfs_read \
	'EXPLAIN SELECT count(*) FROM kprobe($f)'
gives 'a view names its columns' '5' --set n=2 \
	'CREATE VIEW t(a, b) AS VALUES ($n, 3); CREATE VIEW u(x) AS SELECT a + b FROM t; SELECT x FROM u'
tap_done
