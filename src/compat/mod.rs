//! Stands in for other tools: `sectio compat NAME ARGS…`, or the binary invoked under NAME.
//!
//! An adapter translates onto the engine. It has no parser or ranking of its own, and keeps the replaced
//! tool's ids and ideas to itself. A new one is a module and a row in [`ADAPTERS`].

pub mod params;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use sectio_engine::{Call, Error, Options, Result, error};

use crate::cli::Globals;

struct Adapter {
    name: &'static str,
    /// Takes the replaced tool's command line, with its name first.
    main: fn(Vec<OsString>, Options) -> Result<ExitCode>,
}

const ADAPTERS: &[Adapter] = &[];

/// Stand in for chapter-mcp, ctx-tree, file-indexer or md-scope
#[derive(clap::Args)]
pub struct Compat {
    /// The tool's name, then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "NAME [ARGS]")]
    words: Vec<OsString>,
}

impl Compat {
    pub fn run(self, globals: &Globals) -> Result<ExitCode> {
        let name = self.words.first().map(|name| name.to_string_lossy()).unwrap_or_default();
        let Some(adapter) = ADAPTERS.iter().find(|adapter| adapter.name == name) else {
            let nearest = error::nearest(&name, ADAPTERS.iter().map(|adapter| adapter.name), 1).concat();
            return Err(Error::invalid(
                format!("sectio does not stand in for `{name}`"),
                format!("the nearest is `{nearest}`; `sectio compat --help` lists them"),
            ));
        };
        (adapter.main)(self.words, globals.options())
    }
}

/// Turns `chapter-mcp ARGS…` into `sectio compat chapter-mcp ARGS…`, and leaves any other line alone.
pub fn as_sectio(mut line: Vec<OsString>) -> Vec<OsString> {
    let invoked = line.first().and_then(|program| Path::new(program).file_stem());
    let adapter = ADAPTERS.iter().find(|adapter| invoked.is_some_and(|name| name == adapter.name));
    // A renamed copy still starts itself to extract a PDF.
    let is_own_child = line.get(1).is_some_and(|word| word == "__extract-pdf");
    if let Some(adapter) = adapter.filter(|_| !is_own_child) {
        line.splice(..1, ["sectio", "compat", adapter.name].map(OsString::from));
    }
    line
}

/// A call for an operation whose data an adapter reshapes, and so caps itself.
pub fn unlimited(call: &Call) -> Call {
    Call { budget: sectio_engine::Budget::UNLIMITED, ..call.clone() }
}
