name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Allow user namespaces, which Shadow and Codex's own sandbox need
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: go vet ./...
      - run: go test -timeout 20m ./...
      - name: Claude Code and Codex against the scripted model
        if: ${{ !cancelled() }}
        env:
          TOOLS: ${{ runner.temp }}/tools
        run: |
          bash .ci/install.d/agents.sh
          go test -tags outside -run '^TestOutside' ./harness/agent
