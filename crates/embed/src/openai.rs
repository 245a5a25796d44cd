//! Any endpoint that speaks OpenAI's embeddings API.

use std::ops::Range;
use std::time::Duration;
use std::{env, thread};

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::Agent;

use crate::distinct::once_each;
use crate::embedder::{Chunk, normalized};
use crate::error::EmbedError;
use crate::http::{agent_config, explain, without_credentials};

const DEFAULT_BASE_URL: &str = "https://api.openai.com/v1";
/// The API takes 8,192 tokens in an input, but a vector of that much text is a blur.
const CHUNK_BYTES: usize = 2_000;
const OVERLAP_BYTES: usize = 200;
const MAX_INPUTS: usize = 2_048;
/// The API takes 300,000 tokens in a request, and no token is shorter than a byte.
const MAX_REQUEST_BYTES: usize = 250_000;
const MAX_REPLY_BYTES: u64 = 512 << 20;
const RETRIES: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A model behind an endpoint with OpenAI's API. It has no `Debug`, as it holds the key.
pub struct OpenAi {
    agent: Agent,
    url: String,
    key: Option<String>,
    model: String,
    patience: Duration,
}

enum Failure {
    /// Trying again may help, and the server may have said when.
    Passing(String, Option<Duration>),
    /// A smaller request may do.
    Refused(String),
    Final(String),
}

impl OpenAi {
    /// The model at `OPENAI_BASE_URL`. Only OpenAI's own endpoint needs `OPENAI_API_KEY`.
    pub fn from_env(model: &str) -> Result<Self, EmbedError> {
        let variable =
            |name| Some(env::var(name).ok()?.trim().to_owned()).filter(|v| !v.is_empty());
        let (base_url, key) = (variable("OPENAI_BASE_URL"), variable("OPENAI_API_KEY"));
        if base_url.is_none() && key.is_none() {
            return Err(EmbedError::NoKey);
        }
        let base_url = base_url.as_deref().unwrap_or(DEFAULT_BASE_URL);
        Ok(Self::new(base_url, key, model, Duration::from_secs(60)))
    }

    /// The model at `base_url`. Each attempt at a request may take `patience`.
    pub fn new(base_url: &str, key: Option<String>, model: &str, patience: Duration) -> Self {
        let url = format!("{}/embeddings", base_url.trim_end_matches('/'));
        // A redirect could lead the texts to a host that the user never named.
        let config = agent_config(&url, patience, false).http_status_as_error(false);
        let agent = config.timeout_global(Some(patience)).build().into();
        Self { agent, url, key, model: model.into(), patience }
    }

    /// For each text, chunks that together cover it.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<Chunk>>, EmbedError> {
        once_each(texts, |texts| {
            let ranges = Vec::from_iter(texts.iter().map(|text| chunk_ranges(text)));
            let pieces = texts
                .iter()
                .zip(&ranges)
                .flat_map(|(text, own)| own.iter().map(|r| &text[r.clone()]));
            // The API refuses an empty input.
            let inputs =
                Vec::from_iter(pieces.map(|piece| if piece.is_empty() { " " } else { piece }));
            let (mut rest, mut vectors) = (&inputs[..], Vec::new());
            while !rest.is_empty() {
                let mut bytes = 0;
                let fits = |input: &&&str| {
                    bytes += input.len();
                    bytes <= MAX_REQUEST_BYTES
                };
                let (batch, later) =
                    rest.split_at(rest.iter().take(MAX_INPUTS).take_while(fits).count());
                vectors.extend(self.request(batch).map_err(|cause| self.error(cause))?);
                rest = later;
            }
            let mut vectors = vectors.into_iter();
            let chunks = |own: Vec<Range<usize>>| {
                own.into_iter()
                    .zip(&mut vectors)
                    .map(|(range, vector)| Chunk { range, vector })
                    .collect()
            };
            Ok(ranges.into_iter().map(chunks).collect())
        })
    }

    fn error(&self, cause: String) -> EmbedError {
        let hide =
            |text: String| self.key.as_ref().map_or(text.clone(), |key| text.replace(key, "[key]"));
        let cause = hide(cause).chars().take(400).collect();
        EmbedError::Endpoint { url: hide(without_credentials(&self.url)), cause }
    }

    fn request(&self, inputs: &[&str]) -> Result<Vec<Vec<f32>>, String> {
        let mut retries = 0;
        loop {
            match self.attempt(inputs) {
                Ok(vectors) => return Ok(vectors),
                Err(Failure::Passing(_, pause))
                    if retries < RETRIES && pause < Some(LONGEST_PAUSE) =>
                {
                    thread::sleep(pause.unwrap_or(Duration::from_millis(500 << retries)));
                    retries += 1;
                }
                Err(Failure::Passing(cause, _)) => {
                    return Err(format!("{cause} (attempt {})", retries + 1));
                }
                // Compatible servers have lower limits, and no way to state them.
                Err(Failure::Refused(_)) if inputs.len() > 1 => {
                    let (first, second) = inputs.split_at(inputs.len() / 2);
                    return Ok([self.request(first)?, self.request(second)?].concat());
                }
                Err(Failure::Refused(cause) | Failure::Final(cause)) => return Err(cause),
            }
        }
    }

    fn attempt(&self, inputs: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let broken = |error| match error {
            ureq::Error::Timeout(_) | ureq::Error::Io(_) => {
                Failure::Passing(explain(error, self.patience), None)
            }
            ureq::Error::Http(_) => {
                Failure::Final("the address or the key has a character that is not allowed".into())
            }
            _ => Failure::Final(explain(error, self.patience)),
        };
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let body = json!({ "model": self.model, "input": inputs, "encoding_format": "float" });
        let mut response = request.send(body.to_string()).map_err(broken)?;
        let reply = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec()
            .map_err(broken)?;
        let status = response.status().as_u16();
        if status == 200 {
            return vectors_in(&reply, inputs.len()).map_err(Failure::Final);
        }

        let header = |name, unit: f64| {
            let number: f64 = response.headers().get(name)?.to_str().ok()?.trim().parse().ok()?;
            Duration::try_from_secs_f64(number * unit).ok()
        };
        let error = &serde_json::from_slice::<Value>(&reply).unwrap_or_default()["error"];
        let message = error["message"].as_str().or(error.as_str()).unwrap_or("no reason given");
        let cause = format!("status {status}: {message}");
        Err(match status {
            // The server's own words would quote a part of the key.
            401 | 403 => Failure::Final(format!(
                "status {status}: it does not accept OPENAI_API_KEY for this"
            )),
            429 if error["code"] == "insufficient_quota" => Failure::Final(cause),
            408 | 409 | 429 | 500.. => Failure::Passing(
                cause,
                header("retry-after-ms", 1e-3).or(header("retry-after", 1.0)),
            ),
            400 | 413 | 422 => Failure::Refused(cause),
            _ => Failure::Final(cause),
        })
    }
}

fn vectors_in(reply: &[u8], inputs: usize) -> Result<Vec<Vec<f32>>, String> {
    #[derive(Deserialize)]
    struct Reply {
        data: Vec<Item>,
    }
    #[derive(Deserialize)]
    struct Item {
        index: Option<usize>,
        embedding: Vec<f32>,
    }
    let mut items = serde_json::from_slice::<Reply>(reply)
        .map_err(|_| "its reply holds no list of embeddings")?
        .data;
    items.sort_by_key(|item| item.index);
    if items.len() != inputs
        || items.iter().zip(0..).any(|(item, at)| item.index.is_some_and(|own| own != at))
    {
        return Err(format!("its {} vectors do not match the {inputs} texts", items.len()));
    }
    let is_sound = |vector: &[f32]| vector.iter().map(|x| x * x).sum::<f32>().is_normal();
    let vector = |item: Item| is_sound(&item.embedding).then(|| normalized(item.embedding));
    items
        .into_iter()
        .map(vector)
        .collect::<Option<_>>()
        .ok_or("it gave an empty, zero or infinite vector".into())
}

/// Overlapping stretches that cover `text`, cut after white space where there is some near.
fn chunk_ranges(text: &str) -> Vec<Range<usize>> {
    let cut_near = |at: usize| {
        let space =
            text.as_bytes()[at - OVERLAP_BYTES..at].iter().rposition(u8::is_ascii_whitespace);
        space.map_or(text.floor_char_boundary(at), |space| at - OVERLAP_BYTES + space + 1)
    };
    let (mut ranges, mut start) = (Vec::new(), 0);
    while text.len() - start > CHUNK_BYTES {
        let end = cut_near(start + CHUNK_BYTES);
        ranges.push(start..end);
        start = cut_near(end - OVERLAP_BYTES);
    }
    ranges.push(start..text.len());
    ranges
}
