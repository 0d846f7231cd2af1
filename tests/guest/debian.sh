# shellcheck shell=bash
# Debian's packages of any suite and architecture, unpacked and never installed. Needs no root.

cache_home=${XDG_CACHE_HOME:-$HOME/.cache}

# use_suite SUITE ARCH: gives apt a state of its own, on this machine's mirror, for what follows.
use_suite() {
	local state=$cache_home/debian-lists/$1-$2 name label mirror
	mkdir -p "$state"/{lists/partial,none}
	export APT_CONFIG=$state/apt.conf
	(
		flock 8
		[ -z "$(find "$state" -maxdepth 1 -name updated -mmin -60)" ] || exit 0
		unset APT_CONFIG
		# Backports stand alone; security updates add to their release.
		for name in "${1%-security}" "$1"; do
			[[ $name = *-security ]] && label=Debian-Security || label=Debian
			# shellcheck disable=SC2016
			mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
			[ -n "$mirror" ] || { echo 'no Debian mirror is known; run apt-get update' >&2; exit 2; }
			echo "deb [target=Packages] $mirror $name main"
		done | uniq >"$state/sources.list" || exit
		cat >"$state/apt.conf" <<-CONF
			Dir::Etc::SourceList "$state/sources.list"; Dir::Etc::SourceParts "$state/none";
			Dir::State::Lists "$state/lists"; Dir::State::status "/dev/null"; Dir::Cache "$state";
			APT::Architecture "$2"; APT::Architectures { "$2"; }; APT::Sandbox::User "root";
			Acquire::Retries 3;
		CONF
		APT_CONFIG=$state/apt.conf apt-get -qq --error-on=any update && touch "$state/updated"
	) 8>"$state/lock"
}

# unpack_packages DIR PACKAGE...
unpack_packages() {
	local package
	mkdir -p "$1/debs" && (cd "$1/debs" && apt-get -qq download "${@:2}") || return
	for package in "$1"/debs/*.deb; do
		dpkg-deb -x "$package" "$1" || return
	done
	rm -r "$1/debs"
}
