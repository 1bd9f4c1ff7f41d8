//! lathe: exact answers about a codebase, for coding agents. See docs/architecture.md for the map.

mod base;
mod cli;
mod engine;
mod features;
mod mcp;
mod verb;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    base::task::run_main(cli::main)
}
