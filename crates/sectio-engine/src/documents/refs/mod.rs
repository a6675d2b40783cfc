//! Turns a ref into a live document and a span of it.
//!
//! Reading forgives a loose ref, but never picks between two things that it could mean: doubt is
//! an error that lists the candidates. `suffix` has the grammar, `target` applies it to a
//! document, `anchors` finds a section by name, `paths` completes a path, and `printed` takes the
//! forms that other tools print.

mod anchors;
mod paths;
mod printed;
pub mod suffix;
mod target;

use std::sync::Arc;

pub use anchors::{LooseNames, name_steps};
pub use target::{Picked, Target};

use crate::base::paths::folder_ref;
use crate::base::{Code, Error, Origin, Result};
use crate::documents::{Documents, Source};
use crate::files::Located;

/// How many candidates an error lists.
pub const MAX_CANDIDATES: usize = 8;

#[derive(Clone, Debug)]
pub enum Resolved {
    Folder(Located),
    Text(Target),
}

impl Documents {
    /// The path must be given in full. Use this before changing anything.
    pub(crate) fn resolve_strictly(&self, reference: &str) -> Result<Resolved> {
        if let Some((name, suffix)) = self.split_file_ref(reference) {
            let located = self.files.locate(name)?;
            if !located.real.is_dir() {
                return Target::select(self.load_file(&located)?, suffix).map(Resolved::Text);
            }
            if suffix.is_empty() {
                return Ok(Resolved::Folder(located));
            }
            return Err(self.no_such_path(reference));
        }
        let (name, suffix) = suffix::split(reference);
        let origin = Origin::of_ref(reference);
        if !origin.is_stored() {
            // A path that may not be shown is refused as such, whether it exists or not.
            self.files.locate(name)?;
            return Err(self.no_such_path(name));
        }
        let Some(source) = self.load_stored(name)? else {
            let hint = match origin {
                Origin::Page => "fetch it first",
                _ => "`recent` lists what is stored",
            };
            let message = format!("{name} is not in memory");
            return Err(Error::new(Code::NotFound, message, hint));
        };
        Target::select(source, suffix).map(Resolved::Text)
    }

    /// Also takes the end of a path, such as a bare file name, and a place as another tool prints
    /// it. The ref's own reading comes first, and its error stands unless another finds the file.
    pub fn resolve(&self, reference: &str) -> Result<Resolved> {
        if let Some(mounted) = self.as_mounted_ref(reference) {
            return self.resolve_strictly(&mounted);
        }
        let error = match self.resolve_completing(reference) {
            Ok(resolved) => return Ok(resolved),
            Err(error) => error,
        };
        let may_be_foreign = matches!(
            error.code,
            Code::NotFound | Code::InvalidArgument | Code::OutsideRoot
        );
        if !may_be_foreign || Origin::of_ref(reference).is_stored() {
            return Err(error);
        }
        self.resolve_printed(reference).unwrap_or(Err(error))
    }

    /// Like [`Documents::resolve`] where a folder will not do.
    pub fn resolve_text(&self, reference: &str) -> Result<Target> {
        self.resolve(reference)?.into_text()
    }

    pub(crate) fn resolve_document(&self, reference: &str) -> Result<Arc<Source>> {
        Ok(self.resolve_text(reference)?.source)
    }

    /// A document by the name that sectio gave it, which has no suffix.
    pub fn load(&self, path: &str) -> Result<Arc<Source>> {
        Ok(self.resolve_strictly(path)?.into_text()?.source)
    }

    /// Whether an argument that may be a ref or a glob is a glob. An existing name wins.
    pub(crate) fn is_glob(&self, argument: &str) -> bool {
        argument.contains(['*', '?', '[', '{'])
            && !Origin::of_ref(argument).is_stored()
            && self.split_file_ref(argument).is_none()
    }

    /// Refuses a ref whose path is one file from the root and another from the current folder,
    /// since a write must not pick between the two.
    pub(crate) fn check_one_reading(&self, reference: &str) -> Result<()> {
        match self.two_readings_of(reference) {
            Some(both) => Err(Error::new(
                Code::Ambiguous,
                format!("{reference} could mean two files"),
                both,
            )),
            None => Ok(()),
        }
    }

    /// A warning for each of these refs that could be taken for the current folder's.
    pub(crate) fn reading_warnings<'a>(
        &self,
        references: impl IntoIterator<Item = &'a String>,
    ) -> Vec<String> {
        references
            .into_iter()
            .filter_map(|reference| self.two_readings_of(reference))
            .map(|both| format!("a path starts at the root: {both}"))
            .collect()
    }

    fn two_readings_of(&self, reference: &str) -> Option<String> {
        let (name, _) = self.split_file_ref(reference)?;
        self.files.two_readings(name)
    }

    /// Splits a ref after the longest start of it that is an existing path.
    pub fn split_file_ref<'a>(&self, reference: &'a str) -> Option<(&'a str, &'a str)> {
        let mut ends: Vec<usize> = suffix::possible_starts(reference).collect();
        // The colon of `note:ID` does not end a file called `note`.
        if Origin::of_ref(reference).is_stored() && !ends.is_empty() {
            ends.remove(0);
        }
        ends.retain(|&end| end > 0);
        ends.push(reference.len());
        let mut splits = ends.into_iter().rev().map(|end| reference.split_at(end));
        splits.find(|(name, _)| self.files.exists(name))
    }
}

impl Resolved {
    pub fn into_text(self) -> Result<Target> {
        match self {
            Self::Text(target) => Ok(target),
            Self::Folder(folder) => Err(Error::invalid(
                format!("{} is a folder", folder_ref(&folder.path)),
                "outline it to see its documents",
            )),
        }
    }
}
