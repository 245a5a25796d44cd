#!/usr/bin/env bash
# Times the working tree against a release, side by side, and fails if their hits or scores differ.
# A ratio is the median over paired rounds; above 1, the working tree is slower. Run it with nothing
# else going on.
#
#   scripts/against_release.sh REV [RECORDS]    about 100000 records unless given
#
#   RELEASE_CHECKOUT   a checkout of REV to build in, so that its target/ is reused
#   PROFILE            Cargo's profile: release, or dev to try the script out
#
# Both trees are built without the model, so their target/release/memlane lacks it afterwards.
# The intervals cover the noise between rounds, but not the luck of a process's memory layout:
# run it again before trusting a difference of a few percent.
set -euo pipefail
if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo "usage: $0 REV [RECORDS]" >&2
    exit 2
fi
checkout=${RELEASE_CHECKOUT:+$(cd "$RELEASE_CHECKOUT" && pwd)}
cd "$(dirname "$0")/.."
commit=$(git rev-parse --verify "$1^{commit}")
profile=${PROFILE:-release}
built=target/${profile/#dev/debug}

if [ -z "$checkout" ]; then
    checkout=$PWD/target/against-release/$commit
    if [ ! -d "$checkout" ]; then
        git clone --quiet --shared --no-checkout . "$checkout"
        git -C "$checkout" checkout --quiet --detach "$commit"
    fi
fi
if ! git -C "$checkout" diff --quiet "$commit" -- Cargo.toml Cargo.lock 'crates/*/src/*'; then
    echo "$checkout does not hold the sources of $1" >&2
    exit 1
fi

# Under target/, as a temporary folder may be in memory, where a sync costs nothing.
mkdir -p target
work=$(mktemp -d "$PWD/target/against-release.XXXXXX")
# Under another name, as REV may have a probe of its own.
probe_copy=$checkout/crates/memlane/examples/search_probe_copy.rs
trap 'rm -rf "$work" "$probe_copy"' EXIT
cp -p crates/memlane/examples/search_probe.rs "$probe_copy"

# build SIDE TREE PROBE [CARGO_FLAG...]
build() {
    (cd "$2" && cargo build --locked --profile "$profile" --target-dir target -p memlane \
        --no-default-features --features cli --bin memlane --example "$3" "${@:4}")
    mkdir "$work/$1"
    cp "$2/$built/memlane" "$work/$1/memlane"
    cp "$2/$built/examples/$3" "$work/$1/search_probe"
}
build release "$checkout" search_probe_copy
build current . search_probe --example against_release

"$built/examples/against_release" "$work" "${2:-100000}"
