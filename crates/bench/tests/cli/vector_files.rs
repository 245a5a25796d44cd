use crate::run::{BRIEF, Folder, assert_says};

const FILES: &str = "--input c/records.jsonl --vectors c/records.npy \
                     --query-file c/queries.jsonl --query-vectors c/queries.npy";

#[test]
fn generated_files_give_the_hits_of_the_generated_corpus() {
    let (folder, corpus) = (Folder::new(), "--corpus 3k --dim 16 --seed 5");
    folder.run(&format!("benchmark generate {corpus} --queries 30 --output c"));
    folder.run(&format!("benchmark {BRIEF} {corpus} --run-file direct.run"));
    folder.run(&format!("benchmark {BRIEF} {FILES} --run-file files.run"));
    assert_eq!(folder.read("files.run").lines().count(), 200);
    assert_eq!(folder.read("files.run"), folder.read("direct.run"));
}

#[test]
fn vectors_that_do_not_belong_to_the_lines_are_refused() {
    let folder = Folder::new();
    folder.run("benchmark generate --corpus 2 --queries 1 --dim 4 --output c");
    folder.run("benchmark generate --corpus 2 --queries 1 --dim 5 --output d");
    folder.write("own.jsonl", "{\"content\":\"a\"}\n{\"content\":\"b\",\"embedding\":[1]}");
    let before = folder.contents();
    for (flags, status, cause) in [
        ("--vectors c/records.npy".into(), 2, "--input"),
        ("--input records.jsonl --vectors c/records.npy".into(), 1, "each of 39 lines, but has 2"),
        ("--input own.jsonl --vectors c/records.npy".into(), 1, "own.jsonl has vectors of its own"),
        (FILES.replace("c/queries.npy", "d/queries.npy"), 1, "has 5 dimensions"),
        (format!("{FILES} --run-file c/records.npy"), 2, "would overwrite"),
    ] {
        let output = folder.command(&format!("benchmark {BRIEF} {flags}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{flags}");
        assert_says(&String::from_utf8_lossy(&output.stderr), &[cause]);
    }
    assert!(folder.contents() == before);
}
