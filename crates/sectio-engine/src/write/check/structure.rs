//! Warns when an edit changes the structure around the text that it replaced.

use foldhash::{HashMap, HashSet};
use sectio_parse::{Document, Section, SectionKind, Span};

use crate::documents::Source;
use crate::write::Mode;
use crate::write::text::lines::is_blank;
use crate::write::text::{functions, indent};

/// A document before and after one splice. The two differ only in `old` and `new`, which start at
/// the same offset.
pub struct Comparison<'a> {
    pub before: &'a Source,
    pub after: &'a Source,
    pub old: Span,
    pub new: Span,
}

/// What became of the sections that a splice did not touch. Each entry describes one section.
#[derive(Default)]
struct Neighbours {
    lost: Vec<String>,
    found: Vec<String>,
    adopted: Vec<String>,
    renumbered: Vec<String>,
}

impl Comparison<'_> {
    pub fn warnings(&self) -> Vec<String> {
        let neighbours = self.neighbours();
        let mut warnings = self.tree_warnings(&neighbours);
        if !neighbours.renumbered.is_empty() {
            warnings.push(format!("renumbered: {}", first_of(&neighbours.renumbered)));
        }
        warnings.extend(self.twin());
        warnings
    }

    /// For a move, which updates the links to the duplicates that it renumbers.
    pub fn warnings_of_move(&self) -> Vec<String> {
        self.tree_warnings(&self.neighbours())
    }

    fn tree_warnings(&self, neighbours: &Neighbours) -> Vec<String> {
        let mut warnings = Vec::new();
        for (lead, sections) in [
            ("no longer a section: ", &neighbours.lost),
            (
                "text outside the edit became a section: ",
                &neighbours.found,
            ),
            ("", &neighbours.adopted),
        ] {
            if !sections.is_empty() {
                warnings.push(format!("{lead}{}", first_of(sections)));
            }
        }
        warnings.extend(self.adopted_text());
        warnings
    }

    /// Warns if text that `mode` put in or beside a definition or key is not where it was meant.
    pub fn landing(&self, index: usize, mode: Mode) -> Option<String> {
        let section = &self.before.document.sections[index];
        let after = &self.after.document;
        if !matches!(section.kind, SectionKind::Definition(_) | SectionKind::Key) {
            return None;
        }
        let new = &after.text[self.new.clone()];
        let is_code = |line: &&str| !is_blank(line) && !line.trim_start().starts_with(['#', ',']);
        let first_line = new.lines().find(is_code)?.trim_start();
        let first = self.new.start + new.find(first_line)?;
        let head_start = self.moved(section).unwrap_or(section.head.start);
        let mut holders = after.sections_at(first);
        let is_inside = holders.any(|holder| {
            let head = &after.sections[holder].head;
            head.start == head_start && head.start < first
        });
        let is_broken = after.warnings.len() > self.before.document.warnings.len();
        let name = self.before.section_suffix(index);

        if mode.inserts_beside() {
            if is_inside && mode == Mode::InsertAfter {
                return Some(format!("the new text became part of {name}"));
            }
            let (added, _) = named(after).find(|(_, now)| self.new.contains(&now.head.start))?;
            if after.sections[added].depth == section.depth {
                return None;
            }
            let added = self.after.section_suffix(added);
            return Some(format!(
                "the new text is {added}, which is no sibling of {name}"
            ));
        }
        if matches!(
            mode,
            Mode::AppendSubtree | Mode::ReplaceBody | Mode::ReplaceSubtree
        ) && (is_inside || is_broken)
            && functions::is_function(&self.before.document, section)
            && let Some(inner) = functions::opening_function(after.format, new)
        {
            return Some(format!(
                "`{inner}` is now nested inside {name}; if that was not meant, undo and use \
                 insert_after or replace_all"
            ));
        }
        let keeps_head = !matches!(mode, Mode::ReplaceAll | Mode::Delete | Mode::ReplaceText);
        if keeps_head && !is_inside && !is_broken && indent::is_significant(after.format) {
            return Some(format!(
                "by its indentation, the new text is outside {name}"
            ));
        }
        None
    }

    /// Where a section's heading starts now. `None` if the splice touched it.
    fn moved(&self, section: &Section) -> Option<usize> {
        let head = &section.head;
        if head.start >= self.old.end {
            Some(head.start - self.old.end + self.new.end)
        } else if head.start < self.old.start && head.end <= self.old.start {
            Some(head.start)
        } else {
            None
        }
    }

    fn neighbours(&self) -> Neighbours {
        let before = &self.before.document;
        let after = &self.after.document;
        let mut unclaimed: HashMap<_, _> = named(after)
            .map(|(index, section)| ((section.head.start, section.title.as_str()), index))
            .collect();
        let new_anchors = anchors(after);
        let mut neighbours = Neighbours::default();
        for (index, section) in named(before) {
            let Some(start) = self.moved(section) else {
                continue;
            };
            let name = self.before.section_suffix(index);
            let Some(now) = unclaimed.remove(&(start, section.title.as_str())) else {
                if has_no_counterpart(section, &new_anchors) && !is_local(before, index) {
                    neighbours.lost.push(name);
                }
                continue;
            };
            let successor = &after.sections[now];
            if self.has_other_parent(section, successor) {
                let place = match successor.parent {
                    Some(parent) => format!("under {}", self.after.section_suffix(parent)),
                    None => "at the top level".to_owned(),
                };
                neighbours.adopted.push(format!("{name} is now {place}"));
            } else if successor.anchor != section.anchor && successor.numbered != section.numbered {
                let new_name = self.after.section_suffix(now);
                neighbours
                    .renumbered
                    .push(format!("{name} is now {new_name}"));
            }
        }

        let old_anchors = anchors(before);
        let mut unclaimed: Vec<usize> = unclaimed.into_values().collect();
        unclaimed.sort_unstable();
        for index in unclaimed {
            let section = &after.sections[index];
            let is_outside =
                section.head.end <= self.new.start || section.head.start > self.new.end;
            if is_outside && has_no_counterpart(section, &old_anchors) && !is_local(after, index) {
                neighbours.found.push(self.after.section_suffix(index));
            }
        }
        neighbours
    }

    fn has_other_parent(&self, section: &Section, successor: &Section) -> bool {
        let old_parent = section
            .parent
            .map(|parent| &self.before.document.sections[parent]);
        let new_parent = successor
            .parent
            .map(|parent| &self.after.document.sections[parent]);
        let expected_start = old_parent.and_then(|parent| self.moved(parent));
        let actual_start = new_parent.map(|parent| parent.head.start);
        successor.depth != section.depth
            || (expected_start.is_some() && expected_start != actual_start)
    }

    /// A new heading takes the old text below it away from its section.
    fn adopted_text(&self) -> Option<String> {
        let before = &self.before.document;
        let after = &self.after.document;
        let following = before.text[self.old.end..].trim_start();
        let old_at = before.text.len() - following.len();
        let new_at = after.text.len() - following.len();
        let owner = &before.sections[before.section_at(old_at)?];
        let heir = after.section_at(new_at)?;
        let heading = &after.sections[heir];

        // Link definitions serve the whole document, whichever section they stand in.
        let mut definitions = before.definitions.iter();
        let is_definition = definitions.any(|definition| definition.span.contains(&old_at));
        let was_body_text = owner.head.end <= old_at
            && owner.span.start < self.old.start
            && self.moved(owner).is_some();
        let is_under_new_heading = heading.level > 0
            && self.new.contains(&heading.head.start)
            && heading.head.end <= new_at;
        if !was_body_text || is_definition || !is_under_new_heading {
            return None;
        }
        let name = self.after.section_suffix(heir);
        Some(format!("the text after the edit is now part of {name}"))
    }

    /// New text repeats a section that is there already, as when a body comes with its subsections.
    pub fn twin(&self) -> Option<String> {
        let sections = &self.after.document.sections;
        let repeats = twins(&self.after.document);
        if repeats.len() <= twins(&self.before.document).len() {
            return None;
        }
        let mut repeats = repeats.into_iter();
        let index = repeats.find(|&index| sections[index].head.start >= self.new.start)?;
        let title = &sections[index].title;
        let name = self.after.section_suffix(index);
        Some(format!("`{title}` is now there twice; see {name}"))
    }
}

/// The first of some items, and how many others there are.
pub fn first_of(items: &[impl AsRef<str>]) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [first, others @ ..] => format!("{} (and {} more)", first.as_ref(), others.len()),
    }
}

/// The sections with the title of an earlier sibling, and the headings with that of their parent.
fn twins(document: &Document) -> Vec<usize> {
    let mut seen = HashSet::default();
    let mut twins = Vec::new();
    for (index, section) in named(document) {
        let repeats_sibling = !seen.insert((section.parent, &section.title));
        let parent_title = section
            .parent
            .map(|parent| &document.sections[parent].title);
        let repeats_parent =
            section.kind == SectionKind::Heading && parent_title == Some(&section.title);
        if repeats_sibling || repeats_parent {
            twins.push(index);
        }
    }
    twins
}

fn anchors(document: &Document) -> HashSet<&str> {
    let sections = document.sections.iter();
    sections
        .filter_map(|section| section.anchor.as_deref())
        .collect()
}

/// Whether the other version of the document, which has these anchors, lacks the section.
fn has_no_counterpart(section: &Section, anchors: &HashSet<&str>) -> bool {
    // A list element goes by its position, so it has no name to lose.
    let is_element = section.kind == SectionKind::Key && section.title.starts_with('[');
    let anchor = section.anchor.as_deref();
    !is_element && anchor.is_none_or(|anchor| !anchors.contains(anchor))
}

/// Whether a section lies in a function. It is then a section only while that function is long.
fn is_local(document: &Document, index: usize) -> bool {
    let mut ancestors = document.ancestors(index);
    ancestors.any(|ancestor| functions::is_function(document, &document.sections[ancestor]))
}

/// The sections that the document's author made, with their indices.
pub fn named(document: &Document) -> impl Iterator<Item = (usize, &Section)> {
    let sections = document.sections.iter().enumerate();
    sections.filter(|(_, section)| !section.is_synthetic())
}
