# shellcheck shell=bash
# Sourced by the scripts that download Debian's packages. They need no root and change nothing of
# the system's: apt keeps its package lists in ./apt, and downloads into the current folder.

# Ends a script with the status which means that Debian has moved on, and not that something broke.
gone() {
    echo "$*" >&2
    exit 3
}

private_apt() { # apt-get or apt-cache, then its arguments
    local state=$PWD/apt architecture=${apt_architecture:-amd64} sources=()
    [ ! -e "$state/sources.list" ] ||
        sources=(-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=-)
    LC_ALL=C "$1" -qq -c "$state/apt.conf" "${sources[@]}" -o Dir::Cache="$state" \
        -o Dir::Cache::pkgcache=index -o Dir::State::Lists="$state/lists" \
        -o Dir::State::Status=/dev/null -o APT::Architecture="$architecture" \
        -o APT::Architectures="$architecture" -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# Fetches the lists of these suites from the machine's own mirror of Debian. Without a suite it
# fetches those of the machine's sources.
fetch_lists() {
    local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror suite errors
    mkdir -p apt/lists/partial
    # The machine's proxies and credentials apply, but not its hooks.
    cat >apt/apt.conf <<'END'
#clear APT::Update;
#clear APT::Default-Release;
Acquire::Languages "none";
END
    private_apt apt-get update
    [ $# != 0 ] || return 0

    # shellcheck disable=SC2016
    mirror=$(private_apt apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    if [ -z "$mirror" ]; then
        echo "none of apt's sources is a mirror of Debian that can be reached" >&2
        exit 1
    fi
    for suite; do echo "deb [signed-by=$keyring] $mirror $suite main"; done >apt/sources.list
    errors=$(private_apt apt-get --error-on=any update 2>&1) && return
    [[ $errors != *"does not have a Release file"* ]] || gone "$errors"
    echo "$errors" >&2
    exit 1
}

dependencies_of() {
    private_apt apt-cache depends "$1" | sed -n 's/^ *Depends: //p'
}
