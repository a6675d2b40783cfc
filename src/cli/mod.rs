//! The command line: parses it, runs one command and prints its reply.
//!
//! This is the top of the binary. It imports every command, and none of them imports it.

mod completions;
mod embedding;
mod progress;
#[cfg(test)]
mod reference;
mod short_flags;
mod usage;

use std::ffi::OsString;
use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use sectio_engine::{Call, Error, Result, Tool, ops};

use crate::benchmark::{Benchmark, Dialect};
use crate::compat::Compat;
use crate::globals::Globals;
use crate::hook;
use crate::serve::Serve;
use crate::setup::Setup;
use crate::view::View;
use completions::Completions;
use progress::DelayedBar;

/// Commands that are more than one operation of the engine.
#[derive(Subcommand)]
enum Program {
    Serve(Box<Serve>),
    Setup(Setup),
    View(View),
    /// Answer an agent's hook event, given as JSON on stdin
    Hook,
    Completions(Completions),
    Benchmark(Benchmark),
    Compat(Compat),
}

fn operations() -> impl Iterator<Item = &'static Tool> {
    ops::TOOLS.iter().chain(ops::COMMANDS)
}

/// The definition of the whole command line.
fn command() -> Command {
    let command = Command::new("sectio").subcommands(operations().map(Tool::command));
    let command = Program::augment_subcommands(command);
    Globals::augment_args(command)
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .long_about(None)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let sectio = command();
    let arguments = short_flags::detach_numbers(&sectio, arguments);
    let parsed = sectio
        .try_get_matches_from(&arguments)
        .and_then(|matches| Ok((Globals::from_arg_matches(&matches)?, matches)));
    let (globals, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return usage::report(&error, &arguments),
    };
    match dispatch(&matches, &globals) {
        Ok(status) => status,
        Err(error) => globals.output().error(&error, globals.error_budget()),
    }
}

fn dispatch(matches: &ArgMatches, globals: &Globals) -> Result<ExitCode> {
    for tool in operations() {
        if let Some(flags) = matches.subcommand_matches(tool.name) {
            return run_operation(tool, flags, globals);
        }
    }
    let program = Program::from_arg_matches(matches).map_err(Error::internal)?;
    match program {
        Program::Serve(serve) => serve.run(globals),
        Program::Setup(setup) => setup.run(globals),
        Program::View(view) => view.run(globals),
        Program::Hook => Ok(hook::run(globals)),
        Program::Completions(completions) => completions.run(command()),
        Program::Benchmark(benchmark) => benchmark.run(globals.output(), Dialect::Sectio),
        Program::Compat(compat) => compat.run(globals),
    }
}

fn run_operation(tool: &Tool, flags: &ArgMatches, globals: &Globals) -> Result<ExitCode> {
    let workspace = globals.workspace()?;
    let bar = DelayedBar::new();
    let mut call = Call {
        budget: globals.budget(&workspace)?,
        progress: bar.sink(),
        explain_wait: Some(|reason| _ = writeln!(std::io::stderr(), "{reason}")),
        ..Call::default()
    };
    if !std::io::stdin().is_terminal() {
        call.stdin = Some(read_stdin);
    }
    let reply = if globals.json {
        tool.run_as_json(flags, &workspace, &call)
    } else {
        tool.run(flags, &workspace, &call)
    };
    bar.clear();
    let status = globals.output().rendered(&reply?);
    embedding::continue_in_background(&workspace, globals);
    workspace.close();
    // Freeing a large index piece by piece takes longer than answering from it.
    std::mem::forget(workspace);
    status
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| Error::io("read standard input", &error))?;
    String::from_utf8(bytes)
        .map_err(|_| Error::invalid("standard input is not UTF-8", "convert it, as with iconv"))
}
