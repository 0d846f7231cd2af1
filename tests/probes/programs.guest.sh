#!/bin/bash
# Static probes, pointers, callers and the names of places in programs; see work.c.
# quick on: newest
# shellcheck source=tests/probes/common.sh
. "$HISTQL_SOURCE/tests/probes/common.sh"

address=0x$(nm work | awk '$3 == "_ZN4cart3addEi" { print $1 }')
second=$(objdump -d --no-show-raw-insn --disassemble=_ZN4cart3addEi work |
	awk '$1 ~ /^[0-9a-f]+:$/ && ++n == 2 { print "0x" substr($1, 1, length($1) - 1) }')

expect_counts() {
	expect 'a static probe behind a semaphore' '-128,-70000,-44,1 -3,65535,-70000,1' "
		SELECT arg1, arg2, arg4, count(*) FROM usdt('./work', 'shop:sale') GROUP BY 1, 2, 3"
	expect 'elements' '-20,-40,30,9' "
		SELECT max(CAST(arg1 AS int *)[1]), max((CAST(arg1 AS s32 *) + 4)[-1]),
			max(CAST(arg1 + 8 AS int *)[0]), max(CAST(arg3 AS struct iovec *)[1].iov_len)
		FROM uprobe('./work', 'fill')"
	expect 'a C++ name' 'cart::add(char const\*),1 cart::add(int),2' "
		SELECT func, count(*) FROM uprobe('./work', 'cart::add') GROUP BY 1"
}

expect_counts
run 'in triggers' --engine kernel -- ./work functions

expect_counts
expect 'its text and constants' 'shop:sale,tea,-5 shop:sale,tea,65536' "
	SELECT func, str(arg3), arg5 FROM usdt('./work', 'sale')"
expect 'pointers to pointers' 'one,ne,,"GET /\\x5c\\x0d\\x0a\\xff",4' "
	SELECT str(CAST(arg2 AS char **)[1]), str(CAST(arg2 AS char **)[1] + 1), CAST(arg2 AS char **)[2][0],
		bytes(CAST(arg3 AS struct iovec *)[1].iov_base, 9), (CAST(arg1 AS int *) + 1) - CAST(arg1 AS void *)
	FROM uprobe('./work', 'fill')"
expect 'a signature, and its caller' 'run_functions,97' "
	SELECT sym(caller), CAST(retval AS int) FROM calls('./work', 'cart::add(char const*)')"
expect 'an address' 'cart::add(int),run_functions,1 cart::add(int),run_functions,2' "
	SELECT func, sym(caller), CAST(arg1 AS int) FROM uprobe('./work', '$address')"
expect 'a symbol and an offset' 2 "
	SELECT count(*) FROM uprobe('./work', 'cart::add(int)+$((second - address))')"
expect_tool malloc-unfreed 'work,leaky,3,23331'
run 'in the process' --engine user --only -- ./work functions
tap_like 'a note says what a bad pointer gives' "$(<said)" '*reads as 0*'
tap_done
