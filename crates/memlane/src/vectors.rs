//! Keeps a store to one vector space, and makes the vectors that records and queries lack.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use memlane_core::{Branch, Metric, Query, Record};
use memlane_embed::{Chunk, Embed, MiniLm, query_vector};

use crate::embedder::{self, Embedder, NO_MODEL, check_same_model, described, is_same_model};
use crate::error::{Error, Result};
use crate::progress::Reporter;
use crate::space::{Space, check_dimensions};

pub(crate) struct Vectors {
    /// The model that the caller named, if any.
    chosen: Option<String>,
    /// The model that was last used. It loads when it is first needed.
    loaded: Mutex<Option<(String, Option<Arc<Embed>>)>>,
    progress: Reporter,
}

impl Vectors {
    pub fn new(chosen: Option<&Embedder>, progress: Reporter) -> Result<Self> {
        Ok(Self {
            chosen: chosen.map(Embedder::model).transpose()?,
            loaded: Mutex::default(),
            progress,
        })
    }

    /// The model for a query. Any store may be searched without its embedder.
    pub fn model_for_reading(&self, space: &Space) -> Result<String> {
        match &self.chosen {
            Some(chosen) if chosen == NO_MODEL => Ok(chosen.clone()),
            Some(chosen) => {
                check_same_model(space.model.as_deref(), chosen).map(|()| chosen.clone())
            }
            None => Ok(space.model.as_deref().unwrap_or(NO_MODEL).into()),
        }
    }

    /// `query`, with a vector from the store's model if it lacks one that `branch` would use.
    pub fn embed_query<'a>(
        &self,
        query: &'a Query,
        branch: Branch,
        space: &Space,
    ) -> Result<Cow<'a, Query>> {
        let model = self.model_for_reading(space)?;
        let wants_vector = branch != Branch::Sparse && space.dimensions.is_some();
        let text = query.text.as_deref().filter(|text| wants_vector && !text.trim().is_empty());
        let vector = match (&query.embedding, text) {
            (Some(_), _) => self.check_source(None, &model).map(|()| None)?,
            (None, Some(text)) => self.of_text(&model, text)?,
            (None, None) => None,
        };
        Ok(vector.map_or(Cow::Borrowed(query), |own| Cow::Owned(query.clone().with_embedding(own))))
    }

    /// Embeds the records that lack vectors, and returns the model that all theirs then come from.
    /// `label` is the model that their file names.
    pub fn embed_records(
        &self,
        records: Vec<&mut Record>,
        label: Option<&str>,
        space: &Space,
    ) -> Result<String> {
        let supplied = records.iter().find_map(|record| record.embeddings.first());
        let model = self.model_for_writing(space, supplied.is_some(), label)?;
        if let (Some(vector), None) = (supplied, space.dimensions) {
            self.check_first(&model, vector)?;
        }
        if self.chosen.as_deref() != Some(NO_MODEL) {
            self.fill(&model, records)?;
        }
        Ok(model)
    }

    /// The model for records. `supplies` says whether some bring vectors, and `label` is the model
    /// that their file names.
    fn model_for_writing(
        &self,
        space: &Space,
        supplies: bool,
        label: Option<&str>,
    ) -> Result<String> {
        let (stored, chosen) = (space.model.as_deref(), self.chosen.as_deref());
        // Vectors that name their model need no embedder, so `none` is no objection to them, unless
        // the store would then send texts to an endpoint.
        let is_local = |label: &str| !matches!(Embedder::of_model(label), Embedder::OpenAi(_));
        let chosen =
            chosen.filter(|&own| own != NO_MODEL || !supplies || !label.is_some_and(is_local));
        chosen.map_or(Ok(()), |chosen| check_same_model(stored, chosen))?;
        let usual = if supplies { NO_MODEL } else { MiniLm::NAME };
        let model = chosen.or(stored).or(label).unwrap_or(usual);
        if supplies {
            self.check_source(label.filter(|&label| label != NO_MODEL), model)?;
        }
        Ok(model.into())
    }

    /// Vectors of no named source belong only with others like them, or with the embedder that the
    /// caller named for them.
    fn check_source(&self, label: Option<&str>, model: &str) -> Result<()> {
        let (supplied, remedy) = match label {
            Some(label) if is_same_model(label, model) => return Ok(()),
            None if self.chosen.is_some() || Embedder::of_model(model) == Embedder::None => {
                return Ok(());
            }
            Some(label) => (label, "import them with --drop-vectors, or into another store"),
            None => (
                "an unnamed model",
                "if that is the same one, name it as the embedder; if not, leave the vectors out",
            ),
        };
        Err(Error::ForeignVectors { supplied: supplied.into(), stored: described(model), remedy })
    }

    /// Each text's chunks; `None` if nothing embeds for `model`.
    fn embed(&self, model: &str, texts: &[&str]) -> Result<Option<Vec<Vec<Chunk>>>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let embed = match &*loaded {
            Some((known, embed)) if known == model => embed.clone(),
            _ => {
                let embed = embedder::load(model, &*self.progress)?.map(Arc::from);
                loaded.insert((model.into(), embed)).1.clone()
            }
        };
        drop(loaded);
        embed.map(|embed| embed(texts).map_err(Error::embedding)).transpose()
    }

    fn of_text(&self, model: &str, text: &str) -> Result<Option<Vec<f32>>> {
        Ok(self
            .embed(model, &[text])?
            .and_then(|mut all| all.pop())
            .map(|chunks| query_vector(&chunks)))
    }

    /// Embeds the records that have a text but no vector.
    pub fn fill<'a>(
        &self,
        model: &str,
        records: impl IntoIterator<Item = &'a mut Record>,
    ) -> Result<()> {
        let lacks = |record: &&mut Record| {
            record.embeddings.is_empty() && !record.content.trim().is_empty()
        };
        let lacking = Vec::from_iter(records.into_iter().filter(lacks));
        if lacking.is_empty() {
            return Ok(());
        }
        let texts = Vec::from_iter(lacking.iter().map(|record| record.content.as_str()));
        for (chunks, record) in self.embed(model, &texts)?.into_iter().flatten().zip(lacking) {
            (record.chunks, record.embeddings) =
                chunks.into_iter().map(|c| (c.range, c.vector)).unzip();
            record.validate(Metric::Cosine).map_err(|cause| {
                Error::embedding(format!(
                    "with its vectors, record {:?} is refused: {cause}",
                    record.id
                ))
            })?;
        }
        Ok(())
    }

    /// Refuses a first supplied vector that the named embedder cannot have made.
    fn check_first(&self, model: &str, vector: &[f32]) -> Result<()> {
        let own = match model {
            MiniLm::NAME => Some(MiniLm::DIM),
            _ if self.chosen.is_some() => self.of_text(model, "size")?.map(|probe| probe.len()),
            _ => None,
        };
        own.map_or(Ok(()), |expected| check_dimensions(expected, vector.len()))
    }
}
