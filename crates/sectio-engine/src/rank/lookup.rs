//! Reads the postings of one term of the query from one field of the index.
//!
//! A lookup changes no score, so several can run at once.

use super::bm25::tf;
use super::query::{QueryTerm, TermShape};
use super::score_table::TermSet;
use crate::base::parallel;
use crate::index::{Address, AddressSet, Field, Snapshot};

/// The usual number of terms in a title or a file name.
const SHORT_FIELD_TERMS: f32 = 4.0;
const SHORTEST_ABBREVIATION: usize = 3;
const LONGEST_ABBREVIATION: usize = 16;

/// In a smaller index, a query's lookups are done before another thread has woken.
const PASSAGES_WORTH_THREADS: usize = 50_000;

/// Maps over lookups in an index, on several threads if it is large.
pub fn map<T: Sync, R: Send>(
    snapshot: &Snapshot,
    items: &[T],
    look_up: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    if snapshot.passages < PASSAGES_WORTH_THREADS {
        return items.iter().map(look_up).collect();
    }
    parallel::map(items, look_up)
}

/// One term of the query as it is being scored.
#[derive(Clone, Copy)]
pub struct ScoredTerm<'a> {
    pub term: &'a QueryTerm,
    pub share: f32,
    pub bit: TermSet,
    /// How many passages have it in their text.
    pub frequency: usize,
}

/// Where a term can be found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    Title,
    FileName,
    Text,
    Trail,
    LinkTarget,
    Folder,
    /// File names cut words short: `auth`, `config`.
    Abbreviation,
}

impl Evidence {
    pub const ALL: [Self; 7] = [
        Self::Title,
        Self::FileName,
        Self::Text,
        Self::Trail,
        Self::LinkTarget,
        Self::Folder,
        Self::Abbreviation,
    ];

    /// What is said of a file is on its first passage, and counts for all of them.
    pub fn describes_file(self) -> bool {
        matches!(self, Self::FileName | Self::Folder | Self::Abbreviation)
    }

    fn field(self) -> Field {
        match self {
            Self::Title => Field::Title,
            Self::FileName | Self::Abbreviation => Field::FileName,
            Self::Text => Field::Body,
            Self::Trail => Field::Trail,
            Self::LinkTarget => Field::Targets,
            Self::Folder => Field::Folders,
        }
    }
}

/// One passage that has a term.
pub struct Posting {
    pub address: Address,
    pub frequency: u32,
    /// The position of its file in the snapshot's records.
    pub file: u32,
    pub tf: f32,
}

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub scored: ScoredTerm<'a>,
    pub evidence: Evidence,
}

impl Lookup<'_> {
    /// Whether it could find anything.
    pub fn is_worthwhile(&self) -> bool {
        match (self.evidence, self.scored.term.shape) {
            (Evidence::Abbreviation, shape) => shape == TermShape::Word,
            // Most pairs of words are never run together in a text, and then not in its titles.
            (evidence, TermShape::Compound) => {
                self.scored.frequency > 0 || evidence.describes_file()
            }
            _ => true,
        }
    }

    /// Its postings, or only the `wanted` ones, those of one file together. `b` is BM25's.
    pub fn postings(
        &self,
        snapshot: &Snapshot,
        b: f32,
        wanted: Option<&AddressSet>,
    ) -> tantivy::Result<Vec<Posting>> {
        // A short field counts once however often it has the term, and more the less else it has.
        let (most_counted, usual_length) = match self.evidence {
            Evidence::Text => (u32::MAX, snapshot.terms as f32 / snapshot.passages as f32),
            _ => (1, SHORT_FIELD_TERMS),
        };
        let mut postings = Vec::new();
        if self.evidence == Evidence::Text && wanted.is_none() {
            postings.reserve_exact(self.scored.frequency);
        }
        let mut add = |address, frequency: u32, length: u32| {
            postings.push(Posting {
                address,
                frequency,
                file: snapshot.live_owner(address) as u32,
                tf: tf(frequency.min(most_counted), length as f32 / usual_length, b),
            });
        };
        for form in self.forms() {
            snapshot.postings_among(self.evidence.field(), form, wanted, &mut add)?;
        }
        Ok(postings)
    }

    fn forms(&self) -> Vec<&str> {
        let term = self.scored.term;
        let stems: Vec<_> = term.stems.iter().map(String::as_str).collect();
        if self.evidence != Evidence::Abbreviation {
            return stems;
        }
        (SHORTEST_ABBREVIATION..term.folded.len())
            .filter_map(|end| term.folded.get(..end))
            .take(LONGEST_ABBREVIATION - SHORTEST_ABBREVIATION + 1)
            .filter(|prefix| !stems.contains(prefix))
            .collect()
    }
}
