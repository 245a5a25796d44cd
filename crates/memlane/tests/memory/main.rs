//! The durable memory, through its library and its command. One binary, so that it links once.

mod command;
mod context;
mod embedders;
mod endpoint;
mod faults;
mod formats;
mod importing;
mod importing_collections;
mod importing_owners;
mod library;
mod mcp_client;
mod mcp_protocol;
mod mcp_tools;
mod models;
mod processes;
mod rescue;
mod run;
mod sharing;
mod warnings;
