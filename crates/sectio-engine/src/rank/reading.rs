//! Finds where in a passage's text the query's terms stand, and the signals that follow from that.

use foldhash::{HashMap, HashSet};

use super::Signals;
use super::query::{MAX_GAP, Query, TermShape};
use crate::index::words::split::{self, Script};
use crate::index::words::{Language, escapes, fold, grams, joined};

/// A passage that shares this many shingles with the query gets the whole `quote` signal.
const FULL_QUOTE_SHINGLES: usize = 4;
/// How many values [`prefix_key`] has.
const PREFIX_KEYS: usize = 32 * 32;

/// One place where a text has a term of the query.
pub struct Occurrence {
    /// Its position in the query's terms.
    pub term: usize,
    /// In bytes.
    pub offset: usize,
    /// In parts of words, or in characters where a script has no spaces.
    position: usize,
    /// It has the form typed, not just the same stem.
    is_exact: bool,
}

/// Reads texts for one query, and remembers the words that it has stemmed.
pub struct TermFinder<'a> {
    query: &'a Query,
    shares: &'a [f32],
    /// By [`prefix_key`], whether a term starts so. Most words do not, and need no stemming.
    has_prefix: Vec<bool>,
    terms_by_word: HashMap<(String, Language), Option<usize>>,
    lowercase_query: String,
}

/// What one text has of the query.
pub struct Reading<'a> {
    query: &'a Query,
    shares: &'a [f32],
    /// In the text's order.
    pub occurrences: Vec<Occurrence>,
    /// Where the whole query stands as typed, but for case.
    pub phrase: Option<usize>,
    /// Where each run of words that the query quotes starts.
    pub quotes: Vec<usize>,
}

/// A hash of a word's first two bytes that ignores ASCII case.
fn prefix_key(word: &str) -> usize {
    let low_bits = |at: usize| usize::from(word.as_bytes().get(at).unwrap_or(&0) & 31);
    low_bits(0) * 32 + low_bits(1)
}

impl<'a> TermFinder<'a> {
    pub fn new(query: &'a Query, shares: &'a [f32]) -> Self {
        let mut has_prefix = vec![false; PREFIX_KEYS];
        for term in &query.terms {
            for form in term.stems.iter().chain([&term.folded]) {
                has_prefix[prefix_key(form)] = true;
            }
        }
        Self {
            query,
            shares,
            has_prefix,
            terms_by_word: HashMap::default(),
            lowercase_query: query.text.to_ascii_lowercase(),
        }
    }

    pub fn read(&mut self, text: &str, language: Language) -> Reading<'a> {
        let mut occurrences = self.find_terms(text, language);
        for (offset, hidden) in escapes::hidden_text(text) {
            for found in self.find_terms(&hidden, language) {
                // It has no place among the words as written, and so no neighbours.
                occurrences.push(Occurrence {
                    offset,
                    position: 0,
                    ..found
                });
            }
        }
        occurrences.sort_by_key(|found| found.offset);
        Reading {
            query: self.query,
            shares: self.shares,
            occurrences,
            phrase: text.to_ascii_lowercase().find(&self.lowercase_query),
            quotes: self.query.quotes.find_in(text),
        }
    }

    fn find_terms(&mut self, text: &str, language: Language) -> Vec<Occurrence> {
        let mut occurrences = Vec::new();
        let mut position = 0;
        for (start, word, script) in split::words(text) {
            let mut add = |found: Option<(usize, bool)>, position: usize, offset: usize| {
                if let Some((term, is_exact)) = found {
                    occurrences.push(Occurrence {
                        term,
                        offset: start + offset,
                        position,
                        is_exact,
                    });
                }
            };
            if script == Script::Unspaced {
                for (offset, gram) in grams(&fold(word)) {
                    position += usize::from(gram.chars().count() == 1);
                    let found = self.query.term_with_stem(gram).map(|term| (term, true));
                    add(found, position, word.floor_char_boundary(offset));
                }
                continue;
            }
            // Most words are one part and no term, and splitting them was most of the reading.
            if !self.may_be_term(word)
                && word.bytes().skip(1).all(|it| it.is_ascii_lowercase())
                && !word.starts_with('_')
            {
                position += 1;
                continue;
            }
            let mut parts = 0;
            for (offset, part) in split::parts(word) {
                position += 1;
                parts += 1;
                if self.may_be_term(part) {
                    add(self.look_up(fold(part), language), position, offset);
                }
            }
            if parts > 1 && self.may_be_term(word.trim_start_matches('_')) {
                add(self.look_up(joined(word), language), position, 0);
            }
        }
        occurrences
    }

    fn may_be_term(&self, word: &str) -> bool {
        !word.is_ascii() || self.has_prefix[prefix_key(word)]
    }

    /// The term with a word's stem, and whether the word is the very form that was typed.
    fn look_up(&mut self, folded: String, language: Language) -> Option<(usize, bool)> {
        let query = self.query;
        let key = (folded, language);
        let term = match self.terms_by_word.get(&key) {
            Some(&known) => known,
            None => {
                let term = query.term_with_stem(&language.stem(&key.0));
                self.terms_by_word.insert(key.clone(), term);
                term
            }
        }?;
        Some((term, query.terms[term].folded == key.0))
    }
}

impl Reading<'_> {
    /// `best_own` is [`super::candidates::Scores::best_own`].
    pub fn add_signals(&self, signals: &mut Signals, best_own: f32) {
        let weights = &self.query.weights;
        let exact = self.occurrences.iter().filter(|found| found.is_exact);
        signals.exact = weights.exact * self.share_of(exact.map(|found| found.term));
        signals.adjacent = weights.adjacent * self.share_of(self.adjacent_terms().into_iter());
        if self.phrase.is_some() {
            signals.phrase = weights.phrase;
        }
        let quoted = self.quotes.len().min(FULL_QUOTE_SHINGLES) as f32 / FULL_QUOTE_SHINGLES as f32;
        signals.quote = weights.quote * best_own * quoted;
    }

    /// The terms that the text has after or before another, as near as the query has them.
    fn adjacent_terms(&self) -> HashSet<usize> {
        let mut adjacent = HashSet::default();
        let in_place = self.occurrences.iter().filter(|found| found.position > 0);
        let mut in_place: Vec<_> = in_place.collect();
        in_place.sort_by_key(|found| found.position);
        for (index, first) in in_place.iter().enumerate() {
            for second in &in_place[index + 1..] {
                let gap = second.position - first.position;
                if gap > MAX_GAP {
                    break;
                }
                let gap_in_query = self.query.gap(first.term, second.term).unwrap_or(0);
                if (1..=gap_in_query).contains(&gap) {
                    adjacent.extend([first.term, second.term]);
                }
            }
        }
        adjacent
    }

    /// The share of the query that the text has at all.
    pub fn coverage(&self) -> f32 {
        self.coverage_of(&self.occurrences)
    }

    /// The share of the query's own words that some of the occurrences have.
    pub fn coverage_of(&self, occurrences: &[Occurrence]) -> f32 {
        let terms = occurrences.iter().map(|found| found.term);
        self.share_of(terms.filter(|&term| self.query.terms[term].shape != TermShape::Compound))
    }

    /// The sum of these terms' shares, each counted once.
    fn share_of(&self, terms: impl Iterator<Item = usize>) -> f32 {
        let mut terms: Vec<_> = terms.collect();
        terms.sort_unstable();
        terms.dedup();
        terms.iter().fold(0.0, |sum, &term| sum + self.shares[term])
    }
}
