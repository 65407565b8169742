#!/usr/bin/env bash
# Runs modclash once, and hands its reports to GitHub.
set -euo pipefail
scripts=$GITHUB_ACTION_PATH/scripts/action
# shellcheck source=scripts/action/lib.sh
. "$scripts/lib.sh"
reports=$(mktemp -d "$RUNNER_TEMP/modclash-report.XXXXXX")

# Shows text that others can influence, such as a branch name, without letting it act as a command.
fail_with() {
  local token
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(cat "$1")" "$token"
  fail "modclash could not do its job. The log says why."
}

case $INPUT_UPGRADE in
  '')
    base=$(bash "$scripts/base.sh" 2>"$reports/errors") || fail_with "$reports/errors"
    if [ -n "$base" ]; then arguments=(diff --base "$base"); else arguments=(check); fi
    ;;
  newest) arguments=(upgrade --write) ;;
  security) arguments=(upgrade --security --write) ;;
  *) fail "The input 'upgrade' has to be newest or security, or empty." ;;
esac
# The SARIF of a written upgrade would close alerts that the commit still has.
if [ -n "$INPUT_UPGRADE" ] && [ -n "$INPUT_SARIF_FILE$INPUT_BASE" ]; then
  fail "The input 'upgrade' does not go with 'sarif-file' or 'base'."
fi
arguments+=(-C "${INPUT_FOLDER:-.}" --fail-on "$INPUT_FAIL_ON" --format github)
arguments+=(--also "json=$reports/report.json" --also "markdown=$reports/report.md")
if [ "$INPUT_RECURSIVE" = true ]; then arguments+=(--recursive); fi
if [ -n "$INPUT_SARIF_FILE" ]; then arguments+=(--also "sarif=$INPUT_SARIF_FILE"); fi
read -r -d '' -a more <<<"$INPUT_ARGS" || true
if [ -n "$NEWER_GO" ]; then
  PATH=$(cd "$NEWER_GO" && pwd):$PATH
  unset GOROOT
fi

status=0
env -u INPUT_TOKEN "$BINARY_FOLDER/modclash" "${arguments[@]}" ${more[@]+"${more[@]}"} 2>"$reports/errors" || status=$?
if [ ! -s "$reports/report.md" ] || [ -s "$reports/errors" ]; then fail_with "$reports/errors"; fi

cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
# Containers often lack jq. The reports have one value on a line, and a list that is not empty opens at its end.
has_any() { if grep -q "^ *\"$1\": \[\$" "$reports/report.json"; then echo true; else echo false; fi; }
for name in errors warnings notes; do
  output "$name" "$(sed -n "/^  \"summary\": {/,/}/s/.*\"$name\": \([0-9]*\).*/\1/p" "$reports/report.json")"
done
output report "$reports/report.json"
output markdown "$reports/report.md"
output changed "$(has_any written)"
output type-checked "$(has_any type_checked)"
if [ -n "$INPUT_SARIF_FILE" ] && grep -q '^ *"executionSuccessful": true' -- "$INPUT_SARIF_FILE"; then
  output sarif "$INPUT_SARIF_FILE"
fi
if [ "$INPUT_COMMENT" = true ]; then bash "$scripts/comment.sh" "$reports"; fi
# An upgrade that falls short has status 1 whatever --fail-on says.
if [ "$INPUT_FAIL_ON" = never ] && [ "$status" = 1 ]; then exit 0; fi
exit "$status"
