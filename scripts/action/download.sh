#!/usr/bin/env bash
# Fetches the release binary, if the Action is used at the tag or the commit of a release that has one.
set -euo pipefail
# shellcheck source=scripts/action/lib.sh
. "$GITHUB_ACTION_PATH/scripts/action/lib.sh"
cd "$GITHUB_ACTION_PATH"

version=v$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
source=$(find Cargo.toml Cargo.lock build.rs src docs/rules -type f | LC_ALL=C sort | xargs cat | sha256)
folder=$RUNNER_TEMP/modclash-${source:0:16}
mkdir -p "$folder"
output folder "$folder"
output source "$source"
output key "modclash-$RUNNER_OS-$RUNNER_ARCH-$source"

without_release() {
  echo "$1, so modclash is built from its source."
  exit 0
}

# At any other ref, the source may be ahead of the release that has the same number.
is_tag() { [[ $version == "$ACTION_REF" || $version == "$ACTION_REF".* ]]; }
if ! is_tag && [[ ! $ACTION_REF =~ ^[0-9a-f]{40}$ ]]; then without_release "The Action is not used at a release"; fi

# GitHub Enterprise Server takes an action from elsewhere only if it has no repository of that name. The owner
# is asked for, because a repository that the token may not read is also a 404, and elsewhere may be a stranger's.
server=$GITHUB_SERVER_URL
if [ -n "$INPUT_RELEASE_SERVER" ] && [ "${INPUT_RELEASE_SERVER%/}" != "$server" ]; then
  if [[ ! $INPUT_RELEASE_SERVER =~ ^https?:// ]]; then fail "The input 'release-server' has to be an https address, or empty."; fi
  status=$(printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN" |
    curl --silent --retry 2 --max-time 30 --header @- --output "$folder/answer" --write-out '%{http_code}' \
      "$GITHUB_API_URL/users/${ACTION_REPOSITORY%%/*}") || true
  rm -f "$folder/answer"
  if [ "$status" = 404 ]; then server=${INPUT_RELEASE_SERVER%/}; fi
fi
home=$server/$ACTION_REPOSITORY

if ! is_tag; then
  # An annotated tag has its commit on the second line.
  tag=$(GIT_TERMINAL_PROMPT=0 git ls-remote "$home" "refs/tags/$version" "refs/tags/$version^{}" 2>/dev/null) || true
  if [[ $tag != *"$ACTION_REF"* ]]; then without_release "This commit is not known to be that of $version"; fi
fi

asset=modclash-$RUNNER_OS-$RUNNER_ARCH$suffix
fetch() { curl --fail --silent --location --retry 2 --max-time 120 --output "$folder/$2" "$home/releases/download/$version/$1"; }
# A private server answers with its sign-in page.
if ! fetch "$asset.sha256" checksum || ! grep -Eq '^[0-9a-f]{64}' "$folder/checksum" || ! fetch "$asset" "download$suffix"; then
  without_release "There is no release binary $asset of $version"
fi
if [ "$(sha256 <"$folder/download$suffix")" != "$(cut -d' ' -f1 "$folder/checksum")" ]; then
  rm "$folder/download$suffix"
  fail "The release binary $asset does not match its checksum."
fi
chmod +x "$folder/download$suffix"
if ! runs "$folder/download$suffix"; then without_release "The release binary $asset does not run here"; fi
mv "$folder/download$suffix" "$folder/modclash$suffix"
output found true
