# A tag publishes a release. A run by hand stops short of that, and keeps the files as its artifacts.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  source:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" core_rs/Cargo.toml ||
            { echo "::error::core_rs/Cargo.toml has another version than the tag."; exit 1; }
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          command: sdist
          args: --out dist
      - run: packaging/fetch-qt-source
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: source
          path: dist
          if-no-files-found: error

  wheel:
    strategy:
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          args: --release --out dist
          manylinux: "2_28"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheel-${{ runner.os }}
          path: dist
          if-no-files-found: error

  installers:
    needs: wheel
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    # What is compiled or copied on a newer Linux would need a newer C library than the app promises to.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'debian:12' || '' }}
    timeout-minutes: 180
    steps:
      - name: Install what the actions need
        if: runner.os == 'Linux'
        run: apt-get update -qq && apt-get install -qq -y bzip2 ca-certificates git
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        if: runner.os != 'Linux'
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: wheel-${{ runner.os }}
          path: wheel
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      # A step of its own, so that no dependency's build script runs beside the secrets.
      - name: Set up
        run: packaging/build --help
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: packaging/build --wheel wheel/*.whl
      - name: Build and sign for Windows
        if: runner.os == 'Windows'
        run: packaging/build --wheel wheel/*.whl
        env:
          WINDOWS_CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          WINDOWS_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          WINDOWS_SIGN_COMMAND: ${{ secrets.WINDOWS_SIGN_COMMAND }}
      - name: Build, sign and notarise for macOS
        if: runner.os == 'macOS'
        run: packaging/build --wheel wheel/*.whl
        env:
          APPLE_API_ISSUER: ${{ secrets.APPLE_API_ISSUER }}
          APPLE_API_KEY: ${{ secrets.APPLE_API_KEY }}
          APPLE_API_KEY_ID: ${{ secrets.APPLE_API_KEY_ID }}
          MACOS_CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          MACOS_CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: installers-${{ runner.os }}
          path: dist/supervisor-studio-*
          compression-level: 0
          if-no-files-found: error

  # On fresh machines, where nothing of the build can stand in for a missing part.
  try:
    needs: installers
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: installers-${{ runner.os }}
          path: dist
      - name: Install and try on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq -y debian-archive-keyring
          sudo packaging/check-linux
      - name: Install and try on Windows
        if: runner.os == 'Windows'
        run: python packaging/windows/check.py dist/*-setup.exe
      - name: Install and try on macOS
        if: runner.os == 'macOS'
        run: packaging/macos/check dist/*.dmg

  publish:
    if: github.event_name == 'push'
    needs: [test, source, try]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: Publish, with checksums
        working-directory: dist
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* ../SHA256SUMS --verify-tag --generate-notes \
            --title "Supervisor Studio ${GITHUB_REF_NAME#v}" \
            --notes "Download the file for your system: -setup.exe for Windows, .dmg for macOS, .deb or .run for Linux.

          The -licences.txt files name the works that the app holds. Qt is used under the LGPL, and the
          -everywhere-src- files are its source."
