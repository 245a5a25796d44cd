//! The engine through its public interface, mostly against a plain model of it.

mod concurrency;
mod data;
mod dense;
mod faults;
mod keyword;
mod model;
mod modes;
mod ranking;
mod sequences;
