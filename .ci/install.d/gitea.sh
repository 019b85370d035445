#!/usr/bin/env bash
# A real Gitea for the pull request tests, and actionlint for the shipped workflows.
set -euo pipefail
mkdir -p "$TOOLS/bin"
for package in gitea=1.25.5 actionlint=1.7.12; do
  name=${package%=*}
  [ -x "$TOOLS/$name/bin/$name" ] || micromamba create -q -y -p "$TOOLS/$name" -c conda-forge "$package"
  ln -sf "$TOOLS/$name/bin/$name" "$TOOLS/bin/$name"
done
