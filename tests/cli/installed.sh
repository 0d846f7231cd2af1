#!/bin/sh
# What is installed agrees with itself: header, version script, manuals, help and completion.
# shellcheck source=tests/cli/expect.sh
. "$HISTQL_SOURCE/tests/cli/expect.sh"

functions() {
	grep -o 'histql_[a-z_]*[a-z] \?[(;]' "$HISTQL_SOURCE/$1" | tr -d ' (;' |
		grep -vx histql_statement | sort -u
}

long_options() {
	tr -d '\134' | grep -o -- '--[a-z][a-z-]*' | sort -u
}

complete_word() {
	bash -c '. "$0"; COMP_WORDS=(histql "$@") COMP_CWORD=$#; _histql; echo "${COMPREPLY[@]}"' \
		"$HISTQL_SOURCE/cli/completion/histql" "$@"
}

declared=$(functions api/histql.h)
tap_is 'the version script lists what histql.h declares' "$(functions api/libhistql.map)" \
	"$declared"
tap_is 'so does libhistql(3)' \
	"$(grep -o 'histql_[a-z_]*' "$HISTQL_SOURCE/man/libhistql.3" | sort -u)" "$declared"
tap_is 'the program includes nothing of the library but histql.h and base/' \
	"$(cd "$HISTQL_SOURCE" && grep -rh --include='*.[ch]' '^#include "' cli output |
		grep -v '"\(cli\|output\|base\)/' | sort -u)" '#include "api/histql.h"'
tap_like 'the example client works with the library' \
	"$("$HISTQL_BUILD/tests/cli/client" 'SELECT count(*) FROM sched_switch' \
		"$HISTQL_SOURCE/tests/schema/6.12")" '*hist:keys*'

version=$("$histql" --version | cut -d' ' -f2)
tap_like "Debian's changelog has the program's version" \
	"$(head -n 1 "$HISTQL_SOURCE/debian/changelog")" "histql ($version) *"

options=$("$histql" --help | long_options)
tap_is 'histql(1) has the options of --help' \
	"$(sed -n '/^.SH OPTIONS/,/^.SH THE/p' "$HISTQL_SOURCE/man/histql.1" | long_options)" "$options"
tap_is 'so has docs/command-line.md' \
	"$(grep '^| `-' "$HISTQL_SOURCE/docs/command-line.md" | long_options)" "$options"
tap_is 'so has the completion' "$(complete_word -- | long_options)" "$options"
tap_is 'it completes a format' "$(complete_word -F p)" prometheus
tap_is 'also after an equals sign' "$(complete_word --engine = k)" kernel
touch 'my query.sql'
tap_is 'and a file' "$(complete_word -f my)" 'my query.sql'
tap_done
