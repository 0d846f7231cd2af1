#!/bin/sh
# record.sh BUILD OUT: in the guest, records system calls into OUT/small.dat and OUT/large.dat.
set -eu
for size in small:150000 large:1500000; do
	trace-cmd start -b 170000 -e raw_syscalls >/dev/null
	taskset -c 0 "$1/bench/load" calls "${size#*:}" >/dev/null
	trace-cmd stop
	trace-cmd extract -o /run/trace.dat >/dev/null 2>&1
	mv /run/trace.dat "$2/${size%:*}.dat" 2>/dev/null
done
