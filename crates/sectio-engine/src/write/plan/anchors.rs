//! Warns of links that an edit breaks, by removing a heading, changing its anchor or moving a file.

use std::sync::Arc;

use foldhash::HashSet;
use sectio_parse::{Document, SectionKind};

use super::Plan;
use crate::base::DocId;
use crate::base::text::counted;
use crate::documents::Source;
use crate::write::links::{self, LinkedPage};
use crate::write::offsets::{self, OffsetMap};

const LISTED_LINKS: usize = 5;

/// The anchors of one document that no longer lead where they did.
#[derive(Default)]
pub struct StaleAnchors {
    /// A later step may bring one of these back.
    removed: HashSet<String>,
    /// A duplicate heading has taken over each of these.
    reassigned: HashSet<String>,
}

impl StaleAnchors {
    /// Takes in what `passes` did to the anchors of `before`.
    pub fn note(&mut self, before: &Document, after: &Document, passes: &[OffsetMap]) {
        let old_anchors = before.sections.iter().map(|section| &section.anchor);
        let new_anchors = after.sections.iter().map(|section| &section.anchor);
        let old_ids = before.ids.iter().map(|(id, _)| id);
        let new_ids = after.ids.iter().map(|(id, _)| id);
        if old_anchors.eq(new_anchors) && old_ids.eq(new_ids) {
            return;
        }
        self.note_removed(before, after);
        for (old, new) in offsets::surviving_sections(before, after, passes) {
            let old = &before.sections[old];
            let new = &after.sections[new];
            let is_renumbered = old.title == new.title && old.anchor != new.anchor;
            if old.kind == SectionKind::Heading && is_renumbered {
                self.reassigned.extend(old.anchor.clone());
                self.reassigned.extend(new.anchor.clone());
            }
        }
    }

    pub fn note_removed(&mut self, before: &Document, after: &Document) {
        let remaining = link_targets(after);
        let removed = link_targets(before)
            .into_iter()
            .filter(|name| !remaining.contains(name));
        self.removed.extend(removed.map(str::to_owned));
    }

    fn in_final(&self, document: &Document) -> HashSet<String> {
        if self.removed.is_empty() {
            return self.reassigned.clone();
        }
        let remaining = link_targets(document);
        let removed = self
            .removed
            .iter()
            .filter(|name| !remaining.contains(name.as_str()));
        removed.chain(&self.reassigned).cloned().collect()
    }
}

/// The fragments that a link to the document can have.
fn link_targets(document: &Document) -> HashSet<&str> {
    let headings = document
        .sections
        .iter()
        .filter(|section| section.kind == SectionKind::Heading);
    let anchors = headings.filter_map(|section| section.anchor.as_deref());
    anchors
        .chain(document.ids.iter().map(|(id, _)| id.as_str()))
        .collect()
}

impl Plan<'_> {
    /// The links to an entry's document.
    pub(super) fn links_to(&mut self, index: usize) -> Arc<LinkedPage> {
        let entry = &mut self.entries[index];
        if let Some(page) = &entry.links {
            return Arc::clone(page);
        }
        let found = entry
            .draft
            .original
            .as_ref()
            .map(self.find_backlinks)
            .unwrap_or_default();
        self.findings.warn_all(found.warnings);
        let page = Arc::new(LinkedPage::new(entry.file.id.clone(), found.links));
        Arc::clone(entry.links.insert(page))
    }

    /// The drafts, and the documents on disk that link to `page` and have no draft.
    fn possibly_linking(&self, page: &LinkedPage) -> Vec<Arc<Source>> {
        let drafts = self
            .entries
            .iter()
            .filter(|entry| !entry.is_removed)
            .map(|entry| Arc::clone(&entry.draft.source));
        let mut sources: Vec<_> = drafts.collect();
        let is_drafted = |id: &DocId| self.indices.contains_key(id);
        for id in page.linking_documents().iter().filter(|id| !is_drafted(id)) {
            sources.extend(self.documents.load_id(id));
        }
        sources
    }

    pub(super) fn warn_of_broken_links(&mut self) {
        let mut broken = Vec::new();
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            let stale = entry.stale_anchors.in_final(&entry.draft.source.document);
            let is_removed = entry.is_removed;
            if stale.is_empty() && !is_removed {
                continue;
            }
            let page = self.links_to(index);
            for source in self.possibly_linking(&page) {
                // Such a link may still be right without a change, as a wiki's is in any folder.
                let was_relinked =
                    source.document.format.is_markdown() && self.indices.contains_key(&source.id);
                for link in &source.document.links {
                    let (address, fragment) = links::split_target(&link.target);
                    let is_stale = links::anchors_meant(fragment)
                        .iter()
                        .any(|name| stale.contains(name));
                    let is_left_behind = is_removed && !was_relinked;
                    if (is_stale || is_left_behind) && page.is_reached(&source.id, address) {
                        let line = source.document.lines.at(link.offset);
                        let lost = if is_stale {
                            format!("#{fragment}")
                        } else {
                            address.to_owned()
                        };
                        broken.push(format!("{}:{line} ({lost})", source.id));
                    }
                }
            }
        }
        if broken.is_empty() {
            return;
        }
        let count = counted(broken.len(), "link");
        if broken.len() > LISTED_LINKS {
            broken.truncate(LISTED_LINKS);
            broken.push("…".to_owned());
        }
        self.findings
            .warn(format!("this edit breaks {count}: {}", broken.join(", ")));
    }
}
