//! One refresh: find what has changed, write it, and recover if the writing fails.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tantivy::TantivyError;
use tantivy::directory::error::OpenWriteError;

use super::changes::{Changes, Extent};
use super::store::IndexStore;
use super::tracker::ChangeTracker;
use super::{Index, RefreshedIndex, Snapshot, prune, update};
use crate::base::platform::heap;
use crate::base::sync::lock;
use crate::base::{Call, Code, Error, Result};

/// An update of this many documents is the peak of its process's memory.
const BULK_DOCUMENTS: usize = 10_000;

/// What one refresh leaves for the next. Only one thread has it at a time: see `turns`.
pub struct Refresher {
    store: IndexStore,
    tracker: ChangeTracker,
}

/// Changes that have been found and not yet written.
pub struct PendingUpdate {
    /// What was looked at to find them.
    extent: Extent,
    pub changes: Changes,
}

/// Why an update was not written.
enum UpdateError {
    /// The documents could not be listed, as when the config is malformed. No retry can help.
    Scan(Error),
    /// The index could not be read or written.
    Storage(TantivyError),
}

impl From<TantivyError> for UpdateError {
    fn from(error: TantivyError) -> Self {
        Self::Storage(error)
    }
}

impl Refresher {
    pub fn new(index: &Index) -> Self {
        Self {
            store: IndexStore::new(index.folder()),
            tracker: ChangeTracker::default(),
        }
    }

    /// Whether the commit that it has open is still the last one, and untouched.
    pub fn is_current(&self) -> bool {
        self.store.is_current()
    }

    /// Finds the documents that differ from the last commit.
    pub fn scan(&mut self, index: &Index, call: &Call) -> Result<PendingUpdate> {
        if !self.is_current() {
            self.reopen(index);
        }
        let root = index.documents.files();
        // Events that are taken now are lost if this refresh fails. So the flag stays set until it
        // succeeds, and until then each refresh looks at everything.
        let must_scan_all = index.must_scan_all.swap(true, Relaxed);
        let mut extent = self.tracker.take_extent(root)?;
        if must_scan_all {
            extent = Extent::Everything;
        }
        let mut changes = self.find_changes(index, &mut extent)?;

        let is_server = call.timeout.is_some();
        let is_large = changes.files_seen > index.max_unwatched_files.load(Relaxed);
        if is_server && is_large && self.tracker.start_watching(root)? {
            changes = self.find_changes(index, &mut extent)?;
        }
        Ok(PendingUpdate { extent, changes })
    }

    /// Whether there is anything to write.
    pub fn needs_update(&self, index: &Index, pending: &PendingUpdate) -> bool {
        !pending.changes.is_empty() || !self.store.is_open() || index.must_rebuild.load(Relaxed)
    }

    /// Writes the changes. A damaged index is built anew, and if the cache still fails, the index
    /// is kept in memory.
    pub fn update(
        &mut self,
        index: &Index,
        call: &Call,
        mut pending: PendingUpdate,
    ) -> Result<RefreshedIndex> {
        let warnings = std::mem::take(&mut pending.changes.warnings);
        let mut outcome = self.write(index, call, Some(pending));
        if let Err(UpdateError::Storage(error)) = &outcome
            && !is_about_space_or_rights(error)
        {
            index.schedule_rebuild();
            outcome = self.write(index, call, None);
        }
        if let Err(UpdateError::Storage(error)) = &outcome {
            self.store.move_to_memory(error.to_string());
            outcome = self.write(index, call, None);
        }
        match outcome {
            Ok(()) => Ok(self.finish(index, warnings)),
            Err(UpdateError::Scan(error)) => Err(error),
            Err(UpdateError::Storage(error)) => Err(Error::new(
                Code::State,
                format!("cannot build the index: {error}"),
                "grep needs no index",
            )),
        }
    }

    /// Ends a refresh whose commit has every change that was found.
    pub fn finish(&mut self, index: &Index, warnings: Vec<String>) -> RefreshedIndex {
        self.tracker.set_baseline(self.store.snapshot());
        index.must_scan_all.store(false, Relaxed);
        RefreshedIndex {
            snapshot: self.store.snapshot(),
            pending: 0,
            faults: self.tracker.faults(),
            warnings,
            in_memory: self.store.reason_for_memory(),
            watched: self.tracker.is_watching(),
            is_being_confirmed: false,
        }
    }

    fn reopen(&mut self, index: &Index) {
        self.store.reopen();
        if self.store.is_open() {
            *lock(&index.latest) = self.store.snapshot();
        }
    }

    fn find_changes(&mut self, index: &Index, extent: &mut Extent) -> Result<Changes> {
        let snapshot = self.store.snapshot();
        self.tracker
            .find_changes(&index.documents, &snapshot, extent)
    }

    /// One attempt at an update, under the lock that all processes share. Without `pending`, it
    /// looks at every document.
    fn write(
        &mut self,
        index: &Index,
        call: &Call,
        pending: Option<PendingUpdate>,
    ) -> Result<(), UpdateError> {
        let _lock = self.store.lock(call).map_err(TantivyError::from)?;
        let scanned = self.store.snapshot();
        self.reopen(index);
        if index.must_rebuild.swap(false, Relaxed) || !self.store.is_open() {
            self.store.clear()?;
            prune::abandoned_indexes(index.documents.files());
        }

        let before = self.store.snapshot();
        let changes = match pending {
            Some(pending) if before.commit == scanned.commit => Ok(pending.changes),
            // Another process committed while we waited for the lock, and may have done our work.
            Some(mut pending) => self.find_changes(index, &mut pending.extent),
            None => self.find_changes(index, &mut Extent::Everything),
        };
        let changes = changes.map_err(UpdateError::Scan)?;
        if changes.is_empty() && self.store.is_open() {
            return Ok(());
        }

        let outcome = self.apply(index, call, &before, changes);
        if outcome.is_err() {
            let _ = update::discard_uncommitted(self.store.place());
        }
        self.reopen(index);
        outcome?;
        if !self.store.is_open() {
            let cause = "it cannot be opened after writing".into();
            return Err(TantivyError::InternalError(cause).into());
        }
        prune::extractions(index.documents.files(), &before, &self.store.snapshot());
        Ok(())
    }

    /// Indexes the changes, showing progress and early commits to the calls that are waiting.
    fn apply(
        &self,
        index: &Index,
        call: &Call,
        before: &Snapshot,
        changes: Changes,
    ) -> tantivy::Result<()> {
        // A server would be slower ever after.
        if call.timeout.is_none() && changes.changed.len() >= BULK_DOCUMENTS {
            heap::retain_little();
        }
        let place = self.store.place();
        let progress = |done: usize, total: usize| {
            index.set_progress(done, total);
            call.report("indexing", done, total);
        };
        let committed = || {
            // Only a server answers from a partial index.
            if call.timeout.is_some()
                && let Ok(snapshot) = Snapshot::open(place, Some(&index.latest()))
            {
                *lock(&index.latest) = Arc::new(snapshot);
            }
        };
        let observer = update::UpdateObserver {
            progress: &progress,
            committed: &committed,
        };
        let outcome = update::apply(
            &index.documents,
            place,
            &before.manifest,
            changes,
            &observer,
        );
        index.set_progress(0, 0);
        outcome
    }
}

/// Whether building the index anew in the same place would fail too.
fn is_about_space_or_rights(error: &TantivyError) -> bool {
    let cause = match error {
        TantivyError::IoError(cause) => cause,
        TantivyError::OpenWriteError(OpenWriteError::IoError { io_error, .. }) => io_error,
        _ => return false,
    };
    matches!(
        cause.kind(),
        ErrorKind::PermissionDenied
            | ErrorKind::QuotaExceeded
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::StorageFull
    )
}
