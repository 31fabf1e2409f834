# Builds and tests a wheel and a binary for each platform. A version tag puts them in a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container's glibc, 2.28, is the oldest that the results need.
          - { runner: ubuntu-24.04, container: "almalinux:8", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "almalinux:8", target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      PACKAGE: gradebox-${{ matrix.target }}
    steps:
      - if: runner.os == 'Linux'
        run: |
          dnf install --assumeyes gcc git gzip python3.12-pip tar
          ln --symbolic /usr/bin/python3.12 /usr/local/bin/python3
      - if: runner.os == 'macOS'
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - name: Build and test the wheel
        run: .ci/python dist
      - name: Build and test the binary
        run: |
          cargo build --release --locked
          mkdir "$PACKAGE"
          cp target/release/gradebox LICENSE README.md "$PACKAGE"
          "$PACKAGE/gradebox" run examples/arithmetic.py examples/arithmetic.jsonl
          tar -czf "dist/$PACKAGE.tar.gz" "$PACKAGE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # The tag must be the version that was built.
          ls gradebox-"${GITHUB_REF_NAME#v}"-*.whl
          sha256sum gradebox-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes gradebox-* SHA256SUMS
