//! The scores of the passages that a query has found so far.
//!
//! An array with a place for every passage is simpler, but on millions of them nearly every access
//! misses the processor's cache. So scores lie side by side, and a bit for each passage tells
//! quickly whether it has one.

use foldhash::HashMap;

use crate::index::{Address, Snapshot};

/// A set of the query's 32 heaviest terms, one bit each. Coverage is judged on those.
pub type TermSet = u32;

#[derive(Clone, Copy, Default)]
pub struct PassageScore {
    pub address: Address,
    /// The position of its document in the snapshot's records.
    pub file: u32,
    /// The sum of its own signals.
    pub own: f32,
    pub terms: TermSet,
}

pub struct ScoreTable<'a> {
    snapshot: &'a Snapshot,
    scores: Vec<PassageScore>,
    positions: HashMap<Address, u32>,
    bits: Vec<u64>,
}

impl<'a> ScoreTable<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            scores: Vec::new(),
            positions: HashMap::default(),
            bits: vec![0; snapshot.addresses().div_ceil(u64::BITS as usize)],
        }
    }

    /// In the order in which they were found.
    pub fn all(&self) -> &[PassageScore] {
        &self.scores
    }

    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        self.bits[(address / u64::BITS) as usize] >> (address % u64::BITS) & 1 == 1
    }

    /// A passage that was not found has a score of 0.
    pub fn get(&self, address: Address) -> PassageScore {
        match self.positions.get(&address) {
            Some(&position) => self.scores[position as usize],
            None => empty_score(self.snapshot, address),
        }
    }

    /// A passage's score. From now on it counts as found.
    pub fn entry(&mut self, address: Address) -> &mut PassageScore {
        let position = *self.positions.entry(address).or_insert_with(|| {
            self.bits[(address / u64::BITS) as usize] |= 1 << (address % u64::BITS);
            self.scores.push(empty_score(self.snapshot, address));
            self.scores.len() as u32 - 1
        });
        &mut self.scores[position as usize]
    }
}

fn empty_score(snapshot: &Snapshot, address: Address) -> PassageScore {
    PassageScore {
        address,
        file: snapshot.owner(address).unwrap_or_default() as u32,
        ..PassageScore::default()
    }
}
