//! `--path` and `--glob`: which documents an operation looks at.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::Documents;
use crate::base::paths::{is_under, parent};
use crate::base::{Error, Origin, Result};

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone)]
pub enum PathFilter {
    /// A document, or a folder with all under it.
    Under(String),
    Glob(GlobMatcher),
}

impl PathFilter {
    /// The filter that a typed `--path` means. An existing name wins over a glob.
    pub fn new(documents: &Documents, input: &str) -> Result<Self> {
        if let Some(site) = documents.site(input) {
            return Ok(Self::Under(site.folder));
        }
        if Origin::of_ref(input).is_stored() {
            let source = documents.resolve_document(input)?;
            return Ok(Self::Under(source.id.to_string()));
        }
        let files = documents.files();
        if !files.exists(input) && input.contains(GLOB_MARKS) {
            let folder = literal_folder(input);
            if !files.is_mounted(folder) {
                return Self::glob(input);
            }
            // A package has several names, and its files are known by one of them.
            let known = globset::escape(&files.locate(folder)?.path);
            return Self::glob(&format!("{known}{}", &input[folder.len()..]));
        }
        let mounted = files.mounted_path_of(Path::new(input));
        let located = files.locate(mounted.as_deref().unwrap_or(input))?;
        if !located.real.exists() {
            return Err(documents.no_such_path(input));
        }
        // The index knows files by their real paths, not by a symlink's.
        Ok(Self::Under(files.real_name(&located)))
    }

    /// The path that all that it matches is under. `None` for a glob that can match anywhere.
    pub fn start(&self) -> Option<&str> {
        match self {
            Self::Under(path) => Some(path),
            Self::Glob(glob) => match literal_folder(glob.glob().glob()) {
                "" => None,
                folder => Some(folder),
            },
        }
    }

    /// As in `.gitignore`, a glob without a `/` matches at any depth.
    pub fn glob(input: &str) -> Result<Self> {
        let glob = input.trim_start_matches("./").trim_end_matches('/');
        let anywhere = if glob.contains('/') { "" } else { "**/" };
        let built = GlobBuilder::new(&format!("{anywhere}{}", glob.trim_start_matches('/')))
            .literal_separator(true)
            .build();
        let invalid = |error: globset::Error| {
            Error::invalid(
                format!("bad glob `{input}`: {}", error.kind()),
                "write it like `src/**/*.rs`",
            )
        };
        Ok(Self::Glob(built.map_err(invalid)?.compile_matcher()))
    }

    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Under(folder) => is_under(path, folder),
            // A glob that matches a folder matches everything under it.
            Self::Glob(glob) => {
                glob.is_match(path)
                    || path
                        .match_indices('/')
                        .any(|(at, _)| glob.is_match(&path[..at]))
            }
        }
    }
}

/// The folders of a glob that come before its first wildcard.
fn literal_folder(glob: &str) -> &str {
    parent(&glob[..glob.find(GLOB_MARKS).unwrap_or(glob.len())])
}
