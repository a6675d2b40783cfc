//! What to do with a path that does not exist: complete it, or name the nearest ones.

use unicode_normalization::UnicodeNormalization;

use super::MAX_CANDIDATES;
use super::suffix::{self, Selector};
use super::{Resolved, Target};
use crate::base::paths::{self, parent};
use crate::base::suggest::nearest;
use crate::base::{Code, Error, Origin, Result};
use crate::documents::Documents;
use crate::files::{Found, Mount};

/// Of the files that share a name, at most this many are opened to see which has a section.
const MAX_OPENED: usize = 200;
/// With more paths than this, comparing a name against them all would take seconds.
const MANY_PATHS: usize = 5000;

impl Documents {
    /// Every file and folder that is indexed in the root where `name` would be: the project, or
    /// a mount. Folders end in `/`.
    pub(super) fn known_paths(&self, name: &str) -> Vec<String> {
        if self.files.is_mounted(name) {
            let mounts = self.files.mounts_to_search(name);
            return self.paths_in(&mounts.unwrap_or_default());
        }
        let by_thread = self.files.walk_by_name("", collect_path);
        by_thread.unwrap_or_default().concat()
    }

    fn paths_in(&self, mounts: &[Mount]) -> Vec<String> {
        let walks = mounts
            .iter()
            .filter_map(|mount| self.files.walk_all_of(mount, &collect_path).ok());
        walks.flatten().flatten().collect()
    }

    /// Resolves a ref whose path may be only the end of one.
    pub(super) fn resolve_completing(&self, reference: &str) -> Result<Resolved> {
        if self.split_file_ref(reference).is_some() || Origin::of_ref(reference).is_stored() {
            return self.resolve_strictly(reference);
        }
        let (name, suffix) = suffix::split(reference);
        let located = self.files.locate(name)?;
        let mut paths = self.known_paths(name);
        let ending: String = format!("/{}", name.replace('\\', "/")).nfc().collect();
        let has_ending = |path: &str| {
            if path.is_ascii() {
                return path.ends_with(&ending);
            }
            path.nfc().collect::<String>().ends_with(&ending)
        };
        if self.files.is_mounted(name) {
            return Err(unknown(&located.path, &paths));
        }
        if !paths.iter().any(|path| has_ending(path)) {
            paths.extend(self.paths_in(&self.files.searched_mounts()));
        }
        let mut found: Vec<_> = paths.iter().map(String::as_str).collect();
        found.retain(|path| has_ending(path));
        if found.is_empty() {
            return Err(self.unknown_or_unmounted(name, &paths));
        }
        self.resolve_among(found, name, suffix)
    }

    /// Resolves `suffix` in the one of these paths that has it. `name` is what they all answer to.
    pub(super) fn resolve_among(
        &self,
        mut paths: Vec<&str>,
        name: &str,
        suffix: &str,
    ) -> Result<Resolved> {
        paths.sort_unstable();
        let names_section = suffix::parse(suffix)
            .is_some_and(|suffix| matches!(suffix.selector, Selector::Name(_)));
        if names_section && (2..=MAX_OPENED).contains(&paths.len()) {
            let has_section = |path: &&str| {
                let target = self
                    .load(path)
                    .and_then(|source| Target::select(source, suffix));
                target.is_ok() || target.is_err_and(|error| error.code == Code::Ambiguous)
            };
            let having: Vec<_> = paths.iter().copied().filter(has_section).collect();
            if !having.is_empty() {
                paths = having;
            }
        }
        if let [only] = paths[..] {
            return self.resolve_strictly(&format!("{only}{suffix}"));
        }
        let listed = paths[..paths.len().min(MAX_CANDIDATES)].join(", ");
        Err(Error::new(
            Code::Ambiguous,
            format!("{} files are named {name}", paths.len()),
            format!("pick one, such as: {listed}"),
        ))
    }

    pub fn no_such_path(&self, name: &str) -> Error {
        if self.files.is_mounted(name)
            && let Err(error) = self.files.locate(suffix::split(name).0)
        {
            return error;
        }
        self.unknown_or_unmounted(name, &self.known_paths(name))
    }

    fn unknown_or_unmounted(&self, name: &str, paths: &[String]) -> Error {
        if !self.files.lacks_mount_for(name) {
            return unknown(name, paths);
        }
        let points: Vec<_> = self.files.named_mounts().iter().map(Mount::point).collect();
        let hint = if points.is_empty() {
            "nothing is mounted; --mount NAME=DIR shows a folder as @NAME".to_owned()
        } else {
            format!("the mounts are {}", points.join(", "))
        };
        Error::new(Code::NotFound, format!("no file or folder {name}"), hint)
    }
}

fn collect_path(paths: &mut Vec<String>, found: Found) {
    match found {
        Found::File(path, _) => paths.push(path),
        Found::Folder(path) if !path.is_empty() => paths.push(format!("{path}/")),
        _ => {}
    }
}

fn unknown(name: &str, paths: &[String]) -> Error {
    let wanted = last_step(name);
    let initial = |name: &str| name.chars().next().map(|c| c.to_ascii_lowercase());
    let mut plausible: Vec<&str> = paths.iter().map(String::as_str).collect();
    if paths.len() >= MANY_PATHS {
        plausible.retain(|path| {
            parent(path) == parent(name) || initial(last_step(path)) == initial(wanted)
        });
    }
    // The file's own name counts for more than its folders, so it narrows the field first.
    let names = nearest(wanted, plausible.iter().map(|path| last_step(path)), 20);
    plausible.retain(|path| names.contains(&last_step(path)));
    let near = nearest(name, plausible, 3);
    let hint = if near.is_empty() {
        "outline the workspace to see its files".to_owned()
    } else {
        format!("nearest: {}", near.join(", "))
    };
    Error::new(Code::NotFound, format!("no file or folder {name}"), hint)
}

fn last_step(path: &str) -> &str {
    paths::file_name(path.trim_end_matches('/'))
}
