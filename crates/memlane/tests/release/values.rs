//! The plain values of the Rust API: names, defaults, constants, records and filters.

use memlane::{
    Bm25, Branch, ContextFormat, ContextOptions, Embedder, Filter, Metadata, ParallelMode,
    Progress, Query, Ranking, Record, Role, Scalar, estimate_tokens, limits,
};
use memlane_core::{Analyzer, DenseBackend, Metric, StoreBuilder};

// A limit may rise, but never fall.
const _: () = {
    assert!(limits::MAX_RECORD_BYTES >= 16_usize << 20);
    assert!(limits::MAX_QUERY_BYTES >= 1_usize << 20);
    assert!(limits::MAX_DIMENSIONS >= 8_192_usize);
    assert!(limits::MAX_TOP_K >= 10_000_usize);
    assert!(limits::MAX_EF >= 100_000_usize);
    assert!(memlane_core::limits::MAX_THREADS >= 1_024_usize);
    assert!(StoreBuilder::DEFAULT_EF > 0_usize);
};

#[test]
fn roles_keep_their_names_and_order() {
    let roles = [
        (Role::User, "user"),
        (Role::Assistant, "assistant"),
        (Role::ToolCall, "tool_call"),
        (Role::ToolOutput, "tool_output"),
        (Role::System, "system"),
        (Role::Planning, "planning"),
        (Role::Observation, "observation"),
    ];
    for (role, name) in roles {
        assert_eq!((role.as_str(), &*role.to_string(), name.parse()), (name, name, Ok(role)));
        assert!(Role::ALL.contains(&role));
    }
    assert!(roles.is_sorted());
}

#[test]
fn settings_keep_their_names() {
    for (mode, name) in [
        (ParallelMode::Sequential, "sequential"),
        (ParallelMode::TaskParallel, "task_parallel"),
        (ParallelMode::DataParallel, "data_parallel"),
        (ParallelMode::FullParallel, "full_parallel"),
        (ParallelMode::Combined, "combined"),
        (ParallelMode::Auto, "auto"),
    ] {
        assert_eq!((mode.as_str(), &*mode.to_string(), name.parse()), (name, name, Ok(mode)));
        assert!(ParallelMode::ALL.contains(&mode));
    }
    for (embedder, name) in [
        (Embedder::MiniLm, "minilm"),
        (Embedder::Dir(std::path::PathBuf::from("models/a")), "dir:models/a"),
        (Embedder::OpenAi(String::from("small:v2")), "openai:small:v2"),
        (Embedder::None, "none"),
    ] {
        assert_eq!(embedder.to_string(), name);
        assert_eq!(name.parse::<Embedder>().unwrap(), embedder);
    }
    let backends = [DenseBackend::Tuned, DenseBackend::InstantDistance];
    assert_eq!(backends.map(DenseBackend::as_str), ["tuned", "instant-distance"]);
    let rankings = [Ranking::balanced(), Ranking::classic()];
    assert_eq!(rankings.each_ref().map(Ranking::as_str), ["balanced", "classic"]);
}

#[test]
fn defaults_stay() {
    assert_eq!(Embedder::default(), Embedder::MiniLm);
    assert_eq!(Metric::default(), Metric::Cosine);
    assert_eq!(Branch::default(), Branch::Hybrid);
    assert_eq!(Ranking::default(), Ranking::balanced());
    assert_eq!(ParallelMode::default(), ParallelMode::Auto);
    assert_eq!(DenseBackend::default(), DenseBackend::Tuned);
    assert_eq!(ContextFormat::default(), ContextFormat::Text);
    assert_eq!(Filter::default(), Filter::new());
    assert_eq!(Bm25::default(), Bm25::default().k1(1.2).b(0.75));
    assert_eq!(Analyzer::default(), Analyzer::default().stemming(true).stop_words(true));
    assert_eq!(ContextOptions::DEFAULT_RECENT, 5_usize);
    assert_eq!(ContextOptions::DEFAULT_MEMORIES, 10_usize);
    assert_eq!(ContextOptions::DEFAULT_BUDGET, 2_000_usize);
    assert_eq!(["", "abc", "abcd", "éé"].map(estimate_tokens), [0, 1, 2, 2]);
}

#[test]
fn scalars_convert_display_and_compare_by_value() {
    assert!(matches!(Scalar::from(true), Scalar::Bool(true)));
    assert!(matches!([7_i32.into(), 7_i64.into()], [Scalar::Int(7_i64), Scalar::Int(7)]));
    assert!(matches!(Scalar::from(1.0), Scalar::Float(1.0_f64)));
    assert_eq!(Scalar::from("a"), Scalar::Text(String::from("a")));
    assert_eq!(Scalar::Int(1), Scalar::Float(1.0));
    assert_ne!(Scalar::Int(1), Scalar::from(String::from("1")));
    let scalars = [Scalar::Bool(false), Scalar::Int(-3), Scalar::Float(1.5), "a b".into()];
    assert_eq!(scalars.map(|scalar| scalar.to_string()), ["false", "-3", "1.5", "a b"]);
}

#[test]
fn progress_can_be_built_and_matched() {
    let share = |progress| match progress {
        Progress::Downloading { done_bytes, total_bytes } => done_bytes as f64 / total_bytes as f64,
        Progress::Embedding { done, total } => done as f64 / total as f64,
        Progress::Indexing { share } => share,
        _ => f64::NAN,
    };
    let halves = [
        Progress::Downloading { done_bytes: 1_u64, total_bytes: 2_u64 },
        Progress::Embedding { done: 1_usize, total: 2_usize },
        Progress::Indexing { share: 0.5_f64 },
    ];
    assert_eq!(halves.map(share), [0.5; 3]);
}

fn labelled() -> Record {
    let record = Record::new("kiwi").with_role(Role::ToolOutput).with_tool("shell");
    record.with_session("s").with_agent("a").with_timestamp_ms(10).with_metadata("n", 1)
}

#[test]
fn builders_set_the_public_fields() {
    let mut record = Record::new("kiwi");
    assert_eq!((&*record.id, record.importance, record.timestamp_ms), ("", 0.5, None));
    (record.id, record.role, record.importance) = ("x".into(), Some(Role::ToolOutput), 0.25);
    (record.tool, record.timestamp_ms) = (Some("shell".into()), Some(10));
    (record.session_id, record.agent_id) = (Some("s".into()), Some("a".into()));
    (record.embeddings, record.chunks) = (vec![vec![1.0], vec![2.0]], vec![0..2, 2..4]);
    record.metadata = Metadata::from([("n".into(), Scalar::Int(1))]);
    let built = labelled().with_id("x").with_importance(0.25);
    assert_eq!(built.with_chunk(0..2, [1.0]).with_chunk(2..4, vec![2.0]), record);

    let mut query = Query::default();
    query.embedding = Some(vec![1.0]);
    assert_eq!(Query::from_embedding([1.0]), query);
    (query.text, query.now_ms, query.filter.since_ms) = (Some("kiwi".into()), Some(5), Some(1));
    let built = Query::from("kiwi").with_embedding([1.0]).with_now_ms(5);
    assert_eq!(built.with_filter(Filter::new().since_ms(1)), query);
    assert_eq!(Query::from(&String::from("kiwi")), Query::new("kiwi"));
}

#[test]
fn a_filter_needs_all_its_conditions() {
    let filter = Filter::new().session("s").agent("a").role(Role::ToolOutput).tool("shell");
    let filter = filter.since_ms(10).until_ms(11).metadata("n", 1.0);
    assert!(filter.matches(&labelled()));
    for other in [
        filter.clone().session("t"),
        filter.clone().agent("b"),
        filter.clone().role(Role::User),
        filter.clone().tool("Shell"),
        filter.clone().since_ms(11),
        filter.clone().until_ms(10),
        filter.clone().metadata("n", "1"),
        filter.clone().metadata("m", 1),
    ] {
        assert!(!other.matches(&labelled()), "{other:?}");
    }
    let undated = Record::new("kiwi");
    assert!(Filter::new().matches(&undated) && !Filter::new().until_ms(i64::MAX).matches(&undated));
}
