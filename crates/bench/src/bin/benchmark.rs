//! Measures memlane across threads, corpus sizes and levels of parallelism.

fn main() -> std::process::ExitCode {
    memlane_bench::benchmark::main()
}
