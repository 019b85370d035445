#!/usr/bin/env bash
# Debian's Chromium, for the tests of the web page. Debian keeps only its newest build, so it has no pin.
set -euo pipefail
if ! command -v chromium >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq -y --no-install-recommends chromium fonts-liberation
fi
