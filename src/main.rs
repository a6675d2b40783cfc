//! The `sectio` binary: it connects the command line and MCP to the engine's operations.

mod benchmark;
mod cli;
mod compat;
mod globals;
mod hook;
mod output;
mod serve;
mod setup;
mod view;

fn main() -> std::process::ExitCode {
    if let Some(code) = sectio_engine::run_extraction_child() {
        return code;
    }
    cli::main(compat::as_sectio(std::env::args_os().collect()))
}
