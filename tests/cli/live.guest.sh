#!/bin/sh
# The program on a real kernel: how runs begin and end, and what each end leaves.
# shellcheck disable=SC2016 # $target is histql's
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

tracefs=/sys/kernel/tracing
clean=$(tracing_state)
writes='FROM sys_enter_write WHERE count = 77'
counting="SELECT count(*) AS n $writes"
write='busybox dd if=/dev/zero of=/dev/null bs=77 status=none'
nl='
'

# await COMMAND...
await() {
	tries=600
	until "$@" || [ $((tries -= 1)) = 0 ]; do
		busybox usleep 50000
	done
}

# in_background ARGUMENT...: returns once the query is in place and 5 writes are done.
in_background() {
	rm -f ready
	"$histql" "$@" -- busybox sh -c "$write count=5; echo \$\$ >ready; exec busybox sleep 600" \
		>out 2>err &
	runner=$!
	await test -s ready
}

finished() {
	wait "$runner"
	status=$?
}

is_clean() {
	tap_is "$1: nothing is left" "$(tracing_state)" "$clean"
}

expect 'a command is watched from its first event to its last' 0 "n${nl}100" '' \
	-F csv "$counting" -- busybox sh -c "$write count=100"
expect 'it runs anew for each query, as $target; its failure is only reported' \
	0 "n${nl}1${nl}n${nl}1" '*exited with status 1*exited with status 1' -F csv \
	'CREATE VIEW v AS SELECT count(*) AS n FROM sched_process_exec WHERE pid = $target;
	 SELECT * FROM v; SELECT * FROM v' -- busybox false
printf '#!/no/such/interpreter\n' >broken && chmod +x broken
expect 'a command that fails to start' 1 '' '*cannot run "./broken"*' "$counting" -- ./broken
expect 'a streaming LIMIT ends the run' 0 "count${nl}77${nl}77" '' \
	-F csv "SELECT count $writes LIMIT 2" -- busybox sh -c "$write count=3; exec busybox sleep 600"
expect 'a full table is status 3, with the remedy' 3 '*"at"*' '*events lost*--size*' \
	-F json --engine kernel --size 128 "SELECT ts AS at, count(*) $writes GROUP BY 1" \
	-- busybox sh -c "$write count=300"
is_clean 'commands'

for signal in INT TERM HUP; do
	in_background -F csv "$counting"
	kill -s $signal $runner
	kill -s $signal $runner 2>/dev/null
	finished
	judge "SIG$signal twice gives the result" 0 "n${nl}5" ''
done
tap_ok 'and ends the command' test ! -e "/proc/$(cat ready)"
in_background -F csv "$counting; SHOW VIEWS"
kill $runner
finished
judge 'SIGTERM says that statements were skipped' 1 "n${nl}5" '*before all statements*'
is_clean 'signals'

in_background -F csv "$counting"
kill -s KILL $runner "$(cat ready)"
finished 2>/dev/null
expect '--cleanup after SIGKILL' 0 '' '*1 killed run*' --cleanup
is_clean 'SIGKILL'

{
	"$histql" -F csv "SELECT count $writes" -- \
		busybox sh -c "$write count=1; exec busybox sleep 600 >&-" 2>err
	echo $? >status
} | head -n 1 >out
status=$(cat status)
judge 'a closed pipe ends even a quiet stream' 1 count ''
expect 'a full disk' 1 '' '*No space left*' -d 1ms -o /dev/full "$counting"
mkfifo stuck
exec 3<>stuck
dd if=/dev/zero of=stuck bs=4096 oflag=nonblock 2>/dev/null
in_background -F csv -o stuck "SELECT count $writes"
kill -s INT $runner
kill $runner
finished
exec 3<&-
judge 'a second signal gets past a reader that is stuck' 1 '' '*cannot write to stuck*'
is_clean 'failed writes'

mkfifo go
busybox sh -c "read -r _ <go; $write count=9" &
"$histql" -F csv -I 50ms -p $! "$counting" >out 2>err &
runner=$!
await test -s out
$write count=4
echo >go
finished
tap_is '-p keeps to the process and its children, and ends with it' \
	"$status $(awk -F , 'NR > 1 { n += $2 } END { print n }' out) $(cat err)" '0 9 '
expect '-p with no such process' 1 '' '*no process 4194000' -p 4194000 "$counting"

for engine in kernel user; do
	"$histql" --engine $engine -F csv -I 100ms "$counting" -- \
		busybox sh -c "for i in 1 2 3 4; do $write count=2500; busybox usleep 100000; done" >out
	tap_is "intervals add up, and their ends ascend: $engine" "$? $(awk -F , '
		NR > 1 { n += $2; busy += $2 > 0; late += $1 <= end; end = $1 }
		END { print n, (busy > 1), late }' out)" '0 10000 1 0'
done
"$histql" --engine user -F csv -I 100ms -d 0.3 "$counting" >out
tap_is '-d makes no sliver of an interval' "$? $(wc -l <out)" '0 4'

mkdir metrics
in_background -F prometheus -I 50ms -o metrics/a.prom "$counting"
await grep -qs '^histql_n.* 5$' metrics/a.prom
exec 3<metrics/a.prom
await test ! /dev/fd/3 -ef metrics/a.prom
kill $runner
finished
tap_is 'a Prometheus file is replaced whole, with running totals' \
	"$status $(grep -c '^histql_n.* 5$' metrics/a.prom) $(stat -L -c %h /dev/fd/3) $(ls metrics)" \
	'0 1 0 a.prom'
exec 3<&-
is_clean 'intervals'

view='SELECT count AS size, count(*) AS n FROM sys_enter_write WHERE count = 77 GROUP BY 1'
expect 'a materialized view is created and read in one script' 0 n '' \
	-F csv "CREATE MATERIALIZED VIEW sizes AS $view; SELECT n FROM sizes"
$write count=6
expect 'and counts with no process' 0 "twice${nl}12" '' \
	-F csv 'SELECT 2 * sum(n) AS twice FROM sizes; DROP MATERIALIZED VIEW sizes'

"$histql" --save-schema schema
"$histql" -t schema -n "$view" >one.sh
"$histql" -n "$counting" >two.sh
tap_is 'a saved schema emits what the kernel does' "$("$histql" -n "$view")" "$(cat one.sh)"
dash one.sh >/dev/null && dash two.sh >/dev/null && $write count=8
"$histql" --cleanup 2>/dev/null
tap_is 'two scripts count side by side, and --cleanup spares them' \
	"$(cat $tracefs/instances/histql_s*/events/*/sys_enter_write/hist | grep -c 'hitcount: *8$')" 2
dash one.sh remove && dash two.sh remove
is_clean 'views and scripts'

expect '--check' 0 '*hist triggers,yes*' '' --check -F csv
cp "$histql" . && chmod 755 .
setpriv --reuid 65534 ./histql "$counting" >out 2>err
status=$?
judge 'without root' 1 '' '*root*'
for argument in "$counting" --check; do
	unshare -m sh -c "umount -R $tracefs /sys/kernel/debug; \"\$@\"; s=\$?
		! grep tracefs /proc/self/mounts && exit \$s" sh "$histql" "$argument" >out 2>err
	status=$?
	judge "without tracefs, which stays unmounted: $argument" 1 '*' '*mount -t tracefs*'
done
tap_done
