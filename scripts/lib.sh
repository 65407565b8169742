#!/usr/bin/env bash
# Shared by the scripts that use real modules, and therefore the network.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [ -z "${MODCLASH:-}" ]; then
  cargo build --quiet --release --locked --manifest-path "$repository/Cargo.toml"
  MODCLASH=$repository/target/release/modclash
fi
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# Makes a fresh copy of the benchmark project, a Kubernetes distribution, and goes there.
enter_distro() {
  cd "$work" && rm -rf distro && cp -R "$repository/testdata/distro" distro && cd distro || exit
}
