#!/bin/sh
# Captures the runners' output on the projects in projects.txtar. It needs go, pytest with pytest-xdist, python,
# cargo, and a node_modules folder with jest, jest-junit, vitest, mocha and tape, named by $NODE_MODULES.
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$here" && go run github.com/rogpeppe/go-internal/cmd/txtar-x -C "$work" projects.txtar)
ln -s "$NODE_MODULES" "$work/node_modules"
PATH=$NODE_MODULES/.bin:$PATH

# save NAME writes its input to this folder, without the paths of this machine.
save() {
	sed -E "s#$work#/shop#g; s#[^ (\"]*/(node_modules|lib/python|bin/python)#/\\1#g; s# hostname=\"[^\"]*\"##g" >"$here/$1"
}

cd "$work/go" || exit
go test -count=1 -timeout 1s ./... 2>&1 | save go.txt
go test -count=1 -timeout 1s -v ./... 2>&1 | save go-v.txt
go test -count=1 -timeout 1s -json ./... 2>&1 | save go-json.txt

cd "$work/pytest" || exit
all=--continue-on-collection-errors
pytest $all --junitxml=report.xml | save pytest.txt
save pytest.xml <report.xml
pytest $all -v --color=yes | save pytest-v-colour.txt
pytest $all -v -s | save pytest-v-s.txt
pytest $all -q -rA | save pytest-rA.txt
pytest $all -v -n 1 | save pytest-xdist.txt

cd "$work/unittest" || exit
python -m unittest 2>&1 | save unittest.txt
python -m unittest -v 2>&1 | save unittest-v.txt

cd "$work/jest" || exit
jest -i --reporters=default --reporters=jest-junit 2>&1 | save jest.txt
save jest.xml <junit.xml
jest -i --verbose 2>&1 | save jest-v.txt
jest -i --verbose --colors 2>&1 | save jest-v-colour.txt

cd "$work/vitest" || exit
NO_COLOR=1 vitest run --reporter=default --reporter=junit --outputFile=report.xml 2>&1 | save vitest.txt
save vitest.xml <report.xml
NO_COLOR=1 vitest run --reporter=verbose 2>&1 | save vitest-v.txt
FORCE_COLOR=1 vitest run --reporter=verbose 2>&1 | save vitest-v-colour.txt

cd "$work/node" || exit
mocha mocha.js 2>&1 | save mocha.txt
tape tape.js 2>&1 | save tape.txt
node --test --test-reporter=tap cart.test.js exits.test.js 2>&1 | save node-tap.txt
node --test --test-reporter=spec cart.test.js exits.test.js 2>&1 | save node-spec.txt

cd "$work/cargo" || exit
cargo test --no-fail-fast 2>&1 | save cargo.txt
cargo test --no-fail-fast -q 2>&1 | save cargo-q.txt
cargo test --no-fail-fast --color always -- --color always --nocapture --test-threads 1 2>&1 | save cargo-nocapture-colour.txt
echo 'fn broken() { missing() }' >>src/lib.rs
cargo test 2>&1 | save cargo-broken.txt
