# A tag such as v0.2.0 builds the command and the Python wheel on each platform, runs both, and attaches
# them to a draft release. Started by hand, it only builds and runs them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: rbfnet-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default stable

      - name: Build and run the command
        run: |
          cargo install --locked --path crates/rbfnet-cli --features parquet --root installed
          installed/bin/rbfnet demo sine
          mkdir dist
          mv installed/bin "$NAME"
          cp README.md LICENSE-* "$NAME"
          tar -czf "dist/$NAME.tar.gz" "$NAME"

      # On Linux this builds in a manylinux container. One wheel serves Python 3.11 and later.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          target: ${{ matrix.target }}
          manylinux: "2_28"
      - name: Run the wheel
        run: |
          python -m pip install dist/*.whl pytest
          python -m pytest tests/python/test_docs.py -k README

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
