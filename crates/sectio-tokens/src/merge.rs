//! Byte-pair merging over the vocabulary table that the build script wrote.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::slot;

pub const LONGEST_TOKEN: usize = 128;

/// An open-addressed hash table of the tokens, whose slots point into `BYTES`.
static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));
static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytes"));

/// How many merged pieces a thread remembers.
const MAX_REMEMBERED: usize = 2048;

thread_local! {
    /// A reply is counted many times over while it is fitted to its budget.
    static REMEMBERED: RefCell<HashMap<Vec<u8>, usize>> = RefCell::default();
}

/// A token's place in the vocabulary, where a lower one merges first. `None` if it is no token.
fn rank(token: &[u8]) -> Option<u32> {
    if token.len() > LONGEST_TOKEN {
        return None;
    }
    let (slots, _) = SLOTS.as_chunks::<8>();
    let (mut index, tag) = slot::place(token);
    loop {
        let entry = u64::from_le_bytes(slots[index]);
        if entry == 0 {
            return None;
        }
        if entry >> slot::TAG_SHIFT == tag {
            let offset = (entry as u32 >> slot::OFFSET_SHIFT) as usize;
            if &BYTES[offset..offset + usize::from(entry as u8)] == token {
                return Some((entry >> slot::RANK_SHIFT) as u32 % slot::COUNT as u32);
            }
        }
        index = (index + 1) % slot::COUNT;
    }
}

/// The number of tokens in one piece.
pub fn count(piece: &[u8]) -> usize {
    if piece.len() == 1 || rank(piece).is_some() {
        return 1;
    }
    if piece.len() > LONGEST_TOKEN {
        return count_by_merging(piece);
    }
    REMEMBERED.with_borrow_mut(|remembered| {
        if let Some(&count) = remembered.get(piece) {
            return count;
        }
        if remembered.len() == MAX_REMEMBERED {
            remembered.clear();
        }
        let count = count_by_merging(piece);
        remembered.insert(piece.to_vec(), count);
        count
    })
}

/// The heap keeps an enormous piece from taking quadratic time.
fn count_by_merging(piece: &[u8]) -> usize {
    // The part that starts at `i` ends at `ends[i]`, which is 0 once it has joined the part before.
    let mut ends: Vec<usize> = (1..=piece.len()).collect();
    let mut previous: Vec<Option<usize>> = (0..piece.len()).map(|i| i.checked_sub(1)).collect();
    let pair = |start: usize, end: usize| Some(Reverse((rank(&piece[start..end])?, start, end)));
    let mut pairs: BinaryHeap<_> = (2..=piece.len())
        .filter_map(|end| pair(end - 2, end))
        .collect();
    let mut parts = piece.len();
    while let Some(Reverse((_, start, end))) = pairs.pop() {
        let middle = ends[start];
        // One half of this pair has merged with something else since it was queued.
        if middle == 0 || ends.get(middle) != Some(&end) {
            continue;
        }
        ends[start] = end;
        ends[middle] = 0;
        parts -= 1;
        pairs.extend(previous[start].and_then(|before| pair(before, end)));
        if let Some(&after) = ends.get(end) {
            previous[end] = Some(start);
            pairs.extend(pair(start, after));
        }
    }
    parts
}
