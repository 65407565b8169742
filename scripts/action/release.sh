#!/usr/bin/env bash
# Builds one release binary and uploads it with its checksum, under the name that download.sh expects.
set -euo pipefail

if ! grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml; then
  echo "the tag $GITHUB_REF_NAME is not the version in Cargo.toml" >&2
  exit 1
fi
scripts/build-release "$TARGET"
suffix=
if [[ $ASSET == *.exe ]]; then suffix=.exe; fi
cp "target/$TARGET/release/modclash$suffix" "$ASSET"
if command -v sha256sum >/dev/null; then sha256sum "$ASSET"; else shasum -a 256 "$ASSET"; fi >"$ASSET.sha256"
gh release upload "$GITHUB_REF_NAME" "$ASSET" "$ASSET.sha256" --clobber
