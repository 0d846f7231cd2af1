#!/bin/sh
# calls() of functions that call themselves; see recursive.c.
# quick on: 6.12
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

fib='0,0,34 1,1,55 2,1,34 3,2,21 4,3,13 5,5,8 6,8,5 7,13,3 8,21,2 9,34,1 10,55,1'
by_argument="SELECT arg1, retval, count(*) FROM calls('./recursive', 'fib') GROUP BY 1, 2"
deep="SELECT count(*), max(retval) FROM calls('./recursive', 'down')"
# The check of each new descriptor goes down through all the earlier ones: 1 + 2 + 3 calls.
in_kernel="SELECT count(*) FROM calls('ep_loop_check_proc')"

# Elsewhere histql does not know the stack pointer at a kernel function's return.
case $(uname -m) in
x86_64 | aarch64) kernel_engines=$engines ;;
*) kernel_engines=auto ;;
esac

answer 'fib(10) is 177 calls, each with its own argument and result' "$fib" "$by_argument" \
	-- recursive fib 10
tap_like 'the tool' "$(outcome --tool recursive-calls --set file=./recursive --set function=fib \
	--set top=2 -- recursive fib 10)" 'fib,1,55,1,1,* fib,0,34,0,0,*'
answer 'calls past the 64 that the kernel follows are lost' '64,69 status 3' "$deep" \
	-- recursive down 69
for engine in $kernel_engines; do
	answer_once "a kernel function, engine $engine" 6 --engine "$engine" "$in_kernel" \
		-- recursive epoll 4
done
# Before Linux 5.11 no argument had that name.
if [ "$HISTQL_KERNEL" != 5.10 ] && [ "$(uname -m)" = x86_64 ]; then
	answer_once 'each with its own argument' '0,3 1,2 2,1' \
		"SELECT depth, count(*) FROM calls('ep_loop_check_proc') GROUP BY 1" -- recursive epoll 4
fi
answer_once 'auto, on one function and on lists' '177 n 6 n 177 64 n 6' --at-once "
	SELECT count(*) FROM calls('./recursive', 'fib'); $(echo "$in_kernel" | sed 's/ FROM/ n&/');
	SELECT count(*) n FROM calls('./recursive', 'fib,down') GROUP BY func ORDER BY 1 DESC;
	SELECT count(*) n FROM calls('ep_loop_check_proc, ksys_sync')" \
	-- recursive fib 10 down 63 epoll 4
tap_done
