//! The names that other programs give to roles.

use memlane_core::Role;

use crate::error::{Cause, shorten};

/// A role by its own name or another program's, in any letter case.
pub fn parse_role(name: &str) -> Result<Role, Cause> {
    let letters = name.trim().replace(['_', '-', ' '], "").to_ascii_lowercase();
    Ok(match letters.as_str() {
        "user" | "human" => Role::User,
        "assistant" | "ai" | "bot" | "model" => Role::Assistant,
        "toolcall" | "tooluse" | "functioncall" => Role::ToolCall,
        "tooloutput" | "toolresult" | "tool" | "function" | "functioncalloutput" => {
            Role::ToolOutput
        }
        "system" | "developer" => Role::System,
        "planning" | "plan" | "thinking" | "reasoning" => Role::Planning,
        "observation" => Role::Observation,
        _ => return Err(memlane_core::Error::UnknownRole(shorten(name)).into()),
    })
}
