#!/usr/bin/env bash
# Installs PyTorch 1.8.1 and 1.9.1 in FOLDER (about 4 GB; needs micromamba), and compares them.
set -euo pipefail
folder=${1:?usage: upgrade.sh FOLDER [OPTION...]}
shift

for version in 1.8.1 1.9.1; do
  prefix=$folder/torch-$version
  [[ -x $prefix/bin/python ]] || micromamba create -q -y -p "$prefix" -c conda-forge python=3.9 pip
  "$prefix/bin/python" -m pip install -q --no-compile "torch==$version" "numpy<2"
done

exec "${SLOWDIFF:-slowdiff}" ab "$(dirname "$0")/upgrade.json" "$@" \
  --base "python=$folder/torch-1.8.1/bin/python" --head "python=$folder/torch-1.9.1/bin/python"
