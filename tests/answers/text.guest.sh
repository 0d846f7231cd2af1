#!/bin/sh
# Names, markers, unreadable strings and stacks, whose answers follow from wordy.c.
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

markers="SELECT count(*) FILTER (WHERE buf = 'frame1'), count(*) FILTER (WHERE buf = ''),
	count(*) FILTER (WHERE buf LIKE 'frame1%'), count(*) FILTER (WHERE buf LIKE '%me10%')
	FROM ftrace.print"
globs="SELECT count(*) FILTER (WHERE buf LIKE '%e1'), count(*) FILTER (WHERE buf LIKE 'frame_'),
	count(*) FILTER (WHERE buf GLOB 'fr?me1?*') FROM ftrace.print"

# A kernel that matches no glob against a marker must say so.
globs_match() {
	outcome_is 4,4,3 "$globs" -- wordy mark ||
		{ [ "$got" = 'status 1' ] && grep marker_globs err &&
			HISTQL_FACTS=marker_globs=yes outcome_is 0,0,0 "$globs" -- wordy mark; }
}

# Where event probes cut the pointer, no kprobe can stand in on Arm, and histql must say so.
names_are_read() {
	set -- "$@" 'SELECT filename IS NULL, filename, count(*) FROM sys_enter_openat WHERE dfd = 777
		GROUP BY filename' -- wordy open
	outcome_is '1,,2 0,x,1' "$@" ||
		{ [ "$got" = 'status 1' ] && uname -m | grep -E 'arm|aarch' && grep event_probe_pointers err &&
			HISTQL_FACTS=event_probe_pointers=yes outcome_is 1,,3 "$@"; }
}

# The stack is short enough for a table.
stacks_agree() {
	query='SELECT stack, count(*) FROM signal_generate WHERE sig = 12 GROUP BY 1'
	whole=$(outcome --engine user "$query" -- wordy signal)
	case $whole in *send_signal*,1) ;; *) return 1 ;; esac
	outcome_is "$whole" --engine kernel "$query" -- wordy signal || return
	grep -x 'lacks whole_stack_records' /run/histql/.facts-* || return 0
	cut=$(HISTQL_FACTS=whole_stack_records=yes outcome --engine user "$query" -- wordy signal)
	echo "with whole_stack_records: $cut"
	[ "$cut" != "$whole" ] && [ "$cut" = "${cut%status*}" ]
}

answer "the task's name beside an event's own comm" sender,1 \
	"SELECT common_comm, count(*) FROM signal_generate WHERE sig = 12 AND comm = 'wordy'
	GROUP BY 1" -- wordy signal
answer 'a join on char arrays, after longer names' 200 \
	"SELECT count(*) FROM task_rename a JOIN signal_generate b
	ON a.newcomm = b.comm AND a.common_pid = b.common_pid WHERE b.sig = 10" -- wordy rename
answer 'distinct char arrays' 201,400 --size 256 \
	"SELECT count(DISTINCT newcomm), count(*) FROM task_rename WHERE newcomm != 'wordy'
	AND common_pid = \$target" -- wordy rename
if [ "$HISTQL_KERNEL" != 5.10 ]; then
	for engine in $engines; do
		tap_case "an unreadable name is NULL, engine $engine" names_are_read --engine "$engine"
	done
	answer 'markers with and without a newline' 4,1,7,2 "$markers" -- wordy mark
	tap_case 'patterns on markers' globs_match
	tap_case 'a stack has the same frames in both engines' stacks_agree
fi
tap_done
