#!/bin/sh
# timerlat(), against the kernel's own text of the same ticks; and the settings that it borrows.
# only on: 6.12-rt 6.12-debug
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

tracefs=/sys/kernel/tracing
other=$tracefs/instances/other
settings() { (cd $tracefs/osnoise && cat timerlat_period_us stop_tracing_us stop_tracing_total_us | xargs); }

# It joins the tracer that histql has started, and so sees some of the same ticks.
cat >watch <<-END
	cat $tracefs/osnoise/timerlat_period_us >period
	mkdir $other && echo timerlat >$other/current_tracer
	until [ "\$(grep -c 'context thread' $other/trace)" -ge 20 ]; do sleep 0.05; done
	echo 0 >$other/tracing_on && cp $other/trace reference && rmdir $other
END

# As a killed rtla leaves them. Either limit would stop the tracer at its first tick.
echo 1 >$tracefs/osnoise/stop_tracing_us && echo 2 >$tracefs/osnoise/stop_tracing_total_us
{
	echo 'SELECT cpu, irq_latency, thread_latency FROM timerlat(10ms);'
	cat "$HISTQL_SOURCE"/examples/timer-latency.sql "$HISTQL_SOURCE"/examples/timer-worst-trace.sql
} >together.sql
tap_case 'the two tools run' histql -F csv -o rows --buffer 256K --capture trace --at-once \
	--set period=10ms -f together.sql -- sh watch
awk '/^[a-z]/ { n++; next } { print >("result" n) }' rows
tap_is 'the period is set' "$(cat period)" 10000
tap_is 'and all is restored' "$(settings)" '1000 1 2'
echo 0 >$tracefs/osnoise/stop_tracing_us && echo 0 >$tracefs/osnoise/stop_tracing_total_us

awk '/timer_latency/ { match($0, /\[[0-9]+\]/); cpu = substr($0, RSTART + 1, RLENGTH - 2) + 0 }
	/context +irq/ { irq[cpu] = $(NF - 1) }
	/context thread/ && cpu in irq { print cpu "," irq[cpu] "," $(NF - 1) }' reference | sort >wanted
tap_ok 'the kernel has printed ticks' test "$(wc -l <wanted)" -ge 18
tap_is 'each is a row, to the nanosecond' "$(sort result1 | comm -13 - wanted)" ''

# A median is by rank, and within 1%.
summary() {
	sort -t, -k3n result1 | awk -F, -v cpu="$1" '$1 == cpu { all[++n] = $3; if ($2 > irq + 0) irq = $2 }
		END { print n, irq, all[n], all[int((n + 1) / 2)] }'
}
for cpu in 0 1; do
	# shellcheck disable=SC2046
	set -- $(summary $cpu)
	# shellcheck disable=SC2016
	tap_ok "timer-latency on CPU $cpu" awk -F, -v cpu=$cpu -v n="$1" -v irq="$2" -v worst="$3" -v median="$4" '
		{ print }
		$1 == cpu { ok = $2 == n && $4 == irq && $8 == worst && $5 > 0.99 * median && $5 < 1.01 * median }
		END { exit !ok }' result2
done

IFS=, read -r ts cpu _ irq thread <result3
tap_is 'timer-worst-trace names the worst tick' "$cpu,$irq,$thread" "$(sort -t, -k3n result1 | tail -n 1)"
# The thread's first switch after the interrupt is the last that the trace has of it.
# shellcheck disable=SC2016
tap_ok 'and its trace ends with that tick' awk -v ts="$ts" -v thread="next_comm=timerlat/$cpu " '
	index($0, thread) && match($0, / [0-9]+\.[0-9]+: /) {
		after += substr($0, RSTART, RLENGTH - 2) * 1e9 >= ts - 500
	}
	END { print after; exit after != 1 }' trace

refused() {
	got=$(outcome 'SELECT cpu FROM timerlat(20ms) LIMIT 1')
	cat err
	[ "$got" = 'status 1' ] && grep -q "$1" err && [ "$(settings)" = "$2" ]
}
echo 50000 >$tracefs/osnoise/timerlat_period_us
mkdir $other && echo timerlat >$other/current_tracer
tap_case "another tool's tracer is left alone" refused 'the instance other uses them' '50000 0 0'
rmdir $other

histql -d 600s 'SELECT count(*) FROM timerlat(30ms)' >/dev/null 2>&1 &
until grep -qs timerlat $tracefs/instances/*/current_tracer || ! kill -0 $!; do sleep 0.05; done
tap_case "and another run's" refused 'another histql' '30000 0 0'
kill -9 $!
wait $! 2>/dev/null
tap_is 'kill -9 leaves the period' "$(settings)" '30000 0 0'
tap_ok '--cleanup' histql --cleanup
tap_is 'restores it, and ends the threads' "$(settings)$(grep -s timerlat/ /proc/[0-9]*/comm)" '50000 0 0'

changed() {
	got=$(outcome 'SELECT count(*) >= 0 FROM timerlat(30ms)' -- sh -c "echo 1000 >$tracefs/osnoise/timerlat_period_us")
	cat err
	[ "$got $(settings)" = '1 status 3 1000 0 0' ]
}
tap_case "another tool's change is reported, and kept" changed

stops() {
	outcome --capture first "SELECT cpu FROM timerlat(10ms) WHERE cpu = 1 LIMIT 2 CAPTURE 'sched_switch' ON FIRST" |
		grep -x '1 1' && [ "$(grep -c next_comm=timerlat/1 first)" -ge 1 ]
}
tap_case 'a LIMIT ends a run with ON FIRST' stops
tap_done
