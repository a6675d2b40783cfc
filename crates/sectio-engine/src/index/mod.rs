//! The search index: tantivy postings for passages, and a manifest of the documents that they
//! came from.
//!
//! It is a cache. [`Index::refresh`] compares the manifest with the documents before every query
//! and returns an immutable [`Snapshot`]. Postings and manifest change in one commit, so a build
//! that is killed resumes from its last one, and whatever cannot be opened is rebuilt.
//!
//! A refresh goes through these modules in order:
//!
//! - `turns` lets one call of this process refresh at a time.
//! - `refresh` runs the steps below, and recovers when one fails.
//! - `store` opens the last commit, once `integrity` has found it undamaged.
//! - `tracker` picks the paths to look at, helped by `watch`, and `changes` compares them.
//! - `update` writes the commits, with an `entry` for each passage in new `segments`.
//!
//! `symbols` adds what code defines and refers to, for the graph. `vectors` adds embeddings, for
//! users who run a model, and `purge` erases what has been forgotten.
//! `joined` shows the indexes of the project and its mounts as one.

mod changes;
mod directory;
mod entry;
mod integrity;
mod joined;
mod links;
mod manifest;
mod measure;
mod names;
mod owners;
mod passages;
mod properties;
mod prune;
mod purge;
mod refresh;
mod role;
mod schema;
mod segments;
mod sift;
mod snapshot;
mod store;
mod symbols;
mod tables;
#[cfg(test)]
mod tests;
mod tracker;
mod turns;
mod update;
mod vectors;
mod watch;
pub(crate) mod words;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_64;

pub use joined::MountedIndexes;
pub use manifest::{IndexRecord, RecordSummary};
pub use names::module_name;
pub use passages::Passage;
pub use properties::Properties;
pub use role::Role;
pub use schema::Field;
pub use sift::sift;
pub use snapshot::{Address, AddressSet, Shard, Snapshot};
pub use symbols::{IndexedSection, IndexedSymbols, SymbolTerm, split_import_term};
pub use vectors::Similarities;

use crate::base::sync::lock;
use crate::documents::Documents;
use crate::files::Skip;
use directory::Place;
use joined::Join;
use turns::RefreshTurns;
use vectors::VectorState;

/// A server on more files than this trusts a watcher rather than scan before each query.
const MAX_UNWATCHED_FILES: usize = 5000;

/// The index of one workspace's documents. It is shared between threads, and on disk between
/// processes.
pub struct Index {
    documents: Arc<Documents>,
    turns: RefreshTurns,
    /// The last commit seen, for calls that cannot wait for a refresh.
    latest: Mutex<Arc<Snapshot>>,
    /// The progress of the running update.
    documents_done: AtomicUsize,
    documents_to_do: AtomicUsize,
    max_unwatched_files: AtomicUsize,
    must_scan_all: AtomicBool,
    must_rebuild: AtomicBool,
    vectors: VectorState,
    /// The indexes that it stands for, if it has no commits of its own.
    join: Option<Join>,
}

/// What a refresh returns: the snapshot to query, and what is known to be missing from it.
#[derive(Clone)]
pub struct RefreshedIndex {
    pub snapshot: Arc<Snapshot>,
    /// Documents that an update still running has yet to take in.
    pub pending: usize,
    /// What the walk could not take in.
    pub faults: Vec<(String, Skip)>,
    pub warnings: Vec<String>,
    /// Why the index is not on disk, if it is not.
    pub in_memory: Option<String>,
    /// Changes are learned from a watcher rather than a scan.
    pub watched: bool,
    /// It is an earlier result, and what is made of it counts only if a new scan finds no change.
    pub is_being_confirmed: bool,
}

impl RefreshedIndex {
    /// Whether a query would get the same from both.
    fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.snapshot, &other.snapshot)
            && self.pending == other.pending
            && self.faults == other.faults
            && self.warnings == other.warnings
    }
}

impl Index {
    /// It reads and writes nothing until it is refreshed.
    pub(crate) fn new(documents: Arc<Documents>) -> Self {
        Self {
            documents,
            turns: RefreshTurns::default(),
            latest: Mutex::default(),
            documents_done: AtomicUsize::new(0),
            documents_to_do: AtomicUsize::new(0),
            max_unwatched_files: AtomicUsize::new(MAX_UNWATCHED_FILES),
            must_scan_all: AtomicBool::new(false),
            must_rebuild: AtomicBool::new(false),
            vectors: VectorState::default(),
            join: None,
        }
    }

    /// The documents that it indexes.
    pub(crate) fn documents(&self) -> &Documents {
        &self.documents
    }

    /// Where it is kept. Each version of sectio has a folder of its own, since another may split
    /// documents differently, and two that shared one would keep rebuilding it.
    pub(crate) fn folder(&self) -> Option<PathBuf> {
        let root = self.documents.files();
        let mut name = format!("index-{}-{}", schema::FORMAT, env!("CARGO_PKG_VERSION"));
        // Other converters give other text for files that have not changed.
        let converters = &root.user_config().converters;
        if !converters.is_empty() {
            name += &format!("-{:x}", converters.fingerprint());
        }
        // A project's index has its notes too, so a mount of the same folder needs another.
        if let Some(part) = &root.mounted_part {
            name += &format!("-mounted-{:016x}", xxh3_64(part.as_bytes()));
        }
        Some(root.cache_folder()?.join(name))
    }

    pub(crate) fn bytes_on_disk(&self) -> u64 {
        self.folder().map_or(0, |folder| directory::size(&folder))
    }

    /// Whether this process has a complete commit open, so that a refresh has little to do.
    pub(crate) fn is_built(&self) -> bool {
        self.latest().is_complete()
    }

    /// The last commit as it is, without a look at the files. It is empty if there is none.
    pub(crate) fn last_snapshot(&self) -> Arc<Snapshot> {
        if let Some(join) = &self.join {
            let parts = join.indexes().map(|index| index.last_snapshot());
            return join.snapshot_of(&self.documents, parts.collect());
        }
        let latest = self.latest();
        if latest.commit.is_empty()
            && let Some(place) = self.folder().map(Place::Disk)
            && integrity::verify(&place).is_some()
            && let Ok(on_disk) = Snapshot::open(&place, None)
        {
            return Arc::new(on_disk);
        }
        latest
    }

    /// Tests every checksum now, and schedules a rebuild if one is wrong. Also tidies the cache.
    pub(crate) fn verify(&self) {
        if let Some(folder) = self.folder()
            && folder.exists()
        {
            integrity::forget_outcomes(&folder);
            if integrity::verify(&Place::Disk(folder)).is_none() {
                self.schedule_rebuild();
            }
        }
        prune::abandoned_indexes(self.documents.files());
    }

    /// Has the next refresh look at every file, whatever a watcher says.
    pub(crate) fn schedule_full_scan(&self) {
        self.must_scan_all.store(true, Relaxed);
        self.joined().for_each(|index| index.schedule_full_scan());
    }

    /// Has the next refresh start from nothing.
    pub(crate) fn schedule_rebuild(&self) {
        self.must_rebuild.store(true, Relaxed);
        self.joined().for_each(|index| index.schedule_rebuild());
    }

    fn joined(&self) -> impl Iterator<Item = &Arc<Self>> {
        self.join.iter().flat_map(Join::indexes)
    }

    fn latest(&self) -> Arc<Snapshot> {
        Arc::clone(&lock(&self.latest))
    }

    fn set_progress(&self, done: usize, total: usize) {
        self.documents_done.store(done, Relaxed);
        self.documents_to_do.store(total, Relaxed);
    }
}
