//! `edit`: changes parts of documents. This is its request and reply; the work is done in `write`.

mod backlinks;
pub(crate) mod reply;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use clap::ValueEnum;
use serde::Deserialize;

pub use crate::write::Mode;
pub use reply::{Edited, EditedFile};

use crate::base::{Call, Error, Result};
use crate::documents::Target;
use crate::documents::refs::suffix::{self, Selector};
use crate::memory::Action;
use crate::ops::{Effect, JsonList, ObjectList, Operation, Reply};
use crate::workspace::Workspace;
use crate::write::{self, Draft, Findings, Step, Written};
use reply::Headline;

/// Change text or sections, and no other byte
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
pub struct Edit {
    /// What to change, such as `guide.md#install`, `pool.rs#Pool.acquire` or `notes.md`; with
    /// --all, also a folder or glob
    #[arg(value_name = "REF", id = "ref")]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The text to replace
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    pub old: Option<String>,
    /// The new text; by default, standard input
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Replace every occurrence of --old
    #[arg(long)]
    pub all: bool,
    /// Match --old only as a whole word
    #[arg(long)]
    pub word: bool,
    /// What to do; --old alone means replace_text
    #[arg(long)]
    pub mode: Option<Mode>,
    /// Where a move goes, or the new path of a file that is renamed
    #[arg(long, value_name = "REF")]
    pub to: Option<String>,
    /// Refuse unless the text that `read` showed with this hash is unchanged
    #[arg(long)]
    pub hash: Option<String>,
    /// Make several edits, all or none: a list of {ref, mode, text, old, hash, to, all, word}
    #[arg(long, value_name = "JSON")]
    pub edits: Option<JsonList<EditItem>>,
    /// Show the change and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

/// One element of `edits`. Its fields mean what those of [`Edit`] do.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EditItem {
    #[arg(id = "ref")]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[arg(long)]
    pub old: Option<String>,
    #[arg(long)]
    pub text: Option<String>,
    // With a parser of its own, the schema does not list all the modes a second time.
    #[arg(long, value_parser = |name: &str| Mode::from_str(name, false))]
    pub mode: Option<Mode>,
    #[arg(long)]
    pub hash: Option<String>,
    #[arg(long, hide = true)]
    pub to: Option<String>,
    #[arg(long)]
    pub all: bool,
    #[arg(long, hide = true)]
    pub word: bool,
}

impl Operation for Edit {
    const NAME: &'static str = "edit";
    const DESCRIPTION: &'static str = "Change text: ref, old, text. Rename a distinctive name with no \
        grep first: add all, word, with . or a glob as ref; the reply shows the lines. Or mode, on a \
        #section: rewrite it (replace_all; replace_body keeps its heading), add a sibling (insert_*), \
        add inside (append), move_* with `to`, rename a heading, or a file with `to`; links follow. \
        Lines (:3-3) need read's hash. edits: several, all or none. Undoable.";
    const EFFECT: Effect = Effect::Edits;
    const OBJECT_LISTS: &'static [ObjectList] = &[ObjectList::of::<EditItem>("edits")];

    type Data = Edited;

    fn run(mut self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Edited>> {
        self.take_piped_text(call)?;
        let steps = self.steps()?;
        let documents = workspace.documents();
        let find_backlinks = |source: &_| backlinks::find(workspace, source, call);
        let written = if self.dry_run {
            write::preview(documents, &steps, &find_backlinks, call)?
        } else {
            write::edit(documents, &steps, &find_backlinks, call)?
        };
        record_activity(workspace, &written, call);
        let headline = match written.edit {
            Some(edit) => Headline::Edit(edit),
            None if written.changes.is_empty() => Headline::NoChange,
            None => Headline::DryRun,
        };
        let reference = steps.first().map_or("", |step| &step.reference);
        Ok(reply::of(headline, reference, written, call))
    }
}

impl Edit {
    pub fn new(reference: impl Into<String>, mode: Mode, text: impl Into<String>) -> Self {
        Self {
            reference: Some(reference.into()),
            mode: Some(mode),
            text: Some(text.into()),
            ..Self::default()
        }
    }

    /// Works out an edit of one document in memory, for tests and fuzzing. `target` is what the
    /// request's ref picks in `bytes`.
    #[doc(hidden)]
    pub fn change(&self, target: &Target, bytes: &[u8]) -> Result<Change> {
        let step = self.as_item().into_step()?;
        let mut draft = Draft::new(Arc::clone(&target.source), bytes.to_vec());
        let mut findings = Findings::default();
        let target = draft.apply(&step, &target.suffix(), &mut findings)?;
        let mut warnings = draft.faults();
        warnings.extend(findings.warnings);
        Ok(Change {
            bytes: draft.bytes,
            target,
            warnings,
        })
    }

    /// Takes the text from standard input if the edit needs one and has none.
    fn take_piped_text(&mut self, call: &Call) -> Result<()> {
        let needs_text = self.as_item().mode().is_ok_and(Mode::takes_text) && !is_given(&self.to);
        let Some(read_stdin) = call.stdin else {
            return Ok(());
        };
        if !needs_text || self.text.is_some() || self.edits.is_some() {
            return Ok(());
        }
        let mut piped = read_stdin()?;
        // An empty pipe is more often a failed command than a wish to erase.
        if piped.is_empty() {
            return Ok(());
        }
        // The line ending that `echo` adds is no part of a replacement within a line.
        let is_within_line = is_given(&self.old) && !self.old.iter().any(|old| old.ends_with('\n'));
        if is_within_line && let Some(line) = piped.strip_suffix('\n') {
            piped.truncate(line.strip_suffix('\r').unwrap_or(line).len());
        }
        self.text = Some(piped);
        Ok(())
    }

    fn as_item(&self) -> EditItem {
        EditItem {
            reference: self.reference.clone(),
            old: self.old.clone(),
            text: self.text.clone(),
            mode: self.mode,
            hash: self.hash.clone(),
            to: self.to.clone(),
            all: self.all,
            word: self.word,
        }
    }

    fn steps(&self) -> Result<Vec<Step>> {
        let items = match &self.edits {
            Some(JsonList(items)) if !items.is_empty() => items,
            _ => return Ok(vec![self.as_item().into_step()?]),
        };
        let has_text = [&self.old, &self.text, &self.to].into_iter().any(is_given);
        if has_text || self.mode.is_some() || self.all || self.word {
            return Err(Error::invalid(
                "`edits` goes only with `ref` and `hash`, which serve the items that have no ref",
                "put the other arguments in an item of the list",
            ));
        }
        let mut steps = Vec::new();
        for (position, item) in items.iter().enumerate() {
            let mut item = item.clone();
            if !is_given(&item.reference) {
                item.reference = self.reference.clone();
            }
            if !is_given(&item.hash) && item.reference == self.reference {
                item.hash = self.hash.clone();
            }
            steps.push(item.into_step().map_err(|error| Error {
                message: format!("item {}: {error}", position + 1),
                ..error
            })?);
        }
        let is_hash_used = steps.iter().any(|step| step.hash == self.hash);
        if is_given(&self.hash) && !is_hash_used {
            let hint = "give it in each item that it is for";
            return Err(Error::invalid(
                "`hash` would guard no item of `edits`",
                hint,
            ));
        }
        Ok(steps)
    }
}

impl EditItem {
    fn mode(&self) -> Result<Mode> {
        match self.mode {
            Some(mode) => Ok(mode),
            None if is_given(&self.old) => Ok(Mode::ReplaceText),
            None if self.names_read_lines() => Ok(Mode::ReplaceAll),
            None => Err(Error::invalid(
                "an edit needs `old` or `mode`",
                "give `old` and `text` to replace text, or a mode such as replace_all or insert_after",
            )),
        }
    }

    /// Whether it names a range of lines with their hash, which can only mean to replace them.
    fn names_read_lines(&self) -> bool {
        let (_, rest) = suffix::split(self.reference.as_deref().unwrap_or_default());
        let selector = suffix::parse(rest).map(|parsed| parsed.selector);
        is_given(&self.hash) && matches!(selector, Some(Selector::Lines(..)))
    }

    fn into_step(self) -> Result<Step> {
        let mode = self.mode()?;
        let Some(reference) = self.reference.filter(|reference| !reference.is_empty()) else {
            return Err(Error::invalid(
                "`ref` is missing",
                "name the file or section to edit",
            ));
        };
        Ok(Step {
            reference,
            mode,
            text: self.text,
            old: self.old,
            hash: self.hash.filter(|hash| !hash.is_empty()),
            to: self.to,
            all: self.all,
            word: self.word,
        })
    }
}

/// What [`Edit::change`] made of a document.
#[doc(hidden)]
pub struct Change {
    pub bytes: Vec<u8>,
    /// What was edited, in the new document.
    pub target: Target,
    pub warnings: Vec<String>,
}

/// Models fill unused arguments with "".
fn is_given(argument: &Option<String>) -> bool {
    argument.as_ref().is_some_and(|text| !text.is_empty())
}

/// Tells `recent` what was written.
pub(super) fn record_activity(workspace: &Workspace, written: &Written, call: &Call) {
    if written.edit.is_none() {
        return;
    }
    let mut targets: Vec<Target> = written.target.iter().cloned().collect();
    for change in &written.changes {
        if targets
            .first()
            .is_none_or(|main| main.source.id != change.id)
        {
            targets.extend(change.source.clone().map(Target::of_document));
        }
    }
    workspace.documents().record(call, Action::Edited, &targets);
}
