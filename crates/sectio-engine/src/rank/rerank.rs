//! The second stage: reads the best candidates from their files and scores them by their text.
//!
//! Candidates are read in blocks, and each block is sorted by itself. A block's order does not
//! depend on how many hits were asked for, so pages join up.

use std::cmp::Reverse;

use super::candidates::{Scores, Within};
use super::exact::Needle;
use super::live::{self, LiveReader};
use super::order::{RankCandidate, Repeats};
use super::query::Query;
use super::reading::TermFinder;
use super::{OnChange, Ranked, marks};
use crate::base::{Kind, parallel, paths};
use crate::documents::Documents;
use crate::index::RefreshedIndex;

/// How many candidates a block has. The text decides more for a long query, so more are read.
const BLOCK: usize = 32;
const LONG_QUERY_BLOCK: usize = 96;
/// How many candidates a thread reads before it takes more.
const CANDIDATES_PER_TASK: usize = 8;
/// A shorter text is the same as another only under the same headings.
const COPY_BYTES: usize = 200;
/// A leading frame scores at least this many times what the hit after it does.
const FRAME_STEP: f32 = 1.01;

pub struct Reranker<'a> {
    pub documents: &'a Documents,
    pub index: &'a RefreshedIndex,
    pub query: &'a Query,
    pub scores: &'a Scores<'a>,
    /// How much each term of the query matters.
    pub shares: &'a [f32],
    pub repeats: Repeats<'a>,
    pub within: Within,
    pub needle: Option<&'a Needle<'a>>,
    pub on_change: OnChange,
    pub hits: Vec<Ranked>,
    /// Documents that changed between the refresh and the reading.
    pub changed: Vec<String>,
}

/// What came of reading a candidate.
enum ReadOutcome {
    Hit(Box<Ranked>),
    /// It lacks the exact text that was asked for.
    NoMatch,
    /// The document at this path is no longer the one that was indexed.
    Changed(String),
}

impl Reranker<'_> {
    /// Reads blocks until there are `count` hits, or no more candidates.
    pub fn fill(
        &mut self,
        mut candidates: impl Iterator<Item = RankCandidate>,
        count: usize,
    ) -> tantivy::Result<()> {
        let size = if self.query.is_long {
            LONG_QUERY_BLOCK
        } else {
            BLOCK
        };
        while self.hits.len() < count {
            let mut block = Vec::new();
            while block.len() < size {
                let mut next: Vec<_> = candidates.by_ref().take(size - block.len()).collect();
                if next.is_empty() {
                    break;
                }
                // This puts a file's passages together.
                next.sort_unstable_by_key(|candidate| candidate.address);
                for (outcome, candidate) in self.read_all(&next).into_iter().zip(next) {
                    match outcome? {
                        ReadOutcome::Hit(hit) => block.push((candidate, *hit)),
                        ReadOutcome::NoMatch => {}
                        ReadOutcome::Changed(path) => self.changed.push(path),
                    }
                }
            }
            if block.is_empty() {
                break;
            }
            self.add_block(block);
        }
        Ok(())
    }

    fn add_block(&mut self, mut block: Vec<(RankCandidate, Ranked)>) {
        sort_by_score(&mut block);
        let mut distinct: Vec<(RankCandidate, Ranked)> = Vec::new();
        for (candidate, mut hit) in block {
            let in_block = distinct.iter_mut().map(|(_, hit)| hit);
            let mut earlier = self.hits.iter_mut().chain(in_block);
            if let Some(original) = earlier.find(|other| is_copy(&hit, other)) {
                original.copies.push(hit.reference());
                continue;
            }
            hit.signals.repeat = self.repeats.next_factor(&candidate);
            distinct.push((candidate, hit));
        }
        order_frames(&mut distinct, self.query.leading_frames);
        sort_by_score(&mut distinct);
        self.hits.extend(distinct.into_iter().map(|(_, hit)| hit));
    }

    fn read_all(&self, candidates: &[RankCandidate]) -> Vec<tantivy::Result<ReadOutcome>> {
        let tasks: Vec<_> = candidates.chunks(CANDIDATES_PER_TASK).collect();
        let outcomes = parallel::map(&tasks, |candidates| {
            let mut finder = TermFinder::new(self.query, self.shares);
            let mut reader = LiveReader::new(self.documents, self.index);
            let read = |&candidate| self.read(candidate, &mut reader, &mut finder);
            candidates.iter().map(read).collect::<Vec<_>>()
        });
        outcomes.into_iter().flatten().collect()
    }

    /// Gives a candidate its live text and all its signals.
    fn read(
        &self,
        candidate: RankCandidate,
        reader: &mut LiveReader,
        finder: &mut TermFinder,
    ) -> tantivy::Result<ReadOutcome> {
        let snapshot = &self.index.snapshot;
        let mut record = snapshot.records()[candidate.file].clone();
        let mut passage = snapshot.passage(candidate.address)?;
        let mut text = reader.text(&record, &mut passage);
        if text.is_none() && self.on_change == OnChange::Follow {
            text = live::follow(self.documents, &mut record, &mut passage);
        }
        let Some(text) = text else {
            return Ok(ReadOutcome::Changed(record.path));
        };
        if let Some(needle) = self.needle {
            let mut searched = vec![text.as_str()];
            if self.within == Within::Titles {
                searched = vec![&passage.title];
                if snapshot.first_passage(candidate.file) == candidate.address {
                    searched.push(paths::file_name(&record.path));
                    searched.extend(passage.document_title.as_deref());
                }
            }
            let mut searched = searched.into_iter();
            if !searched.any(|text| needle.is_in(text.as_bytes(), record.kind)) {
                return Ok(ReadOutcome::NoMatch);
            }
        }

        let mut signals = self.scores.signals(candidate.address);
        signals.role = signals.role.min(self.scores.role_factor(passage.role));
        if record.kind == Kind::Code && !passage.is_in_function {
            signals.not_function -= self.query.weights.not_function;
        }
        let reading = finder.read(&text, record.language);
        reading.add_signals(&mut signals, self.scores.best_own);

        let frame = self.scores.frame_at(candidate.address);
        let frame_line = frame.and_then(|(_, frame)| frame.line);
        let marks = marks::choose(&text, &passage, record.kind, &reading, frame_line);
        Ok(ReadOutcome::Hit(Box::new(Ranked {
            best_line: marks::line_around(&text, marks[0]),
            focus: marks[0],
            marks,
            frame: frame.map(|(place, _)| place),
            record,
            passage,
            text,
            signals,
            copies: Vec::new(),
        })))
    }
}

fn sort_by_score(block: &mut [(RankCandidate, Ranked)]) {
    for (candidate, hit) in block.iter_mut() {
        candidate.score = hit.signals.score();
        candidate.shared = hit.signals.shared_with_file();
    }
    block.sort_by_cached_key(|(candidate, _)| Reverse(candidate.merit()));
}

fn is_copy(hit: &Ranked, other: &Ranked) -> bool {
    other.text.trim_end() == hit.text.trim_end()
        && (hit.text.len() > COPY_BYTES || other.passage.trail == hit.passage.trail)
}

/// Raises the `frame` signal of the `count` innermost frames until they come first, in order.
fn order_frames(block: &mut [(RankCandidate, Ranked)], count: usize) {
    let hits = block.iter_mut().map(|(_, hit)| hit);
    let (mut leading, others): (Vec<_>, Vec<_>) =
        hits.partition(|hit| hit.frame.is_some_and(|place| place < count));
    let scores = others.iter().map(|hit| hit.signals.score());
    let mut to_beat = scores.fold(0.0, f32::max);
    leading.sort_by_key(|hit| hit.frame);
    for hit in leading.into_iter().rev() {
        hit.signals.frame += (to_beat * FRAME_STEP - hit.signals.score()).max(0.0);
        to_beat = hit.signals.score();
    }
}
