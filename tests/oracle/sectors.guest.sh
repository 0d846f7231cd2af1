#!/bin/sh
# A kernel table never frees an entry, and none holds 140,000. By default the join must count all.
# The join runs in the process, so one kernel is enough.
# quick on: 6.12
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

sectors=140000

counts_every_sector() {
	got=$("$HISTQL_BUILD/histql" -F csv "
		SELECT count(*), count(DISTINCT sector), max(sector), min(c.ts - i.ts) > 0
		FROM block_rq_issue i JOIN block_rq_complete c USING (dev, sector)
		WHERE dev_name(dev) = '$(cat /sys/block/nullb0/dev)'" -- \
		dd if=/dev/nullb0 of=/dev/null bs=512 count="$sectors" iflag=direct status=none) ||
		return
	echo "$got"
	[ "${got##*
}" = "$sectors,$sectors,$((sectors - 1)),1" ]
}

tap_ok 'a disk that answers at once' modprobe null_blk irqmode=0 gb=1
tap_case "each of $sectors sectors is paired" counts_every_sector
rmmod null_blk
tap_done
