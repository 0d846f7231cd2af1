#!/bin/sh
# Options, errors and exit statuses, on a saved schema.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

schema=$HISTQL_SOURCE/tests/schema/6.12
query='SELECT next_pid, count(*) FROM sched_switch GROUP BY 1'

# wrong MESSAGE ARGUMENT...
wrong() {
	message=$1
	shift
	expect "refuses $*" 2 '' "histql: error: *$message*" "$@"
}

expect 'help' 0 'Usage: histql *histql(1)*' '' --help
expect 'version' 0 'histql [0-9]*' '' -V
wrong 'did you mean --duration?' --duraton 5
wrong 'unknown option -Z' -nZ
wrong '--duration needs a value' -d
wrong '--only takes no value' --only=1
# The shortest abbreviations of release 0.1.0. The longer ones follow from them.
for option in fi:le d:uration int:erval p:id inp:ut t:racefs sa:ve-schema fo:rmat ou:tput en:gine \
	si:ze b:uffer ca:pture; do
	wrong "--${option%:*}${option#*:} needs a value" "--${option%:*}"
done
for option in on:ly em:it cl:eanup ch:eck h:elp v:ersion; do
	wrong "--${option%:*}${option#*:} takes no value" "--${option%:*}=1"
done
expect 'an abbreviation takes its value' 0 '*next_pid*' '' --t="$schema" 'DESCRIBE sched_switch'
wrong '--tool needs a value' --tool
wrong '--explain takes no value' --ex=1
for time in 0 0s -1 '' . 5x 1e3 '5 s' 0.0000000001 99999999999999999999 300000d; do
	wrong '--duration takes a time' -d "$time"
done
wrong '--interval takes a time' -I soon
wrong 'must be 1ms or longer' -t "$schema" -I 10us "$query"
wrong '--pid takes a process id' -p 1.5
wrong '--pid takes a process id' -p 4294967297
wrong 'from 128 to 131072' --size 127
wrong 'from 128 to 131072' --size 4294967424
wrong 'Give a unit' --buffer 64
wrong '1 MiB or more*Give a unit' --memory 64
wrong '--memory takes a size' --memory half
wrong '--engine takes' --engine bpf
wrong '--unwind takes' --unwind lbr
wrong '--format takes' -F xml
wrong 'put the SQL in quotes' SELECT pid
wrong 'write --tool disk-latency' disk-latency
: >saved.dat
wrong '-i before a recording' ./saved.dat
wrong 'not both' -f a.sql "$query"
wrong 'given twice' -f a.sql -f b.sql
wrong 'is empty' -o '' "$query"
wrong 'a command must follow' "$query" --
wrong '--only needs a command' --only "$query"
wrong 'not both' -p 1 "$query" -- true
wrong 'no command or --pid' -i a.dat "$query" -- true
wrong 'only one of' --check --cleanup
wrong 'take no SQL' --cleanup "$query"
wrong 'cannot follow a process' -n -p 1 "$query"
wrong 'shell script, or JSON' -n -F csv "$query"
wrong 'cannot run on a copy' -t "$schema" "$query"
wrong 'no query to emit' -t "$schema" -n ';'
expect 'an escape code in an option is shown as text' 2 '' '*\\x1b\[2J*' -F "$(printf '\033[2J')"

HISTQL_COST_LIMIT=5% wrong 'write a whole percentage' -t "$schema" 'SELECT 1'
HISTQL_FACTS=no_such=yes wrong 'there is no fact "no_such"' -t "$schema" "EXPLAIN $query"
for setting in kprobes kprobes= kprobes=yes! kprobes=maybe,uprobes=no; do
	HISTQL_FACTS=$setting wrong 'write kprobes=yes or kprobes=no' -t "$schema" "EXPLAIN $query"
done
HISTQL_FACTS=kprobes=no,hist_triggers=no expect 'a forced fact moves the work' 0 \
	'engine: user*lacks hist triggers*' '' -t "$schema" "EXPLAIN $query"
unset HISTQL_FACTS
mkdir found && ln -s "$schema/events" found/events
printf 'has impossible_pid\nlacks some_later_fact\n' | cat "$schema/histql-schema" - >found/histql-schema
expect 'a schema carries findings' 0 "*'4194304' >> */set_event_pid*" '' -t found "EXPLAIN $query"
expect 'one without them takes the safe values' 0 "*'4194303' >> */set_event_pid*" '' \
	-t "$schema" "EXPLAIN $query"

echo "$query" >same.sql
wrong 'would overwrite' -f same.sql -o ./same.sql
wrong 'would overwrite' -o ././same.sql <same.sql
wrong 'would overwrite' -f same.sql --capture ./same.sql
wrong 'need a file each' -o both --capture both "$query"
expect 'a missing file' 1 '' '*cannot read none.sql: No such file*' -f none.sql
expect 'a missing recording' 1 '' '*none.dat*' -i none.dat "$query"
expect 'an endless file' 2 '' '*too large*' -f /dev/zero
expect 'a missing command' 1 '' '*cannot run "no-such-command": No such*' \
	-t "$schema" "$query" -- no-such-command
expect 'a command that is not executable' 1 '' '*Permission denied' \
	-t "$schema" "$query" -- ./same.sql
expect 'a command with no live query' 0 '*next_pid*' '*touch was not run*' \
	-t "$schema" 'DESCRIBE sched_switch' -- touch ran
tap_ok 'and it did not run' test ! -e ran

printf 'DESCRIBE sched_switch;\r\n\tSELECT /* \033 */ next_pdi FROM sched_switch\r\n' >late.sql
echo kept >result
"$histql" -t "$schema" -f late.sql -o result 2>err
tap_is 'a late error stops the script before its output is touched' "$? $(cat result)" '2 kept'
tap_like 'an error has its file, line and column' "$(head -n 1 err)" 'late.sql:2:17: error: *'
tap_is 'and an underline, which allows for escapes' "$(sed -n 2,3p err)" \
	'   SELECT /* \x1b */ next_pdi FROM sched_switch
                     ^~~~~~~~'
tap_like 'and a hint' "$(sed -n 4p err)" 'hint: *next_pid*'

ones=$(yes 1, | head -n 500 | tr -d '\n')
"$histql" -t "$schema" "SELECT $ones nope, $ones 1 FROM sched_switch" 2>err
tap_like 'a long line is clipped on both sides' "$(sed -n 2p err)" '  ...*1, nope, 1,*...'
tap_is 'and still underlined' "$(sed -n 2p err | cut -c 56-59)$(sed -n 3p err | cut -c 56-)" \
	'nope^~~~'

"$histql" -t "$schema" -n "$query" >first
expect 'SQL may open with a comment' 0 '#!/bin/sh*hist:keys=*' '' -t "$schema" -n "-- count
$query"
expect 'options may follow the SQL' 0 '{*"install"*"remove"*' '' "$query" -t "$schema" -nF json
tap_is 'a pipe gives the same script, byte for byte' \
	"$(printf %s "$query" | "$histql" -t "$schema" -n)" "$(cat first)"
tap_ok 'dash can parse it' dash -n first

prefixes() {
	"$histql" -t "$schema" "$@" | grep -o 'histql_s[0-9a-f]\{8\}' | sort -u
}
tap_is 'EXPLAIN shows the names of the script' "$(prefixes "EXPLAIN $query")" \
	"$(prefixes -n "$query")"
tap_is 'each query of a script has names of its own' "$(prefixes -n "$query; $query" | wc -l)" 2
tap_is 'so has one text over different views' "$(for table in sched_switch sched_waking; do
	prefixes -n "CREATE VIEW v AS SELECT cpu FROM $table; SELECT count(*) FROM v"
done | sort -u | wc -l)" 2
expect '--size reaches the triggers' 0 '*size=256*' '' -t "$schema" -n --size 256 "$query"
expect 'only queries are emitted' 2 '' '*only SELECT*' -t "$schema" -n "$query; SHOW TABLES"

view='CREATE VIEW v AS SELECT next_pid AS who FROM sched_switch'
expect 'a view lasts for later statements' 0 '*who*' '' -t "$schema" "$view; DESCRIBE v"
expect 'until it is dropped' 2 '' '<query>:1:*' -t "$schema" "$view; DROP VIEW v; DESCRIBE v"
expect 'an empty script' 0 '' '*no statement*' -t "$schema" ' ; '

recording=$HISTQL_SOURCE/examples/wakeups.dat
switches='SELECT count(*) AS n FROM sched_switch'

# recorded ARGUMENT...: the CSV rows, without their header.
recorded() {
	"$histql" -i "$recording" -F csv "$@" | tail -n +2
}

whole=$(recorded "$switches")
tap_ok "the recording has switches: $whole" test "$whole" -gt 100
for interval in 1ms 0.25s 1h; do
	tap_is "its intervals of $interval add up" \
		"$(recorded -I $interval "$switches" | awk -F , '{ n += $2 } END { print n }')" "$whole"
done
tap_is 'each row of a stream lies in its interval' "$(recorded -I 1ms 'SELECT ts FROM sched_switch' |
	awk -F , '$2 < $1 && $2 >= $1 - 1e6 { n++ } END { print n }')" "$whole"
tap_is '-d counts recorded time, and ends with an interval' \
	"$(recorded -I 100ms -d 0.3 "$switches")" "$(recorded -I 100ms "$switches" | head -n 3)"
tap_is "so does a stream's, when -d cuts it short" \
	"$(recorded -I 500ms -d 600ms 'SELECT ts FROM sched_switch' | tail -n 1 | cut -d , -f 1)" \
	"$(recorded -I 500ms -d 600ms "$switches" | tail -n 1 | cut -d , -f 1)"
expect 'an interval that is absurdly short for it' 2 '' '*interval of 1ns*10000000 results*' \
	-i "$recording" -I 1ns "$switches"
tap_is 'unless -d keeps the run short' "$(recorded -I 1ns -d 20ns "$switches" | wc -l)" 20
tap_is 'a short one that fits adds up too' \
	"$(recorded -I 900us "$switches" | awk -F , '{ n += $2 } END { print n }')" "$whole"
seq 1000 >result && "$histql" -i "$recording" -F csv -o result "$switches"
tap_is 'a result replaces all that its file held' "$(xargs <result)" "n $whole"
"$histql" -t "$schema" -o result "$switches" 2>err
tap_is 'but a query that cannot start leaves it' "$(xargs <result)" "n $whole"
tap_is 'TSV opens no quotes' \
	"$("$histql" -i "$recording" -F tsv "SELECT '\"=1\"' FROM sched_switch LIMIT 1" | tail -n 1)" \
	'\x22=1"'
expect 'what can fall is no counter' 0 '*histql_falls gauge*histql_rises_total counter*' '' \
	-i "$recording" -F prometheus 'SELECT sum(prev_prio - 200) falls, sum(cpu) rises FROM sched_switch'
expect 'nor is a count of groups' 0 '*histql_quiet gauge*' '' -i "$recording" -F prometheus \
	'SELECT count(*) quiet FROM (SELECT pid FROM wakeups GROUP BY pid HAVING count(*) < 3)'
expect "a histogram's sum in another unit" 2 '' '*both be durations*' -i "$recording" \
	-F prometheus 'SELECT histogram(latency) h, sum(latency) / 1000 h_sum FROM wakeups'
expect 'two results for Prometheus' 2 '*' '*one query*' -i "$recording" -F prometheus \
	"$switches; $switches"
expect 'a format that does not suit the columns' 2 '' 'histql: error: *' \
	-i "$recording" -F prometheus 'SELECT next_comm FROM sched_switch'

echo old >real.prom && chmod 640 real.prom && ln -s real.prom link.prom && ln real.prom reader
"$histql" -i "$recording" -F prometheus -I 0.5s -o link.prom "$switches"
tap_is 'a Prometheus file is replaced behind its link, with its mode and the running total' \
	"$? $(cat reader) $(stat -c %a real.prom) $(grep '^histql_n' real.prom) $(echo ./*.prom*)" \
	"0 old 640 histql_n_total $whole ./link.prom ./real.prom"
mkfifo pipe && exec 3<>pipe
"$histql" -i "$recording" -F prometheus -o pipe "$switches"
tap_is 'but a named pipe is written to' "$? $(test -p pipe && timeout 5 head -c 6 <&3)" '0 # HELP'

expect 'a full disk' 1 '' '*cannot write to /dev/full: No space*' \
	-t "$schema" -o /dev/full 'SHOW TABLES'
expect 'a full disk for a script' 1 '' '*No space*' -t "$schema" -o /dev/full -n "$query"
expect 'a missing directory' 1 '' '*cannot write to a/b*' -t "$schema" -o a/b 'SHOW TABLES'
"$histql" --help >&- 2>err
tap_like 'a closed standard output' "$? $(cat err)" '1 *cannot write to standard output*'
tap_done
