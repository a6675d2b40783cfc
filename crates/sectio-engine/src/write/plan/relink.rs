//! What a move and a rename share: finding where each section went, and updating the links to it.

use std::sync::Arc;

use foldhash::HashMap;
use sectio_parse::SectionKind;

use super::Plan;
use crate::base::{Code, Error, Result};
use crate::documents::{Picked, Source, Target};
use crate::memory::backups::{MovedSection, SectionName};
use crate::write::draft::warn_if_misparsed;
use crate::write::links::{MovedText, NewPlace, Relinker};
use crate::write::{Step, Writable, hash, offsets};

/// Where each section whose ref changes ends up, by the name that it had.
pub(super) type Places = HashMap<SectionName, NewPlace>;

/// A document as it was before the step, and how many passes its draft had had by then.
pub(super) struct Snapshot {
    pub entry: usize,
    pub source: Arc<Source>,
    pub passes: usize,
}

impl Plan<'_> {
    pub(super) fn snapshot(&self, entry: usize) -> Snapshot {
        let draft = &self.entries[entry].draft;
        Snapshot {
            entry,
            source: Arc::clone(&draft.source),
            passes: draft.passes.len(),
        }
    }

    /// The section that a step names, checked against the step's hash.
    pub(super) fn open_section(&mut self, step: &Step) -> Result<(Snapshot, Target, usize)> {
        let (entry, suffix) = self.open(&step.reference, step)?;
        let (target, is_vouched_for) = self.entries[entry].draft.target_of(step, suffix)?;
        let sections = &target.source.document.sections;
        let Some(index) = target
            .section
            .filter(|&index| !sections[index].is_synthetic())
        else {
            let hint = if target.picked == Picked::Document {
                "name a section with #; to move a file, use rename with `to`"
            } else {
                "name a section with #"
            };
            return Err(refusal(step, &target, "it is not a section", hint));
        };
        if !is_vouched_for {
            hash::check(step, &target, &target.span)?;
        }
        warn_if_misparsed(&target, &mut self.entries[entry].findings);
        Ok((self.snapshot(entry), target, index))
    }

    pub(super) fn survivors_since(&self, snapshot: &Snapshot) -> HashMap<usize, usize> {
        let draft = &self.entries[snapshot.entry].draft;
        let passes = &draft.passes[snapshot.passes..];
        offsets::surviving_sections(&snapshot.source.document, &draft.source.document, passes)
    }

    /// The sections that stayed where they were and yet got another anchor, as duplicates do.
    pub(super) fn renumbered_since(&self, snapshot: &Snapshot) -> Places {
        let after = &self.entries[snapshot.entry].draft.source;
        let mut places = Places::default();
        for (old, new) in self.survivors_since(snapshot) {
            note_place(&mut places, (&snapshot.source, old), (after, new));
        }
        places
    }

    /// Rewrites the links to `places` in every document that has any, and those in moved text.
    /// Returns how many there were.
    pub(super) fn relink(
        &mut self,
        step: &Step,
        changed: &[&Snapshot],
        places: &Places,
        moved: Option<(usize, &MovedText)>,
    ) -> Result<usize> {
        self.record_moves(places);
        let has_headings = |snapshot: &&Snapshot| {
            let mut sections = snapshot.source.document.sections.iter();
            sections.any(|section| section.kind == SectionKind::Heading)
        };
        if !changed.iter().any(has_headings) || (places.is_empty() && moved.is_none()) {
            return Ok(0);
        }
        let mut pages = Vec::new();
        for snapshot in changed {
            pages.push(self.links_to(snapshot.entry));
            let entry = &mut self.entries[snapshot.entry];
            // Any link that cannot be rewritten is then reported as broken.
            entry
                .stale_anchors
                .note_removed(&snapshot.source.document, &entry.draft.source.document);
        }
        let relinker = Relinker {
            pages: &pages,
            places,
            new_path: None,
        };
        self.rewrite_links(step, &relinker, moved)
    }

    /// Opens the documents that link to the relinker's pages, and returns how many links it changed.
    pub(super) fn rewrite_links(
        &mut self,
        step: &Step,
        relinker: &Relinker,
        moved: Option<(usize, &MovedText)>,
    ) -> Result<usize> {
        for id in relinker
            .pages
            .iter()
            .flat_map(|page| page.linking_documents())
        {
            if let Ok(file) = Writable::of_id(self.documents, &id)
                && file.check_permission().is_ok()
            {
                self.entry_of(file, step)?;
            }
        }
        let mut rewritten = 0;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let moved_in = match moved {
                Some((holder, text)) if holder == index => Some(text),
                _ => None,
            };
            let splices = relinker.splices(&entry.draft.source, moved_in);
            if !splices.is_empty() && !entry.is_removed {
                entry.draft.splice(&splices)?;
                rewritten += splices.len();
            }
        }
        Ok(rewritten)
    }

    /// Adds one step's changes of name to those of the steps before it.
    pub(super) fn record_moves(&mut self, places: &Places) {
        let mut first_time = places.clone();
        for moved in &mut self.moves {
            if let Some(place) = first_time.remove(&moved.to) {
                moved.to = place.name;
            }
        }
        let moves = first_time.into_iter();
        self.moves.extend(moves.map(|(from, place)| MovedSection {
            from,
            to: place.name,
        }));
    }
}

pub(super) fn refusal(step: &Step, target: &Target, cause: &str, hint: &str) -> Error {
    let message = format!(
        "{} cannot be used on {}: {cause}",
        step.mode,
        target.reference()
    );
    Error::new(Code::Unsupported, message, hint)
}

/// Notes that one section has become another, if that changes its ref or its title.
pub(super) fn note_place(
    places: &mut Places,
    from: (&Arc<Source>, usize),
    to: (&Arc<Source>, usize),
) {
    let name = |(source, index): (&Arc<Source>, usize)| {
        let anchor = source.document.sections[index].anchor.clone()?;
        let document = source.id.to_string();
        Some(SectionName { document, anchor })
    };
    let title =
        |(source, index): (&Arc<Source>, usize)| source.document.sections[index].title.clone();
    if let (Some(old), Some(new)) = (name(from), name(to))
        && (old != new || title(from) != title(to))
    {
        let title = title(to);
        places.insert(old, NewPlace { name: new, title });
    }
}

/// Notes where a moved section, its subsections and the other link targets in it are now.
pub(super) fn note_moved_subtree(
    places: &mut Places,
    from: (&Arc<Source>, usize),
    to: (&Arc<Source>, usize),
) {
    let subtree = |(source, root): (&Arc<Source>, usize)| -> Vec<usize> {
        let sections = &source.document.sections;
        let indices = root..sections[root].subtree_end;
        indices
            .filter(|&index| !sections[index].is_synthetic())
            .collect()
    };
    let (origin, root) = from;
    let (destination, _) = to;
    for (old, new) in subtree(from).into_iter().zip(subtree(to)) {
        note_place(places, (origin, old), (destination, new));
    }
    if origin.id == destination.id {
        return;
    }
    let span = &origin.document.sections[root].span;
    for (id, _) in origin
        .document
        .ids
        .iter()
        .filter(|(_, offset)| span.contains(offset))
    {
        let name_in = |source: &Source| SectionName {
            document: source.id.to_string(),
            anchor: id.clone(),
        };
        places.entry(name_in(origin)).or_insert_with(|| NewPlace {
            name: name_in(destination),
            title: id.clone(),
        });
    }
}
