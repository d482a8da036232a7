#!/bin/sh
# Runs pytest on Python 3.10 and the lowest versions that setup.py allows, from a packed environment.
# Usage: test-oldest.sh FOLDER PYTEST_ARGUMENT ...
set -eu
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."

if [ ! -x "$folder/python/bin/python" ]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda)
    "$conda" create --yes --quiet --prefix "$folder/python" --override-channels --channel conda-forge python=3.10
fi
sed -n 's/.*"\([a-z][a-z0-9.-]*\)\(\[[a-z]*\]\)\{0,1\}>=\([0-9.]*\).*/\1==\3/p' setup.py >"$folder/lowest.txt"
# pip builds inside the project's folder, so a copy is packed, and other builds may run meanwhile.
rm -rf "$folder/source"
mkdir "$folder/source"
cp -r README.md deploy embsim pyproject.toml setup.py "$folder/source/"
PIP_COMPILE=no PIP_CONSTRAINT=$folder/lowest.txt PYTHON=$folder/python/bin/python \
    "$folder/source/deploy/pack-environment.sh" "$folder/packed.tar.gz"
rm -rf "$folder/environment"
mkdir "$folder/environment"
tar -xzf "$folder/packed.tar.gz" -C "$folder/environment"

# What a cluster would bring, and what the tests need, stay outside the environment.
[ -d "$folder/beside" ] || "$folder/python/bin/python" -m pip install --quiet --no-compile --target "$folder/beside" \
    --constraint "$folder/lowest.txt" pyspark pytest hypothesis
rm -rf "$folder/tests"
cp -r tests pyproject.toml "$folder/"
cd "$folder"
PYTHONPATH=$folder/beside environment/bin/python -m pytest "$@"
