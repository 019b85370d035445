package testnames

import "testing"

func TestCountsOfRealRunners(t *testing.T) {
	for want, files := range map[Count][]string{
		{Ran: 0}:             {"go.txt", "cargo-broken.txt"},
		{Ran: 6, Skipped: 1}: {"go-v.txt", "go-json.txt"},
		{Ran: 7, Skipped: 2}: {
			"pytest.txt", "pytest-v-colour.txt", "pytest-v-s.txt", "pytest-rA.txt", "pytest-xdist.txt",
		},
		{Ran: 7, Skipped: 1}: {"unittest.txt", "unittest-v.txt", "vitest.txt", "vitest-v.txt", "vitest-v-colour.txt"},
		{Ran: 8, Skipped: 1}: {"jest.txt", "jest-v.txt", "jest-v-colour.txt"},
		{Ran: 4, Skipped: 1}: {"cargo.txt", "cargo-q.txt", "cargo-nocapture-colour.txt"},
		{Ran: 3, Skipped: 1}: {"mocha.txt"},
		{Ran: 3}:             {"tape.txt"},
		{Ran: 2, Skipped: 2}: {"node-tap.txt", "node-spec.txt"},
	} {
		for _, file := range files {
			if got := CountIn(captured(t, file)); got != want {
				t.Errorf("%s: got %+v, want %+v", file, got, want)
			}
		}
	}
}

func TestTestsThatNeverFinishCountAsSkipped(t *testing.T) {
	const cargoResult = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
	const goPackage = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop/a\t0.1s\n"
	for output, want := range map[string]Count{
		"running 4 tests\n\nrunning 1 test\n" + cargoResult:          {Ran: 1, Skipped: 4},
		"collected 3 items\n\ntest_cart.py .":                        {Skipped: 3},
		"!!! _pytest.outcomes.Exit: enough !!!\n1 passed in 0.01s\n": {Ran: 1, Skipped: 1},
		goPackage + "ok  \tshop/b\t0.1s\n":                           {Ran: 1, Skipped: 1},
		"[INFO] Tests run: 5, Failures: 0, Errors: 0, Skipped: 2\n":  {Ran: 3, Skipped: 2},
		"3 files checked in 0.2s\n12 passed inspection\n":            {},
	} {
		if got := CountIn(output); got != want {
			t.Errorf("%q: got %+v, want %+v", output, got, want)
		}
	}
}
