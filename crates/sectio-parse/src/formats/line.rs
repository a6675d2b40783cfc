//! Walks a text line by line, for the parsers that need nothing finer.

use crate::Span;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line<'a> {
    /// Without trailing blanks and the line end.
    pub text: &'a str,
    pub start: usize,
    /// Where the next line starts.
    pub end: usize,
}

impl Line<'_> {
    pub fn span(&self) -> Span {
        self.start..self.end
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// The length of the indentation in bytes.
    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    lines_from(text, 0)
}

pub(super) fn lines_from(text: &str, mut end: usize) -> impl Iterator<Item = Line<'_>> + Clone {
    // Several passes go over every line of a document, and this is quicker than `split_inclusive`.
    std::iter::from_fn(move || {
        let start = end;
        let rest = &text.as_bytes()[start..];
        if rest.is_empty() {
            return None;
        }
        end += memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1);
        Some(Line {
            text: text[start..end].trim_end(),
            start,
            end,
        })
    })
}

/// The lines that end at or before `start`, nearest first.
pub(super) fn lines_before(text: &str, mut start: usize) -> impl Iterator<Item = Line<'_>> {
    text[..start].split_inclusive('\n').rev().map(move |line| {
        start -= line.len();
        Line {
            text: line.trim_end(),
            start,
            end: start + line.len(),
        }
    })
}

/// The number of the line that holds `offset`. It reads the text up to there, so it is only for
/// messages.
pub(super) fn number_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}

/// The start of the next line if only blanks follow `offset` on this one, else `offset`.
pub(super) fn past_blank_rest_of_line(text: &str, offset: usize) -> usize {
    match text[offset..]
        .trim_start_matches([' ', '\t', '\r'])
        .strip_prefix('\n')
    {
        Some(next_line) => text.len() - next_line.len(),
        None => offset,
    }
}
