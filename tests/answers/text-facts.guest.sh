#!/bin/sh
# Each fact about text matters: the safe value gives the answer, and a false one does not.
# only on: 6.12 6.12-rt 6.18 newest
# quick on: newest
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

senders='SELECT common_comm FROM signal_generate WHERE sig = 12 GROUP BY 1'
frames="SELECT count(*) FROM ftrace.print WHERE buf = 'frame1'"
stacks='SELECT stack FROM signal_generate WHERE sig = 12 GROUP BY 1'
deep='SELECT stack FROM netif_receive_skb GROUP BY 1'
names='SELECT filename IS NULL, count(*) FROM sys_enter_openat WHERE dfd = 777 GROUP BY 1'
told="SELECT str(arg1) IS NULL, count(*) FROM uprobe('$PWD/wordy', 'told') GROUP BY str(arg1)"
pairs='SELECT count(*) FROM task_rename a JOIN signal_generate b
	ON a.newcomm = b.comm AND a.common_pid = b.common_pid'

# given FACTS ARGUMENT...: the outcome with those facts forced.
given() (
	export HISTQL_FACTS="$1"
	shift
	outcome "$@"
)

# gives FACTS PATTERN ARGUMENT...
gives() {
	facts=$1 pattern=$2
	shift 2
	got=$(given "$facts" "$@")
	printf '   got: %s\nwanted: %s\n' "$got" "$pattern"
	cat err
	# shellcheck disable=SC2254
	case $got in $pattern) ;; *) return 1 ;; esac
}

# refuses FACTS NAME ARGUMENT...
refuses() {
	facts=$1 name=$2
	shift 2
	gives "$facts" 'status 1' --engine kernel "$@" && grep "lacks.*$name" err
}

# Of a fact that an earlier query has asked for.
lacks() {
	grep -x "lacks $1" /run/histql/.facts-*
}

# Forcing is harmless on a kernel where the fact holds.
text_keys() {
	gives '' 200 "$pairs" -- wordy rename || return
	wanted=200
	! lacks text_keys_end || wanted=0
	gives text_keys_end=yes "$wanted" "$pairs" -- wordy rename &&
		gives text_keys_end=no 200 --engine kernel "$pairs" -- wordy rename &&
		refuses text_keys_end=no text_keys_end "$pairs AND a.oldcomm = b.comm"
}

unreadable_strings() {
	neither=string_sentinels=no,unreadable_fails_filters=no
	gives "$neither" '0,1 1,2' "$names" -- wordy open &&
		refuses "$neither" string_sentinels "$names" || return
	# The kprobe that then reads the name follows two pointers, and always needs a sentinel.
	! lacks event_probe_pointers || return 0
	gives "$neither" 1 --engine kernel "SELECT count(*) FROM sys_enter_openat
		WHERE dfd = 777 AND filename = 'x'" -- wordy open || return
	given string_sentinels=no "EXPLAIN $names" >/dev/null
	wanted='0,1 1,2'
	! lacks unreadable_fails_filters || wanted=0,3
	gives string_sentinels=no,unreadable_fails_filters=yes "$wanted" "$names" -- wordy open
}

# Where the kernel lacks it, it refuses the key.
task_name_keys() {
	gives '' sender --engine kernel "$senders" -- wordy signal &&
		gives common_comm=no sender --engine kernel "$senders" -- wordy signal || return
	wanted=sender
	! lacks common_comm || wanted='status 1'
	gives common_comm=yes "$wanted" --engine kernel "$senders" -- wordy signal
}

innermost_frame() {
	whole=$(outcome --engine user "$stacks" -- wordy signal)
	gives whole_stack_keys=yes "${whole#*;}" "$stacks" -- wordy signal
}

# A table has the whole stack, or its start and says so.
deep_stacks() {
	wordy send || return # the first packet takes another way
	whole=$(outcome --engine user "$deep" -- wordy send)
	gives '' '?*' --engine kernel "$deep" -- wordy send || return
	if ! lacks deep_stack_keys; then
		[ "$got" = "$whole" ] && gives deep_stack_keys=no "$whole" "$deep" -- wordy send
		return
	fi
	start=${got%;...}
	[ "$start" != "$got" ] && [ "${whole#"$start";}" != "$whole" ] &&
		gives deep_stack_keys=yes "$start" "$deep" -- wordy send
}

script_tests_newlines() {
	histql --emit "$frames" >script && bash script || return
	wordy mark
	cat /sys/kernel/tracing/instances/histql_*/events/synthetic/*_marker/hist >shown
	bash script remove && cat shown && grep 'Hits: 4$' shown
}

# The field `lost` fails on the way to its string, and so covers the next.
foreign_strings() {
	events=/sys/kernel/tracing/dynamic_events
	opens='FROM other.opens WHERE dfd = 777'
	# shellcheck disable=SC2016
	echo 'p:other/opens do_sys_openat2 dfd=$arg1:s32' \
		'lost=+0(+0($arg1)):string name=+0($arg2):ustring' >>"$events" || return
	gives '' '3,0,1' "SELECT count(*), count(lost), count(name) $opens" -- wordy open &&
		gives '' '* status 3' --engine kernel "SELECT count(name) $opens" -- wordy open &&
		gives '' 'status 2' --engine kernel "SELECT lost $opens GROUP BY 1" &&
		grep 'may see name in its place' err
	held=$?
	echo '-:other/opens' >>"$events" && return "$held"
}

tap_case comm_means_task gives comm_means_task=yes,common_comm=no wordy "$senders" -- wordy signal
tap_case common_comm task_name_keys
tap_case markers_end_in_newline gives markers_end_in_newline=yes,marker_globs=yes '[03]' \
	"$frames" -- wordy mark
tap_case marker_globs refuses marker_globs=no marker_globs "$frames OR buf LIKE 'f_'"
tap_case text_keys_end text_keys
tap_case 'string_sentinels and unreadable_fails_filters' unreadable_strings
tap_case event_probe_pointers gives event_probe_pointers=no '0,1 1,2' "$names" -- wordy open
tap_case "the unreadable strings of another tool's probe" foreign_strings
tap_case whole_stack_keys innermost_frame
tap_case deep_stack_keys deep_stacks
tap_case 'a script writes a filter with a newline' script_tests_newlines
answer 'a string behind a null pointer is not the next string' 1,sender,1 \
	"SELECT p->bio_list->head->bi_bdev->bd_disk->disk_name IS NULL, comm, count(*)
	FROM kprobe('do_send_sig_info') WHERE sig = 12 GROUP BY 1, 2" -- wordy signal
answer "a program's unreadable and empty strings" '1,2 0,3 0,1' \
	"$told" -- wordy open
tap_case 'a task with no name leaves them in doubt' gives '' '* status 3' "$told" -- wordy nameless
tap_done
