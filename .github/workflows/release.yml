# Builds a wheel and a plain binary for each system. A tag also gets a draft release that holds them.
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
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # On Linux it builds in a container with an old glibc, so that the binary runs on older systems.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --strip --out wheels

      - name: Take the binary out of the wheel, and start it
        id: built
        run: |
          wheel=$(echo wheels/*.whl)
          echo "wheel=./$wheel" >> "$GITHUB_OUTPUT"
          mkdir dist binary
          cp "$wheel" dist
          cp LICENSE-* binary
          unzip -j "$wheel" '*/scripts/leakgauge*' -d binary
          binary/leakgauge --version
          tar -czf "dist/leakgauge-$TARGET.tar.gz" -C binary .
        env:
          TARGET: ${{ matrix.target }}

      - name: Audit the demo with the action and that wheel
        id: demo
        uses: ./
        continue-on-error: true # The demo leaks.
        with:
          package: ${{ steps.built.outputs.wheel }}
          config: src/cli/demo/leakgauge.toml
          args: --prompt src/cli/demo/prompt.txt --probes src/cli/demo/probes.txt

      - name: The leak was found
        run: test "$VERDICT" = leak
        env:
          VERDICT: ${{ steps.demo.outputs.verdict }}

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true

      - run: |
          cd dist
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./* ../SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
