//! The steps that turn one sequence into another, by Myers's algorithm.
//!
//! `similar` is generic, and a copy of it for each type of item was a seventh of this crate's
//! machine code. So items are numbered first, and only numbers are compared.

use std::hash::Hash;
use std::iter::repeat_n;
use std::time::Instant;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

/// How many items are compared on either side of those that differ, for a hunk to slide over.
const MARGIN: usize = 100;
/// The number of every item beyond the margins, which is the same on both sides.
const SHARED: usize = usize::MAX;

/// Past the deadline the steps are still correct, but no longer the fewest.
pub fn steps<T: Eq + Hash>(old: &[T], new: &[T], deadline: Option<Instant>) -> Vec<DiffOp> {
    let is_same = |(a, b): &(&T, &T)| a == b;
    let prefix = old.iter().zip(new).take_while(is_same).count();
    let from_the_end = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
    let suffix = from_the_end.take_while(is_same).count();
    let before = prefix.saturating_sub(MARGIN);
    let after = suffix.saturating_sub(MARGIN);

    let mut numbers: HashMap<&T, usize> = HashMap::default();
    let mut numbered = Vec::with_capacity(old.len() + new.len());
    for items in [old, new] {
        numbered.extend(repeat_n(SHARED, before));
        for item in &items[before..items.len() - after] {
            let next = numbers.len();
            numbered.push(*numbers.entry(item).or_insert(next));
        }
        numbered.extend(repeat_n(SHARED, after));
    }
    let (old, new) = numbered.split_at(old.len());
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}

#[cfg(test)]
mod tests {
    use similar::DiffTag;

    use super::*;

    #[test]
    fn the_steps_of_long_sequences_lead_from_one_to_the_other() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let variety = random.u8(1..5);
            let old: Vec<u8> = (0..5 * MARGIN).map(|_| random.u8(..variety)).collect();
            let mut new = old.clone();
            for _ in 0..random.usize(..3) {
                let at = random.usize(..new.len() - 3);
                let inserted = repeat_n(random.u8(..5), random.usize(..3));
                new.splice(at..at + random.usize(..3), inserted);
            }
            let mut rebuilt: Vec<u8> = Vec::new();
            for step in steps(&old, &new, None) {
                match step.tag() {
                    DiffTag::Equal => rebuilt.extend(&old[step.old_range()]),
                    _ => rebuilt.extend(&new[step.new_range()]),
                }
            }
            assert_eq!(rebuilt, new);
        }
    }
}
