//! The formats in JSON: how each is recognised, and what reads it.

use crate::format::Format;
use crate::history::dumps::{chroma, mcp_memory, mem0};
use crate::history::logs::{claude_code, codex, codex_history, gemini_cli, openclaw};
use crate::history::{Reader, chatgpt, claude_ai, gemini_api, messages, sharegpt};
use crate::json::Fields;

type Recogniser = fn(&Fields<'_>) -> bool;
type NewReader = fn() -> Box<dyn Reader>;

/// The first format that recognises an object has it. None of them claims what is plainly a record.
const FORMATS: [(Format, Recogniser, NewReader); 12] = [
    (Format::ChatGpt, chatgpt::recognises, || Box::new(chatgpt::read)),
    (Format::ClaudeCode, claude_code::recognises, new::<claude_code::ClaudeCode>),
    (Format::Codex, codex::recognises, new::<codex::Codex>),
    (Format::CodexHistory, codex_history::recognises, new::<codex_history::CodexHistory>),
    (Format::GeminiCli, gemini_cli::recognises, new::<gemini_cli::GeminiCli>),
    (Format::OpenClaw, openclaw::recognises, new::<openclaw::OpenClaw>),
    (Format::GeminiApi, gemini_api::recognises, new::<gemini_api::GeminiApi>),
    (Format::ClaudeAi, claude_ai::recognises, || Box::new(claude_ai::read)),
    (Format::ShareGpt, sharegpt::recognises, || Box::new(sharegpt::read)),
    (Format::Mem0, mem0::recognises, || Box::new(mem0::read)),
    (Format::Chroma, chroma::recognises, || Box::new(chroma::read)),
    (Format::McpMemory, mcp_memory::recognises, new::<mcp_memory::McpMemory>),
];

fn new<R: Reader + Default + 'static>() -> Box<dyn Reader> {
    Box::<R>::default()
}

/// `None` for a record, a message, or what only the lines around it can explain.
pub(crate) fn format_of_object(fields: &Fields<'_>) -> Option<Format> {
    FORMATS.iter().find(|(_, recognises, _)| recognises(fields)).map(|own| own.0)
}

pub(crate) fn reader_of(format: Format) -> Box<dyn Reader> {
    FORMATS.iter().find(|own| own.0 == format).map_or_else(new::<messages::Messages>, |own| own.2())
}

/// The log or the graph that these first lines are of. It may open with kinds of line that are not known yet.
pub(super) fn log_in(lines: &[u8]) -> Option<Format> {
    let objects = super::split_lines(lines).map_while(|line| serde_json::from_slice(line).ok());
    if let [first, second] = &Vec::from_iter(objects.clone().take(2))[..]
        && codex::opens_early(first, second)
    {
        return Some(Format::Codex);
    }
    let mut entries =
        objects.take_while(|fields: &Fields<'_>| fields.has("type") && !fields.has("role"));
    entries
        .find_map(|fields| format_of_object(&fields))
        .filter(|own| own.is_log() || *own == Format::McpMemory)
}
