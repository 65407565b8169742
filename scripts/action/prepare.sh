#!/usr/bin/env bash
# Makes git accept the checkout, finds a Go that modclash can use, says whether tests will run, and names the cache.
set -euo pipefail
# shellcheck source=scripts/action/lib.sh
. "$GITHUB_ACTION_PATH/scripts/action/lib.sh"
folder=${INPUT_FOLDER:-.}

# In a container the checkout belongs to another user. Older releases of git take this setting only from a file.
refusal=$(LC_ALL=C git -C "$folder" rev-parse --git-dir 2>&1) || true
if [[ $refusal == *safe.directory* ]]; then
  root=$(CDPATH='' cd -- "$folder" && pwd -P)
  while [ ! -e "$root/.git" ] && [ -n "$root" ]; do root=${root%/*}; done
  git config --global --add safe.directory "$root"
fi

# setup-go installs the release on the go line, however old. A runner comes with newer ones.
release_of() { (cd "$RUNNER_TEMP" && env -u GOROOT GOTOOLCHAIN=local "$1" version 2>/dev/null) || true; }
minor_of() { if [[ $1 =~ go1\.([0-9]+) ]]; then echo "${BASH_REMATCH[1]}"; else echo 0; fi; }
release=$(release_of go)
newer=
if [ "$(minor_of "$release")" -lt 21 ]; then
  for bin in "${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}"/go/*/*/bin; do
    other=$(release_of "$bin/go")
    if [ "$(minor_of "$other")" -gt "$(minor_of "$release")" ]; then release=$other newer=$bin; fi
  done
  if [ "$(minor_of "$release")" -lt 21 ]; then
    fail "modclash needs Go 1.21 or later, whatever the project's go line says. Run actions/setup-go with 'go-version: stable' first."
  fi
fi
output go "$newer"

runs_tests=false
if [ "${INPUT_TEST:-false}" != false ] || [[ $INPUT_ARGS =~ (^|[[:space:]])--test ]]; then runs_tests=true; fi
output runs-tests "$runs_tests"

# Jobs that check different things have different entries, and each change of a module file makes a new one.
job=$(printf '%s\n' "$ACTION_SOURCE" "$release" "$folder" "$INPUT_RECURSIVE" "$INPUT_UPGRADE" "$INPUT_TEST" "$INPUT_REPAIR" "$INPUT_ARGS" | sha256)
modules=$({ git -C "$folder" ls-files --stage -- '*go.mod' '*go.sum' '*go.work' 2>/dev/null || true; } | sha256)
prefix=modclash-cache-$RUNNER_OS-$RUNNER_ARCH-${job:0:16}-
output prefix "$prefix"
key=$prefix${modules:0:16}
# An upgrade reads the releases that have come out since, also where the last one was never merged.
if [ -n "$INPUT_UPGRADE" ]; then key+=-$(date -u +%F); fi
output key "$key"
output cache "${MODCLASH_CACHE:-$RUNNER_TEMP/modclash-cache}"
