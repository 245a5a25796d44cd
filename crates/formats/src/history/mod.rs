//! Agent history in JSON: records, chat logs and exports.

mod chatgpt;
mod conversation;
mod json_source;
mod message;
mod parts;
mod turns;

pub(crate) use json_source::JsonSource;
