#!/usr/bin/env bash
# Measures everything in docs/study.md, and replaces results/reference/.
# Run nothing else meanwhile. Name parts to run only those: scripts/reproduce.sh mixed recall
set -euo pipefail
cd "$(dirname "$0")/.."

parts=("$@")
[ $# -gt 0 ] || parts=(sweep mixed filters recall)
for part in "${parts[@]}"; do
    case $part in
        sweep | mixed | filters | recall) ;;
        *) echo "error: no part is called '$part'; choose from sweep, mixed, filters, recall" >&2; exit 2 ;;
    esac
done

for part in "${parts[@]}"; do
    case $part in
        sweep) arguments=(--output) ;;
        filters) arguments=(filters --corpus 100k,1m --output) ;;
        *) arguments=("$part" --output) ;;
    esac
    cargo run --locked --release --bin benchmark -- "${arguments[@]}" "results/reference/$part.csv"
done
