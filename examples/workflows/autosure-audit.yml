# Fails a pull request in which a learned skill differs from the version that was tested.
# Copy it to .github/workflows/ (or .gitea/workflows/), and make "audit" a required check.
name: autosure audit

# There is no paths filter: a required check that is skipped by one stays pending for ever.
on:
  pull_request:

permissions:
  contents: read

env:
  # Fill these in: the address of a git repository that holds autosure's source, and a tag or branch there.
  SOURCE: ""
  SOURCE_REF: main

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: Install autosure
        run: |
          git clone --depth 1 --branch "$SOURCE_REF" "${SOURCE:?set it at the top of this workflow}" "$RUNNER_TEMP/autosure"
          go -C "$RUNNER_TEMP/autosure" install ./cmd/autosure
      - name: Compare the registry with the published skills
        run: autosure audit
