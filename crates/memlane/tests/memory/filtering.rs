//! Filters in SQL, and through the command.

#[path = "../../../core/tests/engine/where_model.rs"]
pub mod where_model;

use memlane::{ExportOptions, Filter, Record};
use rand::prelude::*;
use serde_json::json;
use where_model::{Sample, WhereGenerator};

use crate::run::{Folder, assert_says, note};

fn ids(records: Vec<Record>) -> Vec<String> {
    records.into_iter().map(|record| record.id).collect()
}

#[test]
fn random_filters_list_count_export_and_forget_what_a_naive_evaluator_passes() {
    // In the small store every lookup is tried at once. In the large one, broad filters start as scans.
    for (seed, size, filters) in [(1, 150, 700), (2, 1_500, 120)] {
        let (folder, mut generator) = (Folder::any(), WhereGenerator::new(seed));
        let mut samples = Vec::from_iter((0..size).map(|_| generator.sample()));
        let lines = samples.iter().map(|own| {
            memlane::Scalar::from(memlane_formats::record_json(&own.record)).to_json() + "\n"
        });
        // An import leaves undated records undated.
        folder.write("in", &String::from_iter(lines));
        folder.run("--embedder none import in");
        folder.run("--embedder none --collection other import in");
        let (memory, mut rng, mut partial) =
            (folder.open(), rand_pcg::Pcg64::seed_from_u64(seed), 0);
        for round in 0..filters {
            let json = generator.filter();
            let filter = Filter::new().matching(json.to_string().parse().unwrap());
            let passing = samples.iter().filter(|own| own.passes(&json));
            let expected = Vec::from_iter(passing.map(|own| own.record.id.clone()));
            partial += usize::from(!expected.is_empty() && expected.len() < samples.len());

            let (cut, limit) = (rng.random_range(0..=expected.len()), rng.random_range(1..size));
            let after = cut.checked_sub(1).map(|last| &*expected[last]);
            let page = ids(memory.list_after(&filter, after, limit).unwrap());
            assert_eq!(page, expected[cut..expected.len().min(cut + limit)], "{json}");
            assert_eq!(
                ids(memory.list(&filter, limit).unwrap()),
                expected[expected.len().saturating_sub(limit)..],
                "{json}"
            );
            match round % 3 {
                _ if (1..size / 40).contains(&expected.len()) && samples.len() > size / 2 => {
                    assert_eq!(memory.forget_matching(&filter).unwrap(), expected.len(), "{json}");
                    samples.retain(|own: &Sample| !own.passes(&json));
                }
                0 => {
                    let exported =
                        memory.export_with(std::io::sink(), &ExportOptions::new().filter(filter));
                    assert_eq!(exported.unwrap().records, expected.len(), "{json}");
                }
                _ => assert_eq!(memory.count(&filter).unwrap(), expected.len(), "{json}"),
            }
        }
        assert!(partial > filters / 3 && samples.len() < size, "{partial}");
        assert_eq!(memory.check().unwrap().records, size + samples.len());
    }
}

#[test]
fn a_narrow_filter_reads_no_other_record() {
    let folder = Folder::new();
    let long = |n: i64| format!("https://example.com/a/path/that/is/longer/than/any/key/{n:04}");
    let record = |n| {
        note(&format!("r{n}"), "kiwi")
            .with_metadata("n", n)
            .with_metadata("url", long(n))
            .with_metadata("tags", [n, -1])
    };
    folder.open().remember_all((0..2_000).map(record)).unwrap();
    // Reading any of these is an error.
    let spoil = "UPDATE entries SET role = 'spoilt' WHERE id NOT IN ('r1000', 'r1001')";
    rusqlite::Connection::open(folder.path("store/memlane.db"))
        .unwrap()
        .execute_batch(spoil)
        .unwrap();
    let memory = folder.open();
    assert!(memory.count(&Filter::new().metadata("n", 7)).is_err());
    for json in [
        json!({ "n": { "$in": [1000, 1001.0] } }),
        json!({ "$and": [{ "n": { "$gte": 1000 } }, { "@content": "kiwi" }, { "n": { "$lte": 1001 } }] }),
        json!({ "$or": [{ "@id": "r1000" }, { "tags": { "$contains": 1001 } }], "n": { "$ne": 3 } }),
        json!({ "url": { "$in": [long(1000), long(1001)] } }),
    ] {
        let filter = Filter::new().matching(json.to_string().parse().unwrap());
        assert_eq!(ids(memory.list(&filter, 10).unwrap()), ["r1000", "r1001"], "{json}");
    }
    assert_eq!(memory.forget_matching(&Filter::new().metadata("n", 1000)).unwrap(), 1);
}

#[test]
fn metadata_comes_back_as_it_went_in_and_every_filter_flag_applies() {
    let folder = Folder::any();
    let metadata = r#"{"a":{"b":[1.0,null]},"big":123456789012345678901234567890,"tags":["ops"]}"#;
    folder.run(&format!(
        "--embedder none add kiwi --id 1 --role user --tool x --metadata {metadata}"
    ));
    folder.run("add kiwi --id 2 --role assistant --tool y --meta ver=1.10");
    folder.run("add kiwi --id 3 --role system --tool z --meta ver=1.1");
    for line in [
        "get 1 --json",
        "search kiwi --json --all-copies",
        "list --json",
        "context kiwi --json --role user",
        "export",
    ] {
        assert_says(&folder.run(line), &[metadata]);
    }
    for (filter, expected) in [
        ("--role user --role ai", "12"),
        ("--tool x --tool z --role system --role assistant", "3"),
        (r#"--where {"tags":{"$contains":"ops"}} --where {"a.b":1}"#, "1"),
        (r#"--where {"ver":{"$ne":1.1}} --tool y"#, "2"),
        ("--meta big=123456789012345678901234567890", "1"),
        ("--meta big=123456789012345678901234567891", ""),
        ("--meta ver=1.10", "2"),
        ("--meta tags=ops", "1"),
    ] {
        for verb in ["list", "search kiwi --all-copies"] {
            let found = folder.json(&format!("{verb} {filter}"));
            let found = std::collections::BTreeSet::from_iter(
                found.iter().map(|own| own["id"].as_str().unwrap()),
            );
            assert_eq!(String::from_iter(found), expected, "{verb} {filter}");
        }
        assert_eq!(folder.run(&format!("count {filter}")), format!("{}\n", expected.len()));
        assert_eq!(folder.run(&format!("export {filter}")).lines().count(), expected.len());
    }
    for (filter, cause) in [
        (r#"{"$or":[{"a":1},{"b":{"$like":1}}]}"#, "$or[1].b.$like"),
        (r#"{"@rol":"user"}"#, "@role"),
        (r#"{"a":1,"a":2}"#, "twice"),
        ("{a:1}", "column 2"),
    ] {
        assert_says(&folder.fail(2, &format!("forget --where {filter}")), &[cause]);
    }
    assert_eq!(folder.run("count"), "3\n");
}

#[test]
fn forgetting_a_user_names_the_records_that_spell_the_user_otherwise() {
    let folder = Folder::any();
    folder.write("a", "text,user_id\nfrom pandas,1007.0\n");
    folder.write("b", "text,User Id\nfrom a sheet,1007\nanother user,1008\n");
    folder.write("c", "text,user_id\nplain,1007\n");
    folder.write("d", r#"{"text":"as text","user_id":"1007"}"#);
    folder.run("--embedder none import a b c d");
    let output = folder.command("forget --meta user_id=1007").output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    let advice = Vec::from_iter(notes.lines().map(|line| line.split('\'').nth(1).unwrap()));
    assert_eq!(advice, ["User Id=1007", r#"user_id="1007""#, r#"user_id="1007.0""#]);
    advice
        .iter()
        .for_each(|pair| drop(folder.run(&format!("forget --meta {}", pair.replace(' ', "+")))));
    assert_eq!(
        Vec::from_iter(folder.json("list").iter().map(|own| &own["content"])),
        ["another user"]
    );
}

#[test]
fn the_lookups_of_forgotten_records_do_not_pile_up() {
    let folder = Folder::new();
    let memory = folder.open();
    memory.remember(note("stays", "kiwi").with_metadata("n", 0)).unwrap();
    for round in 1..=20 {
        memory
            .remember_all((0..100).map(|_| Record::new("kiwi").with_metadata("n", round)))
            .unwrap();
        assert_eq!(memory.forget_matching(&Filter::new().metadata("n", round)).unwrap(), 100);
    }
    assert_eq!(memory.check().unwrap().records, 1);
    let database = rusqlite::Connection::open(folder.path("store/memlane.db")).unwrap();
    let listed = database
        .query_row("SELECT count(DISTINCT place) FROM lookups", [], |row| row.get::<_, i64>(0));
    assert!(listed.unwrap() < 400);
}
