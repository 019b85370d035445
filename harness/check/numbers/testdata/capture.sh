#!/bin/sh
# Captures the tools' output on the projects in projects.txtar. It needs go, hyperfine, pytest with pytest-benchmark
# and pytest-cov, cargo, a C++ compiler, a JDK, and:
#   $NODE_MODULES  a node_modules folder with vitest 4, jest, nyc and c8
#   $VITEST5       a node_modules folder with vitest 5
#   $CLASSPATH     JMH and its annotation processor
#   $CXXFLAGS      what finds Google Benchmark
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$here" && go run github.com/rogpeppe/go-internal/cmd/txtar-x -C "$work" projects.txtar)
ln -s "$NODE_MODULES" "$work/node_modules"
PATH=$NODE_MODULES/.bin:$PATH

# save NAME writes its input to this folder, without the paths of this machine.
save() { sed -E "s#$work#/shop#g; s#(\"host_name\": )\"[^\"]*\"#\\1\"\"#" >"$here/$1"; }

cd "$work/go" || exit
go test -run '^$' -bench . -benchmem -benchtime 1000x -count 3 ./cart | save go-logs.txt
go test -run '^$' -bench . -benchtime 1000x -v ./cart | save go-logs-v.txt
go test -run '^$' -bench Total -benchtime 1000x ./... | save go-packages.txt
go test -run '^$' -bench Total -benchtime 1000x -cpu 1,2 ./cart | save go-cpus.txt
go test -run '^$' -bench 'Total|Logs' -benchtime 1000x -json ./cart | save go-json.txt
{ go test -coverprofile cover.out ./... && go tool cover -func cover.out; } | save go-cover.txt

cd "$work/pytest" || exit
quick=--benchmark-max-time=0.02
pytest -q $quick | save pytest-benchmark.txt
pytest -q $quick -k save --color=yes --benchmark-columns=mean,ops | save pytest-benchmark-columns.txt
pytest -q --benchmark-disable --cov cart --cov-branch --cov-report term-missing | save coverage-py.txt
python -m timeit -n 100 'sum(range(1000))' | save timeit.txt
hyperfine -N -r 3 'sleep 0.01' 'sleep 0.02' 2>/dev/null | save hyperfine.txt
hyperfine -N -r 1 'sleep 0.01' | save hyperfine-once.txt

cd "$work/js" || exit
NO_COLOR=1 vitest bench --run 2>/dev/null | save vitest-bench.txt
FORCE_COLOR=1 vitest bench --run -t tax 2>/dev/null | save vitest-bench-colour.txt
jest --coverage --colors 2>/dev/null | save istanbul-jest.txt
c8 node use.js | save istanbul-c8.txt
nyc --reporter text-summary node use.js | save istanbul-summary.txt

cd "$work/js5" || exit
ln -s "$VITEST5" node_modules
NO_COLOR=1 node_modules/.bin/vitest bench --run 2>/dev/null | save vitest5-bench.txt

cd "$work/jmh" || exit
javac -d . shop/Cart.java
jmh="org.openjdk.jmh.Main -f 1 -wi 1 -w 20ms -r 20ms"
java -cp ".:$CLASSPATH" $jmh -i 3 | save jmh.txt
java -cp ".:$CLASSPATH" -Duser.language=de $jmh -i 1 -prof gc -p size=10 total | save jmh-german-gc.txt

cd "$work/cpp" || exit
c++ -O1 cart.cc -o cart $CXXFLAGS -lbenchmark
./cart --benchmark_min_time=0.01s 2>/dev/null | save google-benchmark.txt
./cart --benchmark_min_time=0.01s --benchmark_repetitions=3 --benchmark_counters_tabular --benchmark_color=true \
	2>/dev/null | save google-benchmark-repeated.txt
./cart --benchmark_min_time=0.01s --benchmark_format=json 2>/dev/null | save google-benchmark-json.txt

cd "$work/libtest" || exit
RUSTC_BOOTSTRAP=1 rustc -O --test cart.rs && ./cart --bench | save libtest.txt

cd "$work/criterion" || exit
criterion() { cargo bench --bench cart -- --warm-up-time 1 --measurement-time 1 --nresamples 2000; }
criterion >/dev/null # the second run also prints the change
criterion | save criterion.txt
