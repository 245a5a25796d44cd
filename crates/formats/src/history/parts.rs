//! The texts of one message. Each tool call, tool result and thought becomes a record of its own.

use std::collections::HashMap;

use memlane_core::Role;

use crate::error::Cause;
use crate::json::{Field, Fields};
use crate::native::Draft;
use crate::source::Item;

pub(super) const NOT_TEXT: &str = "a part that is not text";
const NO_TEXT: &str = "a message without text";

/// The name of each call's tool by the call's id, which is all that many results give.
pub(super) type ToolNames = HashMap<String, String>;

struct Part {
    /// The part's role, unless that is the message's own.
    role: Option<Role>,
    tool: Option<String>,
    text: String,
}

pub(super) struct Parts<'a> {
    tools: &'a mut ToolNames,
    parts: Vec<Part>,
    /// LangChain can list one call both as a block and among its calls.
    call_ids: Vec<String>,
    omitted: usize,
}

fn label(fields: &mut Fields<'_>, names: &[&'static str]) -> Result<Option<String>, Cause> {
    fields.take_filled(names)?.map(|field| field.label()).transpose()
}

fn type_of(block: &Fields<'_>) -> String {
    block.get("type").and_then(|kind| kind.text().ok()).unwrap_or_default()
}

fn document_text<'a>(block: &Fields<'a>) -> Option<Field<'a>> {
    let source = block.get("source")?.object().ok()?;
    source.get("data").filter(|_| type_of(&source) == "text").cloned()
}

impl<'a> Parts<'a> {
    pub fn new(tools: &'a mut ToolNames) -> Self {
        Self { tools, parts: Vec::new(), call_ids: Vec::new(), omitted: 0 }
    }

    /// A record's text, which may be blank.
    pub fn push_whole(&mut self, text: String) {
        self.parts.push(Part { role: None, tool: None, text });
    }

    /// Texts that follow each other in one role are joined.
    pub fn push(&mut self, role: Option<Role>, tool: Option<String>, text: String) {
        let is_of_tool = matches!(role, Some(Role::ToolCall | Role::ToolOutput));
        match self.parts.last_mut() {
            _ if !is_of_tool && text.trim().is_empty() => {}
            Some(last) if !is_of_tool && last.role == role => last.text.extend(["\n", &text]),
            _ => self.parts.push(Part { role, tool, text }),
        }
    }

    /// A string, or a list of blocks.
    pub fn read_content(&mut self, content: &Field<'_>) -> Result<(), Cause> {
        for block in content.one_or_many()? {
            if block.is_scalar() {
                self.push(None, None, block.label()?);
                continue;
            }
            let mut block = block.object()?;
            match type_of(&block).as_str() {
                kind if kind.ends_with("tool_use") || kind == "tool_call" => {
                    self.read_call(&mut block)?
                }
                kind if kind.ends_with("tool_result") => {
                    let tool = self.tool_of(None, block.take(&["tool_use_id"])?)?;
                    self.read_output(tool, block.take(&["content"])?)?;
                }
                kind => {
                    let thinks = matches!(kind, "thinking" | "reasoning").then_some(Role::Planning);
                    let own = block.take(&["text", "thinking", "reasoning", "refusal"])?;
                    match own.or_else(|| document_text(&block)) {
                        Some(text) => self.push(thinks, None, text.text()?),
                        None => self.omitted += 1,
                    }
                }
            }
        }
        Ok(())
    }

    pub fn read_call(&mut self, call: &mut Fields<'_>) -> Result<(), Cause> {
        let id = label(call, &["call_id", "id"])?;
        let mut inner = call.take(&["function", "custom"])?.map(|own| own.object()).transpose()?;
        let call = inner.as_mut().unwrap_or(call);
        let name = label(call, &["name"])?.ok_or(Cause::UnnamedCall)?;
        let arguments = call.take(&["arguments", "input", "args"])?;
        let arguments =
            arguments.map(|field| field.scalar_or_json().to_string()).unwrap_or_default();
        if let Some(id) = id {
            if self.call_ids.contains(&id) && self.tools.get(&id) == Some(&name) {
                return Ok(());
            }
            self.tools.insert(id.clone(), name.clone());
            self.call_ids.push(id);
        }
        let text = format!("{name}({arguments})");
        self.push(Some(Role::ToolCall), Some(name), text);
        Ok(())
    }

    pub fn tool_of(
        &self,
        name: Option<String>,
        call_id: Option<Field<'_>>,
    ) -> Result<Option<String>, Cause> {
        let call_id = call_id.map(|id| id.label()).transpose()?;
        Ok(name.or_else(|| self.tools.get(&call_id?).cloned()))
    }

    /// A tool may answer with blocks, or with any JSON.
    pub fn read_output(
        &mut self,
        tool: Option<String>,
        output: Option<Field<'_>>,
    ) -> Result<(), Cause> {
        const MEDIA: [&str; 7] =
            ["image", "image_url", "input_image", "input_file", "input_audio", "document", "file"];
        let mut texts = Vec::new();
        for part in output.map(|output| output.one_or_many()).transpose()?.unwrap_or_default() {
            let block = part.object().ok();
            let kind = block.as_ref().map(type_of).unwrap_or_default();
            match block.as_ref().and_then(|block| block.get("text")) {
                Some(text) if kind.ends_with("text") => texts.push(text.text()?),
                // The page itself is encrypted.
                _ if kind == "web_search_result" => {
                    let found = ["title", "url"].map(|key| block.as_ref()?.get(key)?.text().ok());
                    texts.push(Vec::from_iter(found.into_iter().flatten()).join(" "));
                }
                _ if MEDIA.contains(&kind.as_str()) => self.omitted += 1,
                _ => texts.push(part.scalar_or_json().to_string()),
            }
        }
        self.push(Some(Role::ToolOutput), tool, texts.join("\n"));
        Ok(())
    }

    /// An item of the Responses API that is no message.
    pub fn read_item(&mut self, item: &mut Fields<'_>) -> Result<(), Cause> {
        let kind = type_of(item);
        if kind == "reasoning" {
            for list in [item.take(&["summary"])?, item.take(&["content"])?].iter().flatten() {
                self.read_content(list)?;
            }
            self.parts.iter_mut().for_each(|part| part.role = Some(Role::Planning));
        } else if kind.ends_with("_output") {
            let tool = self.tool_of(label(item, &["name"])?, item.take(&["call_id"])?)?;
            self.read_output(tool, item.take(&["output"])?)?;
        } else if item.get("name").is_some() {
            self.read_call(item)?;
        } else {
            // A tool that the provider runs itself. Its result may be a whole image.
            let tool = kind.trim_end_matches("_call");
            item.take(&["result"])?.into_iter().for_each(|_| self.omitted += 1);
            let action = item.take(&["action", "queries", "code"])?;
            let action = action.map(|own| own.scalar_or_json().to_string()).unwrap_or_default();
            self.push(Some(Role::ToolCall), Some(tool.into()), format!("{tool}({action})"));
        }
        Ok(())
    }

    /// A record for each part, with the attributes of `message`. What was left out goes to `items`.
    pub fn into_drafts(self, mut message: Draft, items: &mut Vec<Item>) -> Vec<Draft> {
        items.extend((0..self.omitted).map(|_| Item::Omitted(NOT_TEXT, message.line)));
        if self.parts.is_empty() && self.omitted == 0 {
            items.push(Item::Omitted(NO_TEXT, message.line));
        }
        // The vectors go with the first part.
        let mut vectors = std::mem::take(&mut message.record.embeddings);
        let mut chunks = std::mem::take(&mut message.record.chunks);
        let draft = |(Part { role, tool, text }, number): (Part, usize)| {
            let mut draft = message.clone();
            let record = &mut draft.record;
            (record.embeddings, record.chunks) =
                (std::mem::take(&mut vectors), std::mem::take(&mut chunks));
            (record.content, record.role) = (text, role.or(record.role));
            record.tool = tool.or(record.tool.take());
            record.supersedes.take_if(|_| number > 1);
            if number > 1 && !record.id.is_empty() {
                record.id = format!("{}#{number}", record.id);
            }
            draft
        };
        self.parts.into_iter().zip(1..).map(draft).collect()
    }
}
