#!/bin/sh
# A latency of more than 2^36 ns, which the rule long-latency keeps in a percentile's last table.
# only on: 6.12 newest
# quick on: none
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

sql='SELECT count(*), max(x.ts - e.ts) > 1 << 36, abs(median(x.ts - e.ts) * 1.0 / max(x.ts - e.ts) - 1) < 0.01
	FROM sys_enter_clock_nanosleep e JOIN sys_exit_clock_nanosleep x USING (common_pid)'

tap_like 'the plan has the rule' "$(histql --engine kernel --explain "$sql")" '*long-latency*'
answer_once 'its median is within 1%' 1,1,1 --engine kernel --only "$sql" -- sleep 70
tap_done
