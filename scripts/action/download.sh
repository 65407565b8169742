#!/usr/bin/env bash
# Fetches the release binary, if the Action is used at the tag of a release that has one.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1; }

version=v$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
source=$(find Cargo.toml Cargo.lock src docs/rules -type f | LC_ALL=C sort | xargs cat | sha256)
folder=$RUNNER_TEMP/modclash-${source:0:16}
mkdir -p "$folder"
printf 'folder=%s\nsource=%s\n' "$folder" "$source" >>"$GITHUB_OUTPUT"

# At a branch or a commit, the source may be ahead of the release that has the same number.
case $version in "$ACTION_REF" | "$ACTION_REF".*) ;; *) exit 0 ;; esac

suffix=
if [ "$RUNNER_OS" = Windows ]; then suffix=.exe; fi
asset=modclash-$RUNNER_OS-$RUNNER_ARCH$suffix
address=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$version/$asset
fetch() { curl --fail --silent --location --retry 2 --max-time 120 --output "$folder/$2" "$1"; }
if ! fetch "$address" download || ! fetch "$address.sha256" checksum; then
  echo "There is no release binary $asset of $version, so modclash is built from its source."
  exit 0
fi
if [ "$(sha256 <"$folder/download")" != "$(cut -d' ' -f1 "$folder/checksum")" ]; then
  rm "$folder/download"
  echo "::error title=modclash::The release binary $asset does not match its checksum."
  exit 2
fi
chmod +x "$folder/download"
mv "$folder/download" "$folder/modclash$suffix"
echo "found=true" >>"$GITHUB_OUTPUT"
