//! Every error variant: how it is built, and which fault gives it. The wording may change.

use std::io;
use std::path::PathBuf;

use memlane::{
    Branch, ContextFormat, ContextOptions, Embedder, EngineError, Error, ImportOptions, Memory,
    ParallelMode, Query, Record, Role, SearchOptions, ThreadPool, limits,
};
use memlane_core::{MemoryStore, Metric};

#[test]
fn each_variant_can_be_built_and_its_message_names_its_cause() {
    let (text, path) = (|| String::from("kiwi"), || PathBuf::from("kiwi"));
    let cause = || Box::<dyn std::error::Error + Send + Sync>::from("kiwi");
    let inner = Box::new(EngineError::UnknownRole(text()));
    let of_engine = [
        EngineError::NonFiniteMetadata { key: text() },
        EngineError::UnknownRole(text()),
        EngineError::LimitExceeded { what: "kiwi", actual: 2_usize, limit: 1_usize },
        EngineError::InvalidSetting { name: "kiwi", value: text(), expected: "ripe" },
        EngineError::UnknownKernel { wanted: text(), available: text() },
        EngineError::Threads(text()),
        EngineError::InBatch { index: 0_usize, cause: inner },
    ];
    let of_memory = [
        Error::NoStore(path()),
        Error::Replaced(path()),
        Error::NotAStore(path()),
        Error::NewerFormat { folder: path(), found: 2_i64, supported: 1_i64 },
        Error::ModelMismatch { stored: text(), wanted: text(), embedder: text() },
        Error::ForeignVectors { supplied: text(), stored: text(), remedy: "drop them" },
        Error::UnknownEmbedder(text()),
        Error::Embedding(cause()),
        Error::Blank("kiwi"),
        Error::File(cause()),
        Error::Damaged(text()),
        Error::Database(cause()),
        Error::Io { path: path(), cause: io::Error::other("gone") },
        Error::Output(io::Error::other("kiwi")),
    ];
    for error in of_memory.into_iter().chain(of_engine.map(Error::from)) {
        assert!(error.to_string().contains("kiwi"), "{error:?}");
    }
    let budget = Error::BudgetTooSmall { budget: 1_usize, least: 2_usize };
    let length = Error::Invalid(EngineError::VectorTooLong { length: 1e20_f64 });
    for error in [Error::Busy, Error::DiskFull, budget, length] {
        assert_eq!(error.to_string().lines().count(), 1, "{error:?}");
    }
}

#[test]
fn a_bad_record_gives_its_variant() {
    let store = MemoryStore::builder().dimensions(2).build().unwrap();
    let kiwi = || Record::new("kiwi");
    let vector = |components: &[f32]| kiwi().with_embedding(components);
    let infinite = EngineError::NonFiniteComponent { index: 1_usize, value: f32::INFINITY };
    for (record, error) in [
        (vector(&[1.0]), EngineError::DimensionMismatch { expected: 2_usize, actual: 1_usize }),
        (vector(&[]), EngineError::EmptyVector),
        (vector(&[1.0, f32::INFINITY]), infinite),
        (vector(&[0.0, 0.0]), EngineError::ZeroVector),
        (vector(&[1e20, 0.0]), EngineError::VectorTooLong { length: 1e20_f32.into() }),
        (
            vector(&[1.0, 0.0]).with_chunk(0..1, [0.0, 1.0]),
            EngineError::ChunkCount { chunks: 1_usize, vectors: 2_usize },
        ),
        (
            kiwi().with_chunk(1..9, [0.0, 1.0]),
            EngineError::ChunkOutsideText { start: 1_usize, end: 9_usize },
        ),
        (kiwi().with_importance(2.0), EngineError::InvalidImportance(2.0_f32)),
        (kiwi().with_metadata("n", f64::NAN), EngineError::NonFiniteMetadata { key: "n".into() }),
    ] {
        let in_batch = EngineError::InBatch { index: 1, cause: Box::new(error.clone()) };
        assert_eq!(store.add(record.clone()), Err(error));
        assert_eq!(store.add_batch(&[kiwi(), record]), Err(in_batch));
    }
    assert_eq!(store.stats().records, 0);
    assert_eq!(vector(&[0.0]).validate(Metric::Cosine), Err(EngineError::ZeroVector));
    assert_eq!(Metric::L2.validate(&[0.0]), Ok(()));
}

#[test]
fn a_bad_query_or_setting_gives_its_variant() {
    let store = MemoryStore::builder().build().unwrap();
    store.add(Record::new("kiwi").with_embedding([1.0])).unwrap();
    let refusal = |options: SearchOptions| store.search(&"kiwi".into(), &options).unwrap_err();
    let options = SearchOptions::new;
    assert_eq!(Query::default().validate(Metric::Cosine), Err(EngineError::EmptyQuery));
    assert_eq!(refusal(options().branch(Branch::Dense)), EngineError::MissingQueryVector);
    assert!(matches!(
        refusal(options().top_k(limits::MAX_TOP_K + 1)),
        EngineError::LimitExceeded { actual, limit: limits::MAX_TOP_K, .. }
            if actual == limits::MAX_TOP_K + 1
    ));
    for error in [
        refusal(options().diversity(2.0)),
        ThreadPool::new(0).unwrap_err(),
        MemoryStore::builder().dimensions(0).build().unwrap_err(),
        "kiwi".parse::<ParallelMode>().unwrap_err(),
    ] {
        assert!(matches!(error, EngineError::InvalidSetting { .. }), "{error:?}");
    }
    assert_eq!("kiwi".parse::<Role>(), Err(EngineError::UnknownRole("kiwi".into())));
    assert!(matches!("kiwi".parse::<Embedder>(), Err(Error::UnknownEmbedder(n)) if n == "kiwi"));
}

#[test]
fn a_fault_of_the_durable_store_gives_its_variant() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("store");
    let absent = Memory::builder().create(false).open(&folder);
    assert!(matches!(absent, Err(Error::NoStore(path)) if path == folder));

    let memory = Memory::builder().embedder(Embedder::None).open(&folder).unwrap();
    let kiwi = || Record::new("kiwi");
    memory.remember(kiwi()).unwrap();
    let other = Memory::builder().embedder(Embedder::OpenAi("other".into())).open(&folder);
    assert!(matches!(other, Err(Error::ModelMismatch { .. })));
    assert!(matches!(memory.remember(kiwi().with_session(" ")), Err(Error::Blank("session"))));
    assert!(matches!(
        memory.remember(kiwi().with_importance(2.0)),
        Err(Error::Invalid(EngineError::InvalidImportance(_)))
    ));
    assert!(matches!(
        memory.remember_all([kiwi(), kiwi().with_importance(2.0)]),
        Err(Error::Invalid(EngineError::InBatch { index: 1, .. }))
    ));
    let tiny = ContextOptions::new().format(ContextFormat::Json).budget(1);
    assert!(matches!(
        memory.context("kiwi", &tiny),
        Err(Error::BudgetTooSmall { budget: 1, least: 2.. })
    ));
    let import = memory.import(root.path().join("absent"), &ImportOptions::new(), |_| ());
    assert!(matches!(import, Err(Error::File(_))));
    assert!(matches!(ImportOptions::new().column("kiwi"), Err(Error::File(_))));
    assert!(matches!(memory.export(&mut [0_u8; 1][..]), Err(Error::Output(_))));
    assert_eq!(memory.stats().unwrap().records, 1);
}
