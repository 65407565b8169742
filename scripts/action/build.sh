#!/usr/bin/env bash
# Builds modclash from the Action's own source, unless the cache has brought the binary back.
set -euo pipefail
# shellcheck source=scripts/action/lib.sh
. "$GITHUB_ACTION_PATH/scripts/action/lib.sh"

if runs "$BINARY_FOLDER/modclash$suffix"; then exit 0; fi
if ! command -v cargo >/dev/null; then
  fail "Building modclash takes Rust, which is not installed. The step before says why no release binary was used."
fi
cd "$GITHUB_ACTION_PATH"
cargo build --release --locked --target-dir "$RUNNER_TEMP/modclash-build"
cp "$RUNNER_TEMP/modclash-build/release/modclash$suffix" "$BINARY_FOLDER/"
output built true
