//! Gives a file another path. To the transaction, that is a new file and a removed one.

use std::sync::Arc;

use super::Plan;
use super::relink::{Places, note_place, refusal};
use crate::base::paths::{extension, parent};
use crate::base::text::counted;
use crate::base::{Error, Result, platform};
use crate::documents::{Source, Target};
use crate::write::links::{MovedText, Relinker, is_relative, split_target};
use crate::write::{Draft, Mode, Step, draft, hash};

/// Links are found in the files on disk, so those to or from a file that has just moved would be
/// missed.
pub(super) fn check_list(steps: &[Step]) -> Result<()> {
    let updates_links = |step: &&Step| step.mode == Mode::Rename || step.mode.moves();
    if steps.iter().any(Step::renames_a_file) && steps.iter().filter(updates_links).count() > 1 {
        return Err(Error::invalid(
            "a list that renames a file can have no other rename or move",
            "make each of those an edit of its own",
        ));
    }
    Ok(())
}

impl Plan<'_> {
    pub(super) fn rename_file(&mut self, step: &Step) -> Result<Target> {
        let (from, suffix) = self.open(&step.reference, step)?;
        let entry = &self.entries[from];
        let before = Arc::clone(&entry.draft.source);
        let (whole, is_vouched_for) = entry.draft.target_of(step, suffix)?;
        let refuse = |cause: &str, hint: &str| Err(refusal(step, &whole, cause, hint));
        let (Some(located), "") = (&entry.file.file, suffix) else {
            return refuse("`to` is for a whole file", "give a new title as `text`");
        };
        if entry.file.id != entry.file.key {
            return refuse("its path leads through a symlink", "use your shell");
        }
        if extension(step.to()) != extension(before.id.as_str()) {
            let hint = "give its whole new path, with the same extension";
            return refuse("it would be a file of another kind", hint);
        }
        if step.to().contains('#') {
            return refuse("`to` has a `#`", "give a path alone");
        }
        if !is_vouched_for && step.hash.is_some() {
            hash::check(step, &whole, &(0..0))?;
        }

        let permissions = entry.permissions.or(platform::files::mode(&located.real));
        let bytes = entry.draft.bytes.clone();
        let file = self.unused_file(step.to(), "choose another path")?;
        let after = draft::parse(&file.id, &bytes)?;
        let to = self.add(file, None, Draft::new(Arc::clone(&after), bytes), step);
        self.entries[to].permissions = permissions;
        self.entries[from].is_removed = true;

        let mut places = Places::default();
        if after.document.format == before.document.format {
            for index in 0..before.document.sections.len() {
                note_place(&mut places, (&before, index), (&after, index));
            }
        }
        self.record_moves(&places);
        let relinker = Relinker {
            pages: &[self.links_to(from)],
            places: &Places::default(),
            new_path: Some(after.id.as_str()),
        };
        let moved = MovedText {
            span: after.whole(),
            origin: before.id.clone(),
        };
        let links = self.rewrite_links(step, &relinker, Some((to, &moved)))?;
        let remark = format!(
            "{} updated; grep for its path in imports, URLs and other text",
            counted(links, "link")
        );
        let entry = &mut self.entries[to];
        entry.findings.remark(remark);
        entry.findings.warn_all(own_links_warning(&before, &after));
        Ok(Target::of_document(Arc::clone(&entry.draft.source)))
    }
}

/// Only Markdown's links are rewritten, so another format's break in a new folder.
fn own_links_warning(before: &Source, after: &Source) -> Option<String> {
    let document = &after.document;
    if document.format.is_markdown() || parent(before.id.as_str()) == parent(after.id.as_str()) {
        return None;
    }
    let addresses = document
        .links
        .iter()
        .map(|link| split_target(&link.target).0);
    let count = addresses
        .filter(|it| !it.is_empty() && is_relative(it))
        .count();
    if count == 0 {
        return None;
    }
    let links = counted(count, "relative link");
    Some(format!(
        "it has {links}, written for its old folder and not updated"
    ))
}
