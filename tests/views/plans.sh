#!/bin/bash
# The views that release 0.1.0 made still open, and give the read plans that they always gave.
# With UPDATE=1 it writes KERNEL.format-2.tar.gz, which is right only for a fixture that is new.
# shellcheck source=tests/tap.sh
. "$HISTQL_SOURCE/tests/tap.sh"

fixtures=$HISTQL_SOURCE/tests/views
plans=$HISTQL_BUILD/tests/views/plans

opens() {
	cp -r --no-preserve=mode "$HISTQL_SOURCE/tests/schema/$1" "$1" &&
		tar -C "$1" -xf "$fixtures/$1.format-1.tar.gz" || return
	if [ -n "${UPDATE:-}" ]; then
		"$plans" "$1" "$1" --write || return
		(cd "$1" && tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -c ./*.json) |
			gzip -9n >"$fixtures/$1.format-2.tar.gz"
	fi
	tar -C "$1" -xf "$fixtures/$1.format-2.tar.gz" && "$plans" "$1" "$1"
}

tap_case 'the views of Linux 6.1' opens 6.1
tap_case 'the views of Linux 6.12' opens 6.12
tap_done
