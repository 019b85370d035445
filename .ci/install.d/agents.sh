#!/usr/bin/env bash
# Claude Code and Codex, for the tests that run them against the scripted model.
set -euo pipefail

install() { # PROGRAM PACKAGE VERSION
  if ! grep -qs "\"version\": \"$3\"" "$TOOLS/$1/node_modules/$2/package.json"; then
    mkdir -p "$TOOLS/$1"
    npm install --prefix "$TOOLS/$1" --no-audit --no-fund --loglevel=error "$2@$3"
  fi
  ln -sf "$TOOLS/$1/node_modules/.bin/$1" "$TOOLS/bin/$1"
}

mkdir -p "$TOOLS/bin"
command -v npm >/dev/null || { apt-get update -qq && apt-get install -y -qq nodejs npm; }
install claude @anthropic-ai/claude-code 2.1.358
install codex @openai/codex 0.177.4
