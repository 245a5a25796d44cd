//! What the Python package builds on. It is no part of the stable interface.

pub use memlane_core::plumbing::{for_records_alone, matched_part};
pub use memlane_formats::{parse_instant, parse_role};

pub use crate::address::is_url;
#[cfg(feature = "cli")]
pub use crate::command::run_command;
pub use crate::forking::{after_fork_in_child, after_fork_in_parent, before_fork};
pub use crate::interruption::{detachable, interruptible};
