//! Reads the postings of one term of the query from one field of the index.
//!
//! A lookup changes no score, so several can run at once.

use super::bm25::{BestTfs, tf};
use super::query::{QueryTerm, TermShape};
use super::score_table::TermSet;
use crate::base::parallel;
use crate::index::words::joined;
use crate::index::{Address, AddressSet, Field, Shard, Snapshot};

/// The usual number of terms in a title or a file name.
const SHORT_FIELD_TERMS: f32 = 4.0;
const SHORTEST_ABBREVIATION: usize = 3;
const LONGEST_ABBREVIATION: usize = 16;

/// In a smaller index, a query's lookups are done before another thread has woken.
const PASSAGES_WORTH_THREADS: usize = 50_000;

/// A term in this many passages is read in shards, of which each thread gets several.
const POSTINGS_WORTH_SHARDS: usize = 30_000;
const SHARDS_PER_THREAD: usize = 3;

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

/// The passages that define a name in any case and style, and those that do as it is typed.
pub fn definitions(snapshot: &Snapshot, name: &str) -> tantivy::Result<[Vec<Address>; 2]> {
    let mut in_any_style = Vec::new();
    let mut as_typed = Vec::new();
    snapshot.postings(Field::Name, &joined(name), |address, _, _| {
        in_any_style.push(address)
    })?;
    if !in_any_style.is_empty() {
        snapshot.postings(Field::Name, &format!("={name}"), |address, _, _| {
            as_typed.push(address)
        })?;
    }
    Ok([in_any_style, as_typed])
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
    /// The position of its file in the snapshot's records.
    pub file: u32,
    pub tf: f32,
}

/// What a lookup found in one shard.
#[derive(Default)]
pub struct Postings {
    /// Those of one file are together.
    pub passages: Vec<Posting>,
    /// For a term in the text, each file's position and tf. They count passages left out above.
    pub files: Vec<(u32, f32)>,
}

/// Which passages a lookup may find.
#[derive(Clone, Copy)]
pub struct Admission<'a> {
    pub candidates: &'a AddressSet,
    /// How many others can become candidates by their text.
    pub room: usize,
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

    /// The shards to read it in, in order.
    pub fn shards(&self) -> impl Iterator<Item = Shard> + use<> {
        let mut count = 1;
        if self.evidence == Evidence::Text && self.scored.frequency >= POSTINGS_WORTH_SHARDS {
            count = parallel::threads() * SHARDS_PER_THREAD;
        }
        (0..count).map(move |number| Shard { number, count })
    }

    /// `b` is BM25's.
    pub fn postings(
        &self,
        snapshot: &Snapshot,
        shard: Shard,
        b: f32,
        admission: Admission,
    ) -> tantivy::Result<Postings> {
        let mut wanted = None;
        if admission.room == 0 && !self.evidence.describes_file() {
            wanted = Some(admission.candidates);
        }
        let field = self.evidence.field();
        let mut found = Postings::default();
        if self.evidence == Evidence::Text {
            let mut reader = TextReader::new(snapshot, b, admission, self.scored.frequency);
            for form in self.forms() {
                snapshot.postings_among(
                    field,
                    form,
                    shard,
                    wanted,
                    |address, frequency, length| {
                        reader.add(address, frequency, length);
                    },
                )?;
            }
            return Ok(reader.finish());
        }
        for form in self.forms() {
            // A short field counts once however often it has the term, and more the less else it has.
            snapshot.postings_among(field, form, shard, wanted, |address, _, length| {
                found.passages.push(Posting {
                    address,
                    file: snapshot.live_owner(address) as u32,
                    tf: tf(1, length as f32 / SHORT_FIELD_TERMS, b),
                });
            })?;
        }
        Ok(found)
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

/// Takes in the postings of a term in the text. A common word has millions, so it sums them by
/// file as they come, and keeps only those of candidates and those that may be among the best.
struct TextReader<'a> {
    snapshot: &'a Snapshot,
    b: f32,
    candidates: &'a AddressSet,
    /// `None` if every posting is kept.
    best: Option<BestTfs>,
    average_passage: f32,
    passages: Vec<Posting>,
    /// Each file's position, and how often it has the term.
    files: Vec<(u32, u32)>,
}

impl<'a> TextReader<'a> {
    /// `count` is that of the term's postings.
    fn new(snapshot: &'a Snapshot, b: f32, admission: Admission<'a>, count: usize) -> Self {
        Self {
            snapshot,
            b,
            candidates: admission.candidates,
            best: BestTfs::if_needed(admission.room, count),
            average_passage: snapshot.terms as f32 / snapshot.passages as f32,
            passages: Vec::new(),
            files: Vec::new(),
        }
    }

    #[inline]
    fn add(&mut self, address: Address, frequency: u32, length: u32) {
        let file = self.snapshot.live_owner(address) as u32;
        match self.files.last_mut() {
            Some((last, sum)) if *last == file => *sum += frequency,
            _ => self.files.push((file, frequency)),
        }
        let tf = tf(frequency, length as f32 / self.average_passage, self.b);
        if self.best.as_mut().is_none_or(|best| best.add(tf)) || self.candidates.contains(address) {
            self.passages.push(Posting { address, file, tf });
        }
    }

    fn finish(mut self) -> Postings {
        if let Some(best) = &self.best {
            self.passages
                .retain(|it| best.has(it.tf) || self.candidates.contains(it.address));
        }
        let average_file = self.snapshot.terms as f32 / self.snapshot.documents as f32;
        let with_tf = |(file, frequency): (u32, u32)| {
            let length = self.snapshot.summary(file as usize).terms as f32 / average_file;
            (file, tf(frequency, length, self.b))
        };
        Postings {
            files: self.files.into_iter().map(with_tf).collect(),
            passages: self.passages,
        }
    }
}
