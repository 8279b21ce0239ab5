# Runs every test, with the long builds and large downloads. One job could not hold them all.
name: nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  full:
    strategy:
      fail-fast: false
      matrix:
        piece: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    runs-on: ubuntu-24.04
    container:
      image: golang:1.26-bookworm
      # Tests mount file systems in namespaces of their own, which Docker's defaults forbid.
      options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined --security-opt seccomp=unconfined
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/local/.ghcup:/unused/ghcup
    steps:
      - name: Make room on the disk
        if: runner.environment == 'github-hosted'
        run: find /unused -mindepth 2 -delete
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run go tool mage test:full
        env:
          GGMLPACK_TEST_PIECE: ${{ matrix.piece }}/${{ strategy.job-total }}
