//! Builds an agent's memory, searches it, and measures the parallel modes.

fn main() -> std::process::ExitCode {
    memlane_bench::demo::main()
}
