//! Both programs, through their command lines.

mod bad_input;
mod demo;
mod own_records;
mod passes;
mod public_data;
mod quality;
mod release;
mod run;
mod subcommands;
mod sweep;
mod vector_files;
