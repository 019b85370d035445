# Continues one autosure run each night, and opens or updates its pull request.
# Copy it to .github/workflows/ (or .gitea/workflows/), and see docs/unattended.md for the set-up.
name: autosure nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

env:
  # Fill these in: the address of a git repository that holds autosure's source, and a tag or branch there.
  SOURCE: ""
  SOURCE_REF: main

jobs:
  continue:
    runs-on: ubuntu-latest
    if: vars.AUTOSURE_RUN != ''
    # Longer than --for below, so that the last checks and the push fit.
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: Install autosure and the agent
        run: |
          git clone --depth 1 --branch "$SOURCE_REF" "${SOURCE:?set it at the top of this workflow}" "$RUNNER_TEMP/autosure"
          go -C "$RUNNER_TEMP/autosure" install ./cmd/autosure
          npm install --global @anthropic-ai/claude-code
      # Install here whatever else the run's checks need.
      - name: Work on the run
        env:
          RUN: ${{ vars.AUTOSURE_RUN }}
          # Only a person who starts the job by hand revives a run that was stopped or has ended.
          REVIVE: ${{ github.event_name == 'workflow_dispatch' }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: exec autosure ci "$RUN" --for 4h --pr --revive="$REVIVE"
      - name: Keep the work that could not be pushed
        # Whoever can read the repository can download this, also if the remote refused it for a secret that autosure
        # missed. In a public repository, remove the second condition only if you accept that.
        if: always() && github.event.repository.private
        uses: actions/upload-artifact@v4 # On Gitea and Forgejo, use v3.
        with:
          name: unpushed
          path: .git/autosure-unpushed.bundle
          include-hidden-files: true
          if-no-files-found: ignore
