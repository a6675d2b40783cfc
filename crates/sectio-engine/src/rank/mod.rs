//! From a query to ranked passages.
//!
//! A search goes through these modules in order:
//!
//! - `query` turns the text into terms, names and stack frames, and picks its `weights`.
//! - `candidates` scores every matching passage from the index, in a `score_table`, helped by
//!   `lookup`, `bm25` and `locations`.
//! - `order` hands them out best first.
//! - `rerank` has `live` read each from its file, adds the `signals` that `reading` and `quotes`
//!   find in the text, and has `marks` pick the lines to show.
//!
//! Invariant: a hit's text is that of its document now, checked against the indexed hash.

mod bm25;
mod candidates;
mod exact;
mod filter;
mod live;
mod locations;
mod lookup;
mod marks;
mod order;
mod prefixes;
mod query;
mod quotes;
mod reading;
mod rerank;
mod score_table;
mod signals;
mod spelling;
#[cfg(test)]
mod tests;
mod weights;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use sectio_parse::Span;

pub use candidates::Within;
pub use filter::Filter;
pub use signals::Signals;

use crate::base::platform::heap;
use crate::base::{Call, Error, Result};
use crate::documents::Documents;
use crate::documents::source::join_ref;
use crate::files::fault_warnings;
use crate::index::words::Language;
use crate::index::{Address, Index, IndexRecord, Passage, RefreshedIndex, Similarities};
use candidates::{Scores, TermShares};
use exact::Needle;
use order::{BestFirst, RankCandidate, Repeats};
use query::{MAX_QUERY_BYTES, Query};
use reading::TermFinder;
use rerank::Reranker;
use spelling::AbsentWord;

/// From here on a query's buffers are worth keeping for the next.
const LARGE_INDEX_PASSAGES: usize = 250_000;
/// A file that changes under a search is indexed again. The last try follows its passages instead.
const MAX_TRIES: usize = 3;
/// How much of a hit's best line a reply shows.
pub const SNIPPET_BYTES: usize = 160;

pub struct Request<'a> {
    pub query: &'a str,
    pub filter: Filter,
    /// The passage must hold the query as it is.
    pub exact: bool,
    pub within: Within,
    /// How many hits are wanted.
    pub count: usize,
}

/// One hit.
pub struct Ranked {
    pub record: IndexRecord,
    pub passage: Passage,
    pub text: String,
    pub signals: Signals,
    /// Offsets in `text` of what shows why it matches: one a line, the most telling first.
    pub marks: Vec<usize>,
    /// The first mark, and its line.
    pub focus: usize,
    pub best_line: Span,
    /// If a stack frame in the query points into it, that frame's place: 0 for the innermost.
    pub frame: Option<usize>,
    /// The refs of identical passages that were left out.
    pub copies: Vec<String>,
}

impl Ranked {
    pub fn reference(&self) -> String {
        join_ref(&self.record.path, &self.passage.suffix)
    }
}

#[derive(Default)]
pub struct Ranking {
    /// At least as many as were asked for, if there are that many.
    pub hits: Vec<Ranked>,
    /// How many documents passed the filter, if nothing was found.
    pub searched: usize,
    pub warnings: Vec<String>,
    /// Documents that changed between the refresh and the reading.
    changed: Vec<String>,
}

/// What becomes of a passage whose file has changed since the refresh.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnChange {
    /// It is left out, and the search is tried again.
    Report,
    /// Its text is looked for in the file as it is now.
    Follow,
}

/// Brings the index up to date and ranks its passages.
pub fn search(index: &Arc<Index>, request: &Request, call: &Call) -> Result<Ranking> {
    if request.query.trim().is_empty() {
        return Err(Error::invalid(
            "the query is empty",
            "give some words, or use outline to look around",
        ));
    }
    let mut tries = 0;
    loop {
        tries += 1;
        let is_last = |refreshed: &RefreshedIndex| tries == MAX_TRIES || refreshed.pending > 0;
        let attempt = |refreshed: &RefreshedIndex| {
            let on_change = if is_last(refreshed) {
                OnChange::Follow
            } else {
                OnChange::Report
            };
            let mut similar = Similarities::default();
            if !request.exact && request.within == Within::Everything {
                similar = index.similarities(&refreshed.snapshot, request.query, call);
            }
            let ranking = || rank(index.documents(), refreshed, request, similar, on_change);
            catch_unwind(AssertUnwindSafe(ranking))
        };
        // These ask a model or read every file, which is too much to do in vain.
        let (refreshed, early) = if request.exact || index.has_vectors() {
            (index.refresh(call)?, None)
        } else {
            index.refresh_during(call, attempt)?
        };
        // A panic is a bug of ours. The index has checksums, and rebuilding it would not help.
        let Ok(outcome) = early.unwrap_or_else(|| attempt(&refreshed)) else {
            return Err(Error::internal("the search failed"));
        };
        let mut ranking = match outcome {
            Ok(ranking) => ranking,
            // Only reading the index can fail, so it is damaged.
            Err(_) if tries == 1 => {
                index.schedule_rebuild();
                continue;
            }
            Err(error) => return Err(Error::internal(error)),
        };
        let Some(path) = ranking.changed.first() else {
            return Ok(ranking);
        };
        if is_last(&refreshed) {
            let warning = format!("{path} is being rewritten, and its changed text was left out");
            ranking.warnings.push(warning);
            return Ok(ranking);
        }
        if tries > 1 {
            index.schedule_full_scan();
        }
    }
}

/// For each text, the share of the query's words that it has, rare ones counting for more.
pub fn relevance(index: &Arc<Index>, query: &str, texts: &[&str], call: &Call) -> Result<Vec<f32>> {
    let snapshot = index.refresh(call)?.snapshot;
    let query = Query::new(query, &snapshot.languages);
    let shares = TermShares::new(&snapshot, &query).map_err(Error::internal)?;
    let mut finder = TermFinder::new(&query, &shares.shares);
    let coverage = |text: &&str| finder.read(text, Language::of(text)).coverage();
    Ok(texts.iter().map(coverage).collect())
}

fn rank(
    documents: &Documents,
    index: &RefreshedIndex,
    request: &Request,
    similar: Similarities,
    on_change: OnChange,
) -> tantivy::Result<Ranking> {
    let snapshot = &*index.snapshot;
    let records = snapshot.records();
    if snapshot.addresses() > LARGE_INDEX_PASSAGES {
        heap::retain();
    }
    let mut query = Query::new(request.query, &snapshot.languages);
    let needle = if request.exact {
        Some(Needle::new(request.query))
    } else if query.terms.is_empty() {
        Some(Needle::new(request.query.trim()))
    } else {
        None
    };
    // A pasted text is full of words that the project lacks, and they are no mistakes.
    let mut absent = Vec::new();
    if needle.is_none() && !query.is_long {
        absent = spelling::correct(&mut query, snapshot)?;
    }
    // A filter could reject all of the best, so then every match is scored.
    let max_candidates = if needle.is_none() && request.filter.is_empty() {
        candidates::most_for(&query).max(request.count.saturating_mul(2))
    } else {
        usize::MAX
    };
    let shares = TermShares::new(snapshot, &query)?;
    let mut scores = Scores::new(snapshot, &query, &shares, request.within, max_candidates)?;
    scores.add_meaning(similar.cosines);

    let candidates = match &needle {
        // The needle may be part of a word, so a passage without a score can hold it too.
        Some(needle) => {
            let mut holders = needle.possible_holders(documents.files(), records, &request.filter);
            if request.within == Within::Titles {
                for (holds, record) in holders.iter_mut().zip(records) {
                    let is_in_name = needle.is_in(record.path.as_bytes(), record.kind);
                    *holds |= is_in_name && request.filter.admits(record);
                }
            }
            let is_held =
                |&address: &Address| snapshot.owner(address).is_some_and(|file| holders[file]);
            let addresses = (0..snapshot.addresses() as Address).filter(is_held);
            addresses
                .map(|address| scores.candidate(scores.table.get(address)))
                .collect()
        }
        None => admitted_candidates(&scores, records, &request.filter),
    };
    let mut reranker = Reranker {
        documents,
        index,
        query: &query,
        scores: &scores,
        shares: &shares.shares,
        repeats: Repeats::new(snapshot, &query.weights),
        within: request.within,
        needle: needle.as_ref(),
        on_change,
        hits: Vec::new(),
        changed: Vec::new(),
    };
    let best_first = BestFirst::new(candidates, Repeats::new(snapshot, &query.weights));
    reranker.fill(best_first, request.count)?;

    let mut ranking = Ranking {
        hits: reranker.hits,
        searched: 0,
        warnings: index.warnings.clone(),
        changed: reranker.changed,
    };
    ranking.warnings.extend(similar.warning);
    if query.is_cut && needle.is_none() {
        let limit = MAX_QUERY_BYTES / 1000;
        let warning = format!("only the words in the query's first {limit} kB were searched");
        ranking.warnings.push(warning);
    }
    explain_misses(&mut ranking, index, &request.filter, &absent);
    name_unread(&mut ranking, index, &request.filter);
    Ok(ranking)
}

/// The passages that have a score, and whose file the filter admits.
fn admitted_candidates(
    scores: &Scores,
    records: &[IndexRecord],
    filter: &Filter,
) -> Vec<RankCandidate> {
    let found = scores.table.all().iter();
    if filter.is_empty() {
        return found.map(|&passage| scores.candidate(passage)).collect();
    }
    let mut verdicts = vec![None; records.len()];
    let mut candidates = Vec::new();
    for &passage in found {
        let file = passage.file as usize;
        if *verdicts[file].get_or_insert_with(|| filter.admits(&records[file])) {
            candidates.push(scores.candidate(passage));
        }
    }
    candidates
}

/// Where nothing was found, or some word was not, says what was searched.
fn explain_misses(
    ranking: &mut Ranking,
    index: &RefreshedIndex,
    filter: &Filter,
    absent: &[AbsentWord],
) {
    if !ranking.hits.is_empty() && absent.is_empty() {
        return;
    }
    let records = index.snapshot.records();
    if ranking.hits.is_empty() {
        let indexed = records.iter().filter(|record| record.skip.is_none());
        ranking.searched = indexed.filter(|record| filter.admits(record)).count();
    }
    if !absent.is_empty() && index.pending == 0 {
        let words: Vec<_> = absent.iter().map(AbsentWord::to_string).collect();
        let warning = format!("in no document: {}", words.join(", "));
        ranking.warnings.push(warning);
    }
}

/// Names the files that the search would have covered, had they been readable.
fn name_unread(ranking: &mut Ranking, index: &RefreshedIndex, filter: &Filter) {
    let mut faults = Vec::new();
    for (_, record) in index.snapshot.irregular_records() {
        if let Some(skip) = &record.skip
            && skip.is_fault()
            && filter.admits(record)
        {
            faults.push((record.path.clone(), skip.clone()));
        }
    }
    let unlisted = index
        .faults
        .iter()
        .filter(|(path, _)| filter.admits_path(path));
    faults.extend(unlisted.cloned());
    ranking.warnings.extend(fault_warnings(&faults));
}
