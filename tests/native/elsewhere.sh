#!/usr/bin/env bash
# Check another platform against this one: it must compile every kernel, decode the frozen archives,
# and write the same bytes. Run it through `make test-arm64` or `make test-numbas`.
#
#     elsewhere.sh arm64            under qemu-user, with a Python from conda-forge
#     elsewhere.sh numba 0.62       with that release of numba, and the Python that $PYTHON names
set -euo pipefail
cd "$(dirname "$0")/../.."
here=${BIN:-.venv/bin}/python
there=$PWD/build/$1${2:-}

install_arm64() {
    micromamba create --quiet --yes --prefix "$there/conda" --platform linux-aarch64 --channel conda-forge \
        python=3.12 sysroot_linux-aarch64 libstdcxx
    "$here" -m pip install --quiet --upgrade --target "$there/conda/lib/python3.12/site-packages" \
        --python-version 3.12 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --only-binary :all: . pytest
    # Python takes this script for itself, so that its children are emulated too.
    printf '#!/bin/sh\nPYTHONHOME="%s" exec qemu-aarch64 -L "%s" -0 "$0" "%s" "$@"\n' "$there/conda" \
        "$there/conda/aarch64-conda-linux-gnu/sysroot" "$there/conda/bin/python3.12" > "$there/bin/python"
    chmod +x "$there/bin/python"
}

install_numba() {
    "${PYTHON:-python3}" -m venv --clear "$there"
    "$there/bin/pip" install --quiet . pytest "numba==$1.*"
}

mkdir -p "$there/bin"
"install_$1" "${@:2}"

export PYTHONPATH=$PWD:$PWD/tests/support
expected=$("$here" tests/mix/exercise_mix.py)
export KKT_CACHE_DIR=$there/kernels
rm -rf "$KKT_CACHE_DIR"  # an image does not say which numba made it
"$there/bin/python" -m pytest -q --noconftest tests/native/test_images.py \
    tests/native/test_catalogue.py::test_nothing_compiles_after_compiling_all \
    tests/frozen/test_frozen_archives.py::test_the_package_decodes
found=$("$there/bin/python" tests/mix/exercise_mix.py)
echo "digest here: $expected, there: $found"
[[ $found == "$expected" ]]
