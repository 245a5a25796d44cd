//! Both programs, through their command lines.

mod bad_input;
mod demo;
mod own_records;
mod run;
mod subcommands;
mod sweep;
