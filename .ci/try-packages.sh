#!/usr/bin/env bash
# Installs autosure as a user would, and has each copy run the demo and a loop outside this checkout.
#
#   .ci/try-packages.sh source   clone this repository by URL, then go install
#   .ci/try-packages.sh archive  unpack this machine's archive from dist/
#   .ci/try-packages.sh deb      install this machine's .deb from dist/, and remove it again (needs root)
#
# Build dist/ first with: goreleaser release --snapshot --clean
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
installed=
trap '[ -z "$installed" ] || dpkg --purge autosure; rm -rf "$scratch"' EXIT

# try runs the binary in the folder $1, with nothing of this account in its environment.
try() {
  mkdir "$scratch/home" "$scratch/project"
  env -i HOME="$scratch/home" PATH="$1:$(dirname "$(command -v git)"):/usr/bin:/bin" LANG=C.UTF-8 sh -eux -s "$scratch" <<'SCRIPT'
cd "$1/project"
autosure --version
autosure demo "$1/demo" </dev/null
git init -q -b main
git config user.name Test
git config user.email test@example.invalid
echo 0 >count
echo 'test "$(cat count)" -lt 3' >test.sh
autosure init
git add -A
git commit -q -m 'Add a counter'
autosure run 'count up' --name count --rounds 3 --agent-cmd 'echo $(($(cat count) + 1)) >count' </dev/null
test "$(git show autosure/run/count:count)" = 2
autosure status count --json | grep -q '"reverted": 1'
autosure audit
autosure apply
test "$(cat count)" = 2
SCRIPT
}

# same_docs fails unless the folder $1 holds the manual and the examples as the source has them.
same_docs() {
  for name in README.md CHANGELOG.md docs examples; do diff -r "$source/$name" "$1/$name"; done
}

case ${1:-} in
source)
  git clone -q "file://$source" "$scratch/clone"
  (cd "$scratch/clone" && GOBIN="$scratch/bin" go install ./cmd/autosure)
  rm -rf "$scratch/clone"
  try "$scratch/bin"
  ;;
archive)
  mkdir "$scratch/archive"
  tar -xzf "$source"/dist/autosure_*_"$(go env GOHOSTOS)_$(go env GOHOSTARCH)".tar.gz -C "$scratch/archive" --strip-components 1
  test -f "$scratch/archive/man/autosure-run.1.gz"
  same_docs "$scratch/archive"
  try "$scratch/archive"
  ;;
deb)
  if dpkg-query -W autosure >/dev/null 2>&1; then
    echo "autosure is installed already, and this would remove it; use another machine" >&2
    exit 2
  fi
  installed=yes
  dpkg --install "$source"/dist/autosure_*_"$(dpkg --print-architecture)".deb
  dpkg --listfiles autosure | grep /usr/share/man/man1/autosure-run.1.gz
  bash -c '. /usr/share/bash-completion/completions/autosure && complete -p autosure'
  # A slim system's dpkg leaves /usr/share/doc out, so the package itself is read.
  dpkg-deb --extract "$source"/dist/autosure_*_"$(dpkg --print-architecture)".deb "$scratch/package"
  same_docs "$scratch/package/usr/share/doc/autosure"
  try /usr/bin
  ;;
*)
  echo "usage: $0 source|archive|deb" >&2
  exit 2
  ;;
esac
echo "The $1 installation works."
