#!/usr/bin/env bash
# Prints a patch from the checked-out commit to the files that an upgrade has written, and to no others.
# Its arguments are the analysed folder and the JSON report. It fails if no patch of the repository can hold them.
set -euo pipefail
CDPATH='' cd -- "$1"

# One to a line, as the report has them. A name with any other escape is then not found.
written() { sed -n '/^    "written": \[$/,/^    \]/s/^      "\(.*\)",\{0,1\}$/\1/p' "$1" | sed 's/\\\(["\\]\)/\1/g'; }
top_of() { git -C "$1" rev-parse --show-toplevel; }
is_tracked() { [ -n "$(git ls-files -- "$1" | head -n 1)" ]; }

top=$(top_of .)
if [ -n "$(git rev-parse --show-superproject-working-tree)" ]; then exit 1; fi
# The checkout's own index stays as it is.
export GIT_INDEX_FILE=$RUNNER_TEMP/modclash-index GIT_LITERAL_PATHSPECS=1
git read-tree HEAD

while IFS= read -r path; do
  if [ "$(top_of "$(dirname -- "$path")")" != "$top" ]; then exit 1; fi
  # Anything else that git does not have, such as a vendor/ from an earlier step, is not meant for it.
  if is_tracked "$path" || { [[ $path == *go.sum ]] && is_tracked "${path%.sum}.mod"; }; then
    # A pattern of .gitignore, such as build/, may match a package that is newly vendored.
    git add --all --force -- "$path"
  fi
done < <(written "$2")
git -C "$top" diff-index --cached --patch --binary --no-renames HEAD
