//! Follows links to sections, and finds the links that lead to a section.
//!
//! A link has two halves: `address` finds the document before its `#`, and `fragment` the part of
//! that document after it. Where only the second half is written, `labels` finds the document.

mod address;
mod fragment;
mod labels;
#[cfg(test)]
mod tests;

use foldhash::{HashMap, HashSet};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use sectio_parse::{Link, LinkKind};

use self::address::{AddressResolver, LinkedPlace, is_folder_page};
use self::fragment::Fragments;
use self::labels::{LabelResolver, labels_in};
use super::catalog::{Catalog, letters};
use super::loader::DocumentLoader;
use super::node::title_section;
use super::{Neighbour, Node};
use crate::base::paths::{file_name, parent, stem};
use crate::base::{DocId, Kind, Result};
use crate::documents::{Picked, Target};
use crate::files::Root;
use crate::index::{IndexRecord, sift};

/// What authors percent-encode in a link's path.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'#')
    .add(b'[')
    .add(b']');

/// The links in a target that lead out of it. Those to nothing that can be read are left out.
pub fn outgoing(loader: &mut DocumentLoader, from: &Target) -> Result<Vec<Neighbour>> {
    let source = &from.source;
    let mut addresses = AddressResolver::new(source);
    let mut labels = LabelResolver::default();
    let mut fragments = HashMap::default();
    let mut neighbours = Vec::new();
    for link in &source.document.links {
        if !from.span.contains(&link.offset) {
            continue;
        }
        let line = source.document.lines.at(link.offset);
        let (_, fragment) = halves(link);
        let id = match addresses.resolve(loader, &mut labels, link)? {
            Some(LinkedPlace::Document(id)) => id,
            Some(LinkedPlace::Folder(path)) => {
                neighbours.push(Neighbour::at_line(Node::Folder(path), line));
                continue;
            }
            None => continue,
        };
        if !loader.can_afford(&id) {
            loader.warn(format!(
                "stopped early: not all links in {} were followed; ask for part of it",
                from.reference()
            ));
            continue;
        }
        let Some(linked) = loader.load(&id) else {
            continue;
        };
        let places = fragments
            .entry(id)
            .or_insert_with(|| Fragments::of(&linked));
        match places.resolve(fragment) {
            Some(to) if to.source.id == source.id && is_within(&to, from) => {}
            Some(to) => neighbours.push(Neighbour::at_line(Node::Text(to), line)),
            // The label may be another project's.
            None if link.kind == LinkKind::Label => {}
            None => neighbours.push(Neighbour {
                remark: Some(format!("has no #{fragment}")),
                ..Neighbour::at_line(Node::document(&linked), line)
            }),
        }
    }
    Ok(neighbours)
}

/// The sections outside a target that link to it or to anything in it.
pub fn incoming(loader: &mut DocumentLoader, to: &Target) -> Result<Vec<Neighbour>> {
    let id = &to.source.id;
    let catalog = loader.catalog()?;
    let own_labels = labels_in(&to.source.document, &to.span);
    let mut candidates = linking_candidates(&catalog, id, &own_labels)?;
    if to.source.kind == Kind::Code {
        candidates = spelling_out(
            loader.documents().files(),
            candidates,
            file_name(id.as_str()),
        );
    }
    let sources = loader.load_around(&to.source, candidates, "backlinks");

    let required_letters = required_letters(id);
    let wanted = Some(LinkedPlace::Document(id.clone()));
    let places = Fragments::of(&to.source);
    let mut labels = LabelResolver::default();
    let mut leads_into_target = HashMap::default();
    let mut neighbours = Vec::new();
    for source in &sources {
        loader.call.check_cancelled()?;
        let mut addresses = AddressResolver::new(source);
        for link in &source.document.links {
            let is_inside_target = source.id == *id && to.span.contains(&link.offset);
            let (_, fragment) = halves(link);
            let may_lead_here = match link.kind {
                LinkKind::Label => {
                    source.id == *id || own_labels.contains(&fragment.to_lowercase())
                }
                _ => may_name(link, required_letters.as_deref()),
            };
            if is_inside_target || !may_lead_here {
                continue;
            }
            if addresses.resolve(loader, &mut labels, link)? != wanted {
                continue;
            }
            let leads_in = leads_into_target.entry(fragment).or_insert_with(|| {
                to.picked == Picked::Document
                    || places
                        .resolve(fragment)
                        .is_some_and(|part| is_within(&part, to))
            });
            if *leads_in {
                let line = source.document.lines.at(link.offset);
                neighbours.push(Neighbour::at_line(Node::around(source, link.offset), line));
            }
        }
    }
    Ok(neighbours)
}

/// A link's address and its fragment. Either may be empty.
fn halves(link: &Link) -> (&str, &str) {
    link.target.split_once('#').unwrap_or((&link.target, ""))
}

/// Whether a link to `inner` is a link into `outer`. One to a document also leads to its title.
fn is_within(inner: &Target, outer: &Target) -> bool {
    if outer.span.start <= inner.span.start && inner.span.end <= outer.span.end {
        return true;
    }
    inner.picked == Picked::Document
        && outer.section.is_some()
        && outer.section == title_section(&outer.source.document)
}

/// The other prose documents that could link to this one, by its name or by one of its `labels`.
fn linking_candidates<'a>(
    catalog: &'a Catalog,
    id: &DocId,
    labels: &HashSet<String>,
) -> Result<Vec<&'a IndexRecord>> {
    let name = id.as_str();
    let spellings = spellings(id);
    let spellings: Vec<_> = spellings.iter().chain(labels).map(String::as_str).collect();
    let mut candidates = catalog.mentioning(&spellings)?;
    // A link such as `../`, or one within a site, need have no word to look up.
    if is_folder_page(name) {
        candidates.extend(catalog.under(parent(name)));
    }
    if id.is_page() {
        let scheme_and_host = name.split_inclusive('/').take(3).collect();
        candidates.extend(catalog.starting_with(scheme_and_host));
    }
    candidates
        .retain(|record| !matches!(record.kind, Kind::Code | Kind::Config) && record.path != name);
    Ok(candidates)
}

/// The candidates whose bytes may have a file's whole name, as a link to code does. A stem such as
/// `core` is a word of thousands of documents, which are much quicker to read than to parse.
fn spelling_out<'a>(
    root: &Root,
    candidates: Vec<&'a IndexRecord>,
    name: &str,
) -> Vec<&'a IndexRecord> {
    // A link may escape any other character.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '.';
    let telling = name
        .rsplit(|letter| !is_plain(letter))
        .next()
        .unwrap_or(name);
    // A wiki link need not keep the name's case or punctuation, and a URL may escape the dot.
    let finders = [telling, "[[", "%2E", "%2e"].map(memchr::memmem::Finder::new);
    let verdicts = sift(root, &candidates, |_, bytes| {
        finders.iter().any(|finder| finder.find(bytes).is_some())
    });
    let judged = candidates.into_iter().zip(verdicts);
    judged
        .filter(|(_, may_link)| *may_link)
        .map(|(record, _)| record)
        .collect()
}

/// The ways to write a document's name. A link to it has the words of at least one.
fn spellings(id: &DocId) -> Vec<String> {
    let path = id.as_str();
    if id.is_page() {
        let without_query = path.split('?').next().unwrap_or(path);
        return vec![stem(without_query.trim_end_matches('/')).to_owned()];
    }
    let mut names = vec![stem(path)];
    let folder_name = file_name(parent(path));
    if is_folder_page(path) && !folder_name.is_empty() {
        names.push(folder_name);
    }
    let mut spellings = Vec::new();
    for name in names {
        let encoded = utf8_percent_encode(name, ESCAPED).to_string();
        for spelling in [name, &name.to_lowercase(), &encoded] {
            spellings.push(spelling.replace(['-', '_', '.'], " "));
        }
    }
    spellings
}

/// The letters that every link to a document has, if there are any.
fn required_letters(id: &DocId) -> Option<String> {
    if id.is_page() || is_folder_page(id.as_str()) {
        return None;
    }
    Some(letters(stem(id.as_str()))).filter(|name| name.contains(char::is_alphanumeric))
}

/// A quick test that spares most links the look at the disk which resolving takes.
fn may_name(link: &Link, required_letters: Option<&str>) -> bool {
    let Some(required) = required_letters else {
        return true;
    };
    link.target.starts_with('#')
        || letters(&percent_decode_str(&link.target).decode_utf8_lossy()).contains(required)
}
