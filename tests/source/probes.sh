#!/bin/sh
# What probes compile to, and what they refuse, with no kernel.
# shellcheck disable=SC2016
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

if [ "$(grep -c 'define HAVE_\(BPF\|ELF\) ' "$HISTQL_BUILD/config.h")" != 2 ]; then
	echo '1..0 # SKIP built without libbpf or libelf'
	exit
fi
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
schema=$HISTQL_SOURCE/tests/schema/6.1
program=$HISTQL_BUILD/tests/source/workload

# gives NAME SQL PATTERN: the pattern is somewhere in the output, the messages and the status.
gives() {
	tap_like "$1" "$("$HISTQL_BUILD/histql" -t "$schema" -F csv "$2" 2>&1; echo "status $?")" "*$3*"
}

reads() {
	gives "$1" "EXPLAIN SELECT $2 FROM $3" "$4"
}

work=$HISTQL_BUILD/tests/probes/work
reads 'a semaphore' arg1 "usdt('$work', 'shop:sale')" 'work:0x*(0x*) *:s8*status 0'
reads 'a misspelt static probe' 1 "usdt('$work', 'shop:sail')" 'It has shop:sale.*status 2'
reads 'no static probes' 1 "usdt('$program', '*')" 'has no static probes*status 2'
reads 'a static probe has no caller' caller "usdt('$work', 'sale')" 'no field "caller"*status 2'
reads 'no variables in a program' "kvar('jiffies')" "uprobe('$work', 'fill')" 'cannot read*status 2'
gives 'a glob of C++ names' "DESCRIBE uprobe('$work', 'cart::*')" 'add(char const\*)*add(int)'
gives 'a mangled name stays so' "DESCRIBE uprobe('$work', '*cart*')" '_ZN4cart3addEi'
reads 'an offset has a note' 1 "uprobe('$work', 'main+4')" 'start of an instruction'
reads 'an offset past the end' 1 "uprobe('$work', 'main+0x10000')" 'bytes long*status 2'
reads 'an offset in overloads' 1 "uprobe('$work', 'cart::add+2')" 'names several*status 2'
reads 'no return from an offset' 1 "calls('$work', 'main+4')" 'inside a function*status 2'
reads 'an address of no code' 1 "uprobe('$work', '0xfffffff')" 'has no code*status 2'

# The status for each of the first bytes of main(), by name and in a stripped copy by address.
if [ "$(uname -m)" = x86_64 ]; then
	strip -o "$scratch/stripped" "$work"
	starts=$(objdump -d --no-show-raw-insn --disassemble=main "$work" | sed -n 's/^ *\([0-9a-f]*\):.*/\1/p')
	main=$((0x$(echo "$starts" | head -n 1)))
	wanted='' got=''
	for offset in $(seq 0 15); do
		address=$(printf %x $((main + offset)))
		echo "$starts" | grep -qx "$address" && wanted="$wanted 00" || wanted="$wanted 22"
		got="$got "
		for place in "'$work', 'main+$offset'" "'$scratch/stripped', '0x$address'"; do
			"$HISTQL_BUILD/histql" -t "$schema" "DESCRIBE uprobe($place)" >/dev/null 2>&1
			got=$got$?
		done
	done
	tap_is 'only the starts of instructions are probed' "$got" "$wanted"
	reads "a return from a stripped file's function" 1 \
		"uretprobe('$scratch/stripped', '0x$(echo "$starts" | sed -n 1p)')" 'status 0'
	reads 'but not from inside it' 1 \
		"uretprobe('$scratch/stripped', '0x$(echo "$starts" | sed -n 2p)')" 'needs the start*status 2'
fi

vfs_read="kprobe('vfs_read')"
gives 'a signature' "DESCRIBE $vfs_read" \
	'ssize_t vfs_read(struct file \*file, char \*buf, size_t count, loff_t \*pos)'
reads 'an int' dfd "kprobe('do_sys_openat2')" '=$arg1:s32'
reads 'a path is text' filename "kprobe('do_sys_openat2')" '=+0($arg2):string'
reads 'a buffer is not' buf "$vfs_read" '=$arg2:u64'
reads 'two pointers' 'file->f_inode->i_ino' "$vfs_read" '=+64(+32($arg1)):u64'
reads 'the pointers on the way are checked' 'file->f_inode->i_ino' "$vfs_read" '=+32($arg1):u64'
reads 'a number that is cast may lead nowhere' 'CAST(buf AS struct file *)->f_flags' "$vfs_read" \
	'fails to read a number'
tap_is "a structure that is cast does not" "$("$HISTQL_BUILD/histql" -t "$schema" \
	"EXPLAIN SELECT CAST(file AS struct inode *)->i_ino FROM $vfs_read" 2>&1 >/dev/null; echo $?)" 0
reads 'a structure within' 'file->f_path->dentry' "$vfs_read" '=+24($arg1):u64'
reads 'a wrapped integer' 'file->f_inode->i_uid' "$vfs_read" '=+4(+32($arg1)):u32'
reads 'a bit field in a nameless structure' 'skb->pkt_type' "kprobe('ip_rcv')" \
	'=+128($arg1):b3@0/8'
reads 'an array of characters' 'p->comm' "kprobe('wake_up_process')" '=+2976($arg1):string'
reads "a module's types" 'filp->f_flags' "kprobe('ext4:ext4_file_open')" \
	'ext4:ext4_file_open *=+64($arg2):u32'
reads 'an int among longs' retval "kretprobe('vfs_[rw][mr]*')" \
	'vfs_rmdir *=$retval:s32*vfs_write *=$retval:s64'
reads 'namesakes go by a neighbour' arg1 "kprobe('init_once')" ' vfs_*+[0-9]* '
reads 'aliases are probed once' arg1 "kprobe('__*_sys_getpid')" 'another name of __do_sys_getpid'
reads 'a glob lists what it skips' func "kprobe('vfs_c*')" 'skips 2 of*vfs_caches_init,*status 0'
reads "a program's registers" arg6 "uprobe('$program', 'weigh')" 'workload:0x* *=%r9:u64'
reads 'a library by its name' arg1 "uprobe('libc.so.6', 'malloc')" '/libc.so.6:0x'

reads 'a misspelt function' 1 "kprobe('vfs_raed')" 'missing*mean "vfs_read"*status 2'
reads 'a forbidden one' 1 "kprobe('do_int3')" 'forbidden*blacklist*status 2'
reads 'one of boot time' 1 "kprobe('vfs_caches_init')" 'forbidden*at boot*status 2'
reads 'a missing module' 1 "kprobe('xfs:*')" '"xfs" is not loaded*status 2'
reads 'the wrong module' 1 "kprobe('ext4:vfs_read')" 'in the kernel itself*status 2'
reads 'a misspelt member' 'file->f_inod' "$vfs_read" 'mean "f_inode"*status 2'
reads 'no structure' 'count->x' "$vfs_read" 'size_t, which has no known members*status 2'
reads 'no pointer' 'str(dfd)' "kprobe('do_sys_openat2')" 'cannot point to text*status 2'
reads 'too many pointers' 'p->parent->parent->parent->parent->parent->parent->parent->pid' \
	"kprobe('wake_up_process')" 'at most 7 pointers*status 2'
reads 'an indirect function' 1 "uprobe('libc.so.6', 'strlen')" 'IFUNC*status 2'
reads "a misspelt program's function" 1 "uprobe('$program', 'wiegh')" 'mean "weigh"*status 2'
reads 'a missing program' 1 "uprobe('no-such-program', 'main')" 'cannot find*status 2'
reads 'a script' 1 "uprobe('$HISTQL_SOURCE/tests/tap.sh', 'main')" 'not an ELF*status 2'
cp "$program" "$scratch/a b"
reads 'a path that would split the command' 1 "uprobe('$scratch/a b', 'main')" 'a blank*status 2'
head -c 3000 "$program" >"$scratch/cut"
reads 'a program that is cut short' 1 "uprobe('$scratch/cut', 'main')" 'status 2'

# A kernel with no BTF, and 257 functions.
schema=$scratch/schema
mkdir -p "$schema/events"
reads 'a schema with no functions' 1 "$vfs_read" 'no list of kernel functions*status 2'
{ seq 1000 1256 | sed 's/.*/&0 t many&/' && echo '20000 t shrunk.isra.0'; } >"$schema/kallsyms"
reads 'untyped arguments' arg2 "kprobe('many1000')" '=$arg2:u64'
reads 'an untyped result' retval "kretprobe('many1000')" '=$retval:s64'
reads 'no members without types' 'arg1->x' "kprobe('many1000')" 'is not known*status 2'
reads 'an inlined function' 1 "kprobe('shrunk')" 'inlined it*"shrunk.isra.0"*status 2'
reads '257 functions' 1 "kprobe('many*')" 'matches 257 functions*at most 256*status 2'
sed -i 1d "$schema/kallsyms"
reads '256 functions' func "kprobe('many*')" 'many1256*status 0'

tap_done
