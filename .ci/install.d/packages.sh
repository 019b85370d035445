#!/usr/bin/env bash
# GoReleaser checks the release configuration, and systemd-analyze the service's unit.
set -euo pipefail
mkdir -p "$TOOLS/bin"
[ -x "$TOOLS/goreleaser/bin/goreleaser" ] || micromamba create -q -y -p "$TOOLS/goreleaser" -c conda-forge goreleaser=2.11.2
ln -sf "$TOOLS/goreleaser/bin/goreleaser" "$TOOLS/bin/goreleaser"
command -v systemd-analyze >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends systemd; }
