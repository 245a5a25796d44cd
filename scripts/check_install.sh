#!/usr/bin/env bash
# Installs the programs as users would, from the last commit and from packages, and tries them
# outside the checkout. It takes an OpenAI chat log in which the tool get_user_details answers, such
# as tau-bench's. MEMLANE_EMBEDDER=none saves the minutes of embedding it.
set -euo pipefail
log=$(realpath "${1:?usage: scripts/check_install.sh LOG.jsonl}")
cd "$(dirname "$0")/.."
checkout=$PWD
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target/install}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

try() (
    cd "$scratch/$1"
    export MEMLANE_STORE=store
    bin/memlane import "$log"
    bin/memlane search "gold member" --role tool_output --tool get_user_details -k 1 --json | tee hit
    session=$(grep -o 'chat-[0-9a-f]*' hit)
    bin/memlane context "baggage allowance" --session "$session" | grep '^## Latest turns'
    bin/memlane import "$log" | grep ': 0 added, 0 replaced'
    bin/demo --quick | tail -n 3
)

# Cargo takes sources that it has cloned for unchanged, whatever was last built under their names.
cargo clean --quiet --release --workspace
cargo install --locked --root "$scratch/git" --git "file://$checkout" memlane memlane-bench
try git

cargo package --locked --workspace --no-verify
cd "$scratch"
patches=()
for package in "$CARGO_TARGET_DIR"/package/memlane-{core,corpus,embed,formats,bench,[0-9]}*.crate; do
    tar -xzf "$package"
    folder=$(basename "$package" .crate)
    # They are in no registry yet.
    patches+=(--config "patch.crates-io.${folder%-*}.path='$scratch/$folder'")
done
for folder in memlane-[0-9]* memlane-bench-*; do
    cargo install --root packaged --path "$folder" "${patches[@]}"
done
try packaged
