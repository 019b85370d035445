#!/usr/bin/env bash
# OpenClaw, OpenCode and Gemini CLI, for `go test -tags allagents ./harness/agent`. CI leaves them
# out, as they take minutes. Needs micromamba for Node.js 26, unless that is the node on PATH.
set -euo pipefail
: "${TOOLS:?set TOOLS to the absolute path of a folder to install into}"

node=$TOOLS/node26/bin
if [[ $(node --version 2>/dev/null) == v26.* ]]; then
  node=$(dirname "$(command -v node)")
elif [ ! -x "$node/node" ]; then
  micromamba create -y -q -p "$TOOLS/node26" -c conda-forge nodejs=26
fi

install() { # PROGRAM PACKAGE VERSION
  if ! grep -qs "\"version\": \"$3\"" "$TOOLS/$1/node_modules/$2/package.json"; then
    mkdir -p "$TOOLS/$1"
    PATH=$node:$PATH npm install --prefix "$TOOLS/$1" --no-audit --no-fund --loglevel=error "$2@$3"
  fi
  printf '#!/bin/sh\nPATH="%s:$PATH" exec "%s" "$@"\n' "$node" "$TOOLS/$1/node_modules/.bin/$1" >"$TOOLS/bin/$1"
  chmod +x "$TOOLS/bin/$1"
}

mkdir -p "$TOOLS/bin"
install openclaw openclaw 2026.9.6
install opencode opencode-ai 1.19.5
install gemini @google/gemini-cli 0.72.0
