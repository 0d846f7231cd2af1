#!/bin/sh
# Functions as tables, in a running kernel.
# symbols: live
# quick on: 6.12
# shellcheck disable=SC2016
# shellcheck source=tests/source/ask.sh
. "$HISTQL_SOURCE/tests/source/ask.sh"

# says STATUS PATTERN HISTQL-ARGUMENT...: the pattern is in what histql prints.
says() {
	wanted=$1 pattern=$2
	shift 2
	"$histql" "$@" >said 2>&1
	status=$?
	cat said
	[ "$status" = "$wanted" ] && grep -q "$pattern" said
}

ask 'named arguments and the result' opens "
	SELECT * FROM calls('do_sys_openat2') WHERE comm = 'opener'" \
	'/,do_sys_openat2,-100,\/no\/such\/file,0x[0-9a-f]+,-2,[0-9]+$/ { missing++ }
	{ ok = missing == 3 }'

ask 'pointers, a name and a structure within a structure' short_reads "
	SELECT file->f_inode->i_ino, file->f_path->dentry->d_name->name, file->f_inode->i_mode,
		count(*), sum(arg3), max(file->private_data IS NULL), max(file->f_inode->i_acl->a_count)
	FROM kprobe('vfs_read') WHERE count = 777 GROUP BY 1, 2, 3" \
	'{ ok = NR == 2 && $0 == fact ",five,33188,300,233100,0," }'

for engine in kernel user; do
	ask "results of several types, in the $engine engine" directories "
		SELECT func, retval, count(*) FROM calls('vfs_[rw][mr]*') WHERE retval < 0
		GROUP BY func, retval" \
		'{ ok = NR == 2 && $0 == "vfs_rmdir,-39,4" }' --engine "$engine" --only
done

ask '100 threads blocked in one function' crowd "
	SELECT count(*), max(retval) FROM calls('vfs_read') WHERE count = 333" \
	'{ ok = $0 == "100,0" }' --engine kernel

ask 'a name that several functions have, and a bit field' datagrams "
	SELECT count(*), max(b.skb->pkt_type), max(b.skb->len)
	FROM kprobe('ip_rcv') b LEFT JOIN kprobe('init_once') i ON i.arg1 = b.arg1
	WHERE b.skb->len = 37" \
	'{ ok = $0 == "7,0,37" }'

in_module() {
	modprobe ext4 && mkfs.ext4 -qF /dev/vdb 8m && mkdir disk && mount /dev/vdb disk || return
	judged 0 '{ all = all $0 " " }
		{ ok = all ~ /ext4_file_read_iter,300,5 ext4_file_write_iter,2,/ }' --engine kernel "
		SELECT func, count(*), max(retval) FROM calls('ext4:ext4_file_*') GROUP BY func" \
		-- env -C disk ../workload short_reads
	status=$?
	umount disk
	return "$status"
}
tap_case "a module's functions" in_module

for program in workload workload-static; do
	tap_case "six arguments and the result in $program" judged 0 \
		'{ ok = NR == 2 && $0 == "-100,2,3,4,5,label,-51,7" }' "
		SELECT CAST(arg1 AS long), arg2, arg3, arg4, arg5, user_str(arg6), retval, count(*)
		FROM calls('./$program', 'weigh') GROUP BY 1, 2, 3, 4, 5, 6, 7" -- "./$program" functions
done

ask 'a library, by its name' functions "
	SELECT count(*) FROM uprobe('libc.so.6', 'malloc') WHERE arg1 = 12345" '{ ok = $1 == 7 }'

for engine in kernel user; do
	tap_case "nested calls are paired, in the $engine engine" judged 0 '{ ok = $1 == 4 }' \
		--engine "$engine" "SELECT count(*) FROM calls('./workload', 'descend')" \
		-- ./workload functions
done

tap_case 'a forbidden function' says 2 "forbidden to probes by the kernel's blacklist" \
	"SELECT count(*) FROM kprobe('do_int3')"

only_dd() {
	dd if=/dev/vdb of=/dev/null bs=512 iflag=direct status=none &
	judged 0 '{ ok = NR == 2 && $0 == "4096,50" }' --only \
		'SELECT bytes, count(*) FROM block_io GROUP BY bytes' \
		-- dd if=/dev/vda of=/dev/null bs=4k count=50 iflag=direct status=none
	status=$?
	kill $! && wait
	return "$status"
}
tap_case '--only sees the completions of its own requests' only_dd

# The process and a stranger call the function until histql has seen 35 calls.
by_pid() {
	cp workload chosen && ln chosen stranger || return
	sh -c 'while :; do ./chosen functions; done' >/dev/null 2>&1 &
	chosen=$!
	while :; do ./stranger functions; done >/dev/null 2>&1 &
	judged 0 '$1 == "chosen" { calls++ } { ok = calls == 35 }' -p "$chosen" -d 5m \
		"SELECT comm FROM uprobe('./chosen', 'weigh') LIMIT 35"
	status=$?
	kill "$chosen" $! && wait
	return "$status"
}
tap_case '-p follows a process and its children, and nobody else' by_pid

tap_done
