use crate::run::{Folder, assert_says, number};

const HEADER: &str = "corpus_size,num_queries,num_threads,mode,total_ms,avg_latency_ms,\
    throughput_qps,speedup,efficiency,avg_sparse_ms,avg_dense_ms,avg_fusion_ms,total_low_ms,\
    total_high_ms,run";

/// A sweep whose sequential mode and `auto` on 1 and 2 threads take `times` for each query, to 5%.
fn save(folder: &Folder, name: &str, cpu: &str, queries: f64, times: [f64; 3]) {
    let setups = [("sequential", 1), ("auto", 1), ("auto", 2)].into_iter().zip(times);
    let rows = setups.map(|((mode, threads), ms)| {
        let [total, low, high] = [1.0, 0.95, 1.05].map(|share| share * queries * ms);
        let speedup = times[0] / ms;
        format!(
            "900,{queries},{threads},{mode},{total},{ms},9,{speedup},50,0,0,0,{low},{high},{name}\n"
        )
    });
    folder.write(&format!("{name}.csv"), &format!("{HEADER}\n{}", String::from_iter(rows)));
    folder.write(&format!("{name}.meta.json"), &format!(r#"{{"cpu":"{cpu}","cores":2}}"#));
}

fn two_runs() -> Folder {
    let folder = Folder::new();
    save(&folder, "a", "Slow CPU", 100.0, [4.0, 4.0, 3.0]);
    save(&folder, "b", "Fast CPU", 250.0, [2.0, 3.9, 1.0]);
    folder
}

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, phrases: &[&str]) {
    let (before, output) = (folder.contents(), folder.command(line).output().unwrap());
    assert_says(&String::from_utf8_lossy(&output.stderr), phrases);
    assert!(!output.status.success() && folder.contents() == before, "{line}");
}

#[test]
fn ratios_are_of_the_time_for_a_query_and_only_clear_ones_are_findings() {
    let folder = two_runs();
    let screen = folder.run("benchmark compare a.csv b.csv --output c.csv");
    assert_says(
        &screen,
        &["“Fast CPU, 2 cores” is clearly faster in 2 and clearly slower in 0", "auto, 2 threads"],
    );
    folder.assert_charts(
        "c",
        &["compare_ratio", "compare_time", "compare_curves", "compare_speedup"],
    );
    let rows = folder.table("c.csv");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["ratio"])),
        ["", "", "", "2", "1.02564", "3"]
    );
    assert!((1.85..1.88).contains(&number(&rows[3], "ratio_low")));
    assert!((2.13..2.16).contains(&number(&rows[3], "ratio_high")));
    assert_says(&folder.read("c/report.html"), &["Slow CPU, 2 cores", "Fast CPU, 2 cores"]);
}

#[test]
fn a_machine_with_more_cores_is_also_judged_at_its_best() {
    let folder = two_runs();
    assert!(!folder.run("benchmark compare a.csv b.csv --output c.csv").contains("At its best"));
    let wide = "900,250,16,auto,62.5,0.25,9,8,50,0,0,0,60,65,b\n";
    folder.write("b.csv", &(folder.read("b.csv") + wide));
    folder.write("b.meta.json", r#"{"cpu":"Wide CPU","cores":16,"physical_cores":8}"#);
    folder.run("benchmark compare a.csv b.csv --output c.csv");
    assert_says(
        &folder.read("c/report.html"),
        &["(auto, 16 threads)", "is 12.00× as fast", "16 usable cores (8 physical)"],
    );
}

#[test]
fn runs_are_labelled_by_flag_or_else_by_what_tells_them_apart() {
    let folder = two_runs();
    save(&folder, "again", "Slow CPU", 100.0, [4.0; 3]);
    for (arguments, labels) in [
        ("a.csv again.csv", ["a", "again"]),
        ("a.csv b.csv --label old,new", ["old", "new"]),
        ("a.csv b.csv --label =1+1 --label x,y", ["'=1+1", "x,y"]),
    ] {
        folder.run(&format!("benchmark compare {arguments} --output c.csv"));
        let rows = folder.table("c.csv");
        assert_eq!([&rows[0]["label"], &rows[3]["label"]], labels);
    }
}

#[test]
fn a_comparison_is_as_doubtful_as_its_worst_run() {
    let folder = two_runs();
    folder.write("a.meta.json", r#"{"warning":{"severity":0.5,"cause":"a hum"}}"#);
    folder.write("b.meta.json", r#"{"warning":{"severity":3,"cause":"a roar"}}"#);
    let screen = folder.run("benchmark compare a.csv b.csv --output c.csv");
    assert!(screen.contains("no conclusion") && !screen.contains("clearly faster"));
    assert_says(&folder.read("c/report.html"), &["cannot be trusted: in “b”, a roar"]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let folder = two_runs();
    folder.write("other.csv", &folder.read("b.csv").replace("900,", "901,"));
    folder.write(
        "recall.csv",
        "corpus_size,engine,ef,recall,throughput_qps,build_ms\n9,tuned,9,1,9,9\n",
    );
    for (arguments, phrase) in [
        ("a.csv other.csv", "no configuration in common"),
        ("a.csv recall.csv", "different kinds"),
        ("a.csv a.csv", "named twice"),
        ("a.csv b.csv --label one", "2 different names"),
        ("a.csv b.csv --output b.csv", "would overwrite"),
    ] {
        assert_refused(&folder, &format!("benchmark compare {arguments}"), &[phrase]);
    }
}

#[test]
fn plot_refuses_the_rows_of_two_runs_with_or_without_their_names() {
    let folder = two_runs();
    let joined = folder.read("a.csv") + &folder.read("b.csv");
    folder.write(
        "sizes.csv",
        &(folder.read("a.csv") + &folder.read("b.csv").replace("900,", "901,")),
    );
    folder.write("bare.csv", &joined.replace(",a\n", ",\n").replace(",b\n", ",\n"));
    assert_refused(&folder, "benchmark plot sizes.csv", &["the runs a and b", "benchmark compare"]);
    assert_refused(&folder, "benchmark plot bare.csv", &["rows 1 and 4", "benchmark compare"]);
}
