//! Where the vectors of a run come from.

use anyhow::{Result, anyhow};
use memlane_core::{Query, Record};
use memlane_corpus::TextVectorizer;
use memlane_embed::{CachedEmbedder, EmbedError, MiniLm, Progress};

use crate::terminal::progress;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum EmbedderChoice {
    /// Use the file's own vectors, or all-MiniLM-L6-v2 if it has none
    Auto,
    /// The file's vectors are all-MiniLM-L6-v2's; embed whatever lacks one
    Minilm,
    /// Never embed, and stay offline
    None,
}

/// A run has one vector space, so only the source of the records' vectors may embed its queries.
pub enum VectorSource {
    Generator(TextVectorizer),
    Model(CachedEmbedder),
    File,
    Nowhere,
}

impl VectorSource {
    pub fn describe(&self) -> String {
        match self {
            Self::Generator(_) => "synthetic vectors".into(),
            Self::Model(_) => format!("{} vectors", MiniLm::NAME),
            Self::File => "its own vectors".into(),
            Self::Nowhere => "no vectors".into(),
        }
    }

    /// Embeds the records that have no vector, if this is a model.
    pub fn fill_records<'a>(
        &self,
        records: impl IntoIterator<Item = &'a mut Record>,
    ) -> Result<()> {
        let Self::Model(model) = self else { return Ok(()) };
        let lacking: Vec<_> = records.into_iter().filter(|r| r.embeddings.is_empty()).collect();
        let texts: Vec<&str> = lacking.iter().map(|record| record.content.as_str()).collect();
        let chunks = with_bar(|progress| model.embed_chunks(&texts, progress))?;
        for (record, chunks) in lacking.into_iter().zip(chunks) {
            (record.chunks, record.embeddings) =
                chunks.into_iter().map(|chunk| (chunk.range, chunk.vector)).unzip();
        }
        Ok(())
    }

    /// Embeds the queries that have no vector, if this source can.
    pub fn fill_queries<'a>(&self, queries: impl IntoIterator<Item = &'a mut Query>) -> Result<()> {
        let lacking: Vec<_> = queries.into_iter().filter(|q| q.embedding.is_none()).collect();
        let texts: Vec<&str> = lacking.iter().map(|q| q.text.as_deref().unwrap_or("")).collect();
        let vectors = match self {
            Self::Generator(vectorizer) => {
                texts.iter().map(|text| vectorizer.embed(text)).collect()
            }
            Self::Model(model) => with_bar(|progress| model.embed_queries(&texts, progress))?,
            Self::File | Self::Nowhere => return Ok(()),
        };
        lacking.into_iter().zip(vectors).for_each(|(query, vector)| query.embedding = Some(vector));
        Ok(())
    }
}

fn with_bar<T>(
    embed: impl FnOnce(&(dyn Fn(Progress) + Sync)) -> Result<T, EmbedError>,
) -> Result<T> {
    let bar = progress::bar("embedding", 1);
    let show = |progress| {
        let (task, done, total) = match progress {
            Progress::Downloading { file, done_bytes, total_bytes } => {
                (format!("downloading {} ({file})", MiniLm::NAME), done_bytes, total_bytes)
            }
            Progress::Embedding { done, total } => {
                (format!("embedding {total} texts, once"), done as u64, total as u64)
            }
        };
        bar.set_message(task);
        bar.set_length(total);
        bar.set_position(done);
    };
    embed(&show).map_err(|error| anyhow!("{error}; or search by keywords with --embedder none"))
}
