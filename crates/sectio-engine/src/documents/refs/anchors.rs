//! Finds what the name after `#` means: a section, a named block, or a page by the number printed
//! on it.

use std::sync::Arc;

use foldhash::HashMap;
use sectio_parse::{Document, Section, SectionKind, is_division_word, slug};

use super::MAX_CANDIDATES;
use super::Target;
use crate::base::suggest::nearest;
use crate::base::{Code, Error, Result};
use crate::documents::Source;

pub fn exact(document: &Document, name: &str) -> Option<usize> {
    document
        .sections
        .iter()
        .position(|section| section.anchor.as_deref() == Some(name))
}

pub fn select(source: &Arc<Source>, name: &str) -> Result<Target> {
    if let Some(labels) = name.strip_prefix("page=")
        && !source.document.pages.is_empty()
    {
        return printed_pages(source, labels);
    }
    let mut blocks = source.document.named_blocks.iter();
    if let Some((_, span)) = blocks.find(|(block, _)| block == name) {
        return Ok(Target::of_block(Arc::clone(source), span));
    }
    Ok(Target::of_section(Arc::clone(source), find(source, name)?))
}

/// The steps of a qualified name, however a language joins them: `Pool.get`, `Pool::get`,
/// `Pool#get`, `$pool->get()` or `(*Pool).Get`.
pub fn name_steps(name: &str) -> Vec<String> {
    let name = name.trim().trim_end_matches("()");
    let dotted = name.replace("::", ".").replace("->", ".");
    let steps = dotted.split(['.', '#', '\\']).map(|step| {
        let receiver = step
            .strip_prefix('(')
            .and_then(|step| step.strip_suffix(')'));
        receiver.map_or(step, |receiver| receiver.trim_start_matches('*'))
    });
    steps
        .filter(|step| !step.is_empty())
        .map(str::to_owned)
        .collect()
}

/// A name in each of the spellings that it is compared in.
struct Spellings {
    /// Without percent escapes.
    decoded: String,
    /// As a definition's anchor.
    dotted: String,
    /// As a key's anchor.
    pointer: String,
    /// As a heading's anchor.
    slug: String,
    /// As the slugs of a heading and those above it.
    trail: Vec<String>,
}

impl Spellings {
    fn of(name: &str) -> Self {
        let decoded = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        let dotted = name_steps(&decoded).join(".");
        let trail = decoded.split(['/', '>']).map(|step| slug(step.trim()));
        Self {
            pointer: format!("/{}", dotted.trim_start_matches('/').replace('.', "/")),
            slug: slug(decoded.trim_start_matches('#').trim()),
            trail: trail.filter(|step| !step.is_empty()).collect(),
            decoded: decoded.into_owned(),
            dotted,
        }
    }
}

/// A way in which a name can mean a section other than by being its anchor.
#[derive(Clone, Copy)]
enum Reading {
    /// `server.port` for the key `/server/port`.
    DottedKey,
    /// A title as written, or `get` for `Pool.get`.
    TitleOrMember,
    /// `14.1` for the heading `14.1 Locks`.
    Number,
    /// A title in any case and punctuation.
    Slug,
    AnchorInAnyCase,
    /// `Install/Linux`.
    Trail,
    /// `fs.readFile` for the heading `fs.readFile(path[, options])`.
    Call,
    /// `1.2.0` for a changelog's heading `Version [1.2.0] (2024-05-01)`.
    Version,
}

/// From the strictest to the loosest.
const READINGS: [Reading; 8] = [
    Reading::DottedKey,
    Reading::TitleOrMember,
    Reading::Number,
    Reading::Slug,
    Reading::AnchorInAnyCase,
    Reading::Trail,
    Reading::Call,
    Reading::Version,
];

impl Reading {
    fn matches(self, document: &Document, index: usize, name: &Spellings) -> bool {
        let section = &document.sections[index];
        let anchor = section.anchor.as_deref().unwrap_or_default();
        match self {
            Self::DottedKey => section.kind == SectionKind::Key && anchor == name.pointer,
            Self::TitleOrMember => {
                let unnumbered = anchor.split('~').next().unwrap_or_default();
                let owner = unnumbered.strip_suffix(&name.dotted);
                section.title == name.decoded || owner.is_some_and(|owner| owner.ends_with('.'))
            }
            Self::Number => section_number(section) == Some(name.decoded.trim_end_matches('.')),
            Self::Slug => !name.slug.is_empty() && slug(&section.title) == name.slug,
            Self::AnchorInAnyCase => {
                !anchor.is_empty() && anchor.eq_ignore_ascii_case(&name.dotted)
            }
            Self::Trail => name.trail.len() > 1 && follows_trail(document, index, &name.trail),
            Self::Call => {
                let call = section.title.trim_matches('`').split_once('(');
                call.is_some_and(|(called, _)| called == name.dotted)
            }
            Self::Version => version(section) == Some(name.decoded.trim_start_matches('v')),
        }
    }
}

/// Tries ever looser readings of `name`. The first that matches anything decides.
fn find(source: &Source, name: &str) -> Result<usize> {
    let document = &source.document;
    let spellings = Spellings::of(name);
    for spelling in [name, &spellings.decoded, &spellings.dotted] {
        if let Some(index) = exact(document, spelling) {
            return Ok(index);
        }
    }
    let found = matching(document, 0..document.sections.len(), &spellings);
    match found[..] {
        [] => {}
        [only] => return Ok(only),
        _ => return Err(ambiguous(source, name, &found)),
    }
    let id = document.ids.iter().find(|(id, _)| *id == spellings.decoded);
    id.and_then(|&(_, offset)| document.section_at(offset))
        .ok_or_else(|| unknown(source, name))
}

/// Those of the `candidates` that the strictest reading with any match finds.
fn matching(
    document: &Document,
    candidates: impl Iterator<Item = usize> + Clone,
    name: &Spellings,
) -> Vec<usize> {
    let candidates = candidates.filter(|&index| !document.sections[index].is_synthetic());
    for reading in READINGS {
        let matches = |&index: &usize| reading.matches(document, index, name);
        let found: Vec<_> = candidates.clone().filter(matches).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Looks up many names in one document by the loose readings, each without a pass over all its
/// sections.
pub struct LooseNames {
    /// Sections in order, by the [`key`] of each name that a reading could find them by.
    by_key: HashMap<String, Vec<usize>>,
}

impl LooseNames {
    pub fn of(document: &Document) -> Self {
        let mut by_key: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, section) in document.sections.iter().enumerate() {
            let anchor = section.anchor.as_deref().unwrap_or_default();
            let names = [
                Some(section.title.as_str()),
                section.title.split('(').next(),
                Some(anchor),
                anchor.split('~').next().map(last_step),
                section_number(section),
                version(section),
            ];
            for name in names.into_iter().flatten() {
                let sections = by_key.entry(key(name)).or_default();
                if sections.last() != Some(&index) {
                    sections.push(index);
                }
            }
        }
        Self { by_key }
    }

    /// The one section that `name` can mean. `document` is the one that this was made of.
    pub fn find(&self, document: &Document, name: &str) -> Option<usize> {
        let spellings = Spellings::of(name);
        let whole = spellings.decoded.as_str();
        let in_trail = spellings.trail.last().map_or(whole, String::as_str);
        let keys = [
            whole,
            whole.trim_start_matches('v'),
            last_step(&spellings.dotted),
            in_trail,
        ];
        let lists = keys.iter().filter_map(|name| self.by_key.get(&key(name)));
        let mut candidates: Vec<usize> = lists.flatten().copied().collect();
        candidates.sort_unstable();
        candidates.dedup();
        match matching(document, candidates.into_iter(), &spellings)[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

/// What no reading changes about a name: its letters and digits, in lower case.
fn key(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

fn last_step(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// The number that opens a heading, as in `14.1 Locks`, `A.2. Terms` or `Chapter 3: Sails`.
fn section_number(section: &Section) -> Option<&str> {
    if section.kind != SectionKind::Heading {
        return None;
    }
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let is_letter_or_roman = |word: &str| {
        let numeral = word.trim_end_matches(['.', ':']);
        let is_letter = matches!(numeral.as_bytes(), [b'A'..=b'Z']);
        is_letter || (!numeral.is_empty() && numeral.chars().all(|c| "IVXLC".contains(c)))
    };
    let mut words = section.title.split_whitespace();
    let first = words.next()?;
    let number = if has_digit(first) || (is_letter_or_roman(first) && first.ends_with('.')) {
        first
    } else {
        // After a word, a number counts only if that word or punctuation says that it is one.
        let second = words.next()?;
        let is_set_off = is_division_word(first) || second.ends_with(['.', ':']);
        if !is_set_off || !(has_digit(second) || is_letter_or_roman(second)) {
            return None;
        }
        second
    };
    Some(
        number
            .trim_start_matches('§')
            .trim_end_matches(['.', ':', ')']),
    )
}

/// The last word of a heading that is like `1.2.0`, as in `Changes from 1.1 to 1.2`.
fn version(section: &Section) -> Option<&str> {
    if section.kind != SectionKind::Heading {
        return None;
    }
    let words = section.title.split([' ', '[', ']', '(', ')', ',', '@']);
    let mut numbers = words.map(|word| word.trim_start_matches('v').trim_end_matches([':', '.']));
    numbers.rfind(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}

/// Whether the section is the last step, and the other steps are among its ancestors in order.
fn follows_trail(document: &Document, index: usize, steps: &[String]) -> bool {
    let title = |index: usize| slug(&document.sections[index].title);
    let Some((last, before)) = steps.split_last() else {
        return false;
    };
    let mut above = document.ancestors(index).map(title);
    *last == title(index)
        && before
            .iter()
            .rev()
            .all(|step| above.any(|title| title == *step))
}

/// A page or a range of them by their labels, such as `iii`, `A-1` or `ii-iv`.
fn printed_pages(source: &Arc<Source>, labels: &str) -> Result<Target> {
    let page = |label: &str| {
        let mut all = source.document.page_labels.iter();
        Some(all.position(|printed| printed.eq_ignore_ascii_case(label))? + 1)
    };
    let ranges = labels.match_indices('-').filter_map(|(dash, _)| {
        let range = (page(&labels[..dash])?, page(&labels[dash + 1..])?);
        Some(range).filter(|(first, last)| first <= last)
    });
    let single = page(labels).map(|page| (page, page));
    let found = single.into_iter().chain(ranges).next();
    let target = found.and_then(|(first, last)| Target::of_pages(Arc::clone(source), first, last));
    target.ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("no page of {} is labelled {labels}", source.id),
            format!("give its place, from 1 to {}", source.document.pages.len()),
        )
    })
}

fn ambiguous(source: &Source, name: &str, found: &[usize]) -> Error {
    let describe = |&index: &usize| {
        let trail = source.trail(index).join(" > ");
        format!("{} ({trail})", source.section_ref(index))
    };
    let mut listed: Vec<_> = found.iter().take(MAX_CANDIDATES).map(describe).collect();
    if found.len() > MAX_CANDIDATES {
        listed.push(format!("and {} more", found.len() - MAX_CANDIDATES));
    }
    Error::new(
        Code::Ambiguous,
        format!("#{name} matches {} sections of {}", found.len(), source.id),
        format!("pick one: {}", listed.join(", ")),
    )
}

fn unknown(source: &Source, name: &str) -> Error {
    let id = &source.id;
    let sections = source.document.sections.iter();
    let anchors = sections.filter_map(|section| section.anchor.as_deref());
    let near: Vec<_> = nearest(name, anchors, 3)
        .into_iter()
        .map(|anchor| format!("{id}#{anchor}"))
        .collect();
    let hint = if near.is_empty() {
        format!("it has no named sections; outline {id} for its line ranges")
    } else {
        format!("nearest: {}", near.join(", "))
    };
    Error::new(Code::NotFound, format!("no section #{name} in {id}"), hint)
}
