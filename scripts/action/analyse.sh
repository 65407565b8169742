#!/usr/bin/env bash
# Runs modclash, and hands its reports to GitHub.
set -euo pipefail
scripts=$GITHUB_ACTION_PATH/scripts/action
# shellcheck source=scripts/action/lib.sh
. "$scripts/lib.sh"
folder=${INPUT_FOLDER:-.}
reports=$(mktemp -d "$RUNNER_TEMP/modclash-report.XXXXXX")

# Containers often lack jq. The reports have one value on a line, and a list that is not empty opens at its end.
has_any() { if grep -qs "^ *\"$1\": \[\$" "${@:2}"; then echo true; else echo false; fi; }

case $INPUT_UPGRADE in
  '') if [ -n "$BASE_COMMIT" ]; then arguments=(diff --base "$BASE_COMMIT"); else arguments=(check); fi ;;
  newest) arguments=(upgrade --write) ;;
  security) arguments=(upgrade --security --write) ;;
  *) fail "The input 'upgrade' has to be newest or security, or empty." ;;
esac
# The SARIF of a written upgrade would close alerts that the commit still has.
if [ -n "$INPUT_UPGRADE" ] && [ -n "$INPUT_SARIF_FILE$INPUT_BASE" ]; then
  fail "The input 'upgrade' does not go with 'sarif-file' or 'base'."
fi
case $INPUT_REPAIR in
  '' | false) ;;
  true) arguments+=(--repair) ;;
  certain) arguments+=(--repair=certain) ;;
  *) fail "The input 'repair' has to be true, false or certain." ;;
esac
if [ -z "$INPUT_UPGRADE" ] && [ "${INPUT_REPAIR:-false}" != false ]; then fail "The input 'repair' needs the input 'upgrade'."; fi
if [ "${INPUT_TEST:-false}" != false ]; then
  if [ "${arguments[0]}" = check ]; then
    echo "::warning title=modclash::No tests are run, since this event has no base to compare with."
  elif [ "$INPUT_TEST" = true ]; then
    arguments+=(--test)
  else
    arguments+=("--test=$INPUT_TEST")
  fi
fi
scope=(-C "$folder")
if [ "$INPUT_RECURSIVE" = true ]; then scope+=(--recursive); fi
arguments+=(--fail-on "$INPUT_FAIL_ON" --format github)
arguments+=(--also "json=$reports/report.json" --also "markdown=$reports/report.md")
if [ -n "$INPUT_SARIF_FILE" ]; then arguments+=(--also "sarif=$INPUT_SARIF_FILE"); fi
read -r -d '' -a more <<<"$INPUT_ARGS" || true
if [ -n "$NEWER_GO" ]; then
  PATH=$(cd "$NEWER_GO" && pwd):$PATH
  unset GOROOT
fi

# A test of the project's own workflows must not write to this job's files by accident.
modclash() {
  env -u GITHUB_ENV -u GITHUB_PATH -u GITHUB_OUTPUT -u GITHUB_STATE -u GITHUB_STEP_SUMMARY \
    "$BINARY_FOLDER/modclash" "$@" "${scope[@]}" ${more[@]+"${more[@]}"}
}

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
output reports "$reports"
changed=$(has_any written "$reports/report.json")
if [ "$changed" = true ]; then
  patch=$reports/upgrade.patch
  if bash "$scripts/patch.sh" "$folder" "$reports/report.json" >"$patch" 2>/dev/null && [ -s "$patch" ]; then
    output patch "$patch"
  else
    echo "::warning title=modclash::There is no patch, since the upgrade has written to a submodule, or to files that git does not track."
  fi
fi
output changed "$changed"
output type-checked "$(has_any type_checked "$reports"/*.json)"
if [ -n "$INPUT_SARIF_FILE" ] && grep -q '^ *"executionSuccessful": true' -- "$INPUT_SARIF_FILE"; then
  output sarif "$INPUT_SARIF_FILE"
fi
# An upgrade that falls short has status 1 whatever --fail-on says.
if [ "$INPUT_FAIL_ON" = never ] && [ "$status" = 1 ]; then exit 0; fi
exit "$status"
