name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: test-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - name: Check everything
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test the core and the app
        if: runner.os != 'Linux'
        # UTF-8 is for the tests' own files. The app's processes must do without it.
        run: |
          root=$PWD
          . scripts/setup.sh
          set_up --extra dev
          cargo test --locked --manifest-path core_rs/Cargo.toml --package studio-engine --test engine
          python -X utf8 -m pytest --numprocesses auto --dist loadfile -m "not inference" --basetemp "$RUNNER_TEMP/t"
