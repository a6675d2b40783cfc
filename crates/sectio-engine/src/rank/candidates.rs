//! The first stage: scores every passage that has a term of the query, from the postings alone.

use foldhash::HashMap;
use serde::Serialize;

use super::Weights;
use super::query::{Query, Shape, Term};
use crate::Kind;
use crate::index::{Address, Field, Record, Role, Snapshot};
use crate::words::joined;

/// The usual number of terms in a title or a file name.
const SHORT_FIELD_TERMS: f32 = 4.0;
const SHORTEST_ABBREVIATION: usize = 3;

/// A score by signal. The sum of the others is multiplied by `role` and `repeat`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Signals {
    pub text: f32,
    pub title: f32,
    pub trail: f32,
    pub definition: f32,
    pub file: f32,
    pub file_name: f32,
    pub support: f32,
    pub adjacent: f32,
    pub close: f32,
    pub exact: f32,
    pub phrase: f32,
    pub role: f32,
    pub repeat: f32,
}

impl Signals {
    /// How well it matches, wherever it comes in the list.
    pub fn strength(&self) -> f32 {
        let own = self.text + self.title + self.trail + self.definition;
        let live = self.adjacent + self.close + self.exact + self.phrase;
        (own + self.file + self.file_name + self.support + live) * self.role
    }

    pub fn score(&self) -> f32 {
        self.strength() * self.repeat
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Everything,
    Titles,
}

#[derive(Clone, Copy, Default)]
struct FileScore {
    text: f32,
    name: f32,
    support: f32,
}

pub struct Scores<'a> {
    snapshot: &'a Snapshot,
    query: &'a Query,
    weights: &'a Weights,
    /// For each term: its weight times its rarity, as a share of the query's total.
    pub shares: Vec<f32>,
    /// By address, the sum of a passage's own signals. Zero means that it has no term.
    own: Vec<f32>,
    /// The part of that which is not from the text: title, trail and definition.
    titles: HashMap<Address, [f32; 3]>,
    files: Vec<FileScore>,
    pub matched: Vec<Address>,
}

fn rarity(having: usize, all: usize) -> f32 {
    (1.0 + (all.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// BM25's curve, which is 1 for one occurrence in a text of the usual length.
fn saturate(frequency: u32, relative_length: f32, saturation: f32, length: f32) -> f32 {
    frequency as f32 * (saturation + 1.0)
        / (frequency as f32 + saturation * (1.0 - length + length * relative_length))
}

impl<'a> Scores<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        query: &'a Query,
        weights: &'a Weights,
        within: Within,
    ) -> tantivy::Result<Self> {
        let mut scores = Self {
            snapshot,
            query,
            weights,
            shares: Vec::new(),
            own: vec![0.0; snapshot.addresses()],
            titles: HashMap::default(),
            files: vec![FileScore::default(); snapshot.records().len()],
            matched: Vec::new(),
        };
        let mut postings = Vec::new();
        for term in &query.terms {
            let mut found = Vec::new();
            for stem in &term.stems {
                snapshot.postings(Field::Body, stem, |address, frequency, length| {
                    found.push((address, frequency, length))
                })?;
            }
            scores.shares.push(term.weight * rarity(found.len(), snapshot.passages));
            postings.push(found);
        }
        let counted = query.terms.iter().zip(&postings).zip(&scores.shares);
        let counted = counted.filter(|((term, found), _)| term.shape != Shape::Compound && !found.is_empty());
        let total = counted.map(|(_, share)| share).sum::<f32>();
        let total = if total > 0.0 { total } else { rarity(0, snapshot.passages) };
        scores.shares.iter_mut().for_each(|share| *share /= total);

        for (index, (term, found)) in query.terms.iter().zip(postings).enumerate() {
            let share = scores.shares[index];
            scores.add_titles(term, share, within)?;
            if within == Within::Everything {
                scores.add_text(&found, share);
                scores.add_file_names(term, share)?;
            }
        }
        scores.add_definitions()?;
        scores.add_support();
        Ok(scores)
    }

    fn add_own(&mut self, address: Address, score: f32) {
        let own = &mut self.own[address as usize];
        if *own == 0.0 {
            self.matched.push(address);
        }
        *own += score.max(f32::MIN_POSITIVE);
    }

    fn owner(&self, address: Address) -> (usize, &'a Record) {
        let file = self.snapshot.owner(address).unwrap_or_default();
        (file, &self.snapshot.records()[file])
    }

    fn add_text(&mut self, found: &[(Address, u32, u32)], share: f32) {
        let (snapshot, weights) = (self.snapshot, self.weights);
        let (usual, usual_file) = (
            snapshot.terms as f32 / snapshot.passages as f32,
            snapshot.terms as f32 / snapshot.documents as f32,
        );
        for run in found.chunk_by(|a, b| snapshot.owner(a.0) == snapshot.owner(b.0)) {
            let (file, record) = self.owner(run[0].0);
            let b = if record.kind == Kind::Code { weights.code_length } else { weights.length };
            for &(address, frequency, length) in run {
                self.add_own(
                    address,
                    share * saturate(frequency, length as f32 / usual, weights.saturation, b),
                );
            }
            let frequency = run.iter().map(|posting| posting.1).sum();
            let relative_length = record.terms as f32 / usual_file;
            self.files[file].text +=
                share * saturate(frequency, relative_length, weights.file_saturation, weights.file_length);
        }
    }

    /// A short field counts once however often it has the term, and more the less else it has.
    fn short_postings(&self, field: Field, stems: &[String]) -> tantivy::Result<Vec<(Address, f32)>> {
        let (mut found, weights) = (Vec::new(), self.weights);
        for stem in stems {
            self.snapshot.postings(field, stem, |address, _, length| {
                found.push((
                    address,
                    saturate(1, length as f32 / SHORT_FIELD_TERMS, weights.saturation, weights.short_length),
                ));
            })?;
        }
        Ok(found)
    }

    fn add_titled(&mut self, address: Address, signal: usize, score: f32) {
        self.add_own(address, score);
        self.titles.entry(address).or_default()[signal] += score;
    }

    fn add_titles(&mut self, term: &Term, share: f32, within: Within) -> tantivy::Result<()> {
        for (address, fit) in self.short_postings(Field::Title, &term.stems)? {
            let weight = if self.owner(address).1.kind == Kind::Code {
                self.weights.code_title
            } else {
                self.weights.title
            };
            self.add_titled(address, 0, weight * share * fit);
        }
        if within == Within::Everything {
            for (address, fit) in self.short_postings(Field::Trail, &term.stems)? {
                self.add_titled(address, 1, self.weights.trail * share * fit);
            }
        }
        Ok(())
    }

    fn add_file_names(&mut self, term: &Term, share: f32) -> tantivy::Result<()> {
        let weights = self.weights;
        // Names cut words short: `auth`, `config`.
        let ends = (SHORTEST_ABBREVIATION..term.folded.len()).filter(|_| term.shape == Shape::Word);
        let starts = ends.filter_map(|end| term.folded.get(..end)).map(str::to_owned);
        let starts: Vec<_> = starts.filter(|start| !term.stems.contains(start)).collect();
        let lookups = [
            (Field::FileName, &term.stems, 1.0),
            (Field::FileName, &starts, weights.abbreviation),
            (Field::Folders, &term.stems, weights.folders),
            (Field::FileTitle, &term.stems, weights.file_title),
        ];
        for (field, stems, mut weight) in lookups {
            for (address, fit) in self.short_postings(field, stems)? {
                let (file, record) = self.owner(address);
                let base = weight;
                if field == Field::FileName {
                    weight *=
                        if record.kind == Kind::Code { weights.code_file_name } else { weights.file_name };
                }
                self.files[file].name += weight * share * fit;
                weight = base;
                if std::ptr::eq(stems, &term.stems) {
                    self.add_own(address, 0.0);
                }
            }
        }
        Ok(())
    }

    /// Half the weight is for the name in any case and style, half for the name as typed.
    fn add_definitions(&mut self) -> tantivy::Result<()> {
        for symbol in &self.query.symbols {
            for name in [joined(&symbol.typed), format!("={}", symbol.typed)] {
                let mut found = Vec::new();
                self.snapshot.postings(Field::Name, &name, |address, _, _| found.push(address))?;
                let rare = rarity(found.len(), self.snapshot.passages) / rarity(1, self.snapshot.passages);
                for address in found {
                    self.add_titled(address, 2, symbol.weight * rare / 2.0);
                }
            }
        }
        Ok(())
    }

    /// Several good passages lift their file.
    fn add_support(&mut self) {
        let best =
            self.matched.iter().map(|&address| self.own[address as usize]).fold(f32::MIN_POSITIVE, f32::max);
        for &address in &self.matched {
            let file = self.snapshot.owner(address).unwrap_or_default();
            self.files[file].support += (self.own[address as usize] / best).powi(3);
        }
        for file in self.files.iter_mut().filter(|file| file.support > 0.0) {
            file.support = best * file.support.ln_1p();
        }
    }

    pub fn role_factor(&self, role: Role) -> f32 {
        if role == Role::Main || self.query.roles.contains(&role) { 1.0 } else { self.weights.minor }
    }

    /// With the passage's own signals all under `text`, which is quicker and sums the same.
    pub fn rough(&self, address: Address) -> Signals {
        let (file, record) = self.owner(address);
        let (score, weights) = (self.files[file], self.weights);
        Signals {
            text: self.own[address as usize],
            file: score.text * if record.kind == Kind::Code { weights.code_file } else { weights.file },
            file_name: score.name,
            support: score.support * weights.support,
            role: self.role_factor(record.role),
            repeat: 1.0,
            ..Signals::default()
        }
    }

    pub fn signals(&self, address: Address) -> Signals {
        let rough = self.rough(address);
        let [title, trail, definition] = self.titles.get(&address).copied().unwrap_or_default();
        Signals {
            text: (rough.text - title - trail - definition).max(0.0),
            title,
            trail,
            definition,
            ..rough
        }
    }
}
