#!/bin/sh
# Rings that are read in any order, and in two threads. See bursts.c.
# not on: armhf
# quick on: newest arm64
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

seeks='FROM sys_enter_lseek WHERE fd = 777'

# in_threads NAME WANTED THREADS ARGUMENT...: the outcome, and how many threads histql had.
in_threads() {
	name=$1 wanted=$2 threads=$3
	shift 3
	got=$(outcome --engine user "$@" -- bursts 30000 "$threads" 30000)
	tap_is "$name" "$got; $(wc -l <readers) $(cat err)" "$wanted; $threads "
}

in_threads 'two threads count what one would' \
	'0,30000,1124985000,15000,59999,37499.5,15000 1,30000,674985000,0,44999,22499.5,15000' 2 \
	"SELECT whence, count(*), sum(offset), min(offset), max(offset), avg(offset),
		count(*) FILTER (WHERE offset % 2 = 1) $seeks AND whence = cpu GROUP BY 1"
in_threads 'past some thousands of groups they leave the rest to the merge' 60000,60000,1799970000 2 \
	"SELECT count(*), sum(n), sum(o) FROM (SELECT offset o, count(*) n $seeks GROUP BY 1)"
in_threads 'rows that need their order get no thread' 59999 1 \
	"SELECT count(*) FROM (SELECT offset - lag(offset) OVER () AS step $seeks) WHERE step = 1"

# The first leaves histql's calls to the reader, and the second those of all but its first thread.
for condition in '' 'WHERE id >= 0'; do
	histql --engine user -F csv "SELECT common_pid, count(*) FROM sys_enter $condition GROUP BY 1" \
		-- bursts 30000 2 30000 >out
	tap_is "their own calls are left out $condition" "$? $(awk -F , '
		NR == FNR { is_reader[$1] = ++readers; next }
		FNR > 1 { own += $1 in is_reader; busy += $2 >= 60000 }
		END { print readers, own, busy }' readers out)" '0 2 0 1'
done

histql --engine user -F csv -I 20ms "SELECT count(*), min(offset), max(offset), max(ts) - min(ts) $seeks" \
	-- bursts 30000 0 30000 >out
tap_is 'each interval has its own events' "$? $(awk -F , 'NR > 1 && $(NF - 3) {
	wrong += $(NF - 2) != total || $(NF - 1) != total + $(NF - 3) - 1 || $NF >= 20000000
	total += $(NF - 3) } END { print total, wrong }' out)" '0 60000 0'

histql --engine user -F csv --buffer 600K "SELECT count(*) $seeks" -- bursts 30000 2 30000 >out 2>err
tap_is 'what they count and what was lost add up' \
	"$? $(($(tail -n 1 out) + $(sed -n 's/.*warning: \([0-9,]*\) events lost.*/\1/p' err | tr -d ,)))" '3 60000'

# A lane has counted events of CPU 0 by the time that the earlier ones of CPU 1 use up the memory.
got=$(outcome --engine user --buffer 1M --memory 25M "
	SELECT count(wide) = max(o) + 1, max(o) BETWEEN 22000 AND 43998
	FROM (SELECT offset o, $(seq 12 | sed 's/.*/max(cpu + &) +/') 0 AS wide $seeks GROUP BY 1)" -- bursts 44000 2 0)
tap_like 'a run that is out of memory ends at one moment for all CPUs' "$got $(cat err)" \
	'1,1 status 3 *is complete up to*'
tap_done
