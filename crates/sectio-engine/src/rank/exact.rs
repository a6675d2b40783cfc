//! Matches a query exactly as it is written.
//!
//! Postings cannot do this: a raw string can start inside a word, or have no word at all.

use memchr::memmem::Finder;

use super::Filter;
use crate::base::Kind;
use crate::files::Root;
use crate::index::{IndexRecord, sift};

/// The text that a passage must hold.
pub struct Needle<'a> {
    whole: Finder<'a>,
    /// Its longest run without a space, if it has spaces. No line break can fall inside that.
    longest_word: Option<Finder<'a>>,
}

impl<'a> Needle<'a> {
    pub fn new(text: &'a str) -> Self {
        let longest = text.split(' ').max_by_key(|word| word.len());
        Self {
            whole: Finder::new(text),
            longest_word: longest.filter(|word| *word != text).map(Finder::new),
        }
    }

    /// Prose is wrapped at any space, so there a line break matches one.
    pub fn is_in(&self, text: &[u8], kind: Kind) -> bool {
        if self.whole.find(text).is_some() {
            return true;
        }
        let Some(word) = &self.longest_word else {
            return false;
        };
        let is_prose = !matches!(kind, Kind::Code | Kind::Config);
        is_prose && word.find(text).is_some() && self.whole.find(&unwrapped(text)).is_some()
    }

    /// For each record, whether the filter admits it and it may hold the needle.
    pub fn possible_holders(
        &self,
        files: &Root,
        records: &[IndexRecord],
        filter: &Filter,
    ) -> Vec<bool> {
        let is_searched = |record: &IndexRecord| record.passages > 0 && filter.admits(record);
        let positions: Vec<_> = (0..records.len())
            .filter(|&at| is_searched(&records[at]))
            .collect();
        let searched: Vec<_> = positions.iter().map(|&at| &records[at]).collect();
        let verdicts = sift(files, &searched, |record, bytes| {
            self.is_in(bytes, record.kind)
        });
        let mut holders = vec![false; records.len()];
        for (position, may_hold) in positions.into_iter().zip(verdicts) {
            holders[position] = may_hold;
        }
        holders
    }
}

/// The text with one space for each line break and the blanks and quote marks around it.
/// A blank line gives two, so no phrase runs from one paragraph into the next.
fn unwrapped(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    for line in text.split(|&byte| byte == b'\n') {
        let margin = line
            .iter()
            .take_while(|byte| b" \t>".contains(byte))
            .count();
        joined.extend_from_slice(line[margin..].trim_ascii_end());
        joined.push(b' ');
    }
    joined
}
