#!/usr/bin/env bash
# The newest git with git-lfs, and the oldest git that autosure works with.
# Only the names git-newest and git-oldest go on PATH, so other tests keep the system's git.
set -euo pipefail
prefix="$TOOLS/git-new"
if ! "$prefix/bin/git" version 2>/dev/null | grep -qF 2.56.0 || [ ! -x "$prefix/bin/git-lfs" ]; then
  micromamba create -q -y -p "$prefix" -c conda-forge git=2.56.0 git-lfs=3.7.1
fi
mkdir -p "$TOOLS/bin"
ln -sf "$prefix/bin/git" "$TOOLS/bin/git-newest"

prefix="$TOOLS/git-old"
if ! "$prefix/bin/git" version 2>/dev/null | grep -qF 2.34.1; then
  micromamba create -q -y -p "$prefix" -c conda-forge git=2.34.1
fi
ln -sf "$prefix/bin/git" "$TOOLS/bin/git-oldest"
