# Builds the archives and the Debian packages into dist/. See docs/start.md.
version: 2
project_name: autosure

before:
  hooks:
    - go test ./cmd/autosure -count=1 -run ^TestManual$ -manual ../../build
    - sh -c "gzip -9n build/man/*.1"

builds:
  - main: ./cmd/autosure
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - examples
      - {src: build/man/*, dst: man}
      - {src: build/completions/*, dst: completions}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The autosure authors <autosure@example.invalid>
    description: |-
      Run coding agents unattended, and keep or revert each change on evidence
      Each round of an agent's work is judged by your tests or your metric, and recorded in git.
    license: MIT
    section: devel
    priority: optional
    dependencies: ["git (>= 1:2.34)"]
    contents:
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/autosure.bash, dst: /usr/share/bash-completion/completions/autosure}
      - {src: build/completions/_autosure, dst: /usr/share/zsh/vendor-completions/_autosure}
      - {src: build/completions/autosure.fish, dst: /usr/share/fish/vendor_completions.d/autosure.fish}
      # These lie as they do in the source, so that their links hold.
      - {src: "*.md", dst: /usr/share/doc/autosure/}
      - {src: docs, dst: /usr/share/doc/autosure/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/autosure/examples, type: tree}
      - {src: LICENSE, dst: /usr/share/doc/autosure/copyright}

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# The module path names no published repository yet, so nothing is uploaded.
release:
  disable: true
