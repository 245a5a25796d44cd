//! The two promises of release 0.1.0: a program written against it keeps working, and a store
//! written by it opens whole.
//!
//! These tests pass on that release and tolerate additions. If one fails or stops compiling, a
//! promise is broken: change the product, never the test.

mod command;
#[path = "../memory/endpoint.rs"]
#[allow(dead_code, reason = "other tests use the rest")]
mod endpoint;
mod engine;
mod errors;
mod json;
mod library;
mod mcp;
mod sandbox;
mod signatures;
mod stored;
mod values;
