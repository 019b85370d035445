#!/usr/bin/env bash
# A single-node Slurm for the launcher tests, at the version that Debian 12 fixes (22.05).
# Slurm finds its plugins at a path set when it was built, so it is installed as packages.
set -euo pipefail
if [ ! -x /usr/sbin/slurmd ] || [ ! -x /usr/sbin/slurmctld ] || ! command -v srun ip >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq -y --no-install-recommends \
    slurmctld slurmd slurm-client munge iproute2
fi
mkdir -p "$TOOLS/bin"
ln -sf /usr/sbin/{slurmctld,slurmd,munged} "$TOOLS/bin/"
