#!/bin/bash
# A task's process, user and cgroup at each event, against what the kernel told it; see actors.c.
# shellcheck disable=SC2016
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

cp "$HISTQL_BUILD"/histql "$HISTQL_BUILD"/tests/tasks/actors . && chmod a+rx . actors || exit
root=/sys/fs/cgroup top=/sys/fs/cgroup/actors
id=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
mount -t cgroup2 none $root && mkdir -p $top/{old,older,pool/{first,second}} || exit
for name in first second; do echo threaded >$top/pool/$name/cgroup.type; done
exec 9>>truth
marks='FROM sys_enter_close WHERE fd BETWEEN 7000 AND 7099'

# query NAME SQL, or tool NAME: the next run leaves its rows in NAME.csv.
query() {
	echo "SELECT '$1' AS next_query; $2;" >>queries.sql
}

tool() {
	query "$1" "$(sed '$s/;$//' "$HISTQL_SOURCE/examples/$1.sql")"
}

run() {
	./histql -F csv -o rows --at-once -f queries.sql "$@" 2>said
	status=$?
	rm -f queries.sql ./*.csv
	awk '$0 == "next_query" { getline name; getline; printf "" >(name ".csv"); next }
		{ print >(name ".csv") }' rows
	tap_is 'the run is complete' "$status" 0
	[ $status = 0 ] || tap_note "$(<said)"
}

rows() {
	paste -sd ' ' "$1.csv"
}

# check NAME FIRST LAST: the marks from FIRST to LAST have the columns that their tasks were told.
check() {
	local between='$1 >= first && $1 <= last'
	tap_is "$1" "$(awk -F, -v first="$2" -v last="$3" "$between" marks.csv)" \
		"$(sort -n truth | awk -F, -v first="$2" -v last="$3" "$between"' { print; n++ }
			END { if (!n) print "no marks" }')"
}

mkfifo to from && exec 7<>to 8<>from
./actors reside <&7 >&8 &
read -r -u 8
long=$(seq -s ' ' 1000)
fitting=${long:0:2550}x # with "./actors ", 2,560 bytes

query marks "SELECT fd - 7000, tgid, ppid, process, uid, cmdline, cgroup $marks ORDER BY 1"
query containers "SELECT fd - 7000, container $marks AND fd BETWEEN 7016 AND 7029"
query functions "SELECT process(ppid), tgid(pid + 0) = tgid, process(\$target), uid(0),
	user_name(uid), user_name(0), uid(4000000 + fd) $marks AND fd = 7006"
query forks "SELECT cgroup, cgroup(child_pid) FROM sched_process_fork WHERE cgroup(child_pid) = '/actors/old'"
query probes "SELECT count(*) FROM kprobe('wake_up_new_task') WHERE cgroup(p->pid) = '/actors/old'"
query calls "SELECT uid, cgroup FROM syscalls WHERE name = 'setuid' AND process = 'actors' ORDER BY ts"
query lines "SELECT length(cmdline), count(*) FROM execs WHERE cmdline LIKE './actors 1 2 %'
	GROUP BY cmdline ORDER BY 1"
tool command-lines
run -- sh -c './actors change && echo >&7 && read -r _ <&8 && ./actors $0 && ./actors $1' \
	"$fitting" "$long"
wait
check 'a thread that exits at once, and threads that rename each other' 1 4
check 'before and after setuid and exec' 5 7
check 'before and after a process or one thread moves, and after that thread execs' 8 14
check 'CLONE_INTO_CGROUP, and a pid that is used again' 15 16
check 'cgroups that come and go' 20 29
check 'an orphan, and CLONE_PARENT' 30 32
check 'a process that was there before' 40 40
short=${id:0:12}
tap_is 'container' "$(rows containers)" "16, 20,$short 21,$short 22,$short 23,$short 24,$short 25, 26,"
tap_is 'functions of any id' "$(rows functions)" 'actors,1,sh,0,1234,root,'
tap_ok 'what is not known is counted' grep 'uid was not known for' said
tap_is "a child's cgroup as it is made" "$(rows forks) $(rows probes)" '/,/actors/old 1'
tap_is "a view has them as of its row's ts" "$(rows calls)" '0,/ 0,/actors/old'
tap_ok 'every program, with its line, parent and user' \
	grep -E '^[0-9]+,[0-9]+,[0-9]+,actors,1234,other-name mark 7  two words$' command-lines.csv
tap_is 'a line is whole up to the limit, and marked past it' \
	"$(tail -n 2 command-lines.csv | cut -d, -f4-)" \
	"sh,root,./actors $fitting"$'\n'"sh,root,./actors ${long:0:2551}..."
tap_is 'and so is a group' "$(rows lines)" '2560,1 2563,1'

mkdir "$top/docker-$id.scope"
for name in process-syscalls user-syscalls container-syscalls noisy-neighbours file-reads; do
	tool $name
done
query wakeups "SELECT count(*) FROM wakeups WHERE cgroup = '/actors/old'"
query off_cpu "SELECT count(*), sum(latency) FROM off_cpu WHERE cgroup = '/actors/old' AND NOT state & 255"
query run_queue "SELECT count(*), sum(latency) FROM run_queue WHERE cgroup = '/actors/old' AND preempted"
run --set call=getpgid -- sh -c './actors serve && ./actors compete >figures'
tap_is 'system calls for each process' "$(cut -d, -f2,3 process-syscalls.csv | sort | xargs)" \
	'actors,100 service,300'
tap_is 'for each user' "$(cut -d, -f1,2 user-syscalls.csv | sort | xargs)" \
	"$(id -nu 1),300 root,100"
tap_is 'for each container' "$(cut -d, -f1,2 container-syscalls.csv | sort | xargs)" \
	",100 $short,300"
tap_ok 'file-reads names a file that another thread opened' grep -x actors,1,1 file-reads.csv
tap_is 'run_queue has each wait after a preemption' "$(rows run_queue)" "$(rows off_cpu)"
# The scheduler's figures end before the task does, and have its first wait too.
read -r _ ran waited turns <figures
tap_ok 'the noisy neighbour agrees with the scheduler, where wakeups sees little' \
	awk -F, -v ran="$ran" -v waited="$waited" -v turns="$turns" -v woken="$(rows wakeups)" '
		{ print } END { print ran, waited, turns, woken; exit !found }
		$1 == "/actors/old" { found = $2 >= ran && $3 >= waited / 4 && $4 >= turns - 1 &&
			$5 >= 20 && $4 - $5 <= woken }' noisy-neighbours.csv
rmdir "$top/docker-$id.scope"

query marks "SELECT fd - 7000 $marks"
query calls "SELECT count(*) FROM syscalls WHERE name = 'execve'"
run --cgroup $top/pool/ -- ./actors change
tap_is '--cgroup keeps to a cgroup and those below it' "$(rows marks) $(rows calls)" '10 11 12 13 14 0'
query marks "SELECT fd - 7000 $marks"
run --cgroup actors/old --only -- ./actors change
tap_is 'and not to one whose name starts alike' "$(rows marks)" 15

tap_like 'a PID namespace is refused' \
	"$(unshare -pf --mount-proc ./histql -d 1ms "SELECT tgid $marks" 2>&1)" '*PID namespace*'
tap_like 'and so is a cgroup namespace' \
	"$(unshare -C ./histql -d 1ms "SELECT cgroup $marks" 2>&1)" '*cgroup namespace*'

rmdir $top/{old,older,pool/{first,second},pool,} && umount $root
tap_done
