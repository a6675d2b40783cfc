//! The steps that turn one sequence into another, by Myers's algorithm.
//!
//! `similar` is generic, and a copy of it for each type of item was a seventh of this crate's
//! machine code. So items are numbered first, and only numbers are compared.

use std::hash::Hash;
use std::time::Instant;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

/// Past the deadline the steps are still correct, but no longer the fewest.
pub fn steps<T: Eq + Hash>(old: &[T], new: &[T], deadline: Option<Instant>) -> Vec<DiffOp> {
    let mut numbers: HashMap<&T, usize> = HashMap::default();
    let mut numbered = Vec::with_capacity(old.len() + new.len());
    for item in old.iter().chain(new) {
        let next = numbers.len();
        numbered.push(*numbers.entry(item).or_insert(next));
    }
    let (old, new) = numbered.split_at(old.len());
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}
