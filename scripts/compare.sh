#!/usr/bin/env bash
# Runs memlane and its peers side by side; see docs/performance.md, or try --help.
# It needs Python 3.11 or later with venv, and a C++ compiler for hnswlib.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/python_env.sh

use_python_env scripts/requirements.txt
export PYTHONPATH=scripts
parts=$(python -m peers --list-parts "$@")
if [[ $parts == usage:* ]]; then
    exec echo "$parts"
fi
if grep -qE "langchain|postgres" <<<"$parts"; then
    maturin develop --quiet --locked --release
fi
programs=(--bin benchmark)
if grep -qx encoders <<<"$parts"; then
    programs+=(--example embed_probe)
fi
cargo build --locked --release "${programs[@]}"
built=${CARGO_TARGET_DIR:-target}/release
exec python -m peers --benchmark "$built/benchmark" --probe "$built/examples/embed_probe" "$@"
