//! The two halves of BM25: how rare a term is, and how much a text has of it.
//!
//! Scoring is ours rather than tantivy's. Its scorer gives one number for a passage, and cannot sum
//! a term over a document's passages for the `file` and `support` signals, without which NDCG@10 on
//! code is lower by 0.010 and 0.037. It also counts deleted passages in its statistics, so the same
//! files would rank differently after different edits.

/// How soon more occurrences of a term stop counting.
const K1: f32 = 1.5;
/// What [`tf`] approaches.
const MAX_TF: f32 = K1 + 1.0;

/// The inverse document frequency of a term that `having` of `all` passages have.
pub fn idf(having: usize, all: usize) -> f32 {
    let lacking = all.saturating_sub(having);
    (1.0 + (lacking as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// The saturated term frequency, which is 1 for one occurrence in a text of average length.
#[inline]
pub fn tf(frequency: u32, relative_length: f32, b: f32) -> f32 {
    let frequency = frequency as f32;
    frequency * MAX_TF / (frequency + K1 * (1.0 - b + b * relative_length))
}

/// Tells the highest `count` of some tfs from the others, with a histogram. Near ties count too.
pub struct BestTfs {
    count: usize,
    buckets: Vec<u32>,
    /// The lowest bucket that is among the best, and how many tfs lie there and above.
    lowest: usize,
    reached: usize,
}

impl BestTfs {
    const BUCKETS: usize = 4096;

    /// `None` if there is no choice to make, with room for none of the postings or for all.
    pub fn if_needed(room: usize, postings: usize) -> Option<Self> {
        if (1..postings).contains(&room) {
            Some(Self::new(room))
        } else {
            None
        }
    }

    /// `count` is at least 1.
    fn new(count: usize) -> Self {
        Self {
            count,
            buckets: vec![0; Self::BUCKETS],
            lowest: 0,
            reached: 0,
        }
    }

    #[inline]
    fn bucket(tf: f32) -> usize {
        ((tf * (Self::BUCKETS as f32 / MAX_TF)) as usize).min(Self::BUCKETS - 1)
    }

    /// Returns whether it is among the best so far.
    #[inline]
    pub fn add(&mut self, tf: f32) -> bool {
        if !self.has(tf) {
            return false;
        }
        self.buckets[Self::bucket(tf)] += 1;
        self.reached += 1;
        while self.reached - self.buckets[self.lowest] as usize >= self.count {
            self.reached -= self.buckets[self.lowest] as usize;
            self.lowest += 1;
        }
        true
    }

    #[inline]
    pub fn has(&self, tf: f32) -> bool {
        Self::bucket(tf) >= self.lowest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_tfs_are_the_highest_in_whatever_order_they_come() {
        let mut tfs: Vec<f32> = (0..200).map(|step| step as f32 / 100.0).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut tfs);
        let mut best = BestTfs::new(30);
        tfs.retain(|&tf| best.add(tf));
        assert!(tfs.len() < 200);
        tfs.retain(|&tf| best.has(tf));
        assert_eq!(tfs.len(), 30);
        assert!(tfs.iter().all(|&tf| tf > 1.695));
    }
}
