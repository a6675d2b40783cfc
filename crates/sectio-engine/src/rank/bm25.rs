//! The two halves of BM25: how rare a term is, and how much a text has of it.
//!
//! Scoring is ours rather than tantivy's. Its scorer gives one number for a passage, and cannot sum
//! a term over a document's passages for the `file` and `support` signals, without which NDCG@10 on
//! code is lower by 0.010 and 0.037. It also counts deleted passages in its statistics, so the same
//! files would rank differently after different edits.

/// How soon more occurrences of a term stop counting.
const K1: f32 = 1.5;
/// What [`tf`] approaches.
pub const MAX_TF: f32 = K1 + 1.0;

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
