#!/usr/bin/env bash
# What the steps of the Action share.

# The message must not hold text that others can influence.
fail() {
  echo "::error title=modclash::$1"
  exit 2
}

output() {
  if [[ $2 == *[$'\r\n']* ]]; then fail "The value for $1 has a line break."; fi
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1; }

# A container may lack the C library that a binary was built for.
runs() { "$1" --version >/dev/null 2>&1; }

# shellcheck disable=SC2034
suffix=$(if [ "$RUNNER_OS" = Windows ]; then echo .exe; fi)
