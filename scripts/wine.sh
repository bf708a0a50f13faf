#!/usr/bin/env bash
# Run the demo and the local tests with Windows Python under Wine, and compare the demo with Linux.
# It needs root, debootstrap, micromamba and `make install`, and takes 3 GB.
#
#   scripts/wine.sh                 # everything
#   scripts/wine.sh -m pytest ...   # only these arguments of python.exe
set -euo pipefail
cd "$(dirname "$0")/.."
root=${SHAPEYARD_WINE_ROOT:-$PWD/.tools/wine}
uv=.tools/uv/bin/uv

# Debian 12's Wine cannot load pydantic, so this is Debian 13's, in a root of its own.
[ -d "$root/usr/lib/wine" ] || debootstrap --variant=minbase --include=wine64,wine trixie "$root"
[ -f "$root/opt/py/python.exe" ] ||
    micromamba create --quiet --yes --prefix "$root/opt/py" --platform win-64 \
        --override-channels --channel conda-forge python=3.14
$uv export --quiet --frozen --no-hashes --no-emit-project |
    $uv pip install --quiet --target "$root/opt/py/Lib/site-packages" --link-mode copy \
        --python-platform x86_64-pc-windows-msvc --python-version 3.14 --only-binary :all: -r -
mkdir -p "$root/source"
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$root/source"

in_root() {
    # Wine needs its standard streams to be pipes.
    true | unshare --mount sh -ec '
        root=$1; shift
        mount -t proc proc "$root/proc"
        mount --rbind /dev "$root/dev"
        chroot "$root" env -i -C /source HOME=/root PATH=/usr/bin LANG=C.UTF-8 WINEDEBUG=-all "$@"
        ' - "$root" "$@" 2>&1 | cat
}

windows_python() {
    # NumPy crashes with Wine's own C library.
    in_root WINEDLLOVERRIDES=ucrtbase=n PYTHONPATH=Z:/source wine /opt/py/python.exe "$@"
}

[ -d "$root/root/.wine" ] || in_root wine wineboot --init
if [ $# -gt 0 ]; then
    windows_python "$@"
    exit
fi
rm -rf "$root/source/on-windows" "$root/source/on-linux"
windows_python -m shapeyard demo --out on-windows
.venv/bin/shapeyard demo --out "$root/source/on-linux" >/dev/null
.venv/bin/python -m benchmarks.systems "$root/source/on-windows" "$root/source/on-linux"
# These start servers or a browser, or need a shell.
not_local=(tests/cluster tests/test_install.py tests/test_manual.py tests/stored/test_store.py
    tests/report/test_page.py tests/report/test_large_jobs.py)
# These make names that Windows forbids, pipes or links, or change a file that is open.
not_possible=(test_inspect_command "(whatever_their_names and sizes5)" not_utf8 links_are_followed
    link_to_each_other changes_after_it_was_listed test_explain odd_shapes_can_be_shown)
windows_python -m pytest --verbose --tb=short --timeout 900 "${not_local[@]/#/--ignore=}" \
    -k "not ($(printf '%s or ' "${not_possible[@]}" | sed 's/ or $//'))"
