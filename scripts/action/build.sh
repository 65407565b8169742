#!/usr/bin/env bash
# Builds modclash from the Action's own source, unless the cache has brought the binary back.
set -euo pipefail

suffix=
if [ "$RUNNER_OS" = Windows ]; then suffix=.exe; fi
if [ ! -x "$BINARY_FOLDER/modclash$suffix" ]; then
  cd "$GITHUB_ACTION_PATH"
  cargo build --release --locked --target-dir "$RUNNER_TEMP/modclash-build"
  cp "$RUNNER_TEMP/modclash-build/release/modclash$suffix" "$BINARY_FOLDER/"
fi
