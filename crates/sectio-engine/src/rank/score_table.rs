//! The scores of the passages that a query has found so far.
//!
//! An array with a place for every passage is simpler, but on millions of them nearly every access
//! misses the processor's cache. So scores lie side by side, and a bit for each passage tells
//! quickly whether it has one.

use foldhash::{HashMap, HashMapExt};

use crate::index::{Address, AddressSet, Snapshot};

/// A set of the query's 32 heaviest terms, one bit each. Coverage is judged on those.
pub type TermSet = u32;

#[derive(Clone, Copy, Default)]
pub struct PassageScore {
    pub address: Address,
    /// The position of its document in the snapshot's records.
    pub file: u32,
    /// The sum of its own signals.
    pub own: f32,
    /// The parts of that from its title and its trail.
    pub title: f32,
    pub trail: f32,
    pub terms: TermSet,
}

pub struct ScoreTable<'a> {
    snapshot: &'a Snapshot,
    scores: Vec<PassageScore>,
    positions: HashMap<Address, u32>,
    found: AddressSet,
}

impl<'a> ScoreTable<'a> {
    /// It has room for `capacity` passages before it must grow.
    pub fn new(snapshot: &'a Snapshot, capacity: usize) -> Self {
        Self {
            snapshot,
            scores: Vec::with_capacity(capacity),
            positions: HashMap::with_capacity(capacity),
            found: AddressSet::of(snapshot),
        }
    }

    /// In the order in which they were found.
    pub fn all(&self) -> &[PassageScore] {
        &self.scores
    }

    /// The passages that have a score.
    pub fn found(&self) -> &AddressSet {
        &self.found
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
            self.found.insert(address);
            self.scores.push(empty_score(self.snapshot, address));
            self.scores.len() as u32 - 1
        });
        &mut self.scores[position as usize]
    }
}

fn empty_score(snapshot: &Snapshot, address: Address) -> PassageScore {
    PassageScore {
        address,
        file: snapshot.live_owner(address) as u32,
        ..PassageScore::default()
    }
}
