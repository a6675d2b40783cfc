//! Erases forgotten documents from every index that may hold them.
//!
//! An update only marks a document's passages as deleted. Their text and terms stay in the segment
//! until that is merged, which may be never. So here each such segment is written anew.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use tantivy::Term;
use tantivy::indexer::NoMergePolicy;

use super::directory::files;
use super::prune::ROOT_FILE;
use super::schema::SLOT;
use super::store::IndexStore;
use super::{Index, update};
use crate::base::{Call, Error, Result, state};
use crate::files::Root;
use crate::memory::documents;

impl Index {
    /// Leaves no trace on disk of any stored document that memory does not have, nor of any earlier
    /// version of a document. It waits for updates that are running.
    pub(crate) fn purge(&self, call: &Call) -> Result<()> {
        let Some(own_folder) = self.folder() else {
            return Ok(());
        };
        let versions = self.documents.memory().read(documents::versions)?;
        let kept = versions.into_iter().flatten().map(|it| it.name).collect();
        for folder in index_folders(self.documents.files()) {
            call.report("erasing from the index", 0, 0);
            let failed = |error| Error::io(format!("erase it from {}", folder.display()), &error);
            let mut store = IndexStore::new(Some(folder.clone()));
            let _lock = store.lock(call).map_err(failed)?;
            // Another version's index cannot be opened. Like a damaged one, it can be built again.
            let is_of_this_version = folder.file_name() == own_folder.file_name();
            if !is_of_this_version || rewrite(&mut store, &kept).is_err() {
                fs::remove_dir_all(&folder).map_err(failed)?;
            }
        }
        Ok(())
    }
}

/// The indexes of every version, for this root and the others that share its memory.
fn index_folders(root: &Root) -> Vec<PathBuf> {
    let (Some(own_cache), Some(home)) = (root.cache_folder(), root.home()) else {
        return Vec::new();
    };
    let repository = state::git_common_folder(root.path());
    let shares_memory = |cache: &Path| {
        let Ok(other) = fs::read_to_string(cache.join(ROOT_FILE)) else {
            return false;
        };
        repository.is_some() && state::git_common_folder(Path::new(&other)) == repository
    };
    let mut folders = Vec::new();
    for cache in files(&home.cache).map(|entry| entry.path()) {
        if cache != own_cache && !shares_memory(&cache) {
            continue;
        }
        for entry in files(&cache) {
            if entry.file_name().to_string_lossy().starts_with("index-") && entry.path().is_dir() {
                folders.push(entry.path());
            }
        }
    }
    folders
}

/// Drops the stored documents that are not `kept`. The caller holds the lock.
fn rewrite(store: &mut IndexStore, kept: &HashSet<String>) -> tantivy::Result<()> {
    store.reopen();
    if !store.is_open() {
        return Err(std::io::Error::other("the index is damaged").into());
    }
    let mut manifest = store.snapshot().manifest.clone();
    let place = store.place();
    let mut writer = update::writer(place)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    let forgotten = manifest.records.extract_if(.., |record| {
        record.kind.is_stored() && !kept.contains(&record.path)
    });
    for record in forgotten {
        writer.delete_term(Term::from_field_u64(SLOT, record.slot));
    }
    update::commit(&mut writer, place, &manifest)?;
    for segment in writer.index().searchable_segment_metas()? {
        if segment.has_deletes() {
            writer.merge(&[segment.id()]).wait()?;
        }
    }
    writer.wait_merging_threads()?;
    update::discard_uncommitted(place)
}
