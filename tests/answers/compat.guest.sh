#!/bin/sh
# A 32-bit program's getpid has the number of a 64-bit writev, and must not get its name.
# not on: 5.10 arm64 armhf s390x
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

both='getpids_m32 && writevs'
names="SELECT name, count(*), min(latency) > 0, min(ret) > 0 FROM syscalls
	WHERE comm IN ('getpids_m32', 'writevs') GROUP BY name HAVING name IS NULL OR name = 'writev'"

for engine in auto user; do
	answer_once "its calls have no name, engine $engine" ',100,1,1 writev,3,1,0' \
		--engine $engine "$names" -- sh -c "$both"
done
answer_once 'triggers alone leave them out, and say so' 'writev,3,1,0 status 3' \
	--engine kernel "$names" -- sh -c "$both"
answer_once 'a stream has them' 'getpids_m32, getpids_m32,' --only \
	'SELECT comm, id FROM syscalls WHERE id IS NULL LIMIT 2' -- getpids_m32
answer_once 'but not their arguments' 'getpids_m32,' --only \
	'SELECT comm, arg1 FROM syscalls WHERE id IS NULL LIMIT 1' -- getpids_m32
answer_once 'a name is that of a 64-bit call' 3 --only \
	"SELECT count(*) FROM syscalls WHERE name = 'writev'" -- sh -c "$both"
export HISTQL_DISABLE_RULES=own-syscall-event
answer_once "with no event of the call's own too" 3 --only --engine kernel \
	"SELECT count(*) FROM syscalls WHERE name = 'writev'" -- sh -c "$both"
unset HISTQL_DISABLE_RULES

answer_once 'a 64-bit program can make such a call' 1 --only \
	'SELECT count(*) FROM syscalls WHERE name IS NULL' -- writevs and-getpid

export HISTQL_FACTS=compat_dispatcher=no,syscall_trace_hooks=no,syscall_work_hooks=no
tap_like 'with no probe, there is a warning' \
	"$(histql 'EXPLAIN SELECT name FROM syscalls' 2>&1 >/dev/null)" '*warning: *32-bit*'
tap_done
