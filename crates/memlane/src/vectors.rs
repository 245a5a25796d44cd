//! Keeps a store to one vector space, and makes the vectors that records and queries lack.

use std::sync::{Arc, Mutex, PoisonError};

use memlane_core::{Metric, Record};
use memlane_embed::{Chunk, Embed, MiniLm, query_vector};

use crate::embedder::{self, NO_MODEL, is_same_model};
use crate::memory::Reporter;
use crate::{Embedder, Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Space {
    /// `None` until the first record decides it.
    pub model: Option<String>,
    pub dimensions: Option<usize>,
}

impl Space {
    /// Takes in records whose vectors come from `model`.
    pub fn with(&self, model: &str, records: &[Record]) -> Result<Self> {
        check_same(self.model.as_deref(), model)?;
        let mut dimensions = self.dimensions;
        for actual in records.iter().flat_map(|record| &record.embeddings).map(Vec::len) {
            check_size(*dimensions.get_or_insert(actual), actual)?;
        }
        Ok(Self { model: Some(model.into()), dimensions })
    }
}

fn check_size(expected: usize, actual: usize) -> Result<()> {
    match actual == expected {
        true => Ok(()),
        false => Err(memlane_core::Error::DimensionMismatch { expected, actual }.into()),
    }
}

fn described(model: &str) -> String {
    if model == NO_MODEL { "no embedder (none)" } else { model }.into()
}

fn check_same(stored: Option<&str>, wanted: &str) -> Result<()> {
    let Some(stored) = stored.filter(|stored| !is_same_model(stored, wanted)) else {
        return Ok(());
    };
    let embedder = Embedder::of_model(wanted).to_string();
    Err(Error::ModelMismatch { stored: described(stored), wanted: described(wanted), embedder })
}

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
            Some(chosen) => check_same(space.model.as_deref(), chosen).map(|()| chosen.clone()),
            None => Ok(space.model.as_deref().unwrap_or(NO_MODEL).into()),
        }
    }

    /// The model for records. `supplies` says whether some bring vectors, and `label` is the model
    /// that their file names.
    pub fn model_for_writing(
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
        chosen.map_or(Ok(()), |chosen| check_same(stored, chosen))?;
        let usual = if supplies { NO_MODEL } else { MiniLm::NAME };
        let model = chosen.or(stored).or(label).unwrap_or(usual);
        if supplies {
            self.check_source(label.filter(|&label| label != NO_MODEL), model)?;
        }
        Ok(model.into())
    }

    /// Vectors of no named source belong only with others like them, or with the embedder that the
    /// caller named for them.
    pub fn check_source(&self, label: Option<&str>, model: &str) -> Result<()> {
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

    /// `None` if nothing embeds for `model`.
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

    pub fn of_query(&self, model: &str, text: &str) -> Result<Option<Vec<f32>>> {
        Ok(self
            .embed(model, &[text])?
            .and_then(|mut all| all.pop())
            .map(|chunks| query_vector(&chunks)))
    }

    /// Embeds the records that have a text but no vector.
    pub fn fill(&self, model: &str, records: &mut [Record]) -> Result<()> {
        let lacks = |record: &&mut Record| {
            record.embeddings.is_empty() && !record.content.trim().is_empty()
        };
        let lacking = Vec::from_iter(records.iter_mut().filter(lacks));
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
    pub fn check_first(&self, model: &str, vector: &[f32]) -> Result<()> {
        let own = match model {
            MiniLm::NAME => Some(MiniLm::DIM),
            _ if self.chosen.is_some() => self.of_query(model, "size")?.map(|probe| probe.len()),
            _ => None,
        };
        own.map_or(Ok(()), |expected| check_size(expected, vector.len()))
    }

    pub fn is_off(&self) -> bool {
        self.chosen.as_deref() == Some(NO_MODEL)
    }
}
