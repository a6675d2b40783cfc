//! The first stage: scores every passage that has a term of the query, from the index alone.

use foldhash::HashMap;

use super::Signals;
use super::bm25::{BestTfs, idf};
use super::locations::{self, FramePassage};
use super::lookup::{self, Admission, Evidence, Lookup, Posting, Postings, ScoredTerm};
use super::order::RankCandidate;
use super::query::{Query, TermShape};
use super::score_table::{PassageScore, ScoreTable, TermSet};
use crate::index::{Address, Field, Role, Snapshot};

/// The most lookups whose postings are held at once.
const LOOKUPS_PER_BATCH: usize = 256;
/// A name weighs as much of the query as this many of the rarest terms would.
const TERMS_PER_NAME: f32 = 2.0;
/// How many of the passages nearest in meaning get the `meaning` signal.
const NEAREST_IN_MEANING: usize = 50;

/// Once a query's rarer terms have found this many passages, commoner ones only add to those. A
/// pasted text has many rare words that are beside its point, so it gets more.
pub fn most_for(query: &Query) -> usize {
    if query.is_long { 30_000 } else { 10_000 }
}

/// What of a passage a query is matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Everything,
    /// Its heading or name, and for a document's first passage its title and file name.
    Titles,
}

/// The part of [`PassageScore::own`] that is not from terms. Few passages have any.
#[derive(Clone, Copy, Default)]
struct RareScores {
    definition: f32,
    member: f32,
    meaning: f32,
}

/// The signals that all passages of a file share.
#[derive(Clone, Copy, Default)]
struct FileScore {
    text: f32,
    path: f32,
    mention: f32,
    support: f32,
    /// The terms that its path has.
    terms: TermSet,
}

/// How much each term of a query matters in one snapshot.
pub struct TermShares {
    /// For each term: its weight times its idf, as a share of the query's total.
    pub shares: Vec<f32>,
    /// For each term: how many passages have it.
    frequencies: Vec<usize>,
    total: f32,
}

impl TermShares {
    pub fn new(snapshot: &Snapshot, query: &Query) -> tantivy::Result<Self> {
        let frequencies = lookup::map(snapshot, &query.terms, |term| {
            snapshot.frequency_of_any(Field::Body, &term.stems)
        });
        let frequencies = frequencies
            .into_iter()
            .collect::<tantivy::Result<Vec<_>>>()?;
        let idf_of = |term: usize| idf(frequencies[term], snapshot.passages);
        let mut weights = Vec::new();
        let mut total = 0.0;
        for (index, term) in query.terms.iter().enumerate() {
            if term.shape == TermShape::Compound {
                // Two words run together are rare as a spelling, but mean no more than the two.
                let of_parts = term.parts.iter().map(|&part| idf_of(part)).sum();
                weights.push(query.weight_of(term) * idf_of(index).min(of_parts));
                continue;
            }
            weights.push(query.weight_of(term) * idf_of(index));
            if frequencies[index] > 0 {
                total += weights[index];
            }
        }
        if total == 0.0 {
            total = idf(0, snapshot.passages);
        }
        Ok(Self {
            shares: weights.iter().map(|weight| weight / total).collect(),
            frequencies,
            total,
        })
    }

    /// No more passages than this have any of the terms in their text.
    fn most_passages(&self) -> usize {
        self.frequencies.iter().sum()
    }
}

/// The first-stage score of every candidate.
pub struct Scores<'a> {
    snapshot: &'a Snapshot,
    query: &'a Query,
    max_candidates: usize,
    pub table: ScoreTable<'a>,
    rare: HashMap<Address, RareScores>,
    /// By position in the snapshot's records.
    files: Vec<FileScore>,
    /// The share of the term that each bit of a [`TermSet`] stands for.
    shares_by_bit: Vec<f32>,
    /// Innermost first.
    frames: Vec<FramePassage>,
    /// The highest score that any passage has by itself. The longer the query, the less of it any
    /// passage has, so signals that do not come from terms are scaled by this.
    pub best_own: f32,
}

impl<'a> Scores<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        query: &'a Query,
        shares: &TermShares,
        within: Within,
        max_candidates: usize,
    ) -> tantivy::Result<Self> {
        let capacity = most_for(query).min(shares.most_passages());
        let mut scores = Self {
            snapshot,
            query,
            max_candidates,
            table: ScoreTable::new(snapshot, capacity),
            rare: HashMap::default(),
            files: vec![FileScore::default(); snapshot.records().len()],
            shares_by_bit: Vec::new(),
            frames: Vec::new(),
            best_own: f32::MIN_POSITIVE,
        };
        scores.add_definitions(shares.total)?;
        let bits = scores.assign_bits(&shares.shares);
        let mut terms = Vec::new();
        for (index, term) in query.terms.iter().enumerate() {
            terms.push(ScoredTerm {
                term,
                share: shares.shares[index],
                bit: bits[index],
                frequency: shares.frequencies[index],
            });
        }
        terms.sort_by_key(|scored| scored.frequency);
        let lookups = lookups_of(&terms, within);
        let mut remaining = lookups.as_slice();
        while !remaining.is_empty() {
            let (batch, rest) = remaining.split_at(scores.batch_length(remaining));
            scores.add_batch(batch)?;
            remaining = rest;
        }
        for passage in scores.table.all() {
            scores.best_own = scores.best_own.max(passage.own);
        }
        scores.add_support();
        if within == Within::Everything {
            scores.add_locations()?;
        }
        Ok(scores)
    }

    /// Each term's bit in a [`TermSet`], or 0 for the lighter terms of a long query.
    fn assign_bits(&mut self, shares: &[f32]) -> Vec<TermSet> {
        let mut heaviest_first: Vec<_> = (0..shares.len()).collect();
        heaviest_first.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let mut bits = vec![0; shares.len()];
        for (index, bit) in heaviest_first.into_iter().zip(0..TermSet::BITS) {
            bits[index] = 1 << bit;
            self.shares_by_bit.push(shares[index]);
        }
        bits
    }

    /// Makes the passage a candidate, even with a score of 0.
    fn add_own(&mut self, address: Address, score: f32, bit: TermSet) -> &mut PassageScore {
        let passage = self.table.entry(address);
        passage.own += score.max(f32::MIN_POSITIVE);
        passage.terms |= bit;
        passage
    }

    /// How many more passages can become candidates by their text.
    fn room(&self) -> usize {
        self.max_candidates.saturating_sub(self.table.all().len())
    }

    /// How many of the first lookups to make together. A batch ends where the room may run out,
    /// since later ones need only the postings of candidates, which are far cheaper.
    fn batch_length(&self, lookups: &[Lookup]) -> usize {
        let room = self.room();
        let mut found = 0;
        for (position, lookup) in lookups.iter().take(LOOKUPS_PER_BATCH).enumerate() {
            if room == 0 || lookup.evidence != Evidence::Text {
                continue;
            }
            found += lookup.scored.frequency;
            // The lookup that overflows goes alone, since it must know which are candidates by then.
            if found > room {
                return position.max(1);
            }
        }
        lookups.len().min(LOOKUPS_PER_BATCH)
    }

    fn add_batch(&mut self, lookups: &[Lookup]) -> tantivy::Result<()> {
        let admission = Admission {
            candidates: self.table.found(),
            room: self.room(),
        };
        let mut tasks = Vec::new();
        for lookup in lookups {
            tasks.extend(lookup.shards().map(|shard| (lookup, shard)));
        }
        let found = lookup::map(self.snapshot, &tasks, |(lookup, shard)| {
            lookup.postings(self.snapshot, *shard, self.query.weights.b, admission)
        });
        let mut found = found.into_iter();
        for &lookup in lookups {
            let shards = found.by_ref().take(lookup.shards().count());
            let shards = shards.collect::<tantivy::Result<Vec<_>>>()?;
            if lookup.evidence == Evidence::Text {
                self.add_text(lookup, &shards);
                continue;
            }
            // An earlier lookup of this batch may have taken the last of the room.
            let admits_all = self.room() > 0 || lookup.evidence.describes_file();
            for posting in shards.iter().flat_map(|shard| &shard.passages) {
                if admits_all || self.table.found().contains(posting.address) {
                    self.add_posting(lookup, posting);
                }
            }
        }
        Ok(())
    }

    fn add_posting(&mut self, lookup: Lookup, posting: &Posting) {
        let bit = lookup.scored.bit;
        let weights = &self.query.weights;
        let file = posting.file as usize;
        let by_kind = weights.of(self.snapshot.summary(file).kind);
        let unit = lookup.scored.share * posting.tf;
        match lookup.evidence {
            Evidence::Text => {
                self.add_own(posting.address, unit, bit);
            }
            Evidence::Title => {
                let score = by_kind.title * unit;
                self.add_own(posting.address, score, bit).title += score;
            }
            Evidence::Trail => {
                let score = by_kind.trail * unit;
                self.add_own(posting.address, score, bit).trail += score;
            }
            Evidence::FileName => self.add_to_path(posting, by_kind.file_name * unit, bit),
            Evidence::Folder => self.add_to_path(posting, weights.folders * unit, bit),
            Evidence::Abbreviation => {
                self.files[file].path += weights.abbreviation * by_kind.file_name * unit;
            }
            Evidence::LinkTarget => {
                self.add_own(posting.address, 0.0, bit);
            }
        }
    }

    /// Scores the files that have a term in their text, and of their passages the candidates and
    /// the best others that there is room for.
    fn add_text(&mut self, lookup: Lookup, shards: &[Postings]) {
        for &(file, tf) in shards.iter().flat_map(|shard| &shard.files) {
            self.files[file as usize].text += lookup.scored.share * tf;
        }
        let postings = shards.iter().flat_map(|shard| &shard.passages);
        let room = self.room();
        let mut best = BestTfs::if_needed(room, lookup.scored.frequency);
        if let Some(best) = &mut best {
            for posting in postings.clone() {
                best.add(posting.tf);
            }
        }
        for posting in postings {
            let is_admitted = room > 0 && best.as_ref().is_none_or(|best| best.has(posting.tf));
            if is_admitted || self.table.found().contains(posting.address) {
                self.add_posting(lookup, posting);
            }
        }
    }

    fn add_to_path(&mut self, first_passage: &Posting, score: f32, bit: TermSet) {
        let file = &mut self.files[first_passage.file as usize];
        file.path += score;
        file.terms |= bit;
        self.add_own(first_passage.address, 0.0, bit);
    }

    /// Half of a name's weight is for it in any case and style, and half for it as typed.
    fn add_definitions(&mut self, query_total: f32) -> tantivy::Result<()> {
        let highest_idf = idf(1, self.snapshot.passages);
        let share = if self.query.is_one_name {
            1.0
        } else {
            (TERMS_PER_NAME * highest_idf / query_total).min(1.0)
        };
        let names: Vec<_> = self.query.names().collect();
        let snapshot = self.snapshot;
        let definitions = lookup::map(snapshot, &names, |(name, _)| {
            lookup::definitions(snapshot, name)
        });
        for ((name, weight), definitions) in names.into_iter().zip(definitions) {
            for found in definitions? {
                let relative_idf = idf(found.len(), self.snapshot.passages) / highest_idf;
                let score = weight * share * relative_idf / 2.0;
                for address in found {
                    self.add_own(address, score, 0);
                    let rare = self.rare.entry(address).or_default();
                    if name.contains('.') {
                        rare.member += score;
                    } else {
                        rare.definition += score;
                    }
                }
            }
        }
        Ok(())
    }

    /// Credits each file for its passages. Cubing lets only those near the best count.
    fn add_support(&mut self) {
        for passage in self.table.all() {
            let file = passage.file as usize;
            let relative = passage.own / self.best_own;
            // The floor keeps the cube out of the subnormal floats, which are slow.
            self.files[file].support += relative.max(1e-6).powi(3);
        }
        for file in self.files.iter_mut().filter(|file| file.support > 0.0) {
            file.support = self.best_own * file.support.ln_1p();
        }
    }

    /// The files and frames that the query spells out.
    fn add_locations(&mut self) -> tantivy::Result<()> {
        let mentioned = locations::mentioned_files(&self.query.text, self.snapshot);
        // A query that names many files says less about each.
        let each = self.best_own / (mentioned.len() as f32).sqrt();
        for file in mentioned {
            self.files[file].mention = self.query.weights.mention * each;
        }
        self.frames = locations::follow_frames(&self.query.frames, self.snapshot)?;
        for frame in self.frames.clone() {
            self.add_own(frame.address, 0.0, 0);
        }
        Ok(())
    }

    /// Makes candidates of the passages nearest in meaning, even those with no word of the query.
    ///
    /// Models differ in how they spread their cosines, so the nearest passage gets the whole weight
    /// and the first one left out none.
    pub fn add_meaning(&mut self, mut cosines: Vec<(Address, f32)>) {
        let nearest_first = |a: &(Address, f32), b: &(Address, f32)| b.1.total_cmp(&a.1);
        if cosines.len() > NEAREST_IN_MEANING {
            cosines.select_nth_unstable_by(NEAREST_IN_MEANING, nearest_first);
            cosines.truncate(NEAREST_IN_MEANING + 1);
        }
        cosines.sort_by(nearest_first);
        let (Some(&(_, highest)), Some(&(_, lowest))) = (cosines.first(), cosines.last()) else {
            return;
        };
        for (address, cosine) in cosines {
            if cosine > lowest {
                let record = self.snapshot.summary(self.snapshot.live_owner(address));
                let weight = self.query.weights.of(record.kind).meaning;
                let score = weight * (cosine - lowest) / (highest - lowest);
                self.add_own(address, score, 0);
                self.rare.entry(address).or_default().meaning = score;
            }
        }
    }

    /// A passage with its score so far.
    pub fn candidate(&self, passage: PassageScore) -> RankCandidate {
        let address = passage.address;
        let file = passage.file as usize;
        let signals = self.rough_signals(passage);
        let frame = self.frame_at(address);
        let score = if frame.is_some_and(|(place, _)| place < self.query.leading_frames) {
            f32::INFINITY
        } else {
            signals.score()
        };
        RankCandidate {
            score,
            shared: signals.shared_with_file(),
            file,
            address,
            is_mounted: self.snapshot.summary(file).is_mounted,
        }
    }

    /// The frame that points into a passage, and its place among them: 0 for the innermost.
    pub fn frame_at(&self, address: Address) -> Option<(usize, FramePassage)> {
        let mut frames = self.frames.iter().copied().enumerate();
        frames.find(|(_, frame)| frame.address == address)
    }

    pub fn role_factor(&self, role: Role) -> f32 {
        if role == Role::Main {
            1.0
        } else if self.query.roles.contains(&role) {
            1.0 - self.query.weights.minor_asked_for
        } else {
            1.0 - self.query.weights.minor
        }
    }

    /// The share of the query that is not among these terms.
    fn missing_share(&self, present: TermSet) -> f32 {
        let shares = self.shares_by_bit.iter().enumerate();
        let has = shares.filter(|(bit, _)| present >> bit & 1 == 1);
        let present_share: f32 = has.map(|(_, share)| share).sum();
        (1.0 - present_share).max(0.0)
    }

    /// Like [`Scores::signals`], but with all the passage's own under `text`, which is quicker and
    /// gives the same score.
    fn rough_signals(&self, passage: PassageScore) -> Signals {
        let weights = &self.query.weights;
        let record = self.snapshot.summary(passage.file as usize);
        let by_kind = weights.of(record.kind);
        let file = self.files[passage.file as usize];
        let mut signals = Signals {
            text: passage.own,
            file: file.text * weights.file,
            path: file.path,
            mention: file.mention,
            support: file.support * by_kind.support,
            coverage: 1.0,
            role: self.role_factor(record.role),
            not_function: 1.0,
            repeat: 1.0,
            ..Signals::default()
        };
        if by_kind.coverage > 0.0 {
            signals.coverage -= by_kind.coverage * self.missing_share(passage.terms | file.terms);
        }
        if let Some((place, _)) = self.frame_at(passage.address) {
            signals.frame = weights.frame * self.best_own / (place + 1) as f32;
        }
        signals
    }

    /// All the signals that the index alone can give.
    pub fn signals(&self, address: Address) -> Signals {
        let passage = self.table.get(address);
        let rough = self.rough_signals(passage);
        let rare = self.rare.get(&address).copied().unwrap_or_default();
        let from_others =
            passage.title + passage.trail + rare.definition + rare.member + rare.meaning;
        Signals {
            text: (rough.text - from_others).max(0.0),
            title: passage.title,
            trail: passage.trail,
            definition: rare.definition,
            member: rare.member,
            meaning: rare.meaning,
            ..rough
        }
    }
}

/// Where to look for each of the terms, in their order.
fn lookups_of<'a>(terms: &[ScoredTerm<'a>], within: Within) -> Vec<Lookup<'a>> {
    let kinds_of_evidence = match within {
        Within::Everything => &Evidence::ALL[..],
        Within::Titles => &[Evidence::Title, Evidence::FileName],
    };
    let mut lookups = Vec::new();
    for &scored in terms {
        for &evidence in kinds_of_evidence {
            lookups.push(Lookup { scored, evidence });
        }
    }
    lookups.retain(Lookup::is_worthwhile);
    lookups
}
