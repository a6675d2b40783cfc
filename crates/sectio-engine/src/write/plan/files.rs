//! Replaces text in every file of a folder or a glob.
//!
//! The files are those that `grep` would search: ignored, generated and private ones are left out.

use super::Plan;
use crate::base::{Code, DocId, Error, Origin, Result};
use crate::documents::PathFilter;
use crate::files::{self, Skip, fault_warnings};
use crate::write::draft::as_document_text;
use crate::write::text::find::Replacement;
use crate::write::text::lines::without_lone_returns;
use crate::write::{Step, Writable};

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

impl Plan<'_> {
    /// Whether a ref is a folder or a glob. An existing file's name wins over a glob.
    pub(super) fn names_several_files(&self, reference: &str) -> bool {
        match self.documents.split_file_ref(reference) {
            Some((name, "")) => {
                let located = self.documents.files().locate(name);
                located.is_ok_and(|located| located.real.is_dir())
            }
            Some(_) => false,
            None => !Origin::of_ref(reference).is_stored() && reference.contains(GLOB_MARKS),
        }
    }

    pub(super) fn replace_in_files(&mut self, step: &Step) -> Result<()> {
        let scope = &step.reference;
        if step.hash.is_some() {
            let message = format!("a hash is of one document, and {scope} names several");
            return Err(Error::invalid(message, "leave the hash out"));
        }
        let paths = self.files_in(scope)?;
        let mut has_matched = false;
        for path in &paths {
            self.call.check_cancelled()?;
            let id = DocId::file(path);
            if !self.holds_old(&id, step) {
                continue;
            }
            let file = Writable::of_id(self.documents, &id)?;
            if let Some(index) = self.entry_of(file, step)? {
                self.apply_within(index, step, "")?;
                has_matched = true;
            }
        }
        if paths.is_empty() {
            let message = format!("no file is in {scope}");
            return Err(Error::new(
                Code::NotFound,
                message,
                "outline the workspace to see its files",
            ));
        }
        if !has_matched {
            let message = format!("`old` is not in any file of {scope}");
            let passed_over = self.findings.warnings.first();
            let hint = passed_over.map_or("grep shows how it is spelled", String::as_str);
            return Err(Error::new(Code::NotFound, message, hint));
        }
        Ok(())
    }

    /// The sorted paths in a folder or a glob, with those that earlier steps created.
    fn files_in(&mut self, scope: &str) -> Result<Vec<String>> {
        let root = self.documents.files();
        // What precedes the first wildcard is found as in any ref, so `./` is the current folder.
        let (folder, pattern) = match scope.find(GLOB_MARKS) {
            Some(wildcard) if !root.exists(scope) => {
                scope.split_at(scope[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
            }
            _ => (scope, ""),
        };
        let mut base = String::new();
        if !folder.is_empty() {
            root.check_not_mounted(folder)?;
            self.documents.check_one_reading(folder)?;
            let located = root.locate(folder)?;
            base = root.relative(&located.real).unwrap_or(located.path);
        }
        let filter = if pattern.is_empty() {
            PathFilter::Under(base.clone())
        } else if folder.is_empty() {
            PathFilter::glob(pattern)?
        } else {
            PathFilter::glob(&format!("{}/{pattern}", globset::escape(&base)))?
        };

        let listing = root.list(&base)?;
        let skipped = listing
            .skipped
            .iter()
            .filter(|(path, _)| filter.matches(path));
        self.findings.warn_all(fault_warnings(skipped));
        let created = self.entries.iter().filter(|entry| entry.old.is_none());
        let mut paths: Vec<String> = created.map(|entry| entry.file.key.to_string()).collect();
        paths.extend(listing.files.into_iter().map(|file| file.path));
        paths.retain(|path| filter.matches(path));
        paths.sort_unstable();
        Ok(paths)
    }

    /// Whether a file has the old text. It spares the files without it from being parsed.
    fn holds_old(&mut self, id: &DocId, step: &Step) -> bool {
        let occurs_in = |text: &str| {
            let replacement = Replacement {
                old: &as_document_text(step.old(), text),
                new: "",
                word: step.word,
            };
            replacement.occurs_in(&without_lone_returns(text))
        };
        if let Some(&index) = self.indices.get(id) {
            return occurs_in(&self.entries[index].draft.source.document.text);
        }
        let path = id.as_str();
        if self.documents.files().why_read_only(path).is_some() {
            return false;
        }
        let real = self.documents.files().path().join(path);
        let mut bytes = Vec::new();
        if let Err(skip) = files::read_bytes(&real, files::MAX_FILE_BYTES, &mut bytes) {
            self.findings
                .warn_all(fault_warnings([&(path.to_owned(), skip)]));
            return false;
        }
        let holds_it =
            || sectio_parse::decode(&bytes).is_ok_and(|decoded| occurs_in(&decoded.text));
        match files::content_rule(path, &bytes) {
            None => holds_it(),
            Some(skip @ Skip::Minified) if holds_it() => {
                self.findings.warn(format!(
                    "{path} has `old` too, but is {skip} and changes only if it is named"
                ));
                false
            }
            Some(_) => false,
        }
    }
}
