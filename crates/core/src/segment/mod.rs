//! An immutable run of records with its indexes. Rows are in the order in which they were added.

mod documents;
mod encoding;
mod facets;
mod selection;
mod turns;
mod view;

use std::sync::Arc;

use documents::Documents;
pub(crate) use documents::Signals;
use facets::Facets;
pub(crate) use selection::{FilterPlan, Selection};
pub(crate) use turns::{Direction, Turn};
pub(crate) use view::SegmentView;

use crate::Record;
use crate::arrays::{BlockFile, BlockWriter, Flat, Loader, Saved};
use crate::dense::{DenseIndex, Given};
use crate::parallel::BuildThreads;
use crate::sparse::SparseIndex;
use crate::store::Config;

pub(crate) struct BuildContext<'a> {
    pub config: &'a Config,
    pub threads: BuildThreads,
    /// Told what share of the graph is built.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

pub(crate) struct Segment {
    pub documents: Documents,
    facets: Facets,
    pub turns: Flat<Turn>,
    pub sparse: SparseIndex,
    pub dense: Option<DenseIndex>,
    /// What its arrays are mapped from, if it was loaded.
    pub file: Option<Arc<BlockFile>>,
}

impl Saved for Segment {
    fn save(&self, out: &mut BlockWriter) -> std::io::Result<()> {
        self.documents.save(out)?;
        self.facets.save(out)?;
        self.turns.save(out)?;
        self.sparse.save(out)?;
        self.dense.save(out)
    }

    fn load(from: &mut Loader) -> Option<Self> {
        Some(Self {
            documents: Saved::load(from)?,
            facets: Saved::load(from)?,
            turns: Saved::load(from)?,
            sparse: Saved::load(from)?,
            dense: Saved::load(from)?,
            file: Some(from.file.clone()),
        })
    }
}

impl Segment {
    /// `records` must be valid, and have distinct ids.
    pub fn from_records(records: &[&Record], context: &BuildContext) -> Self {
        let threads = context.threads;
        let text_indexes = || {
            let texts: Vec<&str> = records.iter().map(|record| record.content.as_str()).collect();
            SparseIndex::from_texts(&texts, context.config.analyzer, threads)
        };
        let attributes = || {
            let documents = Documents::from_records(records);
            (Facets::new(&documents), documents)
        };
        // The vectors come last, when the text indexes' working memory is free again.
        let (sparse, (facets, documents)) = threads.join(text_indexes, attributes);
        let turns = Turn::of_rows(&documents, sparse.lengths(), context.config.analyzer);
        let vectors = records
            .iter()
            .map(|record| record.embeddings.iter().map(|vector| Given::Floats(vector)));
        let dense = DenseIndex::build(vectors, None, context);
        Self { documents, facets, turns, sparse, dense, file: None }
    }

    /// Joins the live rows of `parts`. With `extend_graph`, the first part's graph is kept and
    /// only the other parts' vectors are inserted.
    pub fn merge(parts: &[SegmentView], extend_graph: bool, context: &BuildContext) -> Self {
        let rows =
            || parts.iter().flat_map(|part| part.live_rows().map(|row| (&*part.segment, row)));
        let documents =
            Documents::from_rows(rows().map(|(segment, row)| (&segment.documents, row)));

        let mut next = 0u32..;
        let renumber = |part: &SegmentView| {
            let rows = 0..part.segment.documents.len() as u32;
            rows.map(|row| part.is_live(row).then(|| next.next()).flatten()).collect()
        };
        let new_rows: Vec<Vec<Option<u32>>> = parts.iter().map(renumber).collect();
        let indexes: Vec<_> = parts.iter().map(|part| &part.segment.sparse).collect();
        let sparse = SparseIndex::merge(&indexes, |part, row| new_rows[part][row as usize]);

        let base =
            parts.first().and_then(|part| part.segment.dense.as_ref()).filter(|_| extend_graph);
        let dense =
            DenseIndex::build(rows().map(|(segment, row)| segment.vectors_of(row)), base, context);
        let turns = Turn::of_rows(&documents, sparse.lengths(), context.config.analyzer);
        Self { facets: Facets::new(&documents), documents, turns, sparse, dense, file: None }
    }

    pub fn lacks_graph(&self, config: &Config) -> bool {
        self.dense.as_ref().is_some_and(|dense| dense.lacks_graph(config))
    }

    /// `session` is a [`Turn::session`].
    pub fn session_rows(&self, session: u64) -> &[u32] {
        self.facets.rows_by_hash(session)
    }

    pub fn vectors_of(&self, row: u32) -> impl Iterator<Item = Given<'_>> {
        self.dense.iter().flat_map(move |dense| dense.vectors.of_row(row))
    }

    /// Everything but the records' own text and attributes.
    pub fn index_bytes(&self) -> usize {
        let dense = self.dense.as_ref().map_or(0, DenseIndex::size_bytes);
        self.facets.size_bytes() + self.turns.size_bytes() + self.sparse.size_bytes() + dense
    }
}
