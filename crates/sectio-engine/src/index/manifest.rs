//! What the index knows about each document.

use serde::{Deserialize, Serialize};

use super::{Properties, Role};
use crate::base::{DocId, Kind};
use crate::files::{Skip, Stamp};
use crate::index::words::Language;

/// One document, as it was when it was indexed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IndexRecord {
    /// Its ref: a path from the root, or a stored document's name.
    pub path: String,
    pub kind: Kind,
    pub stamp: Stamp,
    /// It was read so soon after a write that another could have left the stamp the same.
    pub racy: bool,
    /// The xxh3 hash of its bytes, or 0 if they could not be read.
    pub content: u128,
    /// Its passages carry this number, which no other version of any document has had.
    pub slot: u64,
    /// How many passages, terms and tokens it has.
    pub passages: u32,
    pub terms: u32,
    pub tokens: u32,
    /// The natural language by which its words are stemmed.
    pub language: Language,
    pub role: Role,
    /// What its front matter says.
    pub properties: Properties,
    /// Its passages' text is in the index, since it cannot be read off the file's bytes.
    pub keeps_text: bool,
    /// Why its content left it out.
    pub skip: Option<Skip>,
    /// It comes from the index of a mount, which was joined to this one.
    #[serde(skip)]
    pub is_mounted: bool,
}

impl IndexRecord {
    pub fn id(&self) -> DocId {
        DocId::of_kind(&self.path, self.kind)
    }
}

/// What scoring needs of a record. A search looks at thousands, and whole records would each miss
/// the processor's cache.
#[derive(Clone, Copy)]
pub struct RecordSummary {
    pub kind: Kind,
    pub role: Role,
    pub is_mounted: bool,
    pub terms: u32,
}

impl RecordSummary {
    pub fn of(record: &IndexRecord) -> Self {
        Self {
            kind: record.kind,
            role: record.role,
            is_mounted: record.is_mounted,
            terms: record.terms,
        }
    }
}

/// The record of every document in one commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Sorted by path.
    pub records: Vec<IndexRecord>,
    /// The slot for the next version of any document.
    pub next_slot: u64,
    /// Documents that the update which wrote this had yet to read.
    pub pending: usize,
}

impl Manifest {
    pub fn position(&self, path: &str) -> Option<usize> {
        self.records
            .binary_search_by(|record| record.path.as_str().cmp(path))
            .ok()
    }

    pub fn get(&self, path: &str) -> Option<&IndexRecord> {
        self.position(path).map(|index| &self.records[index])
    }

    /// The files that only one of the two has, or that they have in different versions.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.files_not_in(other).chain(other.files_not_in(self))
    }

    fn files_not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let is_in_other = move |record: &IndexRecord| {
            other.get(&record.path).is_some_and(|theirs| {
                theirs.stamp == record.stamp && theirs.content == record.content
            })
        };
        self.records
            .iter()
            .filter(move |record| !record.kind.is_stored() && !is_in_other(record))
            .map(|record| &record.path)
    }
}
