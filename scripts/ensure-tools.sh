#!/bin/sh
# Provide the programs that the tests need and that are not on PATH: from conda-forge into .tools/
# where micromamba is at hand, or else from the system's packages.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:$PWD/.tools/redis/bin:$PWD/.tools/compose/bin:$PWD/.tools/s3/bin"

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# install PACKAGE FOLDER NAME: conda-forge and Debian call it PACKAGE, and the others NAME.
install() {
    if has micromamba; then
        echo "$1 is not on PATH; installing conda-forge's package into .tools/$2" >&2
        micromamba create --quiet --yes --prefix "$PWD/.tools/$2" \
            --override-channels --channel conda-forge "$1" >&2 && return
    fi
    install_from_system "$1" "$3"
}

install_from_system() {
    echo "$1 is not on PATH; installing the system's package" >&2
    if has apt-get; then
        as_root apt-get update -qq && as_root apt-get install -qq --no-install-recommends "$1"
    elif has dnf; then
        as_root dnf install --quiet --assumeyes "$2"
    elif has brew; then
        brew install "$2"
    else
        echo "error: found no apt-get, dnf or brew; put $1 on PATH" >&2
        return 1
    fi
}

has redis-server || install redis-server redis redis
has weed || install seaweedfs s3 seaweedfs
has docker-compose || docker compose version >/dev/null 2>&1 ||
    install docker-compose compose docker-compose
has chromium-headless-shell || has chromium || has chromium-browser || has chrome ||
    install_from_system chromium-headless-shell chromium
