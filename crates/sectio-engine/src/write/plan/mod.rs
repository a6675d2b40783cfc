//! Works out all the steps of an edit in memory, each on what the steps before it made.

mod anchors;
mod files;
mod landing;
mod moving;
mod relink;
mod rename;
mod rename_file;

use std::sync::Arc;

use foldhash::HashMap;
use sectio_parse::Format;

use super::disk::{Transaction, Version};
use super::links::{FindBacklinks, LinkedPage};
use super::{Diff, DocumentChange, Draft, Findings, Mode, Step, Writable, Written, draft};
use crate::base::redact::Redactor;
use crate::base::text::counted;
use crate::base::{Call, Code, DocId, Error, Origin, Result};
use crate::documents::refs::suffix;
use crate::documents::{Documents, Target};
use crate::memory::backups::MovedSection;
use anchors::StaleAnchors;

pub struct Plan<'a> {
    documents: &'a Documents,
    call: &'a Call,
    find_backlinks: FindBacklinks<'a>,
    /// Every document that a step has opened, in that order.
    entries: Vec<Entry>,
    /// Indices into `entries`, by [`Writable::key`].
    indices: HashMap<DocId, usize>,
    /// From each section's name before the edit to its name now.
    moves: Vec<MovedSection>,
    /// What the edit is about, if that is one part of one document.
    target: Option<Target>,
    /// Those that concern no one document.
    pub findings: Findings,
}

/// One document of a plan.
struct Entry {
    file: Writable,
    /// Its bytes on disk. `None` for a new file.
    old: Option<Vec<u8>>,
    draft: Draft,
    /// It has moved to another entry, and its draft no longer counts.
    is_removed: bool,
    /// The mode bits of the file that it was moved from.
    permissions: Option<u32>,
    /// The ref and the mode of the first step that opened it, for the list of backups.
    reference: String,
    mode: String,
    stale_anchors: StaleAnchors,
    /// Looked up when first needed.
    links: Option<Arc<LinkedPage>>,
    findings: Findings,
}

impl Entry {
    fn is_changed(&self) -> bool {
        self.old.as_deref() != self.new_bytes()
    }

    fn new_bytes(&self) -> Option<&[u8]> {
        if self.is_removed {
            None
        } else {
            Some(&self.draft.bytes)
        }
    }
}

impl<'a> Plan<'a> {
    pub fn of(
        documents: &'a Documents,
        steps: &[Step],
        find_backlinks: FindBacklinks<'a>,
        call: &'a Call,
    ) -> Result<Self> {
        rename_file::check_list(steps)?;
        let mut plan = Self {
            documents,
            call,
            find_backlinks,
            entries: Vec::new(),
            indices: HashMap::default(),
            moves: Vec::new(),
            target: None,
            findings: Findings::default(),
        };
        for (position, step) in steps.iter().enumerate() {
            call.check_cancelled()?;
            plan.target = plan.apply(step).map_err(|mut error| {
                if steps.len() > 1 {
                    let number = position + 1;
                    error.message =
                        format!("item {number} failed, so nothing was written: {error}");
                }
                error
            })?;
        }
        if steps.len() > 1 {
            plan.target = match &plan.entries[..] {
                [only] => Some(Target::of_document(Arc::clone(&only.draft.source))),
                _ => None,
            };
        }
        plan.redact_notes()?;
        plan.warn_of_broken_links();
        Ok(plan)
    }

    /// Returns what the step edited, as that is now, if it is one part of one document.
    fn apply(&mut self, step: &Step) -> Result<Option<Target>> {
        step.validate()?;
        if step.all && self.names_several_files(&step.reference) {
            self.replace_in_files(step)?;
            return Ok(None);
        }
        let target = match step.mode {
            Mode::Create => self.create(step)?,
            Mode::Rename if step.renames_a_file() => self.rename_file(step)?,
            Mode::Rename => self.rename(step)?,
            mode if mode.moves() => self.move_section(step)?,
            _ => {
                let (index, suffix) = self.open(&step.reference, step)?;
                self.apply_within(index, step, suffix)?
            }
        };
        Ok(Some(target))
    }

    fn apply_within(&mut self, index: usize, step: &Step, suffix: &str) -> Result<Target> {
        let entry = &mut self.entries[index];
        let before = Arc::clone(&entry.draft.source);
        let passes_before = entry.draft.passes.len();
        let target = entry.draft.apply(step, suffix, &mut entry.findings)?;
        let passes = &entry.draft.passes[passes_before..];
        entry
            .stale_anchors
            .note(&before.document, &entry.draft.source.document, passes);
        Ok(target)
    }

    /// The entry of the document that a ref names, and the rest of the ref.
    fn open<'r>(&mut self, reference: &'r str, step: &Step) -> Result<(usize, &'r str)> {
        let documents = self.documents;
        let existing = documents.split_file_ref(reference);
        let (name, suffix) = existing.unwrap_or_else(|| suffix::split(reference));
        let file = Writable::named(documents, name)?;
        // A hash shows which file was meant.
        if step.hash.is_none() || reference != step.reference {
            documents.check_one_reading(name)?;
        }
        let Some(index) = self.entry_of(file, step)? else {
            return Err(self.missing(name));
        };
        let entry = &mut self.entries[index];
        if entry.draft.passes.is_empty()
            && let Ok(target) = super::resolve::select(Arc::clone(&entry.draft.source), suffix)
        {
            entry.reference = target.reference();
        }
        Ok((index, suffix))
    }

    /// `None` if there is no such document.
    fn entry_of(&mut self, file: Writable, step: &Step) -> Result<Option<usize>> {
        if let Some(&index) = self.indices.get(&file.key) {
            if self.entries[index].is_removed {
                return Ok(None);
            }
            return Ok(Some(index));
        }
        let Some(bytes) = file.read(self.documents)? else {
            return Ok(None);
        };
        let draft = Draft::new(file.parse(self.documents, &bytes)?, bytes.clone());
        Ok(Some(self.add(file, Some(bytes), draft, step)))
    }

    fn add(&mut self, file: Writable, old: Option<Vec<u8>>, draft: Draft, step: &Step) -> usize {
        let index = self.entries.len();
        self.indices.insert(file.key.clone(), index);
        self.entries.push(Entry {
            reference: file.id.to_string(),
            mode: step.mode.to_string(),
            file,
            old,
            draft,
            is_removed: false,
            permissions: None,
            stale_anchors: StaleAnchors::default(),
            links: None,
            findings: Findings::default(),
        });
        index
    }

    fn missing(&self, name: &str) -> Error {
        if Origin::of_ref(name).is_stored() {
            let message = format!("{name} is not in memory");
            return Error::new(Code::NotFound, message, "`recent` lists what is stored");
        }
        let mut error = self.documents.no_such_path(name);
        if name.contains('*') {
            error.hint = "a glob needs `old` and `all`".to_owned();
        } else if !name.contains(['.', '/']) {
            error.hint =
                format!("an edit needs the file too, as in FILE#{name}; create makes a new file");
        } else {
            error.hint += "; create makes a new file";
        }
        error
    }

    fn create(&mut self, step: &Step) -> Result<Target> {
        let file = self.unused_file(&step.reference, "use replace_all to overwrite it")?;
        let draft = Draft::of_new_file(&file.id, step.text())?;
        let target = Target::of_document(Arc::clone(&draft.source));
        self.add(file, None, draft, step);
        Ok(target)
    }

    /// A file that does not exist yet. `hint` is for when it does.
    fn unused_file(&self, name: &str, hint: &str) -> Result<Writable> {
        self.check_is_file_name(name)?;
        let file = Writable::named(self.documents, name)?;
        self.documents.check_one_reading(name)?;
        let index = self.indices.get(&file.key);
        if index.is_some_and(|&index| self.entries[index].is_removed) {
            let message = format!("{name} is moved away by this edit");
            return Err(Error::new(
                Code::Conflict,
                message,
                "make it anew in another edit",
            ));
        }
        if index.is_some() || file.read(self.documents)?.is_some() {
            let message = format!("{name} exists already");
            return Err(Error::new(Code::Conflict, message, hint));
        }
        Ok(file)
    }

    /// Refuses to create a file whose name is a ref, since it would hide what that ref names.
    fn check_is_file_name(&self, name: &str) -> Result<()> {
        let existing = self.documents.split_file_ref(name);
        let (document, rest) = existing.unwrap_or_else(|| suffix::split(name));
        if Origin::of_ref(document).is_stored() {
            let message = format!("{document} is not a file's name");
            return Err(Error::invalid(message, "`note` makes a note"));
        }
        if rest.is_empty() || suffix::parse(rest).is_none() {
            return Ok(());
        }
        // `Plan #2.md` is a name, and `plan.md#goals` a ref.
        let has_extension = document.contains('.');
        let is_known_format = Format::detect(document, "") != Format::Other;
        if existing.is_some() || (has_extension && (is_known_format || !rest.contains('.'))) {
            return Err(Error::invalid(
                format!("create makes a whole file, and {rest} names a part"),
                "to add a section, use insert_after on the one before it",
            ));
        }
        Ok(())
    }

    /// A note's secrets must reach neither the note nor its backups.
    fn redact_notes(&mut self) -> Result<()> {
        for entry in &mut self.entries {
            if entry.file.id.origin() != Origin::Note || !entry.is_changed() {
                continue;
            }
            let mut redactor = Redactor::default();
            let bytes = redactor
                .redact(&entry.draft.source.document.text)
                .into_bytes();
            if redactor.count == 0 {
                continue;
            }
            entry
                .findings
                .warn(format!("{} redacted", counted(redactor.count, "secret")));
            entry.draft.source = draft::parse(&entry.file.id, &bytes)?;
            entry.draft.bytes = bytes;
            if self
                .target
                .as_ref()
                .is_some_and(|target| target.source.id == entry.file.id)
            {
                self.target = Some(Target::of_document(Arc::clone(&entry.draft.source)));
            }
        }
        Ok(())
    }

    pub fn transaction(&self) -> Transaction<'_> {
        let mut changed: Vec<_> = self.entries.iter().filter(|it| it.is_changed()).collect();
        // A file that moves is at its new place before it leaves the old one.
        changed.sort_by_key(|entry| entry.is_removed);
        let versions = changed.into_iter().map(|entry| Version {
            file: &entry.file,
            reference: &entry.reference,
            mode: &entry.mode,
            old: entry.old.as_deref(),
            new: entry.new_bytes(),
            permissions: entry.permissions,
        });
        Transaction {
            versions: versions.collect(),
            restores: None,
            moves: &self.moves,
        }
    }

    pub fn into_written(mut self, edit: Option<i64>) -> Written {
        self.entries.retain(Entry::is_changed);
        let names_documents = self.entries.len() > 1 || self.target.is_none();
        let mut findings = Findings::default();
        let mut changes = Vec::new();
        for entry in self.entries {
            let id = entry.file.id;
            let draft = entry.draft;
            for warning in draft.faults().into_iter().chain(entry.findings.warnings) {
                findings.warn(if names_documents {
                    format!("{id}: {warning}")
                } else {
                    warning
                });
            }
            for remark in entry.findings.remarks {
                findings.remark(remark);
            }
            let old_text = match (&entry.old, &draft.original) {
                (Some(_), Some(old)) => old.document.text.as_str(),
                _ => "",
            };
            let source = if entry.is_removed {
                None
            } else {
                Some(Arc::clone(&draft.source))
            };
            let new_text = source.as_ref().map_or("", |new| &new.document.text);
            changes.push(DocumentChange {
                id,
                diff: Diff::between(old_text, new_text),
                replaced: draft.replaced,
                source,
            });
        }
        findings.warn_all(self.findings.warnings);
        Written {
            edit,
            changes,
            target: self.target,
            findings,
        }
    }
}
