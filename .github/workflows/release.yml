name: release
on:
  push:
    tags: ["v*.*.*"]
permissions:
  contents: write
defaults:
  run:
    shell: bash
env:
  GH_TOKEN: ${{ github.token }}
  GH_REPO: ${{ github.repository }}
jobs:
  draft:
    runs-on: ubuntu-latest
    steps:
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
  build:
    needs: draft
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, asset: modclash-Linux-X64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, asset: modclash-Linux-ARM64 }
          - { runner: macos-latest, target: x86_64-apple-darwin, asset: modclash-macOS-X64 }
          - { runner: macos-latest, target: aarch64-apple-darwin, asset: modclash-macOS-ARM64 }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, asset: modclash-Windows-X64.exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
      - env:
          TARGET: ${{ matrix.target }}
          ASSET: ${{ matrix.asset }}
        run: bash scripts/action/release.sh
  publish:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false
