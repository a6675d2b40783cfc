//! Puts candidates in order, best first, without sorting more of them than are read.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::weights::Weights;
use crate::index::{Address, Snapshot};

/// Candidates are sorted this many at a time.
const BATCH: usize = 512;

#[derive(Clone, Copy)]
pub struct RankCandidate {
    pub score: f32,
    /// The part of the score that all its file's passages share.
    pub shared: f32,
    /// The position of its document in the snapshot's records.
    pub file: usize,
    pub address: Address,
    pub is_mounted: bool,
}

impl RankCandidate {
    /// A sort key, which is highest for the best. Ties go to the project's own text, then by path
    /// and by place, whatever the history of the index.
    pub fn merit(&self) -> u128 {
        // Scores are not negative, and such floats are in the order of their bits.
        let score = self.score.max(0.0).to_bits();
        let place =
            u64::from(self.is_mounted) << 63 | (self.file as u64) << 32 | u64::from(self.address);
        // One number sorts without branches, unlike a pair.
        u128::from(score) << u64::BITS | u128::from(!place)
    }
}

/// Counts each file's hits, for the `repeat` signal.
pub struct Repeats<'a> {
    snapshot: &'a Snapshot,
    weights: &'a Weights,
    counts: HashMap<usize, u32>,
}

impl<'a> Repeats<'a> {
    pub fn new(snapshot: &'a Snapshot, weights: &'a Weights) -> Self {
        Self {
            snapshot,
            weights,
            counts: HashMap::default(),
        }
    }

    /// Counts one more hit from the candidate's file, and returns what its score is multiplied by.
    ///
    /// That a file is on the subject is a good reason to show its best passage, but a poor one to
    /// show all the others. So what they share decays faster than what each has by itself.
    pub fn next_factor(&mut self, candidate: &RankCandidate) -> f32 {
        let count = self.counts.entry(candidate.file).or_default();
        let earlier = *count as f32;
        *count += 1;
        let weights = self.weights.of(self.snapshot.summary(candidate.file).kind);
        let decay = |rate: f32| 1.0 / (1.0 + earlier * rate);
        let shared = candidate.shared / candidate.score.max(f32::MIN_POSITIVE);
        (1.0 - shared + shared * decay(weights.repeat_shared)) * decay(weights.repeat)
    }
}

/// Yields candidates by their first-stage score, a file's later ones weighted by `repeat`.
pub struct BestFirst<'a> {
    unsorted: Vec<RankCandidate>,
    sorted: std::vec::IntoIter<RankCandidate>,
    repeats: Repeats<'a>,
}

impl<'a> BestFirst<'a> {
    pub fn new(unsorted: Vec<RankCandidate>, repeats: Repeats<'a>) -> Self {
        Self {
            unsorted,
            sorted: Vec::new().into_iter(),
            repeats,
        }
    }

    fn sort_next_batch(&mut self) {
        let rest = self.unsorted.len().saturating_sub(BATCH);
        if rest > 0 {
            self.unsorted
                .select_nth_unstable_by_key(rest, RankCandidate::merit);
        }
        let best_first = |candidate: &RankCandidate| Reverse(candidate.merit());
        let mut batch = self.unsorted.split_off(rest);
        batch.sort_unstable_by_key(best_first);
        for candidate in &mut batch {
            candidate.score *= self.repeats.next_factor(candidate);
        }
        batch.sort_unstable_by_key(best_first);
        self.sorted = batch.into_iter();
    }
}

impl Iterator for BestFirst<'_> {
    type Item = RankCandidate;

    fn next(&mut self) -> Option<RankCandidate> {
        if self.sorted.len() == 0 {
            self.sort_next_batch();
        }
        self.sorted.next()
    }
}
