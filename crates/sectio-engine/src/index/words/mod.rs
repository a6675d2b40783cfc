//! Turns text into the terms that are indexed and searched.
//!
//! A *word* is a run such as `parseHTTPRequest` or `v3.2.1`. Its terms are the stems of its parts
//! and, if it has several, of all of them joined. Scripts without spaces give single characters and
//! pairs. Indexing and queries use the same splitting, folding and stemming.

pub mod escapes;
mod language;
pub mod split;

use std::ops::Range;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

pub use language::Language;
use split::{Script, words};

/// Longer runs are hashes and encoded data, which nobody types.
const LONGEST_WORD: usize = 80;
/// An analyzer forgets the words that it has seen once there are this many.
const MAX_CACHED_WORDS: usize = 100_000;

/// Lower case, without the accents of Latin and Greek letters, in compatibility form.
pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(word.len());
    for letter in word.nfkc().flat_map(char::to_lowercase) {
        match letter {
            'ß' => folded.push_str("ss"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'ς' => folded.push('σ'),
            'ё' => folded.push('е'),
            // Latin and Greek letters with accents.
            '\u{c0}'..='\u{3ff}' | '\u{1e00}'..='\u{1fff}' => {
                folded.extend(
                    letter
                        .nfd()
                        .filter(|mark| !('\u{300}'..='\u{36f}').contains(mark)),
                );
            }
            _ => folded.push(letter),
        }
    }
    folded
}

/// A word as one: `max_retries` and `maxRetries` both give `maxretries`.
pub fn joined(word: &str) -> String {
    let mut folded = fold(word);
    folded.retain(|letter| !matches!(letter, '_' | '-'));
    folded
}

/// Each character of a run without spaces, and each with the next, with its offset.
pub fn grams(run: &str) -> impl Iterator<Item = (usize, &str)> {
    run.char_indices().flat_map(move |(start, letter)| {
        let end = start + letter.len_utf8();
        let pair = run[end..]
            .chars()
            .next()
            .map(|next| (start, &run[start..end + next.len_utf8()]));
        std::iter::once((start, &run[start..end])).chain(pair)
    })
}

/// Makes terms of text. It caches each word's, since stemming costs more than all the rest.
#[derive(Default)]
pub struct Analyzer {
    language: Language,
    /// By the hash of a word, or of a part of one.
    cache: HashMap<u64, CachedTerms>,
    /// The text of all cached terms. Most words of code are rare, and a string for each would cost
    /// more to allocate than it saves.
    cached_text: String,
}

struct CachedTerms {
    /// In `cached_text`. Each term is followed by a space.
    span: Range<usize>,
    count: usize,
}

impl Analyzer {
    pub fn set_language(&mut self, language: Language) {
        if language != self.language {
            self.forget();
        }
        self.language = language;
    }

    fn forget(&mut self) {
        self.cache.clear();
        self.cached_text.clear();
    }

    /// Appends the terms of `text`, each followed by a space, and returns how many there were.
    pub fn push_terms(&mut self, text: &str, terms: &mut String) -> usize {
        let mut count = self.push_terms_as_written(text, terms);
        for (_, hidden) in escapes::hidden_text(text) {
            count += self.push_terms_as_written(&hidden, terms);
        }
        count
    }

    fn push_terms_as_written(&mut self, text: &str, terms: &mut String) -> usize {
        let mut count = 0;
        for (_, word, script) in words(text) {
            if script == Script::Unspaced {
                for (_, gram) in grams(&fold(word)) {
                    terms.extend([gram, " "]);
                    count += 1;
                }
            } else {
                count += self.push_word(word, terms);
            }
        }
        count
    }

    fn push_word(&mut self, word: &str, terms: &mut String) -> usize {
        let key = xxh3_64(word.as_bytes());
        if let Some(cached) = self.cache.get(&key) {
            terms.push_str(&self.cached_text[cached.span.clone()]);
            return cached.count;
        }
        let start = terms.len();
        let count = self.push_new_word(word, terms);
        if self.cache.len() >= MAX_CACHED_WORDS {
            self.forget();
        }
        if word.len() <= LONGEST_WORD {
            let cached_start = self.cached_text.len();
            self.cached_text.push_str(&terms[start..]);
            let span = cached_start..self.cached_text.len();
            self.cache.insert(key, CachedTerms { span, count });
        }
        count
    }

    fn push_new_word(&mut self, word: &str, terms: &mut String) -> usize {
        let mut count = 0;
        let mut parts = 0;
        for (_, part) in split::parts(word) {
            if part.len() == word.len() {
                return self.push_stem(&fold(word), terms);
            }
            count += self.push_word(part, terms);
            parts += 1;
        }
        if parts > 1 {
            count += self.push_stem(&joined(word), terms);
        }
        count
    }

    fn push_stem(&self, folded: &str, terms: &mut String) -> usize {
        if folded.len() > LONGEST_WORD {
            return 0;
        }
        terms.extend([&self.language.stem(folded), " "]);
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_give_their_parts_and_their_whole() {
        let cases = [
            ("parseHTTPRequest", "pars http request parsehttprequest"),
            ("max_retries, __init__", "max retri maxretri init"),
            ("OPS-417 in v3.2.1.", "op 417 ops417 in v3 2 1 v3.2.1"),
            ("C++ or C#, i++ a+b", "c++ or c# i a b"),
            ("Résumés RE\u{301}SUME ﬁnal URLs", "resum resum final url"),
            ("utf8天气好", "utf8 天 天气 气 气好 好"),
            ("rate\\-limit isn't", "rate limit isn t"),
        ];
        for (text, expected) in cases {
            let mut terms = String::new();
            Analyzer::default().push_terms(text, &mut terms);
            assert_eq!(terms.trim_end(), expected);
        }
    }
}
