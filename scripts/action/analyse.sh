#!/usr/bin/env bash
# Runs modclash, and hands its reports to GitHub.
set -euo pipefail
scripts=$GITHUB_ACTION_PATH/scripts/action
# shellcheck source=scripts/action/lib.sh
. "$scripts/lib.sh"
reports=$(mktemp -d "$RUNNER_TEMP/modclash-report.XXXXXX")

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

# Containers often lack jq. The reports have one value on a line, and a list that is not empty opens at its end.
has_any() { if grep -qs "^ *\"$1\": \[\$" "${@:2}"; then echo true; else echo false; fi; }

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
scope=(-C "${INPUT_FOLDER:-.}")
if [ "$INPUT_RECURSIVE" = true ]; then scope+=(--recursive); fi
arguments+=(--fail-on "$INPUT_FAIL_ON" --format github)
arguments+=(--also "json=$reports/report.json" --also "markdown=$reports/report.md")
if [ -n "$INPUT_SARIF_FILE" ]; then arguments+=(--also "sarif=$INPUT_SARIF_FILE"); fi
read -r -d '' -a more <<<"$INPUT_ARGS" || true
if [ -n "$NEWER_GO" ]; then
  PATH=$(cd "$NEWER_GO" && pwd):$PATH
  unset GOROOT
fi

modclash() { env -u INPUT_TOKEN "$BINARY_FOLDER/modclash" "$@" "${scope[@]}" ${more[@]+"${more[@]}"}; }

# Most pushes need no type check, but pull requests start from the cache that a push saves. This run has no say in
# the result, and comes first so that the real one overwrites any file that `args` names.
if [ "$INPUT_CACHE" = true ] && [ "$CACHE_HIT" != true ] && [ "$GITHUB_EVENT_NAME" = push ] && [ "${arguments[0]}" = diff ]; then
  fill=(check --also "json=$reports/filled.json")
  if [[ $INPUT_ARGS != *--no-fixes* ]]; then fill+=(--no-fixes); fi
  modclash "${fill[@]}" >/dev/null 2>&1 || true
fi

status=0
modclash "${arguments[@]}" 2>"$reports/errors" || status=$?
if [ ! -s "$reports/report.md" ] || { [ "$status" -gt 1 ] && [ -s "$reports/errors" ]; }; then fail_with "$reports/errors"; fi
if [ -s "$reports/errors" ]; then show "$reports/errors"; fi

cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
for name in errors warnings notes; do
  output "$name" "$(sed -n "/^  \"summary\": {/,/}/s/.*\"$name\": \([0-9]*\).*/\1/p" "$reports/report.json")"
done
output report "$reports/report.json"
output markdown "$reports/report.md"
output changed "$(has_any written "$reports/report.json")"
output type-checked "$(has_any type_checked "$reports"/*.json)"
if [ -n "$INPUT_SARIF_FILE" ] && grep -q '^ *"executionSuccessful": true' -- "$INPUT_SARIF_FILE"; then
  output sarif "$INPUT_SARIF_FILE"
fi
if [ "$INPUT_COMMENT" = true ]; then bash "$scripts/comment.sh" "$reports"; fi
# An upgrade that falls short has status 1 whatever --fail-on says.
if [ "$INPUT_FAIL_ON" = never ] && [ "$status" = 1 ]; then exit 0; fi
exit "$status"
