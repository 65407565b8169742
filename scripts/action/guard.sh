#!/usr/bin/env bash
# Stops a job in which the tests, and so the code of new releases, could get at a token that can write.
# Hiding one would not do: a process can read the runner's memory, and change what later steps run.
set -euo pipefail
# shellcheck source=scripts/action/lib.sh
. "$GITHUB_ACTION_PATH/scripts/action/lib.sh"
folder=${INPUT_FOLDER:-.}
remote=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git
scratch=$(mktemp -d "$RUNNER_TEMP/modclash-guard.XXXXXX")

refuse() { fail "The tests run the code of new releases, so $1"; }

if [ "$INPUT_COMMENT" = true ]; then
  refuse "they do not go with 'comment', whose token can write. Comment from another job."
fi

is_token() {
  case $1 in
    GH_TOKEN | GITHUB_TOKEN | GH_ENTERPRISE_TOKEN | GITHUB_ENTERPRISE_TOKEN | ACTIONS_ID_TOKEN_REQUEST_TOKEN) [ -n "$2" ] ;;
    *) [[ $2 =~ (gh[pousr]|github_pat)_[A-Za-z0-9_]{20} ]] || [[ -n $JOB_TOKEN && $2 == *"$JOB_TOKEN"* ]] ;;
  esac
}
while read -r name; do
  if [ "$name" != INPUT_TOKEN ] && [ "$name" != JOB_TOKEN ] && is_token "$name" "${!name}"; then
    refuse "the job must have no token in its environment, and $name holds one."
  fi
done < <(compgen -e)

# The settings of every checkout in the workspace, with those of their submodules.
local_settings() {
  git -C "$folder" config --local --includes --list || true
  find "${GITHUB_WORKSPACE:-.}" -type f -name config -path '*/.git/*' -exec git config --list --file {} ';' || true
}
stored='^(http\..*extraheader|core\.sshcommand|credential\..*helper)=.|^includeif\..*=.*git-credentials|https?://([^/@]*:[^/@]*|[^/@]{40,})@'
if grep -Eq "$stored" <<<"$(local_settings 2>/dev/null)"; then
  refuse "a checkout must keep no credentials. Give actions/checkout 'persist-credentials: false'."
fi

# A server lists its references for a push only to those who may push. Nothing is sent.
can_push() {
  local answer=$scratch/answer status
  status=$(basic_authorization "$1" |
    curl --silent --retry 2 --max-time 30 --header @- --output "$answer" --write-out '%{http_code}' \
      "$remote/info/refs?service=git-receive-pack") || status=000
  if [[ $status != [24]* || $status == 408 || $status == 429 ]]; then
    refuse "the job must not be able to push, and GitHub did not say whether it can (status $status)."
  fi
  [ "$status" = 200 ] && grep -aq '# service=git-receive-pack' "$answer"
}
for token in "$JOB_TOKEN" "$INPUT_TOKEN"; do
  if [ -n "$token" ] && can_push "$token"; then
    refuse "the job must have no token that can push. Give it 'permissions: contents: read', and write from another job."
  fi
done

# The tokens for this server that earlier steps have left with git or gh, for whichever repository.
other_tokens() {
  local host=${GITHUB_SERVER_URL#*://}
  git -C "$scratch" config --list | grep -Eo 'https?://[^/@]*@[^/]*' | while IFS= read -r address; do
    login=${address#*://}
    if [ "${login#*@}" = "$host" ]; then tr ':' '\n' <<<"${login%@*}"; fi
  done
  gh auth token --hostname "$host"
}
# What git would use by itself, such as a helper or .netrc.
git_can_push() (
  cd "$scratch" && git init --quiet && git -c user.name=probe -c user.email=probe@invalid commit --quiet --no-verify --no-gpg-sign --allow-empty --message probe &&
    GIT_TERMINAL_PROMPT=0 GCM_INTERACTIVE=never git push --dry-run --no-verify "$remote" HEAD:refs/heads/modclash/probe
)
read_only="the job must have no credentials that can push. Give private modules a token that can only read."
while IFS= read -r token; do
  if [ -n "$token" ] && can_push "$token"; then refuse "$read_only"; fi
done <<<"$(other_tokens 2>/dev/null || true)"
if git_can_push >/dev/null 2>&1; then refuse "$read_only"; fi
