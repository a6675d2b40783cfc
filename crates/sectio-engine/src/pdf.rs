//! Extracts a PDF's text in a child process and caches it by content.

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;

use sectio_parse::Document;

use crate::{Code, Error, Result};

pub fn document(_cache: Option<&Path>, _bytes: &[u8]) -> Result<Document> {
    Err(Error::new(Code::Unsupported, "this build cannot read PDF", "convert it to text"))
}

/// The hidden subcommand `__extract-pdf`.
pub fn run_child() -> ExitCode {
    ExitCode::FAILURE
}

pub fn prune(_cache: &Path, _live: &HashSet<u128>) {}
