#!/bin/sh
# The examples that are built into the program, on a saved schema and a recording.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

examples=$HISTQL_SOURCE/examples
schema=$HISTQL_SOURCE/tests/schema/6.12
recording=$examples/wakeups.dat

"$histql" --tools >list
names=$(cut -d ' ' -f 1 list)
tap_is 'each example is a tool' "$(echo "$names" | sort)" \
	"$(cd "$examples" && printf '%s\n' *.sql | sed 's/\.sql$//' | sort)"
tap_is 'each has one sentence, on a line of 100 columns' \
	"$(grep -vx '[a-z0-9-]* \+[A-Z].*\.' list; grep '.\{101\}' list)" ''
tap_is "the examples' README has them all" \
	"$(for name in $names; do grep -qF "($name.sql)" "$examples/README.md" || echo "$name"; done)" ''
tap_is '--show-tool prints the file' "$(for name in $names; do
	"$histql" --show-tool "$name" | cmp - "$examples/$name.sql" 2>&1
done)" ''

expect 'a misspelt name' 2 '' '*unknown tool "disk-latncy"; did you mean disk-latency?*' \
	--tool disk-latncy
expect 'a part of a name' 2 '' '*did you mean tcp-backlog?*' --show-tool tcp
expect 'any other name' 2 '' '*--tools lists them*' --tool zzz
expect 'a tool and SQL' 2 '' '*takes the place of SQL*' --tool signals 'SHOW VIEWS'
expect 'two tools' 2 '' '*only one tool*' --tool signals --tool irq-time
expect 'a list and SQL' 2 '' '*run nothing*' --tools 'SHOW VIEWS'
expect 'a full disk for the list' 1 '' '*No space*' --tools -o /dev/full
expect 'a misspelt parameter' 2 '' '*min*' -i "$recording" --tool wakeup-slow --set mni=1ms

# same NAME SQL OPTION...: the options give on the recording what the SQL does, which has rows.
same() {
	name=$1 wanted=$("$histql" -i "$recording" -F csv "$2")
	shift 2
	tap_is "$name" "$(echo "$wanted" | sed -n '2s/.*/rows/p') $("$histql" -i "$recording" -F csv "$@")" \
		"rows $wanted"
}
slow='SELECT ts, cpu, pid, comm, prio, latency FROM wakeups WHERE latency >'
same 'a tool has its defaults' "$slow 100us" --tool wakeup-slow
same '--set changes them' "$slow 2ms AND comm GLOB 'cyc*'" \
	--tool wakeup-slow --set min=2ms --set 'comm=cyc*'
same 'in its file too' "$slow 2ms" -f "$examples/wakeup-slow.sql" --set min=2ms
same 'a threshold and a number of rows' 'SELECT comm, count(*) wakeups, avg(latency) mean,
	max(latency) worst FROM wakeups WHERE latency >= 1ms GROUP BY 1 ORDER BY 4 DESC LIMIT 2' \
	--tool wakeup-by-task --set min=1ms --set top=2

expect '--explain' 0 'engine: kernel*kprobe*vfs_write*' '' -t "$schema" --explain \
	--tool function-latency --set function=vfs_write
query='SELECT count(*) FROM sched_switch'
tap_is '--explain is EXPLAIN' "$("$histql" -t "$schema" --explain "$query")" \
	"$("$histql" -t "$schema" "EXPLAIN $query")"
expect 'it installs no view' 0 'engine: kernel*' '' -t "$schema" --explain \
	"CREATE MATERIALIZED VIEW v AS $query"
expect '--emit' 0 '#!/bin/sh*hist:keys*' '' -t "$schema" --emit --tool context-switches

complete_word() {
	bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _histql; echo "${COMPREPLY[@]}"' \
		"$HISTQL_SOURCE/cli/completion/histql" "$histql" "$@"
}
tap_is 'bash completes a tool' "$(complete_word --tool disk-l)" disk-latency
tap_is 'and its parameters' "$(complete_word --tool disk-latency --set '')" 'min= disk='
tap_is 'also after an equals sign' "$(complete_word --tool = wakeup-slow --set c)" comm=
tap_is 'but not their values' "$(complete_word --tool wakeup-slow --set min =)" ''

# The engine and the commands, without the names that depend on the query's text.
commands() {
	"$histql" -t "$schema" --explain "$@" 2>&1 |
		sed -n 's/histql_s[0-9a-f]*/P/g; /^engine/p; /error/p; /^commands/,$p'
}
# A condition that a default turns off is a line of the form ($NAME = DEFAULT OR ...).
for name in $names; do
	off='(\?[$][a-z]* = [^ ]* OR [^;]*'
	grep -q "$off" "$examples/$name.sql" || continue
	case $name in network-traffic | tcp-connections) continue ;; esac # the schema lacks their types
	sed "s/^ *WHERE $off/WHERE TRUE/; s/^ *AND $off//" "$examples/$name.sql" >plain.sql
	sed -z 's/WHERE TRUE[\n ]*\(GROUP\|ORDER\|;\)/\1/g' plain.sql >bare.sql
	tap_like "the parameters of $name cost nothing by default" \
		"$(grep -c "$off" bare.sql) $(commands --tool "$name" >with; commands -f bare.sql | diff - with)|$(head -n 1 with)" \
		'0 |engine: *'
done
tap_done
