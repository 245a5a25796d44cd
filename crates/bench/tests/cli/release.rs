//! What release 0.1.0 promised of `demo` and `benchmark`: flags, CSV columns and JSON keys.
//!
//! These tests pass on that release and tolerate additions. If one fails, a promise is broken:
//! change the product, never the test.

use std::fs::{self, File};

use serde_json::Value;

use crate::run::Folder;

const SWEEP: &str = "corpus_size,num_queries,num_threads,mode,total_ms,avg_latency_ms,\
    throughput_qps,speedup,efficiency,avg_sparse_ms,avg_dense_ms,avg_fusion_ms,p50_ms,p95_ms,\
    p99_ms,speedup_low,speedup_high,recall,oversubscribed,build_ms,index_mb,predicted_speedup,\
    karp_flatt,fork_join_ms,single_query_ms";
const BUILD: &str =
    "corpus_size,num_threads,build_ms,speedup,efficiency,speedup_low,speedup_high,oversubscribed";
const RECALL: &str =
    "corpus_size,engine,ef,recall,throughput_qps,throughput_low,throughput_high,build_ms";
const FILTERS: &str = "corpus_size,filter,kind,selectivity,matches,avg_latency_ms,p50_ms,p95_ms,\
    p99_ms,avg_sparse_ms,avg_dense_ms,recall,short_results,num_queries,slowdown,slowdown_low,\
    slowdown_high";
const MIXED: &str = "corpus_size,final_size,phase,target_write_rate,achieved_write_rate,\
    target_read_rate,achieved_read_rate,duration_s,read_p50_ms,read_p95_ms,read_p99_ms,\
    write_p50_ms,write_p95_ms,write_p99_ms,longest_stall_ms,writes,late_writes,lost_writes,\
    flushes,merges,segments,recall,stolen_share";
const QUALITY: &str = "dataset,system,level,category,questions,recall_5,recall_5_low,\
    recall_5_high,recall_10,recall_10_low,recall_10_high,hit_rate_10,hit_rate_10_low,\
    hit_rate_10_high,mrr_10,mrr_10_low,mrr_10_high,ndcg_10,ndcg_10_low,ndcg_10_high,\
    recall_10_gain,recall_10_gain_low,recall_10_gain_high,newer_first,newer_first_low,\
    newer_first_high";

const TINY: &str = "--quick --corpus 300 --queries 5 --dim 8 --seed 7";
const OWN_FILES: &str = "--input c/records.jsonl --vectors c/records.npy";

#[track_caller]
fn assert_columns(folder: &Folder, table: &str, columns: &str) {
    let header = format!("{},", folder.read(table).lines().next().unwrap());
    assert!(header.starts_with(&format!("{columns},")), "{table} has {header}");
}

#[track_caller]
fn assert_values(folder: &Folder, table: &str, column: &str, values: &str) {
    let rows = folder.table(table);
    for value in values.split(',') {
        assert!(rows.iter().any(|row| row[column] == value), "no {column} of {table} is {value}");
    }
}

#[track_caller]
fn assert_keys(object: &Value, keys: &str, has_type: fn(&Value) -> bool) {
    keys.split(' ').for_each(|key| assert!(has_type(&object[key]), "{key} of {object}"));
}

#[track_caller]
fn assert_run_file(folder: &Folder, name: &str, lines: usize) {
    let run = folder.read(name);
    assert_eq!(run.lines().count(), lines);
    let first = Vec::from_iter(run.lines().next().unwrap().split(' '));
    assert!(
        matches!(first[..], [_, "Q0", _, "1", score, "memlane"] if score.parse::<f64>().is_ok())
    );
}

/// Flags whose run would be slow, or would need a model. With `--help` last, all that comes
/// before it is still parsed.
#[test]
fn the_other_flags_and_values_are_accepted() {
    let folder = Folder::new();
    for line in [
        "demo --output a.csv --embedder auto --ranking balanced --input a --vectors a.npy",
        "demo --embedder minilm --half-life 7 --sessions 1.5k",
        "benchmark --corpus 10k,1.5m --branch hybrid --dense tuned --metric cosine",
        "benchmark --branch sparse --ranking classic --embedder auto --column content=Body",
        "benchmark --embedder minilm",
        "benchmark quality --locomo a.json --embedder minilm",
        "benchmark quality --longmemeval a.json --embedder auto --ranking balanced",
        "benchmark passes --input a.csv --column content=Body --single-adds",
        "benchmark filters --output a.csv",
        "benchmark recall --output a.csv",
        "benchmark mixed --output a.csv",
    ] {
        assert!(folder.run(&format!("{line} --help")).contains("Usage"), "{line}");
    }
    for program in ["demo", "benchmark"] {
        assert!(folder.run(&format!("{program} --version")).starts_with(program));
        for (flags, status) in [("--kiwi 1 --help", 2), ("--dim 0 --help", 2), ("--input kiwi", 1)]
        {
            let output = folder.command(&format!("{program} {flags}")).output().unwrap();
            assert_eq!(output.status.code(), Some(status), "{program} {flags}");
        }
    }
}

#[test]
fn the_demo_writes_a_sweeps_table() {
    let folder = Folder::new();
    folder.run(
        "demo --quick --sessions 20 --turns 4 --queries 5 --dim 8 --threads 2 --repeats 1 --seed 7 \
         --half-life 2w --recency-weight 0.5 --diversity 0.2 --ranking classic --no-concurrent",
    );
    assert_columns(&folder, "results/agent_benchmark.csv", SWEEP);

    folder.write("own.csv", "Body\nripe kiwi\nplum\n");
    let ask = "demo --input own.csv --column content=Body --embedder none --ask kiwi";
    assert!(folder.run(ask).contains("ripe kiwi"));
}

#[test]
fn a_sweep_writes_its_tables_settings_charts_and_hits() {
    let (folder, table) = (Folder::new(), "results/benchmark_results.csv");
    let modes = "sequential,task_parallel,data_parallel,full_parallel,combined,auto";
    folder.run(&format!(
        "benchmark {TINY} --threads 1,2 --repeats 1 --modes {modes} --top-k 3 --candidates 20 \
         --ef 30 --ranking balanced --run-file a.run"
    ));
    assert_columns(&folder, table, SWEEP);
    assert_columns(&folder, "results/benchmark_results_build.csv", BUILD);
    assert_values(&folder, table, "mode", modes);
    assert_values(&folder, table, "num_threads", "1,2");
    assert_values(&folder, table, "corpus_size", "300");
    assert_values(&folder, table, "oversubscribed", "false");
    assert_run_file(&folder, "a.run", 15);

    let settings: Value = folder.read("results/benchmark_results.meta.json").parse().unwrap();
    assert_keys(&settings, "cpu os kernel version data", Value::is_string);
    assert_keys(&settings, "cores memory_gb", Value::is_number);
    assert!(settings["seed"] == 7 && settings["debug_build"].is_boolean());
    assert!(settings["command"].is_array() && settings["notes"].is_object());

    let charts = ["speedup", "efficiency", "throughput", "latency", "stage_breakdown", "amdahl"];
    folder.assert_charts("results/benchmark_results", &charts);
}

#[test]
fn generated_files_feed_a_sweep_and_timed_passes() {
    let folder = Folder::new();
    folder.run("benchmark generate --corpus 50 --queries 4 --dim 8 --seed 7 --output c");
    let queries = "--query-file c/queries.jsonl --query-vectors c/queries.npy";
    folder.run(&format!(
        "benchmark --quick {OWN_FILES} {queries} --threads 1 --repeats 1 --modes sequential \
         --branch dense --dense instant-distance --metric l2 --output own.csv"
    ));
    assert_columns(&folder, "own.csv", SWEEP);
    assert_values(&folder, "own.csv", "num_queries", "4");

    let request = format!(
        "{queries} --run-file a.run --ids-only --top-k 2 --candidates 9 --ef 9 --branch hybrid \
         --ranking classic"
    );
    let request = Value::from_iter(request.split(' '));
    folder.write("requests", &format!("{request}\n[\"--memory-speed\"]\n"));
    let mut passes =
        folder.command(&format!("benchmark passes {OWN_FILES} --embedder none --build-threads 1"));
    let output = passes.stdin(File::open(folder.path("requests")).unwrap()).output().unwrap();
    let replies = String::from_utf8(output.stdout).unwrap();
    let replies: Vec<Value> = replies.lines().map(|line| line.parse().unwrap()).collect();
    let [index, pass, memory] = &replies[..] else { panic!("{replies:?}") };
    assert_keys(index, "records segments staged index_bytes", Value::is_u64);
    assert_keys(index, "kernels stop_words", Value::is_array);
    assert!(index["build_ms"].is_number() && index["machine"].is_object());
    assert_keys(pass, "queries postings graph_nodes bytes_read", Value::is_u64);
    assert!(pass["total_ms"].is_number() && pass["queries"] == 4 && index["records"] == 50);
    assert_keys(memory, "stream_gb_s scattered_gb_s latency_ns", Value::is_number);
    assert_run_file(&folder, "a.run", 8);
}

#[test]
fn mixed_filters_and_recall_write_their_tables() {
    let folder = Folder::new();
    folder.run(&format!(
        "benchmark mixed {TINY} --write-rates 100 --duration 200ms --readers 1 --writers 1 \
         --read-load 0.05 --mode auto --inject-stall 1ms"
    ));
    assert_columns(&folder, "results/mixed.csv", MIXED);
    assert_values(&folder, "results/mixed.csv", "phase", "mixed,control");

    folder.run(&format!("benchmark filters {TINY} --repeats 1"));
    assert_columns(&folder, "results/filters.csv", FILTERS);
    assert_values(&folder, "results/filters.csv", "kind", "none,session");

    let widths = "--ef 10,20 --reference-ef 10 --candidates 10";
    // A smaller corpus would get no graph.
    let corpus = TINY.replace("300", "2100");
    folder.run(&format!("benchmark recall {corpus} {widths} --repeats 1"));
    assert_columns(&folder, "results/recall.csv", RECALL);
    assert_values(&folder, "results/recall.csv", "engine", "tuned,instant-distance");

    fs::remove_dir_all(folder.path("results/recall")).unwrap();
    folder.run("benchmark plot results/recall.csv");
    folder.assert_charts("results/recall", &["recall_throughput"]);
}

#[test]
fn quality_writes_its_table_hits_and_labels() {
    let folder = Folder::new();
    folder.run("benchmark quality --quick --sessions 30 --seed 7");
    assert_columns(&folder, "results/quality.csv", QUALITY);
    assert_values(&folder, "results/quality.csv", "system", "bm25,dense,classic,balanced");

    fs::create_dir_all(folder.path("fruit/qrels")).unwrap();
    folder.write("fruit/corpus.jsonl", r#"{"_id":"a","text":"kiwi"}"#);
    folder.write("fruit/queries.jsonl", r#"{"_id":"q","text":"kiwi"}"#);
    folder.write("fruit/qrels/test.tsv", "q\ta\t1\n");
    folder.run(
        "benchmark quality --beir fruit --embedder none --ranking classic --run-file a.run \
         --qrels-file a.qrels --output a.csv",
    );
    assert_columns(&folder, "a.csv", QUALITY);
    assert_run_file(&folder, "a.run", 1);
    assert_eq!(folder.read("a.qrels"), "q 0 a 1\n");
}
