#!/bin/sh
# The functions and aggregates that run in triggers, on the writes of steady.c: sizes 1 to 100.
# quick on: 6.12
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"

engine=${engines%% *}
writes='FROM sys_enter_write WHERE fd IN (777, 778)'

answer_once 'choices' 955,4950,51 --engine "$engine" \
	"SELECT sum(least(count, 10)), sum(nullif(count, 100)), min(max(count, 101 - count)) $writes" \
	-- steady
answer_once 'buckets of negative numbers' '-80,9 -40,40 0,40 40,11' --engine "$engine" \
	"SELECT time_bucket(40, count - 50), count(*) $writes GROUP BY 1" -- steady
answer_once 'aggregates from a count of each value' 55,1,1 --engine "$engine" \
	"SELECT sum(DISTINCT count / 10), var_pop(count) = 833.25, total(count - 50) = 50 $writes" \
	-- steady
tap_done
