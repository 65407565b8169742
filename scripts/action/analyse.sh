#!/usr/bin/env bash
# Runs modclash once, and hands its reports to GitHub.
set -euo pipefail
scripts=$GITHUB_ACTION_PATH/scripts/action
reports=$(mktemp -d "$RUNNER_TEMP/modclash-report.XXXXXX")

# Shows text that others can influence, such as a branch name, without letting it act as a command.
fail_with() {
  local token
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(cat "$1")" "$token"
  echo "::error title=modclash::modclash could not do its job. The log says why."
  exit 2
}

base=$(bash "$scripts/base.sh" 2>"$reports/errors") || fail_with "$reports/errors"
if [ -n "$base" ]; then arguments=(diff --base "$base"); else arguments=(check); fi
arguments+=(-C "${INPUT_FOLDER:-.}" --fail-on "$INPUT_FAIL_ON" --format github)
arguments+=(--also "json=$reports/report.json" --also "markdown=$reports/report.md")
if [ "$INPUT_RECURSIVE" = true ]; then arguments+=(--recursive); fi
if [ -n "$INPUT_SARIF_FILE" ]; then arguments+=(--also "sarif=$INPUT_SARIF_FILE"); fi
read -r -d '' -a more <<<"$INPUT_ARGS" || true

status=0
env -u INPUT_TOKEN "$BINARY_FOLDER/modclash" "${arguments[@]}" ${more[@]+"${more[@]}"} 2>"$reports/errors" || status=$?
if [ ! -s "$reports/report.md" ] || [ -s "$reports/errors" ]; then fail_with "$reports/errors"; fi

cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
{
  jq -r '.summary | "errors=\(.errors)", "warnings=\(.warnings)", "notes=\(.notes)"' "$reports/report.json" | tr -d '\r'
  printf 'report=%s\nmarkdown=%s\n' "$reports/report.json" "$reports/report.md"
} >>"$GITHUB_OUTPUT"
if [ "$INPUT_COMMENT" = true ]; then bash "$scripts/comment.sh" "$reports"; fi
exit "$status"
