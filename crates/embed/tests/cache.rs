//! The vector cache, around an embedder that needs no model.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use memlane_embed::{CachedEmbedder, Chunk, EmbedError, Embedder, Progress};
use tempfile::{TempDir, tempdir};

const LOADED: &str = "<loaded>";

/// Makes a chunk of each line, and logs what it is asked. Some texts make it misbehave.
#[derive(Clone, Default)]
struct Fake {
    log: Arc<Mutex<Vec<String>>>,
}

fn vector_of(line: &str) -> Vec<f32> {
    let angle = line.bytes().map(f32::from).sum::<f32>();
    match line {
        "nan" => vec![f32::NAN, 1.0],
        "zero" => vec![0.0, 0.0],
        "wide" => vec![1.0, 0.0, 0.0],
        _ => vec![angle.cos(), angle.sin()],
    }
}

impl Embedder for Fake {
    fn name(&self) -> &str {
        "fake"
    }

    fn dim(&self) -> usize {
        2
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<Chunk>>, EmbedError> {
        if texts.contains(&"fail") {
            return Err(EmbedError::Model("out of order".into()));
        }
        self.log.lock().unwrap().extend(texts.iter().map(|&text| text.to_owned()));
        let chunks = |text: &&str| {
            let mut next = 0;
            let chunk = |line: &str| {
                let range = next..next + line.len();
                next = range.end + 1;
                Chunk { range, vector: vector_of(line) }
            };
            text.split('\n').map(chunk).collect()
        };
        Ok(texts.iter().filter(|&&text| text != "skip").map(chunks).collect())
    }
}

struct Fixture {
    folder: TempDir,
    fake: Fake,
}

impl Fixture {
    fn new() -> Self {
        Self { folder: tempdir().unwrap(), fake: Fake::default() }
    }

    /// An embedder as a new process would have it.
    fn open(&self, key: &str) -> CachedEmbedder {
        let fake = self.fake.clone();
        CachedEmbedder::new(self.folder.path(), key, 2, move |_| {
            fake.log.lock().unwrap().push(LOADED.into());
            Ok(fake.clone())
        })
    }

    fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut self.fake.log.lock().unwrap())
    }

    fn entries(&self) -> Vec<PathBuf> {
        descendants(self.folder.path()).into_iter().filter(|path| path.is_file()).collect()
    }
}

fn descendants(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    children.flat_map(|child| [descendants(&child), vec![child]].concat()).collect()
}

#[track_caller]
fn assert_embeds(embedder: &CachedEmbedder, texts: &[&str]) {
    let expected: Vec<Vec<_>> =
        texts.iter().map(|text| text.split('\n').map(vector_of).collect()).collect();
    assert_eq!(embedder.embed_documents(texts, &|_| {}).unwrap(), expected);
}

#[test]
fn each_text_is_embedded_once_and_results_keep_their_order() {
    let fixture = Fixture::new();
    let embedder = fixture.open("k");
    assert_embeds(&embedder, &["a", "b\nc", "a", "", "b\nc"]);
    assert_embeds(&embedder, &["d", "a", "e", "d"]);
    assert_eq!(fixture.take_log(), [LOADED, "a", "b\nc", "", "d", "e"]);
}

#[test]
fn a_warm_cache_needs_no_model_and_reports_nothing() {
    let fixture = Fixture::new();
    let texts = ["a", "é\nb"];
    let first = fixture.open("k").embed_chunks(&texts, &|_| {}).unwrap();
    assert_eq!(first[1][1].range, 3..4);
    fixture.take_log();

    let silent = |progress| panic!("{progress:?}");
    assert_eq!(fixture.open("k").embed_chunks(&texts, &silent).unwrap(), first);
    assert!(fixture.open("k").embed_queries(&[], &silent).unwrap().is_empty());
    assert!(fixture.take_log().is_empty());
}

#[test]
fn models_do_not_share_vectors() {
    let fixture = Fixture::new();
    assert_embeds(&fixture.open("one"), &["a"]);
    assert_embeds(&fixture.open("other"), &["a"]);
    assert_eq!(fixture.take_log(), [LOADED, "a", LOADED, "a"]);
}

#[test]
fn a_query_is_one_unit_vector_to_which_every_chunk_adds() {
    let queries = Fixture::new().open("k").embed_queries(&["a", "a\nbbb"], &|_| {}).unwrap();
    let (a, b) = (vector_of("a"), vector_of("bbb"));
    assert_eq!(queries[0], a);
    let sum = [a[0] + 3.0 * b[0], a[1] + 3.0 * b[1]];
    for (actual, part) in queries[1].iter().zip(sum) {
        assert!((actual - part / sum[0].hypot(sum[1])).abs() < 1e-6);
    }
}

#[test]
fn any_damage_to_an_entry_is_noticed_and_mended() {
    let fixture = Fixture::new();
    assert_embeds(&fixture.open("k"), &["a\nb"]);
    let path = fixture.entries().remove(0);
    let intact = fs::read(&path).unwrap();
    for position in 0..intact.len() {
        let mut flipped = intact.clone();
        flipped[position] ^= 1;
        for damaged in [&flipped[..], &intact[..position]] {
            fs::write(&path, damaged).unwrap();
            assert_embeds(&fixture.open("k"), &["a\nb"]);
            assert_eq!(fs::read(&path).unwrap(), intact);
        }
    }
}

#[test]
fn an_entry_cannot_stand_in_for_another_text() {
    let fixture = Fixture::new();
    assert_embeds(&fixture.open("k"), &["a", "b"]);
    let entries = fixture.entries();
    fs::copy(&entries[0], &entries[1]).unwrap();
    assert_embeds(&fixture.open("k"), &["a", "b"]);
}

#[test]
fn an_interrupted_run_resumes_and_progress_counts_what_is_left() {
    let fixture = Fixture::new();
    // More than is embedded between two saves.
    let long = "x".repeat(thread::available_parallelism().unwrap().get() << 15);
    let error = fixture.open("k").embed_documents(&[&long, "fail"], &|_| {}).unwrap_err();
    assert_eq!(error.to_string(), "the embedding model failed: out of order");

    let reports = Mutex::new(Vec::new());
    let note = |progress| reports.lock().unwrap().push(progress);
    fixture.open("k").embed_documents(&[&long, "a", "b", "a"], &note).unwrap();
    assert_eq!(*reports.lock().unwrap(), [0, 2].map(|done| Progress::Embedding { done, total: 2 }));
}

#[test]
fn unusable_vectors_are_refused_and_not_saved() {
    let fixture = Fixture::new();
    for text in ["nan", "zero", "wide", "skip"] {
        let error = fixture.open("k").embed_documents(&[text, "good"], &|_| {}).unwrap_err();
        assert!(error.to_string().contains("fake did not give"), "{error}");
    }
    assert!(fixture.entries().is_empty());
}

#[test]
fn embedders_can_fill_one_cache_at_once() {
    let fixture = Fixture::new();
    let texts: Vec<_> = (0..200).map(|number| format!("{number}\ntail")).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_embeds(&fixture.open("k"), &texts));
        }
    });
    fixture.take_log();
    assert_embeds(&fixture.open("k"), &texts);
    assert!(fixture.take_log().is_empty());
}

#[test]
fn an_unusable_folder_is_reported_before_the_model_loads() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    let load = |_: &dyn Fn(_)| -> Result<Fake, _> { panic!("loaded") };
    let embedder = CachedEmbedder::new(file.join("\u{1b}[2J"), "k", 2, load);
    let message = embedder.embed_queries(&["a"], &|_| {}).unwrap_err().to_string();
    assert!(message.contains(r"\u{1b}[2J") && message.contains("MEMLANE_CACHE_DIR"), "{message:?}");
}

#[cfg(unix)]
#[test]
fn the_cache_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let fixture = Fixture::new();
    assert_embeds(&fixture.open("k"), &["a"]);
    for path in descendants(fixture.folder.path()) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[cfg(not(feature = "local"))]
#[test]
fn a_build_without_the_model_says_so() {
    let folder = tempdir().unwrap();
    let result = CachedEmbedder::minilm_from(folder.path(), "").embed_queries(&["a"], &|_| {});
    assert!(matches!(result, Err(EmbedError::NotBuilt)));
}
