version: "2"
run:
  build-tags: [outside, allagents]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, funlen, gocritic, lll, misspell, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    funlen: {lines: 70, statements: 50}
    lll: {line-length: 120, tab-width: 4}
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard: {rules: "${base-path}/internal/ruleguard/rules.go", failOn: all}
    misspell: {mode: restricted}
    nolintlint: {require-explanation: true, require-specific: true}
    forbidigo:
      forbid:
        - pattern: ^any$
          msg: use a precise type
        - pattern: ^fmt\.Print(f|ln)?$
          msg: write to the command's own output, so that --json stays one document
    depguard:
      rules:
        go-git:
          files: ["!**/state/git/**"]
          deny:
            - {pkg: github.com/go-git/go-git, desc: use state/git}
        lower-layers:
          files: ["**/state/**", "**/templates/**"]
          deny:
            - {pkg: github.com/autosure/autosure/harness, desc: "imports point down: cmd, harness, then state and templates"}
        product:
          files: ["**/cmd/**", "**/harness/**", "**/state/**", "!$test"]
          deny:
            - {pkg: github.com/autosure/autosure/internal, desc: internal holds helpers for tests only}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [funlen]}
      - {source: "`.*\\bhelp:\"", linters: [lll]} # a struct tag cannot be wrapped
      - {source: "[\\[ ][A-Z]\\w* any\\]", linters: [forbidigo]} # a type parameter keeps its precise type
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
