//! Tells by its first bytes that a word is no term of a query. Most words are none, and then need
//! neither splitting nor stemming.

use super::query::Query;

/// Bytes fall into this many classes, in which ASCII case does not count.
const CLASSES: usize = u32::BITS as usize;
/// Stemming cuts a word short, and may then add up to two letters of its own. So a stem of this
/// length has the word's first three.
const LONG_STEM_BYTES: usize = 5;

/// By the classes of a word's first two bytes, those that its third may have, one bit each.
pub struct Prefixes(Box<[u32; CLASSES * CLASSES]>);

impl Prefixes {
    pub fn of(query: &Query) -> Self {
        let mut table = Box::new([0; CLASSES * CLASSES]);
        for term in &query.terms {
            for form in term.stems.iter().chain([&term.folded]) {
                let form = form.as_bytes();
                let mut third = u32::MAX;
                if form.len() >= LONG_STEM_BYTES && form[2].is_ascii_alphabetic() {
                    // `is_empty` has the term `isempti`.
                    third = 1 << class_at(form, 2) | 1 << class_at(b"_", 0);
                }
                // In a text, any byte may follow a term of one letter.
                let rows = if form.len() == 1 { CLASSES } else { 1 };
                for row in &mut table[row_of(form)..][..rows] {
                    *row |= third;
                }
            }
        }
        Self(table)
    }

    /// The first offset from `from` on at which a word, or a part of one, may be a term.
    pub fn find(&self, text: &[u8], from: usize) -> Option<usize> {
        let mut follows_lowercase = false;
        let mut may_start_term = |rest: &[u8]| {
            let is_lowercase = rest[0].is_ascii_lowercase();
            let is_inside_part = follows_lowercase & is_lowercase;
            follows_lowercase = is_lowercase;
            // Without short circuits there is one branch for each byte, and it is seldom taken.
            !rest[0].is_ascii() | (self.admit(rest) & !is_inside_part)
        };
        // Windows need no checks of their bounds, which leaves only the last two bytes.
        if let Some(offset) = text[from..].windows(3).position(&mut may_start_term) {
            return Some(from + offset);
        }
        let last_two = text.len().saturating_sub(2).max(from)..text.len();
        last_two.into_iter().find(|&at| may_start_term(&text[at..]))
    }

    /// Whether an ASCII word at the start of `text` may be a term.
    #[inline]
    pub fn admit(&self, text: &[u8]) -> bool {
        self.0[row_of(text)] >> class_at(text, 2) & 1 == 1
    }
}

#[inline]
fn row_of(word: &[u8]) -> usize {
    class_at(word, 0) * CLASSES + class_at(word, 1)
}

#[inline]
fn class_at(word: &[u8], at: usize) -> usize {
    usize::from(*word.get(at).unwrap_or(&0)) % CLASSES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_admitted_in_any_form_and_others_are_not() {
        let prefixes = Prefixes::of(&Query::new("returned isEmpty possibility x tie", &[]));
        for word in [
            "Returns",
            "is_empty",
            "ISEMPTY",
            "possibilities",
            "x)",
            "ties",
        ] {
            assert!(prefixes.admit(word.as_bytes()), "{word}");
        }
        for word in ["read", "rent", "port", "other"] {
            assert!(!prefixes.admit(word.as_bytes()), "{word}");
        }
    }
}
