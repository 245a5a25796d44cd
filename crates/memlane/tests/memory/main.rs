//! The durable memory, through its library and its command. One binary, so that it links once.

mod collections;
mod command;
mod context;
mod embedders;
mod endpoint;
mod endpoint_limits;
mod faults;
mod filtering;
mod formats;
mod importing;
mod importing_collections;
mod importing_folders;
mod importing_histories;
mod importing_owners;
mod library;
mod life;
mod mcp_client;
mod mcp_protocol;
mod mcp_tools;
mod migration;
mod models;
#[cfg(all(feature = "postgres", target_os = "linux"))]
mod postgres;
mod processes;
mod proxies;
mod queries;
mod relevance;
mod rescue;
mod run;
mod sharing;
mod warnings;
