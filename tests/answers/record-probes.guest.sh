#!/bin/sh
# --record of what no event's fields hold: the same rows on the file, which trace-cmd reads too.
# It runs steady and gathers.
# only on: 6.1 6.12 6.12-rt 6.18 newest
# quick on: 6.12
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

# replays PATTERN SHOWN SQL OPTION...: the live rows match PATTERN, and trace-cmd's report SHOWN.
replays() {
	pattern=$1 shown=$2 sql=$3
	shift 3
	histql -F json --at-once --record run.dat "$sql" "$@" >live 2>said &&
		histql -F json --at-once -i run.dat "$sql" >again 2>>said
	status=$?
	cat said
	[ "$status" = 0 ] && diff live again && trace-cmd report run.dat >reported || return
	# shellcheck disable=SC2254
	case $(tr -d '"' <live) in $pattern) ;; *) cat live && return 1 ;; esac
	grep -m1 "$shown" reported && ! grep 'UNKNOWN EVENT\|FAILED TO PARSE' reported
}

tap_case 'probes, calls, markers, tasks and trees' replays \
	'*n:50,sum:2550*name:null*calls:100,sum:171700*callee:main*buf:a b*buf:c*buf:null*'\
'*process:three*user:root*func:ksys_write,n:10*args:fd=777, buf=0x*, count=1,retval:-9*' \
	'print: *tracing_mark_write: a b$' \
	"SELECT count(*) AS n, sum(count) AS sum, max(duration) FROM calls('ksys_write') WHERE fd = 778;
	SELECT ts, comm, file->f_path.dentry->d_name.name AS name, stack_used, stack
		FROM kprobe('vfs_write') WHERE count = 100;
	SELECT count(*) AS calls, sum(retval) AS sum FROM calls('steady', 'probed');
	SELECT arg1, sym(caller) AS callee, ustack FROM uprobe('steady', 'probed') WHERE arg1 = 7;
	SELECT ts, comm, buf FROM ftrace.print;
	SELECT ts, process, process(pid), tgid, cmdline, user_name(uid) AS user FROM signal_generate
		WHERE sig = 10;
	SELECT func, count(*) AS n, sum(self) FROM graph('ksys_write', 'vfs_*') GROUP BY 1 ORDER BY 1;
	SELECT ts, duration, args, retval FROM graph('ksys_write', 'vfs_write') LIMIT 3;
	SELECT func, root_retval FROM graph('ksys_write', 'vfs_write') LIMIT 3;
	SELECT func, retval FROM graph('vfs_write', 'vfs_write') LIMIT 3" \
	--only -- sh -c 'steady; exec >/sys/kernel/tracing/trace_marker; echo a b; printf c; gathers'
tap_like 'both tell of a marker with no text' "$(cat said)" '*by writev()*by writev()*'

# fails WORDS SQL
fails() {
	histql -i run.dat "$2" 2>err
	status=$?
	cat err
	[ "$status" = 2 ] && grep -q "$1" err
}
others() {
	[ "$(outcome -i run.dat "SELECT max(count) FROM kprobe('ksys_write')")" = 100 ] &&
		fails 'did not read this column' "SELECT pos FROM kprobe('vfs_write')" &&
		fails 'only the probes' "SELECT count(*) FROM kprobe('vfs_read')"
}
tap_case 'other queries get what was read, and an error for the rest' others

mkdir -p cgroups && mount -t cgroup2 none cgroups && mkdir cgroups/recorded || exit
# shellcheck disable=SC2016
tap_case 'the function tracer, samples and a cgroup' replays '*func:ksys_write*n:100*stack:*' \
	'profile_999: *user_mode=' \
	"SELECT func, caller, count(*) AS n FROM functions('ksys_write') WHERE comm = 'steady' GROUP BY 1, 2;
	SELECT ts, func, user_mode, stack, ustack FROM profile(999)" --cgroup /recorded -- \
	sh -c 'steady; echo $$ >cgroups/recorded/cgroup.procs; steady'
rmdir cgroups/recorded && umount cgroups
tap_done
