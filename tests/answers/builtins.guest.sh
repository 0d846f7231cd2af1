#!/bin/sh
# The built-in views, against what the kernel counts by itself.
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

# Each sleep ends in a wake-up. So can a preemption, if the task was about to sleep.
counts_each_sleep() {
	got=$(outcome --engine "$1" \
		"SELECT count(*), min(latency) > 0 FROM wakeups WHERE comm = 'sleeper'" -- pingpong)
	read -r sleeps switches <slept
	echo "got $got for $sleeps sleeps and $switches switches"
	cat err
	[ "${got#*,}" = 1 ] && [ "${got%,*}" -ge "$sleeps" ] && [ "${got%,*}" -le "$switches" ]
}

# Reads and their bytes, bytes written, discards and their bytes, and flushes, since the last call.
# The file's writes are of no use: they include each request for a flush, which is never issued.
disk_counts() {
	cat /sys/block/vda/stat >>stats
	tail -n 2 stats | awk '{ for (i = 1; i <= NF; i++) d[i] = $i - d[i] }
		END { print d[1] "," d[3] * 512 "," d[7] * 512 "," d[12] "," d[14] * 512 "," d[16] }'
}

vda="FROM block_io WHERE dev = $(awk -F: '{ print $1 * 1048576 + $2 }' /sys/block/vda/dev)"
for engine in $engines; do
	tap_case "wakeups has each sleep, engine $engine" counts_each_sleep "$engine"

	# A 32-bit kernel's triggers cannot read a sector, and widths.guest.sh tests that refusal.
	[ "$HISTQL_KERNEL:$engine" != armhf:kernel ] || engine=auto
	disk_counts >/dev/null
	rows=$(outcome --engine "$engine" \
		"SELECT count(*), sum(bytes), sum(sector) $vda GROUP BY rwbs" -- diskwork)
	counts=$(disk_counts)
	# A synchronous write takes two flushes, or on the newest kernels one.
	flushes=20
	[ "${counts##*,}" != 10 ] || flushes=10
	tap_is "block_io has the discard, flushes, reads and writes, engine $engine" "$rows" \
		"1,65536,2048 $flushes,0,0 3,12288,0 10,40960,360"
	tap_is 'and the disk says the same' "$counts" "3,12288,40960,1,65536,$flushes"
	answer_once "two requests for one sector are a loss, engine $engine" '3 status 3' \
		--engine "$engine" "SELECT count(*) $vda" -- diskwork twins
done
tap_done
