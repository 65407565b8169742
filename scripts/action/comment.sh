#!/usr/bin/env bash
# Keeps one comment on the pull request up to date. Failing to do so is only a warning.
set -euo pipefail
reports=$REPORT_FOLDER

give_up() {
  echo "::warning title=modclash::The comment was not written ($1). The job summary has the report."
  exit 0
}

if [ -z "$PULL_NUMBER" ]; then exit 0; fi
if ! command -v jq >/dev/null; then give_up "jq is not installed"; fi
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
# Each folder has its own comment, so the jobs of a matrix do not overwrite each other.
marker="<!-- modclash:$(jq -rn --arg folder "$INPUT_FOLDER" '$folder | @base64') -->"

# Leaves the answer in a file. A POST is not repeated, since it may have got through.
call() {
  local method=$1 address=$2 status
  shift 2
  for pause in 1 2 0; do
    status=$(printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN" |
      curl --silent --max-time 30 --request "$method" --header @- --header 'Accept: application/vnd.github+json' \
        --output "$reports/answer" --write-out '%{http_code}' "$@" "$address") || status=000
    if [[ $status == 2* ]]; then return; fi
    if [[ $status != 5* && $status != 000 ]] || [ "$method" = POST ]; then break; fi
    sleep "$pause"
  done
  local why="GitHub answered $status"
  if [[ $status == 40[134] ]]; then why+="; the token needs pull-requests: write, which 'permissions' in the workflow gives to all but forks"; fi
  give_up "$why"
}

earlier=
for ((page = 1; ; page++)); do
  call GET "$issues/$PULL_NUMBER/comments?per_page=100&page=$page"
  earlier=$(jq -r --arg marker "$marker" 'first(.[] | select(.body // "" | startswith($marker)) | .id | numbers)' "$reports/answer")
  if [ -n "$earlier" ] || [ "$(jq length "$reports/answer")" -lt 100 ]; then break; fi
done

jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$reports/report.md" >"$reports/comment.json"
body=(--header 'Content-Type: application/json' --header 'Expect:' --data-binary "@$reports/comment.json")
if [ -n "$earlier" ]; then
  call PATCH "$issues/comments/$earlier" "${body[@]}"
elif jq -e '.summary.errors + .summary.warnings > 0' "$reports/report.json" >/dev/null; then
  call POST "$issues/$PULL_NUMBER/comments" "${body[@]}"
fi
