//! Finds where in a passage's text the query's terms stand, and the signals that follow from that.

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::Signals;
use super::prefixes::Prefixes;
use super::query::{MAX_GAP, Query, TermShape};
use crate::index::words::split::{self, Script};
use crate::index::words::{Language, escapes, fold, grams, joined};

/// A passage that shares this many shingles with the query gets the whole `quote` signal.
const FULL_QUOTE_SHINGLES: usize = 4;

/// One place where a text has a term of the query.
pub struct Occurrence {
    /// Its position in the query's terms.
    pub term: usize,
    /// In bytes.
    pub offset: usize,
    /// In parts of words, or in characters where a script has no spaces. A distance over
    /// [`MAX_GAP`] may be counted short, but stays over it.
    position: usize,
    /// It has the form typed, not just the same stem.
    is_exact: bool,
}

/// The occurrences so far in a text, and the place that reading it has come to.
#[derive(Default)]
struct Occurrences {
    all: Vec<Occurrence>,
    word_start: usize,
    position: usize,
}

impl Occurrences {
    /// Adds a term, if there is one, and whether it is exact. `offset` is in the word.
    fn add(&mut self, found: Option<(usize, bool)>, offset: usize) {
        if let Some((term, is_exact)) = found {
            self.all.push(Occurrence {
                term,
                offset: self.word_start + offset,
                position: self.position,
                is_exact,
            });
        }
    }

    /// Whether the next word could be adjacent to the last occurrence.
    fn is_near_last(&self) -> bool {
        let last = self.all.last();
        last.is_some_and(|last| self.position < last.position + MAX_GAP)
    }
}

/// Reads texts for one query, and remembers the words that it has stemmed.
pub struct TermFinder<'a> {
    query: &'a Query,
    shares: &'a [f32],
    prefixes: Prefixes,
    terms_by_word: HashMap<(String, Language), Option<usize>>,
    lowercase_query: Finder<'static>,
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

impl<'a> TermFinder<'a> {
    pub fn new(query: &'a Query, shares: &'a [f32]) -> Self {
        Self {
            query,
            shares,
            prefixes: Prefixes::of(query),
            terms_by_word: HashMap::default(),
            lowercase_query: Finder::new(&query.text.to_ascii_lowercase()).into_owned(),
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
            phrase: self
                .lowercase_query
                .find(text.to_ascii_lowercase().as_bytes()),
            quotes: self.query.quotes.find_in(text),
        }
    }

    /// Splitting a text into words is most of reading it, so only the stretches that may have a
    /// term are split. Each goes on for as long as a further word could be adjacent to a term.
    fn find_terms(&mut self, text: &str, language: Language) -> Vec<Occurrence> {
        let mut found = Occurrences::default();
        let mut done = 0;
        while let Some(possible) = self.prefixes.find(text.as_bytes(), done) {
            let skipped = &text.as_bytes()[done..possible];
            let blank = skipped.iter().rposition(u8::is_ascii_whitespace);
            let start = done + blank.unwrap_or(0);
            done = text.len();
            for (offset, word, script) in split::words(&text[start..]) {
                found.word_start = start + offset;
                self.read_word(word, script, language, &mut found);
                let end = found.word_start + word.len();
                if end > possible && !found.is_near_last() {
                    done = end;
                    break;
                }
            }
        }
        found.all
    }

    fn read_word(
        &mut self,
        word: &str,
        script: Script,
        language: Language,
        found: &mut Occurrences,
    ) {
        if script == Script::Unspaced {
            for (offset, gram) in grams(&fold(word)) {
                found.position += usize::from(gram.chars().count() == 1);
                let term = self.query.term_with_stem(gram).map(|term| (term, true));
                found.add(term, word.floor_char_boundary(offset));
            }
            return;
        }
        let mut parts = 0;
        for (offset, part) in split::parts(word) {
            found.position += 1;
            parts += 1;
            if self.may_be_term(part) {
                found.add(self.look_up(fold(part), language), offset);
            }
        }
        if parts > 1 && self.may_be_term(word.trim_start_matches('_')) {
            found.add(self.look_up(joined(word), language), 0);
        }
    }

    fn may_be_term(&self, word: &str) -> bool {
        !word.is_ascii() || self.prefixes.admit(word.as_bytes())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passing_over_text_loses_no_term_and_no_neighbour() {
        let pieces = [
            "tide", "Tides", "lowTide", "x", "X_ray", "riptide", "tiny", "écluse", "水", "other",
            " ", " ", " ", "\n", "-", "_", "(", "—",
        ];
        let query = Query::new("tide x écluse 水", &[]);
        let shares = vec![1.0; query.terms.len()];
        let mut finder = TermFinder::new(&query, &shares);
        let language = Language::default();
        let describe = |all: Vec<Occurrence>| {
            let mut described = Vec::new();
            let mut previous = None;
            for found in all {
                let gap =
                    previous.map(|previous: usize| (found.position - previous).min(MAX_GAP + 1));
                described.push((found.term, found.offset, found.is_exact, gap));
                previous = Some(found.position);
            }
            described
        };
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..40).map(|_| random.choice(pieces).unwrap()).collect();
            let mut word_by_word = Occurrences::default();
            for (start, word, script) in split::words(&text) {
                word_by_word.word_start = start;
                finder.read_word(word, script, language, &mut word_by_word);
            }
            let found = finder.find_terms(&text, language);
            assert_eq!(describe(found), describe(word_by_word.all), "{text}");
        }
    }
}
