//! The models that turn text into vectors, and the names under which a store remembers them.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use memlane_embed::{Embed, Embedder as _, MiniLm, ModelFolder, OpenAi};

use crate::custom::{self, CustomEmbedder};
use crate::error::{Error, Result};
use crate::home::expand_home;
use crate::progress::Progress;

/// The model of a store that embeds nothing. Its records may still bring vectors.
pub(crate) const NO_MODEL: &str = "none";
/// Starts the name of a model that a program supplies.
pub(crate) const CUSTOM_PREFIX: &str = "caller:";

/// Where a store's vectors come from. It parses from, and displays as, the value of `--embedder`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Embedder {
    /// `minilm`: all-MiniLM-L6-v2, which is downloaded once and runs in this process.
    #[default]
    MiniLm,
    /// `dir:PATH`: a sentence model's folder, with `model.onnx` and `tokenizer.json`.
    Dir(PathBuf),
    /// `openai:MODEL`: a model at `OPENAI_BASE_URL`, with the key in `OPENAI_API_KEY`.
    OpenAi(String),
    /// `none`: search by keywords, and by any vectors that you supply.
    None,
    /// `caller:NAME`: a function that the program supplies, through [`Self::custom`].
    Custom(CustomEmbedder),
}

impl FromStr for Embedder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            None if text == "minilm" => Ok(Self::MiniLm),
            None if text == NO_MODEL => Ok(Self::None),
            Some(("dir", path)) if !path.is_empty() => Ok(Self::Dir(path.into())),
            Some(("openai", model)) if !model.trim().is_empty() => Ok(Self::OpenAi(model.into())),
            _ => Err(Error::UnknownEmbedder(text.into())),
        }
    }
}

impl fmt::Display for Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MiniLm => f.write_str("minilm"),
            Self::Dir(path) => write!(f, "dir:{}", path.display()),
            Self::OpenAi(model) => write!(f, "openai:{model}"),
            Self::None => f.write_str(NO_MODEL),
            Self::Custom(custom) => write!(f, "{CUSTOM_PREFIX}{}", custom.name),
        }
    }
}

impl Embedder {
    /// An embedder of your own. A collection remembers `name`, and refuses any other, so change it
    /// with the model. Opened without it, that collection is searched by keywords and takes only
    /// records that bring their vectors.
    ///
    /// ```
    /// use memlane::{Embedder, Memory, Record};
    ///
    /// let lengths = |texts: &[&str]| Ok(texts.iter().map(|text| vec![1.0, text.len() as f32]).collect());
    /// # let folder = tempfile::tempdir()?;
    /// let memory = Memory::builder().embedder(Embedder::custom("lengths-1", lengths)).open(&folder)?;
    /// let id = memory.remember(Record::new("four"))?;
    /// assert_eq!(memory.get(&id)?.unwrap().embeddings, [[1.0, 4.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn custom(name: impl Into<String>, embed: impl custom::Embed + 'static) -> Self {
        Self::Custom(CustomEmbedder {
            name: name.into(),
            embed: Arc::new(AssertUnwindSafe(Box::new(embed))),
        })
    }

    /// The model's name, as a store keeps it. That of a folder has its path and its files' fingerprint.
    pub(crate) fn model(&self) -> Result<String> {
        match self {
            Self::MiniLm => Ok(MiniLm::NAME.into()),
            Self::Dir(path) => {
                let path = &expand_home(path)?;
                let fingerprint = ModelFolder::read(path).map_err(Error::embedding)?.fingerprint();
                let path = path.canonicalize().map_err(Error::io(path))?;
                Ok(format!("dir:{}#{fingerprint:016x}", path.display()))
            }
            _ => Ok(self.to_string()),
        }
    }

    /// What makes the vectors of `model`. A file may name a model that nothing here runs.
    pub(crate) fn of_model(model: &str) -> Self {
        match folder_and_fingerprint(model) {
            Some((folder, _)) => Self::Dir(folder.into()),
            None if model == MiniLm::NAME => Self::MiniLm,
            None if model.starts_with("openai:") => model.parse().unwrap_or(Self::None),
            None => Self::None,
        }
    }
}

fn folder_and_fingerprint(model: &str) -> Option<(&str, &str)> {
    model.strip_prefix("dir:")?.rsplit_once('#')
}

/// A model stays the same when its folder moves, or when an endpoint is named for it.
pub(crate) fn is_same_model(a: &str, b: &str) -> bool {
    fn identity(model: &str) -> &str {
        match model.strip_prefix("openai:") {
            // A server that runs it may cut and pool texts in another way.
            Some(name) if name != MiniLm::NAME && name != NO_MODEL => name,
            _ => folder_and_fingerprint(model).map_or(model, |(_, fingerprint)| fingerprint),
        }
    }
    identity(a) == identity(b)
}

/// A model's name as messages give it.
pub(crate) fn described(model: &str) -> String {
    if model == NO_MODEL { "no embedder (none)" } else { model }.into()
}

/// Refuses the model `wanted` for a store that has another.
pub(crate) fn check_same_model(stored: Option<&str>, wanted: &str) -> Result<()> {
    let Some(stored) = stored.filter(|stored| !is_same_model(stored, wanted)) else {
        return Ok(());
    };
    let embedder = match wanted.starts_with(CUSTOM_PREFIX) {
        true => wanted.into(),
        false => Embedder::of_model(wanted).to_string(),
    };
    Err(Error::ModelMismatch { stored: described(stored), wanted: described(wanted), embedder })
}

/// Loads the embedder of `model`; `None` if nothing here makes its vectors.
pub(crate) fn load(model: &str, progress: &dyn Fn(Progress)) -> Result<Option<Box<Embed>>> {
    Ok(Some(match Embedder::of_model(model) {
        Embedder::None | Embedder::Custom(_) => return Ok(None),
        Embedder::MiniLm => {
            let report = |file: memlane_embed::DownloadProgress| {
                progress(Progress::Downloading {
                    done_bytes: file.done_bytes,
                    total_bytes: file.total_bytes,
                });
            };
            let minilm = MiniLm::load(&report).map_err(Error::embedding)?;
            Box::new(move |texts| minilm.embed(texts))
        }
        Embedder::OpenAi(name) => {
            let endpoint = OpenAi::from_env(&name).map_err(Error::embedding)?;
            Box::new(move |texts| endpoint.embed(texts))
        }
        Embedder::Dir(path) => {
            let files = ModelFolder::read(&path).map_err(Error::embedding)?;
            let wanted = format!("dir:{}#{:016x}", path.display(), files.fingerprint());
            if !is_same_model(model, &wanted) {
                let embedder = Embedder::Dir(path).to_string();
                return Err(Error::ModelMismatch { stored: model.into(), wanted, embedder });
            }
            files.load().map_err(Error::embedding)?
        }
    }))
}
