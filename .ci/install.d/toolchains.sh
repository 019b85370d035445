#!/usr/bin/env bash
# npm, Python and Cargo where any user can run them, for the tests that build inside the write fence.
# The versions are those that Debian 12 fixes.
set -euo pipefail
missing=()
[ -x /usr/bin/npm ] || [ -x /usr/local/bin/npm ] || missing+=(npm)
/usr/bin/python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
/usr/bin/python3 -c 'import setuptools, wheel, pip' 2>/dev/null || missing+=(python3-pip python3-setuptools python3-wheel)
/usr/bin/python3 -c 'import pytest' 2>/dev/null || missing+=(python3-pytest)
[ -x /usr/bin/cargo ] || missing+=(cargo)
if [ ${#missing[@]} -gt 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq -y --no-install-recommends "${missing[@]}"
fi
