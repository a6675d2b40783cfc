//! Vectors of passages, from an embedding server that the user runs, so that a question can find
//! an answer that has none of its words. Without `embedding_url`, nothing here runs.
//!
//! Invariant: a search never waits for a passage's vector, and never fails for the server. It uses
//! the vectors that there are, says how many that is, and has the rest made in the background.
//!
//! `embed` makes vectors, `cache` keeps them in a `log` beside the index, and `vector` compares
//! them. A query is compared with every vector, with no approximate index: docs/measurements.md
//! has the time that this takes.

mod cache;
mod embed;
mod log;
mod vector;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Address, Index, IndexRecord, Snapshot};
use crate::base::sync::lock;
use crate::base::{Call, Result, parallel};
use crate::model::EmbeddingClient;
use cache::{PROBE_TEXT, VectorCache, wants_vectors};
use log::KeyedLog;
use vector::{Vector, quantize};

/// How long a search waits for the vector of its query.
const QUERY_TIMEOUT: Duration = Duration::from_secs(3);
/// About the 256 tokens that small models were trained on. The rest of a passage is not embedded.
const MAX_INPUT_BYTES: usize = 1000;
/// Comparing fewer documents than this is not worth another thread.
const DOCUMENTS_PER_JOB: usize = 64;

/// The part of an [`Index`] that has to do with vectors.
#[derive(Default)]
pub struct VectorState {
    /// Opened on first use.
    cache: Mutex<Option<VectorCache>>,
    /// A thread of this process is making vectors.
    is_embedding: AtomicBool,
    /// Why the last such thread stopped short.
    last_failure: Mutex<Option<String>>,
    /// A one-off command met passages without vectors, and will not live to make them.
    are_left_to_make: AtomicBool,
    /// Vectors of texts that are not in the index, by the hash of the text.
    of_other_texts: Mutex<HashMap<u64, Vec<u8>>>,
}

/// How near in meaning the passages are to one query.
#[derive(Default)]
pub struct Similarities {
    /// Each passage that has a vector, with its cosine similarity, in the order of addresses.
    pub cosines: Vec<(Address, f32)>,
    /// Says so if some passages, or all, could be matched only by their words.
    pub warning: Option<String>,
}

impl Index {
    /// Whether a search asks a model for its query's vector.
    pub(crate) fn has_vectors(&self) -> bool {
        self.documents.files().user_config().embedding_url.is_some()
    }

    /// Compares the query with every passage of `snapshot` that has a vector.
    pub(crate) fn similarities(
        self: &Arc<Self>,
        snapshot: &Arc<Snapshot>,
        query: &str,
        call: &Call,
    ) -> Similarities {
        if let Some(join) = &self.join {
            return join.similarities(snapshot, query, call);
        }
        let cosines = match self.cosines(snapshot, query) {
            Ok(Some(cosines)) => cosines,
            Ok(None) => return Similarities::default(),
            Err(error) => {
                return Similarities {
                    cosines: Vec::new(),
                    warning: Some(format!("searched by words alone, with no vectors: {error}")),
                };
            }
        };
        let records = snapshot.records().iter();
        let wanted = records.filter(|record| wants_vectors(record));
        let total: usize = wanted.map(|record| record.passages as usize).sum();
        if cosines.len() >= total {
            return Similarities {
                cosines,
                warning: None,
            };
        }

        let outlook = match &*lock(&self.vectors.last_failure) {
            Some(failure) => format!("making the rest failed: {failure}"),
            None => "the rest are being made".to_owned(),
        };
        let warning = format!(
            "{} of {total} passages have vectors; {outlook}",
            cosines.len()
        );
        let is_server = call.timeout.is_some();
        if is_server {
            self.embed_in_background(Arc::clone(snapshot));
        } else {
            self.vectors.are_left_to_make.store(true, Relaxed);
        }
        Similarities {
            cosines,
            warning: Some(warning),
        }
    }

    /// Whether a one-off command should leave a process behind to make vectors: some were missing,
    /// and no other process is making them.
    pub fn needs_embedding_process(&self) -> bool {
        if !self.vectors.are_left_to_make.load(Relaxed) {
            return false;
        }
        let Ok(Some(client)) = self.embedding_client(QUERY_TIMEOUT) else {
            return false;
        };
        self.vectors_file(&client)
            .is_some_and(|file| matches!(KeyedLog::lock(&file), Ok(Some(_))))
    }

    /// `None` without `embedding_url`.
    fn cosines(&self, snapshot: &Snapshot, query: &str) -> Result<Option<Vec<(Address, f32)>>> {
        let Some(client) = self.embedding_client(QUERY_TIMEOUT)? else {
            return Ok(None);
        };
        let answers = client.embed(&[model_input(query), PROBE_TEXT])?;
        let query = quantize(&answers[0]);
        let probe = quantize(&answers[1]);
        Ok(Some(self.with_vector_cache(&client, |cache| {
            cache.catch_up();
            if !cache.is_from_model(Vector(&probe)) {
                return Vec::new();
            }
            compare_with_all(cache, snapshot, Vector(&query))
        })))
    }

    fn embedding_client(&self, timeout: Duration) -> Result<Option<EmbeddingClient>> {
        EmbeddingClient::configured(self.documents.files().user_config(), timeout)
    }

    /// Each model has its own file, which all versions of sectio share.
    fn vectors_file(&self, client: &EmbeddingClient) -> Option<PathBuf> {
        let name = format!("vectors-{:016x}", xxh3_64(client.model().as_bytes()));
        Some(self.documents.files().cache_folder()?.join(name))
    }

    /// `work` holds up every search meanwhile, so it must not wait for the server.
    fn with_vector_cache<T>(
        &self,
        client: &EmbeddingClient,
        work: impl FnOnce(&mut VectorCache) -> T,
    ) -> T {
        let mut cache = lock(&self.vectors.cache);
        work(cache.get_or_insert_with(|| VectorCache::new(self.vectors_file(client))))
    }
}

fn compare_with_all(
    cache: &VectorCache,
    snapshot: &Snapshot,
    query: Vector,
) -> Vec<(Address, f32)> {
    // A document's passages have consecutive addresses, in order.
    let mut documents: Vec<(Address, &IndexRecord)> = Vec::new();
    let mut address: Address = 0;
    while (address as usize) < snapshot.addresses() {
        let Some(owner) = snapshot.owner(address) else {
            address += 1;
            continue;
        };
        let record = &snapshot.records()[owner];
        if wants_vectors(record) {
            documents.push((address, record));
        }
        address += record.passages.max(1);
    }

    let batches: Vec<_> = documents.chunks(DOCUMENTS_PER_JOB).collect();
    let compared = parallel::map(&batches, |batch| {
        let mut cosines = Vec::new();
        for &(first, record) in *batch {
            let keys = cache.passage_keys(record).into_iter().flatten();
            // Looking them all up first lets the processor fetch several from memory at once.
            let vectors: Vec<_> = keys.map(|key| cache.vector(key)).collect();
            for (address, vector) in (first..first + record.passages).zip(vectors) {
                if let Some(vector) = vector {
                    cosines.push((address, vector.cosine(query)));
                }
            }
        }
        cosines
    });
    compared.concat()
}

/// A passage as the model sees it: under its headings, which often name its subject.
fn passage_input(trail: &[&str], text: &str) -> String {
    let input = format!("{}\n{}", trail.join(" > "), model_input(text.trim()));
    model_input(&input).to_owned()
}

fn model_input(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_INPUT_BYTES)]
}
