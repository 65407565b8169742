#!/usr/bin/env bash
# Finds the commit to compare with, if the event has one, and fetches enough history to reach the merge base.
set -euo pipefail
# shellcheck source=scripts/action/lib.sh
. "$GITHUB_ACTION_PATH/scripts/action/lib.sh"

# git's messages can hold the name of a branch.
errors=$(mktemp "$RUNNER_TEMP/modclash-errors.XXXXXX")
exec 2>"$errors"
trap '[ $? = 0 ] || fail_with "$errors"' EXIT

base=$INPUT_BASE
case $GITHUB_EVENT_NAME in
  pull_request | pull_request_target | merge_group | push) base=${base:-$EVENT_BASE} ;;
esac
# A push that creates a branch has a base of zeros.
if [[ $base =~ ^0*$ ]]; then exit 0; fi
if [[ $base == -* ]]; then
  echo "the base must not start with a dash" >&2
  exit 2
fi

if ! CDPATH='' cd -- "${INPUT_FOLDER:-.}" || ! git rev-parse --git-dir >/dev/null; then
  echo "the input 'folder' has to lie in a checkout; after a checkout with 'path', it starts with that path" >&2
  exit 2
fi

# A pull request is checked out merged into its base branch, which may have moved on since the event.
# A shallow clone hides the parents from everything but the commit's own text.
read -r -d '' first second < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p') || true
if [ -z "$INPUT_BASE" ] && [ -n "$second" ] && [ "$second" = "$PULL_HEAD" ]; then base=$first; fi

# A checkout without stored credentials needs the token. The environment keeps it off the command line.
if [ -n "$INPUT_TOKEN" ] && ! git config --get-regexp '^http\..*extraheader$' >/dev/null; then
  index=${GIT_CONFIG_COUNT:-0}
  export GIT_CONFIG_COUNT=$((index + 1))
  export "GIT_CONFIG_KEY_$index=http.$GITHUB_SERVER_URL/.extraheader"
  export "GIT_CONFIG_VALUE_$index=$(basic_authorization "$INPUT_TOKEN")"
fi

fetch() { git fetch --quiet --no-tags --no-recurse-submodules "$@" >&2; }
is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }
resolve() { git rev-parse --verify --quiet "$1^{commit}"; }

if ! commit=$(resolve "$base"); then
  depth=()
  if is_shallow; then depth=(--depth=1); fi
  if ! fetch ${depth[@]+"${depth[@]}"} origin "${base#origin/}"; then
    # A forced push can leave the old commit unreachable.
    if [ -z "$INPUT_BASE" ] && [ "$GITHUB_EVENT_NAME" = push ]; then exit 0; fi
    echo "the base could not be fetched" >&2
    exit 2
  fi
  commit=$(resolve FETCH_HEAD)
fi
for deepen in --deepen=2 --deepen=100 --unshallow; do
  if git merge-base "$commit" HEAD >/dev/null || ! is_shallow; then break; fi
  fetch "$deepen" origin "$commit" "$(git rev-parse HEAD)"
done
output commit "$commit"
