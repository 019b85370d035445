#!/usr/bin/env bash
set -euo pipefail
[ -x "$TOOLS/lint/bin/golangci-lint" ] || micromamba create -q -y -p "$TOOLS/lint" -c conda-forge golangci-lint=2.12.2
ln -sf "$TOOLS/lint/bin/golangci-lint" "$TOOLS/bin/golangci-lint"
