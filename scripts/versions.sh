#!/bin/sh
# Run the tests with the lowest and with the newest versions that pyproject.toml allows.
#
#   scripts/versions.sh PYTHON lowest|newest [PYTEST ARGUMENTS]
#
# "lowest" takes the oldest release of each direct dependency that has a wheel for that Python.
set -eu
cd "$(dirname "$0")/.."
python=$1
case $2 in
lowest) resolution=lowest-direct ;;
newest) resolution=highest ;;
*) echo "error: say lowest or newest" >&2 && exit 2 ;;
esac
environment=.tools/versions/$("$python" -c 'import sys; print(sys.implementation.cache_tag)')-$2
shift 2
uv=.tools/uv/bin/uv

$uv venv --quiet --allow-existing --python "$python" "$environment"
install() {
    $uv pip install --quiet --python "$environment" --compile-bytecode "$@"
}
install --upgrade --only-binary :all: --resolution $resolution --requirements pyproject.toml
install --group dev
install --no-deps --editable .
$uv pip list --python "$environment" --format freeze 2>/dev/null | tr '\n' ' '
echo
scripts/ensure-tools.sh
# Numba's cache does not tell one version of Numba's dependencies from another.
NUMBA_CACHE_DIR=$PWD/$environment/kernels "$environment/bin/python" -m pytest "$@"
