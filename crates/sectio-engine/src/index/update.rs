//! Writes changes into the index, in commits of bounded size. The caller holds the lock.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use sectio_parse::Format;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::{IndexSettings, IndexWriter, TantivyError, Term};

use super::IndexRecord;
use super::changes::{Changed, Changes};
use super::directory::{Place, files};
use super::entry::{EntryMaker, MAX_INDEXED_BYTES};
use super::manifest::Manifest;
use super::schema::{SLOT, schema};
use super::segments::NewSegments;
use super::snapshot::{MANIFEST_PREFIX, manifest_name};
use crate::base::parallel::Pool;
use crate::base::sync::lock;
use crate::documents::Documents;

/// The first commit comes early, so that a server has something to answer from.
const FIRST_COMMIT_BYTES: u64 = 16 << 20;
const COMMIT_BYTES: u64 = 64 << 20;
/// Every file has a cost of its own, whatever its size.
const FILE_WEIGHT_BYTES: u64 = 1024;
/// Larger segments are left alone, so that saving a file never costs a long merge.
const MERGED_PASSAGES: usize = 20_000;
/// Files up to this size all count as small when a batch is put in order.
const SMALL_FILE_BYTES: u64 = 64 << 10;

/// Is told how an update is going.
pub struct UpdateObserver<'a> {
    /// Gets the documents done and their total.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
    /// Called after each commit but the last.
    pub committed: &'a dyn Fn(),
}

/// Makes an empty index in an empty place.
pub fn create(place: &Place) -> tantivy::Result<()> {
    let settings = IndexSettings {
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: 4096,
        ..IndexSettings::default()
    };
    tantivy::Index::create(place.open()?, schema(), settings).map(drop)
}

/// The order of indexing. Prose comes early, so that a partial index already answers questions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum IndexingPriority {
    Stored,
    Prose,
    Extracted,
    Code,
}

fn priority(document: &Changed) -> IndexingPriority {
    if document.stored.is_some() {
        return IndexingPriority::Stored;
    }
    if Format::extractor_for(&document.path).is_some() {
        return IndexingPriority::Extracted;
    }
    match Format::detect(&document.path, "").kind() {
        sectio_parse::Kind::Doc => IndexingPriority::Prose,
        _ => IndexingPriority::Code,
    }
}

/// About how much work a document is, in bytes of plain text.
fn cost(document: &Changed) -> u64 {
    let mut bytes = document.stamp.size.min(MAX_INDEXED_BYTES);
    if let Some(extractor) = Format::extractor_for(&document.path) {
        bytes *= extractor.relative_cost;
    }
    FILE_WEIGHT_BYTES + bytes
}

/// How many of the first documents make a batch of about `max_cost`. It is at least one, if any.
fn batch_length(documents: &[Changed], max_cost: u64) -> usize {
    let mut total = 0;
    for (count, document) in documents.iter().enumerate() {
        if total >= max_cost {
            return count;
        }
        total += cost(document);
    }
    documents.len()
}

/// Takes the index at `place` from the manifest `old` to one that has the changes.
pub fn apply(
    documents: &Documents,
    place: &Place,
    old: &Manifest,
    changes: Changes,
    observer: &UpdateObserver,
) -> tantivy::Result<()> {
    let mut changed = changes.changed;
    changed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    changed.sort_by_cached_key(priority);

    let mut update = IndexUpdate {
        documents,
        old,
        writer: writer(place)?,
        next_slot: old.next_slot,
        pool: Pool::new(),
        idle_readers: Mutex::default(),
        done: AtomicUsize::new(0),
        total: changed.len(),
        progress: observer.progress,
    };
    let mut records: BTreeMap<String, IndexRecord> = old
        .records
        .iter()
        .map(|record| (record.path.clone(), record.clone()))
        .collect();
    for position in changes.removed {
        records.remove(&old.records[position].path);
        update.delete_passages(&old.records[position]);
    }

    let mut remaining = changed.as_mut_slice();
    let mut max_cost = FIRST_COMMIT_BYTES;
    loop {
        let length = batch_length(remaining, max_cost);
        let (batch, rest) = remaining.split_at_mut(length);
        remaining = rest;
        for record in update.add_batch(batch)? {
            records.insert(record.path.clone(), record);
        }
        let manifest = Manifest {
            records: records.values().cloned().collect(),
            next_slot: update.next_slot,
            pending: remaining.len(),
        };
        commit(&mut update.writer, place, &manifest)?;
        if remaining.is_empty() {
            return update.writer.wait_merging_threads();
        }
        (observer.committed)();
        max_cost = COMMIT_BYTES.min(max_cost * 2);
    }
}

/// What the threads of one update share.
struct IndexUpdate<'a> {
    documents: &'a Documents,
    old: &'a Manifest,
    writer: IndexWriter,
    next_slot: u64,
    pool: Pool,
    /// A reader has caches and buffers, so it is kept for the next document.
    idle_readers: Mutex<Vec<EntryMaker>>,
    done: AtomicUsize,
    total: usize,
    progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl IndexUpdate<'_> {
    /// Indexes the documents in parallel, and returns their new records.
    fn add_batch(&mut self, batch: &mut [Changed]) -> tantivy::Result<Vec<IndexRecord>> {
        // With the largest first, no thread is left with a long one at the end. The small ones
        // stay in the order of their paths.
        batch.sort_by_key(|file| std::cmp::Reverse(file.stamp.size.max(SMALL_FILE_BYTES)));
        let with_slots: Vec<_> = batch.iter().zip(self.next_slot..).collect();
        self.next_slot += batch.len() as u64;
        let segments = NewSegments::new(&self.writer, batch.iter().map(cost).sum());
        let records = self.pool.map(&with_slots, |&(document, slot)| {
            self.add(document, slot, &segments)
        });
        let records = records.into_iter().collect::<tantivy::Result<_>>()?;
        segments.finish_all(&self.pool)?;
        Ok(records)
    }

    /// Indexes one document, in place of its earlier version. It takes `slot` if its text is new.
    fn add(
        &self,
        document: &Changed,
        slot: u64,
        segments: &NewSegments,
    ) -> tantivy::Result<IndexRecord> {
        let before = self.old.get(&document.path);
        let mut reader = lock(&self.idle_readers).pop().unwrap_or_default();
        let (record, entries) = reader.read(self.documents, document, before, slot);
        lock(&self.idle_readers).push(reader);
        if let Some(before) = before
            && before.slot != record.slot
        {
            self.delete_passages(before);
        }
        segments.add(entries)?;
        (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
        Ok(record)
    }

    fn delete_passages(&self, record: &IndexRecord) {
        self.writer
            .delete_term(Term::from_field_u64(SLOT, record.slot));
    }
}

/// Deletes what a failed update wrote, so that on a full disk it leaves room for notes and backups.
pub fn discard_uncommitted(place: &Place) -> tantivy::Result<()> {
    let Place::Disk(folder) = place else {
        return Ok(());
    };
    let meta = tantivy::Index::open(place.open()?)?.load_metas()?;
    let segments = meta
        .segments
        .iter()
        .map(|segment| segment.id().uuid_string());
    let kept: Vec<_> = segments.chain(meta.payload.clone()).collect();
    // tantivy's own lists are JSON. Every other file starts with its segment's id, or is a
    // manifest.
    for file in files(folder) {
        let name = file.file_name().to_string_lossy().into_owned();
        if !name.ends_with(".json") && !kept.iter().any(|start| name.starts_with(start)) {
            std::fs::remove_file(file.path())?;
        }
    }
    Ok(())
}

/// A writer that deletes, merges and commits. Entries are added through [`NewSegments`].
pub fn writer(place: &Place) -> tantivy::Result<IndexWriter> {
    let options = IndexWriterOptions::builder()
        .num_worker_threads(1)
        .num_merge_threads(1);
    let writer = tantivy::Index::open(place.open()?)?.writer_with_options(options.build())?;
    let mut policy = LogMergePolicy::default();
    policy.set_max_docs_before_merge(MERGED_PASSAGES);
    policy.set_min_layer_size(200);
    policy.set_del_docs_ratio_before_merge(0.3);
    writer.set_merge_policy(Box::new(policy));
    Ok(writer)
}

/// Commits postings and manifest as one: the commit's payload names the manifest's file.
pub fn commit(writer: &mut IndexWriter, place: &Place, manifest: &Manifest) -> tantivy::Result<()> {
    let bytes = postcard::to_stdvec(manifest)
        .map_err(|error| TantivyError::InternalError(error.to_string()))?;
    let name = manifest_name(&bytes);
    let directory = place.open()?;
    let previous = writer.index().load_metas()?.payload;
    directory.atomic_write(Path::new(&name), &bytes)?;
    let mut prepared = writer.prepare_commit()?;
    prepared.set_payload(&name);
    prepared.commit()?;
    let mut outdated: Vec<_> = previous.into_iter().collect();
    if let Place::Disk(folder) = place {
        outdated.extend(files(folder).filter_map(|file| file.file_name().into_string().ok()));
    }
    for old in outdated
        .iter()
        .filter(|old| old.starts_with(MANIFEST_PREFIX) && **old != name)
    {
        let _ = directory.delete(Path::new(old));
    }
    Ok(())
}
