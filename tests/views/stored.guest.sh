#!/bin/bash
# A view is read from its file alone, whichever release made it. THOROUGH=1 tries the whole fixture.
# only on: 6.1 6.12
# shellcheck source=tests/runtime/common.sh
. "$HISTQL_SOURCE/tests/runtime/common.sh"

drop='DROP MATERIALIZED VIEW seeks'
sql=
stored=/run/histql/seeks.view
tar -xf "$HISTQL_SOURCE/tests/views/$(uname -r | cut -d. -f1,2).format-1.tar.gz" || exit

# Reads one text of a file of format 1, if it is a single line.
take() {
	read -r "$1" && { [ "${!1}" = - ] || read -r "$1"; }
}

# install_view NAME: runs the commands that NAME.view lists, as release 0.1.0 did. Sets $sql.
# shellcheck disable=SC2034
install_view() {
	local prefix unused instance instances=() count kind place file text
	mkdir -p /run/histql && chmod 700 /run/histql && install -m 600 "$1.view" /run/histql || return
	{
		read -r _ && take unused && take prefix && take sql && read -r _ && read -r _ || return
		for place in 0 1 2 3; do
			take instance && instances[place]=$tracefs/instances/$instance
		done
		instances[0]=$tracefs
		while read -r count; do
			for ((; count; count--)); do
				read -r kind && read -r place && take file && take text && take unused ||
					return
				case $kind in
				0) mkdir "${instances[place]}" ;;
				1) echo "$text" >>"${instances[place]}/$file" ;;
				2) echo "$text" >"${instances[place]}/$file" ;;
				esac || return
			done
		done
	} <"$1.view"
	echo "s:${prefix}_kept u64 kept" >>"$tracefs"/dynamic_events
}

# The user engine answers the view's own query, over the same events.
agrees_with_query() {
	local wanted
	install_view "$1" || return
	run --engine user "$sql" -- sh -c 'work seek 9; work seek 4' && expect 0 '?*' || return
	wanted=$out
	run "SELECT * FROM $1; DROP MATERIALIZED VIEW $1" && expect 0 || return
	diff <(echo "$wanted") <(echo "$out")
}

views_of_views_open() {
	install_view rows_seek && install_view rows_of_rows && install_view exact_of_rows || return
	run 'SELECT sum(next) FROM rows_of_rows' -- work seek 5 && expect 0 15 || return
	run 'SELECT * FROM exact_of_rows' && expect 0 3,4 || return
	histql 'DROP MATERIALIZED VIEW exact_of_rows; DROP MATERIALIZED VIEW rows_of_rows;
		DROP MATERIALIZED VIEW rows_seek'
}

other_commands_are_refused() {
	install_view exact_wide && sed -i 's/fd = 777/fd = 778/' /run/histql/exact_wide.view || return
	run 'SELECT * FROM exact_wide'
	histql 'DROP MATERIALIZED VIEW exact_wide' && expect 1 '' '*compiled differently*'
}

# old_view_says NAME FACTS MESSAGE
old_view_says() {
	install_view "$1" || return
	HISTQL_FACTS=$2 run "SELECT * FROM $1"
	histql "DROP MATERIALIZED VIEW $1" && expect 3 '*' "$3"
}

changed_filter_is_a_loss() {
	local file old
	install_view rows_seek || return
	file=$(echo "$tracefs"/instances/histql_????????????/events/histql_*/*/trigger)
	old=$(sed -n 's/ \[active\]//p' "$file")
	echo "!$old" >>"$file" && echo "$old && common_pid == 1" >>"$file" || return
	run 'SELECT count(*) FROM rows_seek' -- work seek 2
	histql 'DROP MATERIALIZED VIEW rows_seek' && expect 3 0 '*another tool changed*'
}

# A trigger stands in for a wake-up that races.
negative_latency_is_a_loss() {
	local file=$tracefs/instances/bystander/events/syscalls/sys_enter_lseek/trigger
	# shellcheck disable=SC2016
	local firing='hist:keys=fd:v1=common_pid,v2=0+offset-6:onmatch(syscalls.sys_enter_lseek).trace(rows_wake,$v1,$v2,$v2)'
	install_view rows_wake && install_view of_wake && echo "$firing if fd == 777" >>"$file" || return
	work seek 9
	echo "!$firing if fd == 777" >>"$file"
	run 'SELECT count(*) FROM of_wake; DROP MATERIALIZED VIEW of_wake; DROP MATERIALIZED VIEW rows_wake'
	expect 3 '*' '*negative value*'
}

needs_no_program() {
	mkdir gone && cp work gone/probed || return
	(cd gone && histql "CREATE MATERIALIZED VIEW entries AS SELECT arg1 AS words
			FROM uprobe('./probed', 'main');
		CREATE MATERIALIZED VIEW seeks AS SELECT func, count(*) AS n
			FROM uprobe('./probed', 'main') GROUP BY 1;
		CREATE MATERIALIZED VIEW total AS SELECT sum(words) FROM entries") || return
	gone/probed seek 1 && gone/probed seek 1 && rm -r gone || return
	run 'SELECT func, n + 1 FROM seeks' && expect 0 main,3 || return
	run 'SELECT * FROM total' && expect 0 6 || return
	run 'DESCRIBE seeks' && expect 0 'func,text,text,* n,s64,number,*' || return
	run 'SELECT count(words) FROM entries' -- true && expect 0 0 || return
	histql "$drop; DROP MATERIALIZED VIEW total; DROP MATERIALIZED VIEW entries"
}

# damaged_view_goes SELECT SED-SCRIPT
damaged_view_goes() {
	histql "CREATE MATERIALIZED VIEW seeks AS $1" && sed -i "$2" "$stored" || return
	run 'SELECT * FROM seeks' -- true && expect 1 '' '*"seeks" is damaged*' && histql "$drop"
}

listed_or_lacks_descriptors() {
	local limit refusals=0
	histql "CREATE MATERIALIZED VIEW seeks AS SELECT count(*) $seeks" || return
	for ((limit = 4; limit < 32; limit++)); do
		(ulimit -n "$limit" && exec histql -F csv 'SHOW VIEWS') >out 2>err
		outcome $?
		[ "$status" = 0 ] && break
		[[ $err != *'/run/histql: Too many open files'* ]] || refusals=1
	done
	histql "$drop" && expect 0 '*seeks*' && ((refusals))
}

sample=(exact_{wide,nested,joined,0,1,2,3}.view)
[ -z "${THOROUGH:-}" ] || sample=(exact_[!o]*.view)

add_bystanders
for file in "${sample[@]}"; do
	check "format 1: ${file%.view} agrees with its query" agrees_with_query "${file%.view}"
done
check 'format 1: row views and views of them open' views_of_views_open
check 'format 1: a view that compiles to other commands is refused' other_commands_are_refused
check 'format 1: a test of markers is in doubt' old_view_says frames '' '*has no newline*'
check 'format 1: so is a join on names, on some kernels' \
	old_view_says renames text_keys_end=no '*misses pairs*'
check 'format 1: a filter that was changed is a loss' changed_filter_is_a_loss
check 'format 1: a negative latency that wins is a loss' negative_latency_is_a_loss
check 'format 1: and a 64-bit maximum, on a 32-bit kernel' \
	old_view_says exact_wide wide_fields=no '*cut negative and 64-bit values*'
check 'reading needs neither the probed program nor the directory' needs_no_program
check 'a view whose plan is cut off can be dropped' damaged_view_goes "SELECT count(*) $seeks" "\$d"
check 'so can one whose commands are damaged' damaged_view_goes \
	"SELECT CAST(e.offset AS u64) AS at $pairs" '2s/hist/h/g'
check 'a lack of descriptors hides no view' listed_or_lacks_descriptors
tap_done
