//! Finds the links to a document's sections, and rewrites them when those sections move.
//!
//! A link's target is an address, such as `../guide.md`, and then perhaps `#` and a fragment.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use sectio_parse::{Span, slug};

use super::text::splice::Splice;
use crate::base::DocId;
use crate::base::paths::{join, parent, stem, without_extension};
use crate::documents::Source;
use crate::memory::backups::SectionName;

/// What cannot stand in a Markdown link's address. Text that is not ASCII is escaped too.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'(').add(b')').add(b'#').add(b'%');

/// A document that links to another, and the address that it does so by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Backlink {
    pub from: DocId,
    pub address: String,
}

#[derive(Default)]
pub struct Backlinks {
    pub links: Vec<Backlink>,
    /// Why there may be more.
    pub warnings: Vec<String>,
}

/// Finds the links to a document in the files as they are on disk. The link graph knows how site
/// generators and wikis resolve an address, so the operation supplies this.
pub type FindBacklinks<'a> = &'a dyn Fn(&Arc<Source>) -> Backlinks;

/// A document with the ways in which others link to it.
pub struct LinkedPage {
    pub id: DocId,
    backlinks: HashSet<Backlink>,
}

impl LinkedPage {
    pub fn new(id: DocId, backlinks: Vec<Backlink>) -> Self {
        Self {
            id,
            backlinks: backlinks.into_iter().collect(),
        }
    }

    /// The documents that link to it, in order.
    pub fn linking_documents(&self) -> Vec<DocId> {
        let mut ids: Vec<_> = self
            .backlinks
            .iter()
            .map(|link| link.from.clone())
            .collect();
        ids.sort();
        ids.dedup();
        ids
    }

    /// Whether `address`, written in the document `from`, leads here.
    pub fn is_reached(&self, from: &DocId, address: &str) -> bool {
        let link = Backlink {
            from: from.clone(),
            address: address.to_owned(),
        };
        if self.backlinks.contains(&link) {
            return true;
        }
        // The graph has not seen links that this edit wrote, nor those within the document.
        let own = self.id.as_str();
        path_of(from, address).is_some_and(|path| path == own || path == without_extension(own))
    }
}

/// A link's address and fragment. Either may be empty.
pub fn split_target(target: &str) -> (&str, &str) {
    target.split_once('#').unwrap_or((target, ""))
}

/// The anchors that a fragment may mean: itself, or in a wiki link a heading's title.
pub fn anchors_meant(fragment: &str) -> [String; 2] {
    let decoded = percent_decode_str(fragment).decode_utf8_lossy();
    let as_title = slug(&decoded);
    [decoded.into_owned(), as_title]
}

/// Whether an address depends on the folder of the document that holds it.
pub fn is_relative(address: &str) -> bool {
    let is_template = address.contains(['{', '$']);
    !address.starts_with('/') && !is_template && url::Url::parse(address).is_err()
}

/// The path from the root that a relative address spells. An empty one is the document itself.
fn path_of(from: &DocId, address: &str) -> Option<String> {
    if address.is_empty() {
        return Some(from.as_str().to_owned());
    }
    if !is_relative(address) {
        return None;
    }
    let decoded = percent_decode_str(address).decode_utf8_lossy();
    join(folder_of(from), &decoded)
}

fn folder_of(document: &DocId) -> &str {
    parent(document.file_path().unwrap_or_default())
}

/// A link's target in a form that is equal wherever the link is written.
pub fn absolute_target(from: &DocId, target: &str) -> String {
    let (address, fragment) = split_target(target);
    match path_of(from, address) {
        Some(path) => format!("{path}#{fragment}"),
        None => target.to_owned(),
    }
}

/// The relative address of `path` from a folder.
fn relative_address(folder: &str, path: &str) -> String {
    let from: Vec<&str> = folder.split('/').filter(|step| !step.is_empty()).collect();
    let to: Vec<&str> = path.split('/').collect();
    let to_folders = &to[..to.len() - 1];
    let shared = from
        .iter()
        .zip(to_folders)
        .take_while(|(a, b)| a == b)
        .count();
    let address = "../".repeat(from.len() - shared) + &to[shared..].join("/");
    if address.is_empty() {
        return ".".to_owned();
    }
    address
}

fn escaped(path: &str) -> Cow<'_, str> {
    if path.contains([' ', '(', ')', '#', '%']) {
        utf8_percent_encode(path, ESCAPED).into()
    } else {
        path.into()
    }
}

/// Where a section is after a move or a rename.
#[derive(Clone)]
pub struct NewPlace {
    pub name: SectionName,
    pub title: String,
}

/// Text that was moved in from another document, so that its links were written for that one.
pub struct MovedText {
    pub span: Span,
    pub origin: DocId,
}

/// Rewrites links for one move or rename.
pub struct Relinker<'a> {
    /// The documents whose anchors changed.
    pub pages: &'a [Arc<LinkedPage>],
    /// By the name that each section had.
    pub places: &'a HashMap<SectionName, NewPlace>,
    /// Where the one page is now, if it has moved as a whole.
    pub new_path: Option<&'a str>,
}

/// One link as it is written.
struct WrittenLink<'a> {
    target: &'a str,
    is_wiki: bool,
    /// The document that it was written for, and the one that holds it now.
    origin: &'a DocId,
    holder: &'a DocId,
}

impl Relinker<'_> {
    /// The splices that make the links in `source` lead where they did before.
    pub fn splices(&self, source: &Source, moved: Option<&MovedText>) -> Vec<Splice> {
        let mut splices: Vec<Splice> = Vec::new();
        for destination in &source.document.destinations {
            let span = destination.span.clone();
            let origin = match moved {
                Some(moved) if moved.span.contains(&span.start) => &moved.origin,
                _ => &source.id,
            };
            let link = WrittenLink {
                target: &source.document.text[span.clone()],
                is_wiki: destination.wiki,
                origin,
                holder: &source.id,
            };
            if let Some(target) = self.new_target(&link)
                && target != link.target
                && splices
                    .last()
                    .is_none_or(|last| last.span.end <= span.start)
            {
                splices.push(Splice::new(span, target));
            }
        }
        splices
    }

    /// `None` if the link stays as it is.
    fn new_target(&self, link: &WrittenLink) -> Option<String> {
        let (address, fragment) = split_target(link.target);
        let mut pages = self.pages.iter();
        let page = pages.find(|page| page.is_reached(link.origin, address));
        let rest = &link.target[address.len()..];
        if let (Some(page), Some(new_path)) = (page, self.new_path) {
            if address.is_empty() || url::Url::parse(address).is_ok() {
                return None;
            }
            if link.is_wiki && address != stem(new_path) {
                // The new name alone may be another page's too.
                return Some(without_extension(new_path).to_owned() + rest);
            }
            return Some(link.address_of(page.id.as_str(), new_path) + rest);
        }
        if let Some(page) = page
            && let Some(place) = self.place_of(&page.id, fragment)
        {
            let fragment = if link.is_wiki {
                &place.title
            } else {
                &place.name.anchor
            };
            let address = link.address_of(page.id.as_str(), &place.name.document);
            return Some(format!("{address}#{fragment}"));
        }
        if link.origin == link.holder || link.target.is_empty() {
            return None;
        }
        // What it leads to stayed, and the link itself moved.
        let Some(path) = path_of(link.origin, address) else {
            return Some(link.address_outside_root()? + rest);
        };
        if path == link.holder.as_str() && !fragment.is_empty() {
            return Some(rest.to_owned());
        }
        Some(link.address_of(&path, &path) + rest)
    }

    fn place_of(&self, page: &DocId, fragment: &str) -> Option<&NewPlace> {
        anchors_meant(fragment).into_iter().find_map(|anchor| {
            let document = page.as_str().to_owned();
            self.places.get(&SectionName { document, anchor })
        })
    }
}

impl WrittenLink<'_> {
    /// The address, from the holder, of a relative link that leaves the root.
    fn address_outside_root(&self) -> Option<String> {
        let (address, _) = split_target(self.target);
        if self.is_wiki || !is_relative(address) {
            return None;
        }
        // Stand-ins for the folders above the root, whose names never reach the result.
        let above = "\0/".repeat(address.matches("..").count());
        let path = join(&format!("{above}{}", folder_of(self.origin)), address)?;
        let folder = format!("{above}{}", folder_of(self.holder));
        Some(relative_address(&folder, &path))
    }

    /// The address of `new_path`, in the style in which this link spelled `old_path`.
    fn address_of(&self, old_path: &str, new_path: &str) -> String {
        let (address, fragment) = split_target(self.target);
        let is_same_page = old_path == new_path;
        let is_same_folder = folder_of(self.origin) == folder_of(self.holder);
        let is_local = self.is_wiki || is_relative(address);
        if is_same_page && self.origin == self.holder {
            return address.to_owned();
        }
        if new_path == self.holder.as_str() && !fragment.is_empty() {
            return String::new();
        }
        if is_same_page && !address.is_empty() && (is_same_folder || self.is_wiki || !is_local) {
            return address.to_owned();
        }
        if self.is_wiki {
            return stem(new_path).to_owned();
        }

        // Where the file has `.md`, a site's address ends in `.html`, in `/` or in nothing.
        let bare = without_extension(address.trim_end_matches('/'));
        let ending = &address[bare.len()..];
        let old_page = without_extension(old_path);
        let new_page = without_extension(new_path);
        if let Some(below_site) = bare.strip_prefix('/')
            && let Some(site) = old_page.strip_suffix(below_site)
            && let Some(below_site) = new_page.strip_prefix(site)
        {
            return format!("/{}{ending}", escaped(below_site));
        }
        let folder = folder_of(self.holder);
        if !bare.is_empty()
            && !is_same_page
            && path_of(self.origin, bare).as_deref() == Some(old_page)
        {
            let is_file_name = old_path.strip_prefix(old_page) == Some(ending);
            if !is_file_name {
                return format!("{}{ending}", escaped(&relative_address(folder, new_page)));
            }
        }
        let mut new_address = escaped(&relative_address(folder, new_path)).into_owned();
        if is_same_page && address.ends_with('/') {
            new_address.push('/');
        }
        new_address
    }
}
