//! The records and queries of each size of the sweep.

use std::borrow::Cow;

use anyhow::{Result, bail};
use memlane_core::{Branch, Query, Record};
use memlane_corpus::TextVectorizer;

use super::Flags;
use crate::cli::{UsageError, rising};
use crate::data::{Documents, Input, QueryFile, VectorSource, read_query_file, stand_in_queries};
use crate::labels::grouped;
use crate::machine;
use crate::terminal::warn;

enum Corpus {
    Generated(Documents),
    Read(Input),
}

pub struct Workload<'a> {
    flags: &'a Flags,
    pub sizes: Vec<usize>,
    corpus: Corpus,
    query_file: Option<QueryFile>,
}

impl<'a> Workload<'a> {
    /// Reads and checks everything, but embeds nothing yet.
    pub fn new(flags: &'a Flags) -> Result<Self> {
        let input = flags.source.read(flags.metric)?;
        let (vectors, encoding) = (flags.query_vectors.as_deref(), flags.source.encoding);
        let read = |path| read_query_file(path, vectors, flags.metric, encoding, flags.queries);
        let query_file = flags.query_file.as_deref().map(read).transpose()?;
        let query_count =
            query_file.as_ref().map_or(flags.budget().queries, |file| file.queries.len());

        let (corpus, sizes) = match input {
            Some(mut input) => {
                if flags.search.branch == Branch::Sparse {
                    input.drop_vectors();
                }
                query_file.iter().try_for_each(|file| input.check(file))?;
                let sizes = rising(&flags.corpus, &[input.records.len()]);
                let largest = sizes[sizes.len() - 1];
                if largest > input.records.len() {
                    let (wanted, held) = (grouped(largest), grouped(input.records.len()));
                    let name = &input.name;
                    bail!(UsageError(format!(
                        "--corpus asks for {wanted} records, but {name} has {held}"
                    )));
                }
                input.records.truncate(largest);
                (Corpus::Read(input), sizes)
            }
            None => {
                let all = [10_000, 100_000, 500_000, 1_000_000];
                let sizes = rising(&flags.corpus, if flags.quick { &all[..1] } else { &all });
                let documents = Documents::new(flags.seed, flags.dim);
                documents.ensure_fits(sizes[sizes.len() - 1], 1, 0.0)?;
                query_file.iter().try_for_each(|file| file.check_dimensions(flags.dim))?;
                (Corpus::Generated(documents), sizes)
            }
        };
        let hits = flags.search.top_k.min(sizes[sizes.len() - 1]);
        machine::ensure_queries_fit(query_count, hits, flags.dim)?;

        let workload = Self { flags, sizes, corpus, query_file };
        workload.check_vectors()?;
        Ok(workload)
    }

    /// Says so where a search will be keyword-only, and refuses a dense one that cannot run.
    fn check_vectors(&self) -> Result<()> {
        let Corpus::Read(input) = &self.corpus else { return Ok(()) };
        let lacking = self.query_file.iter().find_map(|file| {
            Some(file.place(file.queries.iter().position(|query| query.embedding.is_none())?))
        });
        let cause = match (&input.source, lacking) {
            (VectorSource::Nowhere, _) => {
                format!("{} has no vectors and --embedder is none", input.name)
            }
            (VectorSource::File, Some(place)) => format!(
                "a query ({place}) has no vector, and the records' vectors come from an unknown \
                 model; if it is all-MiniLM-L6-v2, say so with --embedder minilm"
            ),
            _ => return Ok(()),
        };
        match self.flags.search.branch {
            Branch::Dense => bail!("--branch dense cannot run: {cause}"),
            Branch::Sparse => {}
            _ => warn(&format!("searches without a vector are keyword-only: {cause}")),
        }
        Ok(())
    }

    pub fn describe(&self) -> String {
        match &self.corpus {
            Corpus::Generated(documents) => documents.describe(),
            Corpus::Read(input) => input.describe(),
        }
    }

    /// Gives vectors to the user's records and queries.
    pub fn embed(&mut self) -> Result<()> {
        let queries = self.query_file.as_mut().map_or(&mut [][..], |file| &mut file.queries);
        match &mut self.corpus {
            Corpus::Generated(_) => {
                VectorSource::Generator(TextVectorizer::new(self.flags.dim)).fill_queries(queries)
            }
            Corpus::Read(input) => {
                input.source.fill_records(&mut input.records)?;
                input.source.fill_queries(queries)
            }
        }
    }

    pub fn records(&self, size: usize) -> Cow<'_, [Record]> {
        match &self.corpus {
            Corpus::Read(input) => input.records[..size].into(),
            Corpus::Generated(documents) => {
                let mut records = documents.records(size);
                if self.flags.search.branch == Branch::Sparse {
                    records.iter_mut().for_each(|record| record.embeddings = Vec::new());
                }
                records.into()
            }
        }
    }

    pub fn queries(&self, size: usize) -> Result<Vec<Query>> {
        let (count, seed) = (self.flags.budget().queries, self.flags.seed);
        let Some(file) = &self.query_file else {
            return match &self.corpus {
                Corpus::Generated(documents) => Ok(documents.corpus.queries(count, size)),
                Corpus::Read(Input { records, source, now_ms, .. }) => {
                    stand_in_queries(&records[..size], source, *now_ms, count, seed)
                }
            };
        };
        let now_ms = match &self.corpus {
            Corpus::Generated(documents) => {
                documents.corpus.records(size - 1..size)[0].timestamp_ms
            }
            Corpus::Read(input) => Some(input.now_ms),
        };
        let mut queries = file.queries.clone();
        queries.iter_mut().for_each(|query| query.now_ms = query.now_ms.or(now_ms));
        Ok(queries)
    }

    pub fn query_id(&self, index: usize) -> String {
        self.query_file
            .as_ref()
            .map_or_else(|| format!("q{}", index + 1), |file| file.ids[index].clone())
    }

    pub fn has_stand_in_queries(&self) -> bool {
        matches!(self.corpus, Corpus::Read(_)) && self.query_file.is_none()
    }
}
