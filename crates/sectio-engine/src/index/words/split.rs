//! Finds the words of a text and the parts of a word.

use unicode_normalization::char::is_combining_mark;

/// Whether spaces mark off the words of a writing system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    Spaced,
    /// Chinese, Japanese, Korean, Thai and their neighbours, where spaces do not mark off words.
    Unspaced,
}

/// The script of a character that can be part of a word.
fn script(letter: char) -> Option<Script> {
    match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => Some(Script::Spaced),
        // The rest of ASCII, and the selector that makes an emoji of a symbol.
        '\0'..='\x7f' | '\u{fe0f}' => None,
        // The common Han characters and Hangul syllables, ahead of the slower test below.
        '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' => Some(Script::Unspaced),
        _ if !letter.is_alphanumeric() && !is_combining_mark(letter) => None,
        // Thai and Lao; Myanmar to Hangul jamo; Khmer.
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' => {
            Some(Script::Unspaced)
        }
        // Kana, half-width forms and the rarer Han characters.
        '\u{3005}'..='\u{4dbf}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ffdc}'
        | '\u{20000}'..='\u{3ffff}' => Some(Script::Unspaced),
        _ => Some(Script::Spaced),
    }
}

/// It is a table, since a chain of comparisons is a branch that the processor often guesses wrong.
#[inline]
fn is_word_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte: u8 = 0;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Each word with its offset. A `-` or `.` before a digit stays inside a word, as in `OPS-417`.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str, Script)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, script) = next_word_start(text, end)?;
        end = word_end(text, start, script);
        // `C++` and `C#` are words of their own.
        end += match &text.as_bytes()[start..] {
            [b'C' | b'c' | b'g', b'+', b'+', ..] => 2,
            [b'C' | b'c' | b'F' | b'f', b'#', ..] => 1,
            _ => 0,
        };
        Some((start, &text[start..end], script))
    })
}

#[inline]
fn next_word_start(text: &str, mut at: usize) -> Option<(usize, Script)> {
    loop {
        let mut rest = text.as_bytes()[at..].iter();
        at += rest.position(|&byte| is_word_byte(byte) | !byte.is_ascii())?;
        if text.as_bytes()[at].is_ascii() {
            return Some((at, Script::Spaced));
        }
        let letter = text[at..].chars().next()?;
        if let Some(script) = script(letter) {
            return Some((at, script));
        }
        at += letter.len_utf8();
    }
}

#[inline]
fn word_end(text: &str, mut at: usize, word_script: Script) -> usize {
    let bytes = text.as_bytes();
    loop {
        if word_script == Script::Spaced {
            let rest = bytes[at..].iter();
            at += rest.take_while(|&&byte| is_word_byte(byte)).count();
        }
        match &bytes[at..] {
            [b'-' | b'.', b'0'..=b'9', ..] if word_script == Script::Spaced => at += 1,
            [0x80..=0xff, ..] => match text[at..].chars().next() {
                Some(letter) if script(letter) == Some(word_script) => at += letter.len_utf8(),
                _ => return at,
            },
            _ => return at,
        }
    }
}

/// The parts of a word with their offsets in it. It splits at `_`, `-`, `.` and a change of case.
pub fn parts(word: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = word.as_bytes();
    let is_gap = |byte: u8| matches!(byte, b'_' | b'-' | b'.');
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    // The `s` of `URLs` is a plural, not the start of a part.
    let ends_acronym =
        move |at: usize| is_lower(at + 1) && (bytes[at + 1] != b's' || is_lower(at + 2));
    let starts_part = move |at: usize| {
        bytes[at].is_ascii_uppercase()
            && (is_lower(at - 1) || (bytes[at - 1].is_ascii() && ends_acronym(at)))
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| !is_gap(byte))?;
        end = (start + 1..bytes.len())
            .find(|&at| is_gap(bytes[at]) || starts_part(at))
            .unwrap_or(bytes.len());
        Some((start, &word[start..end]))
    })
}
