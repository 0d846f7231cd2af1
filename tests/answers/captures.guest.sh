#!/bin/sh
# Captures: the marks and the query that lead to the pair, in text and in a trace.dat. It runs steady.
# not on: 5.10
# quick on: 6.12 newest
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

# capture FILE CONDITION WHEN: of steady's writes, whose sizes rise to 100. Runs the query that it prints.
capture() {
	histql --size 1024 --buffer 128k --capture "$1" "SELECT count(*)
		FROM sys_enter_write e JOIN sys_exit_write x ON e.common_pid = x.common_pid
		WHERE e.fd = 778 AND $2 CAPTURE 'syscalls:sys_e*_write' ON $3" -- steady >out 2>err || return
	cat err
	command=$(sed -n 's/.*to its end: histql/histql -F csv/p' err)
	sh -c "$command" | tee between
}

only_the_pair() {
	[ "$(cut -d, -f4 between | xargs)" = 'event sys_enter_write sys_exit_write' ]
}

marks_text() {
	capture "it's.txt" 'e.count >= 40' FIRST && only_the_pair || return
	grep -A1 '^# histql' "it's.txt" | tee marked
	case $(cat marked) in
	*'starts with the next'*'sys_write(fd: '*'count: '*28')'*'ends with the next'*'sys_write -> 0x28') ;;
	*) return 1 ;;
	esac
}
tap_case 'a text marks the first pair' marks_text

# The kernel's header may count events that came after the row.
ends_at_one_event() {
	histql --buffer 128k --capture one.txt "SELECT count(*) FROM sys_enter_write
		WHERE fd = 778 AND count = 4 CAPTURE 'syscalls:sys_enter_write' ON FIRST" -- steady &&
		sed -i 's|\(entries-written: \)[0-9]*/[0-9]*|\19/9|' one.txt && grep ' 9/9 ' one.txt &&
		histql -i one.txt 'SELECT count(*) FROM sys_enter_write'
}
tap_case 'a text with no pair is read as whole' ends_at_one_event

writes_dat() {
	capture frozen.dat 'e.count < 91' 'MAX(e.count)' && only_the_pair &&
		histql -F csv -i frozen.dat 'SELECT count(*), sum(count), max(comm)
			FROM sys_enter_write WHERE fd IN (777, 778)' | grep -x 90,4095,three
}
tap_case 'a trace.dat has each event up to the last maximum once, after 45 freezes' writes_dat
tap_done
