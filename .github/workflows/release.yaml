name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundles:
    uses: ./.github/workflows/bundles.yaml
    with:
      ggmlpack: ./cmd/ggmlpack
      # These need no vendor's runtime, so publishing them binds the project to no vendor's licence.
      selectors: linux-x64/cpu linux-x64/vulkan
    secrets:
      sign-key: ${{ secrets.SIGN_KEY }}
      sign-password: ${{ secrets.SIGN_PASSWORD }}

  command:
    needs: bundles
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          # GoReleaser needs a newer patch release than the command does.
          go-version: stable
      - uses: actions/download-artifact@v7
        with:
          name: ${{ needs.bundles.outputs.artifact }}
          path: dist
      - run: go tool -modfile=tools/goreleaser.mod goreleaser release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/attest-build-provenance@v4
        with:
          subject-checksums: packages/goreleaser/checksums.txt
