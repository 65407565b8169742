#!/usr/bin/env bash
# Makes a patch of what an upgrade writes, without the changes that earlier steps have made in the checkout.

# Prints the id of a tree with the files as they are now. The checkout's own index stays as it is.
snapshot() (
  set -e
  cd "$(git -C "$1" rev-parse --show-toplevel)"
  index=$RUNNER_TEMP/modclash-index
  cp -p "$(git rev-parse --git-path index)" "$index"
  export GIT_INDEX_FILE=$index
  git add --all
  # A pattern of .gitignore, such as build/, may match a package that is newly vendored.
  git ls-files -z -- ':(glob)**/vendor/modules.txt' | while IFS= read -r -d '' list; do
    git --literal-pathspecs add --all --force -- "${list%/*}"
  done
  git write-tree
)

is_checkout() { git -C "$1" rev-parse --verify --quiet HEAD >/dev/null 2>&1; }

# The folder, the tree before the upgrade, and the file for the patch.
write_patch() {
  local after
  after=$(snapshot "$1")
  git -C "$(git -C "$1" rev-parse --show-toplevel)" diff-tree --patch --binary --no-renames "$2" "$after" >"$3"
}
