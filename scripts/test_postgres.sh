#!/usr/bin/env bash
# Runs the tests that every back end must pass, and those of PostgreSQL alone, against real servers.
# It needs openssl and PgBouncer. With MEMLANE_DATA, it also checks LoCoMo: see docs/ranking.md.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -n "${MEMLANE_TEST_POSTGRES:-}" ] || exec scripts/postgres.sh run scripts/test_postgres.sh

run() {
    cargo test --locked --workspace --test memory -- "$@"
}
run collections:: command:: context:: embedders:: filtering:: importing library:: life:: mcp_tools:: \
    queries:: relevance::
run --ignored postgres:: --skip public_data
[ -z "${MEMLANE_DATA:-}" ] || run --ignored postgres::agreement::public_data
