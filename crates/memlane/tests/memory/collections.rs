//! Random calls on several collections, against a plain model of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use memlane::{
    Branch, Error, ExportOptions, Filter, ImportOptions, Memory, Query, Record, RememberOptions,
    SearchOptions, Update,
};
use rand::prelude::*;
use rand_pcg::Pcg64;

use crate::run::{Folder, assert_says, note, succeeded};

/// Names that a path, SQL or a careless comparison would confuse.
const NAMES: [&str; 6] =
    ["default", "Default", "../ada@example.com", "x'; DROP TABLE entries; --", "a\0b", "a"];
const FUTURE_MS: i64 = 4_000_000_000_000;

/// A collection's records, in their order. An expired one is deleted at once.
#[derive(Default)]
struct Model(Vec<Record>);

impl Model {
    fn get(&mut self, id: &str) -> Option<&mut Record> {
        self.0.iter_mut().find(|own| own.id == id)
    }

    fn successor(&mut self, id: &str) -> Option<&mut Record> {
        self.0.iter_mut().find(|own| own.supersedes.as_deref() == Some(id))
    }

    fn current(&self, filter: &Filter) -> Vec<Record> {
        let is_wanted = |own: &&Record| {
            (own.superseded_ms.is_none() || filter.as_of_ms.is_some()) && filter.matches(own)
        };
        self.0.iter().filter(is_wanted).cloned().collect()
    }

    fn history(&mut self, id: &str) -> Vec<Record> {
        let mut chain = Vec::from_iter(self.get(id).cloned());
        while let Some(older) =
            chain.first().and_then(|own| self.get(own.supersedes.as_ref()?).cloned())
        {
            chain.insert(0, older);
        }
        while let Some(newer) = chain.last().and_then(|own| self.successor(&own.id).cloned()) {
            chain.push(newer);
        }
        chain
    }

    /// Says whether a store may accept it.
    fn put(&mut self, mut record: Record) -> bool {
        let kept = self.get(&record.id).and_then(|old| old.supersedes.clone());
        if let Some(older) = record.supersedes.clone().filter(|older| Some(older) != kept.as_ref())
        {
            let closes_ring = self.history(&older).iter().any(|own| own.id == record.id);
            if kept.is_some()
                || closes_ring
                || self.get(&older).is_none()
                || self.successor(&older).is_some()
            {
                return false;
            }
        }
        record.supersedes = record.supersedes.or(kept);
        record.superseded_ms = self.successor(&record.id).and_then(|newer| newer.timestamp_ms);
        self.0.retain(|own| own.id != record.id);
        self.0.push(record.clone());
        self.follow_change(&record);
        true
    }

    fn follow_change(&mut self, record: &Record) {
        if let Some(older) = record.supersedes.as_ref().and_then(|id| self.get(id)) {
            older.superseded_ms = record.timestamp_ms;
        }
        if record.expires_ms.is_some_and(|time| time < FUTURE_MS) {
            self.0.retain(|own| own.id != record.id);
            self.successor(&record.id)
                .into_iter()
                .for_each(|newer| newer.supersedes = record.supersedes.clone());
        }
    }

    fn forget(&mut self, is_named: impl Fn(&Record) -> bool) -> usize {
        let before = self.0.len();
        while let Some(id) = self.0.iter().find(|own| is_named(own)).map(|own| own.id.clone()) {
            let chain = self.history(&id);
            let gone = &chain[..=chain.iter().position(|own| own.id == id).unwrap()];
            self.0.retain(|own| !gone.contains(own));
            self.successor(&id).into_iter().for_each(|newer| newer.supersedes = None);
        }
        before - self.0.len()
    }
}

fn some_id(rng: &mut Pcg64) -> String {
    format!("id{}", rng.random_range(0..14))
}

/// Every collection has the same ids, sessions and words, so a leak shows as a wrong `owner`.
fn some_record(rng: &mut Pcg64, owner: &str, id: String) -> Record {
    let record =
        note(&id, &format!("kiwi {}", rng.random_range(0..3))).with_metadata("owner", owner);
    let record = record
        .with_metadata("n", rng.random_range(0..4))
        .with_session(["s1", "s2"][rng.random_range(0..2)]);
    record.with_timestamp_ms(rng.random_range(0..100))
}

fn some_filter(rng: &mut Pcg64) -> Filter {
    let number = rng.random_range(0..4);
    match rng.random_range(0..4) {
        0 => Filter::new(),
        1 => Filter::new().metadata("n", number),
        2 => Filter::new().as_of_ms(rng.random_range(0..100)),
        _ => Filter::new()
            .matching(format!(r#"{{"n":{{"$gt":{number}}},"@session_id":"s1"}}"#).parse().unwrap()),
    }
}

fn change(memory: &Memory, model: &mut Model, rng: &mut Pcg64, refusals: &mut usize) {
    let (id, name) = (some_id(rng), memory.collection_name());
    match rng.random_range(0..100) {
        0..50 => {
            let mut record = some_record(rng, name, id);
            record.supersedes = rng.random_bool(0.5).then(|| some_id(rng));
            record.expires_ms =
                *[None, None, None, None, Some(FUTURE_MS), Some(1)].choose(rng).unwrap();
            let outcome = memory.remember(record.clone());
            assert_eq!(outcome.is_ok(), model.put(record), "{outcome:?}");
            *refusals += usize::from(matches!(outcome, Err(Error::CannotSupersede { .. })));
        }
        50..60 => {
            let record = some_record(rng, name, id);
            let is_twin = |own: &Record| {
                (&own.content, &own.session_id, &own.metadata)
                    == (&record.content, &record.session_id, &record.metadata)
            };
            let replaces = model.get(&record.id).is_some();
            let may_stand_in =
                |own: &Record| own.expires_ms.is_none() && (!replaces || own.id == record.id);
            let twin = model.current(&Filter::new()).into_iter().filter(may_stand_in).find(is_twin);
            let told =
                memory.remember_with(record.clone(), &RememberOptions::new().unique(true)).unwrap();
            assert_eq!(told.was_known.then_some(told.id), twin.map(|twin| twin.id));
            assert!(
                told.was_known
                    || told.replaced == model.get(&record.id).cloned() && model.put(record)
            );
        }
        60..80 => {
            let (time, expires) =
                (rng.random_range(0..100), if rng.random_bool(0.2) { 1 } else { FUTURE_MS });
            let update = Update::new().content("kiwi new").timestamp_ms(time).expires_ms(expires);
            let expected = model.get(&id).map(|own| {
                (own.content, own.timestamp_ms, own.expires_ms) =
                    ("kiwi new".into(), Some(time), Some(expires));
                own.clone()
            });
            assert_eq!(memory.update(&id, &update).ok(), expected);
            expected.iter().for_each(|record| model.follow_change(record));
        }
        80..92 => {
            let (ids, guard) = ([id, some_id(rng)], some_filter(rng));
            let expected = model.forget(|own| ids.contains(&own.id) && guard.matches(own));
            assert_eq!(memory.forget_guarded(&ids, &guard).unwrap(), expected);
        }
        92..95 => {
            let filter = Filter::new().metadata("n", rng.random_range(0..4));
            assert_eq!(
                memory.forget_matching(&filter).unwrap(),
                model.forget(|own| filter.matches(own))
            );
        }
        95..99 => {
            // Enough for segments, so that the index is searched in all its forms.
            let many = Vec::from_iter((0..140).map(|n| some_record(rng, name, format!("many{n}"))));
            memory.remember_all(many.clone()).unwrap();
            assert!(many.into_iter().all(|record| model.put(record)));
        }
        _ => {
            let records = std::mem::take(model).current(&Filter::new()).len();
            assert_eq!(memory.drop_collection(name).unwrap().unwrap_or(0), records);
        }
    }
}

fn assert_agrees(memory: &Memory, model: &mut Model, rng: &mut Pcg64) {
    let (filter, id) = (some_filter(rng), some_id(rng));
    let expected = model.current(&filter);
    assert_eq!(memory.list(&filter, usize::MAX).unwrap(), expected);
    assert_eq!(memory.count(&filter).unwrap(), expected.len());
    assert_eq!(memory.get(&id).unwrap(), model.get(&id).cloned());
    assert_eq!(memory.history(&id).unwrap(), model.history(&id));
    let sessions = memory.sessions(&filter).unwrap();
    assert_eq!(sessions.iter().map(|own| own.records).sum::<usize>(), expected.len());

    let options = SearchOptions::new()
        .top_k(500)
        .branch(*[Branch::Sparse, Branch::Hybrid].choose(rng).unwrap());
    let hits = memory.search(&Query::new("kiwi").with_filter(filter), &options).unwrap().hits;
    let by_id = |records: Vec<Record>| {
        BTreeMap::from_iter(records.into_iter().map(|own| (own.id.clone(), own)))
    };
    // An expired record keeps its links in the index until the collection's next write.
    let unlinked = |mut own: Record| (own.supersedes = None, own).1;
    assert_eq!(
        by_id(hits.into_iter().map(|hit| unlinked(hit.record)).collect()),
        by_id(expected.into_iter().map(unlinked).collect())
    );
}

#[test]
fn no_call_sees_or_changes_another_collection_and_each_agrees_with_its_model() {
    let (folder, mut rng) = (Folder::any(), Pcg64::seed_from_u64(11));
    let (mut stores, mut models) =
        ([folder.open(), folder.open()], NAMES.map(|_| Model::default()));
    let mut refusals = 0;
    for round in 0..1_500 {
        let which = rng.random_range(0..NAMES.len());
        let memory = stores.choose(&mut rng).unwrap().collection(NAMES[which]).unwrap();
        change(&memory, &mut models[which], &mut rng, &mut refusals);
        // Any write deletes what has expired, as the model does at once.
        memory.forget("nobody").unwrap();
        match round % 300 {
            100 => memory.compact().unwrap(),
            200 => stores[0] = folder.open(),
            _ => {}
        }
        for which in [which, rng.random_range(0..NAMES.len())] {
            let memory = stores.choose(&mut rng).unwrap().collection(NAMES[which]).unwrap();
            assert_agrees(&memory, &mut models[which], &mut rng);
        }
    }
    let stored: usize = models.iter().map(|model| model.0.len()).sum();
    assert!(
        stores[0].check().unwrap().records == stored && stored > 300 && refusals > 30,
        "{stored}, {refusals}"
    );

    let (copy, whole) = (Folder::any(), ExportOptions::new().all_collections(true));
    stores[0].export_with(File::create(copy.path("all")).unwrap(), &whole).unwrap();
    let report = copy
        .open()
        .import(copy.path("all"), &ImportOptions::new().all_collections(true), |_| ())
        .unwrap();
    assert_eq!((report.added, report.faulty), (stored, 0));
    assert_eq!(copy.run("export --all-collections"), folder.run("export --all-collections"));
}

#[test]
fn each_collection_has_its_own_model_and_keyword_statistics() {
    let (folder, alone) = (Folder::any(), Folder::any());
    for store in [&folder, &alone] {
        store.run("--collection ada --embedder openai:a-8 add kiwi+tart --time 2020-01-01 --id 1");
        store.run("--collection ada add plum+tart --time 2020-01-01 --id 2");
    }
    folder.run("--collection bob --embedder openai:b-16 add kiwi+kiwi --id 1");
    folder.run("--collection bob --embedder none reembed");
    let scores = |store: &Folder| {
        let ada = store.open().collection("ada").unwrap();
        ada.search(&Query::new("kiwi tart"), &SearchOptions::new().branch(Branch::Sparse))
            .unwrap()
            .hits
    };
    assert_eq!(scores(&folder), scores(&alone));
    folder.run("--embedder none add x");
    folder.write("in", r#"{"text":"x","user":"ada"}"#);
    for line in ["collections", "check", "import in --collection-from user"] {
        folder.run(&format!("--embedder openai:a-8 {line}"));
    }
    let refusal = folder.fail(1, "--collection ada --embedder none add x");
    assert!(
        refusal.contains("leave the embedder out") && !refusal.contains("reembed"),
        "{refusal}"
    );
    assert_says(
        &folder.fail(1, "--collection ada --embedder openai:b-8 add x"),
        &["--collection ITS_NAME"],
    );
    let model = |name| folder.json(&format!("--collection {name} stats"))[0]["model"].clone();
    assert_eq!([model("ada"), model("bob")], ["openai:a-8", "none"]);
}

#[test]
fn the_command_names_lists_and_drops_collections() {
    let folder = Folder::new();
    let longest = "é".repeat(127) + "x";
    folder.run(&format!("--embedder none --collection {longest} add kiwi"));
    succeeded(
        folder
            .command("--embedder none add secret-text")
            .env("MEMLANE_COLLECTION", "../ada")
            .output()
            .unwrap(),
    );
    let ada = folder.open().collection("../ada").unwrap();
    ada.remember_all((0..300).map(|_| Record::new("secret-text")))
        .and_then(|_| ada.close())
        .unwrap();
    let listed = folder.json("collections");
    assert_eq!(
        listed,
        [("../ada", 301), (&*longest, 1)]
            .map(|(name, records)| serde_json::json!({ "name": name, "records": records }))
    );

    let before = BTreeSet::from_iter(folder.contents().into_keys());
    for line in ["search kiwi", "list", "context kiwi", "export", "sessions"] {
        let output = folder.command(&format!("--collection typo {line}")).output().unwrap();
        assert_says(&String::from_utf8_lossy(&output.stderr), &[r#"no collection "typo""#]);
        assert_eq!(succeeded(output), "");
    }
    assert_says(
        &folder.fail(2, &format!("--collection {longest}x add x")),
        &["1 to 255 bytes", "256"],
    );
    assert_eq!(
        folder.command("list").env("MEMLANE_COLLECTION", "").output().unwrap().status.code(),
        Some(2)
    );
    assert_says(&folder.fail(1, "drop typo"), &["no collection"]);
    assert_eq!(BTreeSet::from_iter(folder.contents().into_keys()), before);

    assert_eq!(folder.run("drop ../ada"), "dropped ../ada with 301 records\n");
    folder.run("compact");
    assert!(
        !folder.holds("secret-text")
            && !folder.holds("../ada")
            && folder.json("collections").len() == 1
    );
}

#[test]
#[cfg(target_os = "linux")]
fn handles_on_any_number_of_collections_keep_few_files_open() {
    let folder = Folder::new();
    let store = folder.open();
    let users = Vec::from_iter((0..130).map(|n| store.collection(&n.to_string()).unwrap()));
    for user in &users {
        user.remember_all((0..260).map(|_| Record::new("kiwi"))).unwrap();
    }
    store.check().unwrap();
    assert!(users.iter().all(|user| user.recall("kiwi").unwrap().len() == 10));
    let open = std::fs::read_dir("/proc/self/fd")
        .unwrap()
        .filter_map(|fd| fd.ok()?.path().read_link().ok());
    let ours = open.filter(|path| path.starts_with(folder.path("store"))).count();
    assert!((50..110).contains(&ours), "{ours}");
}
