//! The steps that turn one sequence into another, by Myers's algorithm.
//!
//! `similar` is generic, and a copy of it for each type of item was a seventh of this crate's
//! machine code. So items are numbered first, and only numbers are compared.

use std::hash::Hash;
use std::iter::repeat_n;
use std::time::Instant;

use foldhash::HashMap;
use sectio_parse::Span;
use similar::{Algorithm, DiffOp};

/// How many items are compared on either side of those that differ, for a hunk to slide over.
pub const MARGIN: usize = 100;
/// The number of every item beyond the margins, which is the same on both sides.
const SHARED: usize = usize::MAX;

/// Past the deadline the steps are still correct, but no longer the fewest.
pub fn steps<T: Eq + Hash>(old: &[T], new: &[T], deadline: Option<Instant>) -> Vec<DiffOp> {
    let (prefix, suffix) = shared_ends(old, new);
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

/// How many items two sequences share at their start, and how many of the others at their end.
pub fn shared_ends<T: Eq>(old: &[T], new: &[T]) -> (usize, usize) {
    let is_same = |(a, b): &(&T, &T)| a == b;
    let prefix = old.iter().zip(new).take_while(is_same).count();
    let from_the_end = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
    (prefix, from_the_end.take_while(is_same).count())
}

/// The whole lines of each text from the first that differs to the last, with `margin` more on
/// either side. It splits no text into lines, so a small edit of a large one costs little.
pub fn differing_lines(old: &str, new: &str, margin: usize) -> (Span, Span) {
    let old = old.as_bytes();
    let (prefix, suffix) = shared_ends(old, new.as_bytes());
    let line_above = memchr::memrchr_iter(b'\n', &old[..prefix]).nth(margin);
    let start = line_above.map_or(0, |at| at + 1);
    let line_below = memchr::memchr_iter(b'\n', &old[old.len() - suffix..]).nth(margin);
    let after = line_below.map_or(0, |at| suffix - at - 1);
    (start..old.len() - after, start..new.len() - after)
}

#[cfg(test)]
mod tests {
    use similar::DiffTag;

    use super::*;

    #[test]
    fn the_lines_that_differ_are_whole_and_have_their_margin() {
        let cases = [
            ("a\nbé\nc\nd\n", "a\nbè\nc\nd\n", 0, "bé\n", "bè\n"),
            ("a\nb\nc\nd\n", "a\nb\nx\nd\n", 1, "b\nc\nd\n", "b\nx\nd\n"),
            ("a\na\n", "a\na\na", 0, "", "a"),
            ("a\nb\nc", "a b\nc", 0, "a\nb\n", "a b\n"),
        ];
        for (old, new, margin, in_old, in_new) in cases {
            let (old_span, new_span) = differing_lines(old, new, margin);
            assert_eq!((&old[old_span], &new[new_span]), (in_old, in_new));
        }
    }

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
