//! A block for a prompt: a session's last turns, and the older records that matter most.

mod render;

use std::collections::HashSet;
use std::sync::Arc;

use memlane_core::{Hit, Query, Record, SearchOptions, limits};

use crate::{Error, Memory, Result};

/// Hits beyond those that are wanted, which stand in for repeats and for what does not fit.
const SPARE_HITS: usize = 90;
/// A memory that would take more than this share of the budget is cut to the part that matched.
const LARGEST_SHARE: usize = 4;

/// The default count: a token for every three bytes of UTF-8, rounded up.
///
/// It is no tokenizer's own count. Where a limit is hard, supply [that](ContextOptions::counter).
pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(3)
}

/// The form of a [`Context`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ContextFormat {
    /// Headings, and each record's lines quoted under a line that dates and attributes it.
    #[default]
    Text,
    /// One object, with the lists `memories` and `recent`.
    Json,
}

/// What goes into a [`Context`].
#[derive(Clone)]
#[must_use]
pub struct ContextOptions {
    session: Option<String>,
    recent: usize,
    memories: usize,
    budget: usize,
    format: ContextFormat,
    search: SearchOptions,
    counter: Arc<dyn Fn(&str) -> usize + Send + Sync>,
}

impl Default for ContextOptions {
    fn default() -> Self {
        Self {
            session: None,
            recent: Self::DEFAULT_RECENT,
            memories: Self::DEFAULT_MEMORIES,
            budget: Self::DEFAULT_BUDGET,
            format: ContextFormat::Text,
            search: SearchOptions::new(),
            counter: Arc::new(estimate_tokens),
        }
    }
}

impl ContextOptions {
    /// The turns that are included unless set.
    pub const DEFAULT_RECENT: usize = 5;
    /// The most memories unless set.
    pub const DEFAULT_MEMORIES: usize = 10;
    /// The tokens allowed unless set.
    pub const DEFAULT_BUDGET: usize = 2_000;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The session whose last turns are included. Memories come from every session.
    pub fn session(self, session_id: impl Into<String>) -> Self {
        Self { session: Some(session_id.into()), ..self }
    }

    /// How many of its last turns.
    pub fn recent(self, recent: usize) -> Self {
        Self { recent, ..self }
    }

    /// The most older records to include.
    pub fn memories(self, memories: usize) -> Self {
        Self { memories, ..self }
    }

    /// The most tokens that the whole block may have.
    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Text unless set.
    pub fn format(self, format: ContextFormat) -> Self {
        Self { format, ..self }
    }

    /// How memories are ranked. Its `top_k` and `ids_only` are ignored.
    pub fn search(self, search: SearchOptions) -> Self {
        Self { search, ..self }
    }

    /// Counts a text's tokens, in the place of [`estimate_tokens`]. It is given whole blocks.
    pub fn counter(self, counter: impl Fn(&str) -> usize + Send + Sync + 'static) -> Self {
        Self { counter: Arc::new(counter), ..self }
    }
}

/// A record in a [`Context`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ContextItem {
    /// Without its vectors.
    pub record: Record,
    /// Whether its content was cut to the part that matched. That of a turn never is.
    pub is_excerpt: bool,
}

/// What [`Memory::context`] returns. It displays as [`Self::rendered`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Context {
    /// The block for the prompt. As text, it is empty if there is nothing to tell.
    pub rendered: String,
    /// The tokens of `rendered`; never more than the budget.
    pub tokens: usize,
    /// The most relevant first.
    pub memories: Vec<ContextItem>,
    /// The oldest first.
    pub recent: Vec<ContextItem>,
    /// How many of the last turns did not fit.
    pub omitted_turns: usize,
    /// Whether no vector took part in finding the memories.
    pub keyword_only: bool,
}

impl std::fmt::Display for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl Context {
    /// Renders it, and says whether that fits. If not, the last rendering stays.
    fn render(&mut self, options: &ContextOptions) -> bool {
        let rendered = render::block(self, options.format);
        let tokens = (options.counter)(&rendered);
        let fits = tokens <= options.budget;
        if fits {
            (self.rendered, self.tokens) = (rendered, tokens);
        }
        fits
    }

    /// The newest have the first claim on the budget.
    fn add_turns(&mut self, turns: Vec<Record>, options: &ContextOptions) {
        for record in turns.into_iter().rev() {
            self.recent.insert(0, ContextItem { record, is_excerpt: false });
            self.omitted_turns -= 1;
            if !self.render(options) {
                self.recent.remove(0);
                self.omitted_turns += 1;
            }
        }
    }

    fn add_memory(&mut self, hit: &Hit, query: &str, options: &ContextOptions) {
        let (whole, part) = (hit.record.content.as_str(), hit.matched_part(query));
        let is_large = (options.counter)(whole) > options.budget / LARGEST_SHARE;
        for text in [whole, part].into_iter().skip(usize::from(is_large)) {
            let mut record = hit.record.clone();
            record.content = text.into();
            self.memories.push(ContextItem { record, is_excerpt: text.len() < whole.trim().len() });
            if self.render(options) {
                return;
            }
            self.memories.pop();
        }
    }
}

/// Texts that differ only in white space are repeats.
fn gist(record: &Record) -> String {
    Vec::from_iter(record.content.split_whitespace()).join(" ")
}

impl Memory {
    /// A session's last turns, word for word, and the older records that matter most for `query`,
    /// without repeats and within a budget. Turns have the first claim on it.
    ///
    /// The query's filter applies to the turns as well as to the memories, so it can keep users apart.
    pub fn context(&self, query: impl Into<Query>, options: &ContextOptions) -> Result<Context> {
        let query = query.into();
        let mut turns = Vec::new();
        if let Some(session) = &options.session
            && query.filter.session_id.as_ref().is_none_or(|only| only == session)
        {
            turns = self.list(&query.filter.clone().session(session), options.recent)?;
        }
        let mut context = Context { omitted_turns: turns.len(), ..Context::default() };
        if !context.render(options) {
            let least = (options.counter)(&render::block(&context, options.format));
            return Err(Error::BudgetTooSmall { budget: options.budget, least });
        }
        context.add_turns(turns, options);
        if options.memories == 0 {
            return Ok(context);
        }

        let mut seen: HashSet<String> =
            context.recent.iter().map(|turn| gist(&turn.record)).collect();
        seen.insert(String::new());
        let top_k = options
            .memories
            .saturating_add(context.recent.len() + SPARE_HITS)
            .min(limits::MAX_TOP_K);
        let found = self.search(&query, &options.search.clone().top_k(top_k).ids_only(false))?;
        context.keyword_only = found.keyword_only;
        for hit in found.hits.iter().filter(|hit| seen.insert(gist(&hit.record))) {
            if context.memories.len() < options.memories {
                context.add_memory(hit, query.text.as_deref().unwrap_or_default(), options);
            }
        }
        Ok(context)
    }
}
