#!/bin/sh
# Both views of the s390 debug feature, read where the kernel shows them.
# only on: s390x
# shellcheck source=tests/answers/common.sh
. "$HISTQL_SOURCE/tests/answers/common.sh"
cd /sys/kernel/debug/s390dbf && echo - >cio_msg/level && echo - >sclp/level && cd "$OLDPWD" || exit
messages=/sys/kernel/debug/s390dbf/cio_msg/sprintf bytes=/sys/kernel/debug/s390dbf/sclp/hex_ascii

# listed VIEW AWK: the rows that the program makes of the lines, in time order.
listed() {
	sort -s -k2,2 "$1" | awk '{ ts = $2; sub(/^0/, "", ts); sub(/:/, "", ts)
		printf "%s%s000,%d,%d,%d,%d,", (NR > 1 ? " " : ""), ts, $1, $3, ($4 == "*"), $5 }'"$2"
}

common='ts, area, level, exception, cpu'
tap_ok 'the views have entries' test "$(wc -l <$messages)" -gt 0 -a "$(wc -l <$bytes)" -gt 3
# shellcheck disable=SC2016
answer_once 'sprintf' "$(listed $messages '{ printf "%d,1", length($0) - 49 }')" -i $messages \
	"SELECT $common, length(text), data IS NULL FROM s390dbf"
# shellcheck disable=SC2016
answer_once 'hex_ascii' "$(listed $bytes '{ sub(/^0*/, "", $6); printf "0x%s,%s %s", $6, $7, $8 }')" \
	-i $bytes "SELECT $common, hex(caller), substr(data, 1, 5) FROM s390dbf"
tap_done
