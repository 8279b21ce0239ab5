version: 2
project_name: ggmlpack

# GoReleaser empties this folder, and its default, dist, holds the bundles.
dist: packages/goreleaser

before:
  hooks:
    # Audits the release in dist and writes its archives there.
    - go run ./cmd/ggmlpack publish dist packages/goreleaser/unused --dry-run

builds:
  - main: ./cmd/ggmlpack
    env: [CGO_ENABLED=0]
    goos: [linux, windows, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/ggmlpack/ggmlpack/internal/cli.releaseVersion={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: &fixed
      owner: root
      group: root
      mtime: "{{ .CommitDate }}"
    files:
      - { src: LICENSE, info: *fixed }
      - { src: "README*", info: *fixed }
      - { src: "docs/*", info: *fixed }

checksum:
  name_template: checksums.txt
  extra_files: &bundles
    - glob: ./dist/[!.]*

release:
  github:
    owner: ggmlpack
    name: ggmlpack
  extra_files: *bundles
