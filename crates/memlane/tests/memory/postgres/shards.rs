//! One collection on a coordinator and two shards.

use std::time::Duration;

use memlane::{Branch, Embedder, Filter, Memory, Query, Record, SearchOptions, Update};

use super::servers::{Server, dense_recall, ids};
use crate::run::{Folder, assert_says, corpus, note, recalled};

const RECORDS: usize = 12_000;

fn records_on(shard: &Server) -> usize {
    let schema = shard.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'records'");
    shard.sql(&format!("SELECT count(*) FROM {schema}.records")).parse().unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_spread_collection_is_searched_on_its_shards_and_answers_as_one_server_does() {
    let coordinator = Server::start(&[]);
    let shards = [(); 2].map(|()| Server::start(&["session_preload_libraries = auto_explain"]));
    let folder = Folder::on(&coordinator.url);
    let in_session = |(record, n): (Record, i64)| {
        record.with_session(format!("s{}", n / 20)).with_metadata("tenth", n % 10)
    };
    let memory = folder.open();
    memory.remember_all(corpus().records(0..RECORDS).into_iter().zip(0..).map(in_session)).unwrap();
    memory.collection("ada").unwrap().remember(note("one", "kiwi")).unwrap();
    memory.collection("default").unwrap().close().unwrap();

    let queries = corpus().queries(50, RECORDS);
    let filtered = |query: &Query| query.clone().with_filter(Filter::new().metadata("tenth", 3));
    let answers = || {
        let kinds = [SearchOptions::new().branch(Branch::Sparse), SearchOptions::new().exact(true)];
        let asked = queries[..8].iter().flat_map(|query| [query.clone(), filtered(query)]);
        Vec::from_iter(
            asked.map(|query| kinds.each_ref().map(|options| ids(&memory, &query, options))),
        )
    };
    let (alone, expected) = (dense_recall(&memory, &queries), answers());
    let spread = format!("spread {} {}", shards[0].url, shards[1].url);
    assert_eq!(folder.run(&spread), "default is spread over 2 shards\n");
    let (together, counts) = (dense_recall(&memory, &queries), shards.each_ref().map(records_on));
    println!("recall@10 {alone:.3} on one server, {together:.3} on shards with {counts:?} records");
    assert!(together >= alone - 0.01 && answers() == expected);
    assert!(counts[0] + counts[1] == RECORDS && counts[0].abs_diff(counts[1]) < RECORDS / 10);
    assert_eq!(folder.sql("SELECT count(*) FROM records"), "1");

    // The handle's connections to the shards break here, and its search starts again.
    shards.iter().for_each(|shard| shard.restart(&["auto_explain.log_min_duration = 0"]));
    memory.search(&queries[0], &SearchOptions::new()).unwrap();
    for shard in &shards {
        let log = shard.log();
        let has_plan = |parts: [&str; 2]| {
            log.split("plan:").any(|plan| parts.iter().all(|own| plan.contains(own)))
        };
        assert!(
            has_plan(["Index Scan using graph_", "Order By:"])
                && has_plan(["Aggregate", "postings_pkey"]),
            "{log}"
        );
        shard.restart(&["auto_explain.log_min_duration = -1"]);
    }

    folder.run("add kiwi --id old");
    folder.run("add plum --id new --supersedes old");
    memory.update("new", &Update::new().content("melon")).unwrap();
    assert!(recalled(&memory, "melon") == ["new"] && memory.history("new").unwrap().len() == 2);
    assert_eq!(memory.forget_matching(&Filter::new().session("s7")).unwrap(), 20);
    folder.run(&spread);
    assert_says(&folder.fail(1, &format!("spread {}", shards[0].url)), &["over 2 shards already"]);
    folder.run("compact");
    assert_eq!(folder.run("check"), format!("ok: {} records\n", RECORDS - 20 + 3));
    folder.run("drop default");
    assert_eq!(shards.each_ref().map(records_on), [0, 0]);
    assert_eq!(folder.sql("SELECT count(*) FROM pg_foreign_server"), "0");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_that_reaches_only_one_shard_is_not_acknowledged_and_a_rerun_mends_it() {
    let [coordinator, sound, failing] = [(); 3].map(|()| Server::start(&[]));
    let folder = Folder::on(&coordinator.url);
    let builder = Memory::builder().embedder(Embedder::None).max_wait(Duration::from_secs(5));
    let mut memory = builder.open(folder.store()).unwrap();
    memory.spread(&[&sound.url, &failing.url]).unwrap();
    let records =
        || (0..40).map(|n| note(&format!("r{n}"), "kiwi").with_embedding([1.0, n as f32]));
    let mut halves = 0;
    // Whichever shard commits first keeps its part.
    let faults = ["RAISE disk_full", "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9)"];
    for (shard, fault) in
        [&sound, &failing].into_iter().flat_map(|own| faults.map(|fault| (own, fault)))
    {
        let schema = shard.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'records'");
        shard.sql(&format!(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {fault}; END';
             CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON {schema}.records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()"
        ));
        memory.forget_matching(&Filter::new()).unwrap();
        assert_says(
            &memory.remember_all(records()).unwrap_err().to_string(),
            &["may or may not be stored"],
        );
        halves += usize::from((1..40).contains(&memory.count(&Filter::new()).unwrap()));
        shard.sql("DROP FUNCTION refuse CASCADE");
        memory.remember_all(records()).unwrap();
        let check = memory.check().unwrap();
        assert!(check.records == 40 && !check.rebuilt_index);
    }
    assert_eq!(halves, faults.len());
    memory
        .reembed(&Embedder::custom("sized", |texts: &[&str]| Ok(vec![vec![1.0; 3]; texts.len()])))
        .unwrap();
    folder.sql("DELETE FROM postings_1");
    assert!(memory.check().unwrap().rebuilt_index && recalled(&memory, "kiwi").len() == 10);
    assert!(!memory.check().unwrap().rebuilt_index);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_clone_of_a_store_gets_shards_of_its_own() {
    let (original, shard) = (Server::start(&[]), Server::start(&[]));
    let folder = Folder::on(&original.url);
    folder.run("--embedder none add kiwi");
    let clone = original.standby();
    clone.order("promote", &[]);
    let url = folder.url().replace(original.address(), clone.address());
    let (cloned, spread) =
        (Folder { url: Some(url), ..Folder::new() }, format!("spread {}", shard.url));
    folder.run(&spread);
    folder.run("add plum");
    cloned.run(&spread);
    assert_eq!([folder.run("count"), cloned.run("count")], ["2\n", "1\n"]);
}
