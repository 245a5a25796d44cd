#!/usr/bin/env bash
# Measures everything in docs/, and replaces results/reference/.
# Run nothing else meanwhile. Name parts to run only those: scripts/reproduce.sh mixed recall
set -euo pipefail
cd "$(dirname "$0")/.."

all=(pipeline sweep topk busy settings mixed filters recall balanced quality peers postgres report)
parts=("$@")
[ $# -gt 0 ] || parts=("${all[@]}")
for part in "${parts[@]}"; do
    if [[ " ${all[*]} " != *" $part "* ]]; then
        echo "error: no part is called '$part'; choose from: ${all[*]}" >&2
        exit 2
    fi
done

# The name of a table, then the arguments that make it.
measure() {
    cargo run --locked --release --bin benchmark -- "${@:2}" --output "results/reference/$1.csv"
}

# The same for a public data set, whose path comes last.
measure_quality() {
    if [ -e "${!#}" ]; then
        measure "quality_$1" quality "${@:2}"
    else
        echo "skipped $1: ${!#} does not exist; see docs/ranking.md" >&2
    fi
}

data=${MEMLANE_DATA:-data}
for part in "${parts[@]}"; do
    case $part in
        sweep) measure sweep ;;
        pipeline)
            measure pipeline pipeline
            measure pipeline_reranked pipeline --rerank --queries 16 --repeats 5
            ;;
        busy)
            # Built first, so that only the benchmark meets the loops that take every core.
            cargo build --locked --release --bin benchmark
            (
                trap 'kill $(jobs -p)' EXIT
                for _ in $(seq "$(nproc)"); do while :; do :; done & done
                measure busy --quick --corpus 100k --queries 500 --threads 2
            )
            ;;
        settings) measure settings --quick --corpus 100k --queries 500 --threads 2 --candidates 10 --ef 16,32,64,128,256 ;;
        mixed) measure mixed mixed --duration 6s ;;
        filters) measure filters filters --corpus 100k,1m --queries 200 ;;
        recall) measure recall recall --corpus 10k ;;
        balanced) measure balanced --quick --ranking balanced --corpus 100k --queries 500 --threads 2 ;;
        report)
            cargo run --locked --release --bin benchmark -- report --title "memlane: the parallel study" \
                results/reference/{pipeline,pipeline_reranked,sweep,topk,busy,settings,mixed,filters,recall}.csv \
                --output results/reference/report.html
            ;;
        quality)
            measure quality_facts quality --embedder minilm
            measure quality_facts_synthetic quality
            unrelated=()
            for other in "$data/longmemeval/longmemeval_s.json" "$data/scifact"; do
                [ ! -e "$other" ] || unrelated+=(--unrelated "$other")
            done
            e5='hf:intfloat/e5-small-v2?query=query: &passage=passage: '
            measure_quality locomo --models "$e5" --rerank "${unrelated[@]}" --locomo "$data/locomo/locomo10.json"
            measure_quality locomo_keywords --embedder none "${unrelated[@]}" --locomo "$data/locomo/locomo10.json"
            measure_quality scifact --beir "$data/scifact"
            measure_quality longmemeval --embedder none --longmemeval "$data/longmemeval/longmemeval_s.json"
            ;;
        peers)
            scripts/compare.sh wordnet wordnet768 longmemeval synthetic builds \
                --longmemeval "$data/longmemeval/longmemeval_s.json" --output results/reference/peers.csv
            scripts/compare.sh langchain --rounds 15 --output results/reference/langchain.csv
            scripts/compare.sh encoders --locomo "$data/locomo/locomo10.json" \
                --tau-bench "$data/tau-bench/records.jsonl" --output results/reference/encoders.csv
            ;;
        postgres)
            scripts/compare.sh postgres --rounds 15 --output results/reference/postgres.csv
            scripts/compare.sh postgres-scale --rounds 5 --keep --output results/reference/postgres.csv
            ;;
        *) measure "$part" "$part" ;;
    esac
done
