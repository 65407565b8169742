#!/usr/bin/env bash
# What the steps of the Action share.

# The message must not hold text that others can influence.
fail() {
  echo "::error title=modclash::$1"
  exit 2
}

# Shows text that others can influence, such as a branch name, without letting it act as a command.
show() {
  local token
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(cat "$1")" "$token"
}

fail_with() {
  show "$1"
  fail "modclash could not do its job. The log says why."
}

basic_authorization() { printf 'AUTHORIZATION: basic %s\n' "$(printf 'x-access-token:%s' "$1" | base64 | tr -d '\n')"; }

output() {
  if [[ $2 == *[$'\r\n']* ]]; then fail "The value for $1 has a line break."; fi
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1; }

# A binary that was built on one runner may lack its C library on the next.
runs() { "$1" --version >/dev/null 2>&1; }

# shellcheck disable=SC2034
suffix=$(if [ "$RUNNER_OS" = Windows ]; then echo .exe; fi)
