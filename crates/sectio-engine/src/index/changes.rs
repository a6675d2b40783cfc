//! Compares the manifest with the documents as they are now.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Snapshot;
use super::manifest::{IndexRecord, Manifest};
use super::watch::Watcher;
use crate::base::{Kind, Origin, Result, platform};
use crate::documents::Documents;
use crate::files::{EntryKind, FileEntry, Found, Listing, Root, Rules, Skip, Stamp, open, walk};

/// Past this many paths, one walk is quicker than a look at each.
pub const MAX_PATHS: usize = 2000;
/// How far from the last record found the next is looked for first.
const NEARBY_RECORDS: usize = 256;

/// What may have changed. A folder stands for all under it.
#[derive(Clone, Debug)]
pub enum Extent {
    Everything,
    Paths(BTreeSet<String>),
}

/// A document that is new, or may differ from its record.
pub struct Changed {
    pub path: String,
    pub stamp: Stamp,
    /// Its kind if it is in memory. A file's kind is known only once it is parsed.
    pub stored: Option<Kind>,
}

#[derive(Default)]
pub struct Changes {
    pub changed: Vec<Changed>,
    /// Positions in the manifest.
    pub removed: Vec<usize>,
    pub files_seen: usize,
    /// What the walk could not take in, such as an unreadable folder.
    pub faults: Vec<(String, Skip)>,
    pub warnings: Vec<String>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.removed.is_empty()
    }

    /// Looks at the files within `extent`, and at every stored document. Each folder that it walks
    /// is watched before it is listed.
    pub fn scan(
        documents: &Documents,
        snapshot: &Snapshot,
        extent: &Extent,
        watcher: Option<&Watcher>,
    ) -> Result<Self> {
        let root = documents.files();
        let rules = Rules::new(root)?;
        let manifest = &snapshot.manifest;
        let records = &manifest.records;

        // A record that is looked for and not found has been removed.
        let mut is_missing = vec![true; records.len()];
        let listing = match extent {
            Extent::Everything => match root.list_mounted_part() {
                Some(listing) => listing?,
                None => list_folder(&rules, "", watcher),
            },
            Extent::Paths(reported) => {
                is_missing.fill(false);
                for (position, record) in snapshot.irregular_records() {
                    is_missing[position] = record.kind.is_stored();
                }
                let mut parts = Vec::new();
                for path in paths_to_list(root, snapshot, reported) {
                    is_missing[records_under(manifest, path)].fill(true);
                    if let Some(position) = manifest.position(path) {
                        is_missing[position] = true;
                    }
                    parts.push(list_path(&rules, path, watcher));
                }
                Listing::joined(parts)
            }
        };

        let mut changes = Self {
            files_seen: listing.files.len(),
            faults: listing.skipped,
            ..Self::default()
        };
        let stored = list_stored(documents).unwrap_or_else(|error| {
            let warning = format!("notes and captures were not searched: {error}");
            changes.warnings.push(warning);
            Vec::new()
        });
        let files = listing.files.into_iter().map(|file| Changed {
            path: file.path,
            stamp: file.stamp,
            stored: None,
        });
        let mut last_position = 0;
        for found in files.chain(stored) {
            let Some(position) = position_near(manifest, last_position, &found.path) else {
                changes.changed.push(found);
                continue;
            };
            last_position = position;
            is_missing[position] = false;
            let record = &records[position];
            if record.stamp != found.stamp || must_read_again(root, record) {
                changes.changed.push(found);
            }
        }
        changes.removed = (0..records.len()).filter(|&at| is_missing[at]).collect();
        Ok(changes)
    }
}

/// The stored documents, but for any whose name a file has taken: that ref means the file.
fn list_stored(documents: &Documents) -> Result<Vec<Changed>> {
    let mut stored = Vec::new();
    for entry in documents.list_stored()? {
        let could_name_a_file = entry.kind.origin() != Origin::Page;
        if could_name_a_file && documents.files().path().join(&entry.name).exists() {
            continue;
        }
        stored.push(Changed {
            path: entry.name,
            stamp: entry.stamp,
            stored: Some(entry.kind),
        });
    }
    Ok(stored)
}

/// The reported paths and the files that must be read again, without those that lie in a folder
/// which is itself among them.
fn paths_to_list<'a>(
    root: &Root,
    snapshot: &'a Snapshot,
    reported: &'a BTreeSet<String>,
) -> Vec<&'a str> {
    let mut all: BTreeSet<&str> = reported.iter().map(String::as_str).collect();
    for (_, record) in snapshot.irregular_records() {
        if !record.kind.is_stored() && must_read_again(root, record) {
            all.insert(&record.path);
        }
    }
    let is_in_listed_folder = |path: &str| {
        let mut slashes = path.match_indices('/');
        slashes.any(|(at, _)| all.contains(&path[..at]))
    };
    let outermost = all
        .iter()
        .copied()
        .filter(|path| !is_in_listed_folder(path));
    outermost.collect()
}

/// The positions of the records of all files under a folder.
fn records_under(manifest: &Manifest, folder: &str) -> Range<usize> {
    let first_from = |bound: String| {
        manifest
            .records
            .partition_point(|record| record.path < bound)
    };
    // `0` is the character after `/`.
    first_from(format!("{folder}/"))..first_from(format!("{folder}0"))
}

/// The position of a path's record. A folder's files are listed together, so it is usually near
/// the last one found, and a short search there touches less memory.
fn position_near(manifest: &Manifest, near: usize, path: &str) -> Option<usize> {
    let start = near.saturating_sub(NEARBY_RECORDS);
    let end = manifest.records.len().min(near + NEARBY_RECORDS);
    match manifest.records[start..end].binary_search_by(|record| record.path.as_str().cmp(path)) {
        Ok(offset) => Some(start + offset),
        Err(_) => manifest.position(path),
    }
}

/// Whether a file must be read again although its stamp is the same. What kept it from being opened,
/// such as a lack of file handles or a folder on the move, can pass without a trace on the file.
fn must_read_again(root: &Root, record: &IndexRecord) -> bool {
    let was_never_read = record.content == 0 && matches!(record.skip, Some(Skip::Unreadable(_)));
    record.racy || (was_never_read && open(&root.path().join(&record.path)).is_ok())
}

/// What the index should hold under a folder, and the faults met there.
fn list_folder(rules: &Rules, folder: &str, watcher: Option<&Watcher>) -> Listing {
    let visit = |listing: &mut Listing, found: Found| match found {
        Found::Folder(path) => {
            if let Some(watcher) = watcher {
                watcher.add_folder(path);
            }
        }
        Found::Skipped(_, skip) if !skip.is_fault() => {}
        found => {
            if let (Some(watcher), Found::File(path, _)) = (watcher, &found) {
                watcher.add_file(path);
            }
            listing.add(found);
        }
    };
    Listing::joined(walk(rules, folder, visit))
}

/// What the index should hold at or under one path, which may be gone.
fn list_path(rules: &Rules, path: &str, watcher: Option<&Watcher>) -> Listing {
    // A walk would not get here through a symlink, by another case of a letter, or by a name with a
    // control character.
    let absolute = rules.root().join(path);
    let is_reachable = !path.contains(char::is_control)
        && platform::files::canonicalize(&absolute).is_ok_and(|real| real == absolute);
    let mut listing = Listing::default();
    if !is_reachable {
        return listing;
    }
    let Ok(metadata) = absolute.symlink_metadata() else {
        return listing;
    };
    if metadata.is_dir() {
        return list_folder(rules, path, watcher);
    }
    if metadata.is_file() && rules.explain(path, EntryKind::File).is_none() {
        if let Some(watcher) = watcher {
            watcher.add_file(path);
        }
        listing.files.push(FileEntry {
            path: path.into(),
            stamp: Stamp::of(&metadata),
        });
    }
    listing
}
