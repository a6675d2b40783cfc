//! Splits text into lines, and tells which of them start a block: a paragraph or a statement.
//!
//! The parsers record only the block starts that cut a long section, so the rest come from blank
//! lines in prose and from indentation in code.

use std::ops::Range;

use sectio_parse::{Lines, Span};
use sectio_tokens as tokens;

use super::is_prose;
use crate::documents::Source;

/// What a line's number and the space after it cost.
const NUMBER_TOKENS: usize = 2;
const TAB_COLUMNS: usize = 4;
/// A line of code that starts with one of these belongs to the statement above it.
const CONTINUATIONS: [char; 8] = [')', ']', '}', '{', '.', '?', '&', '|'];
/// The lines indented below a line of code that ends with one of these are part of its statement.
const OPEN_ENDINGS: [char; 5] = ['(', '[', ',', '=', '\\'];

#[derive(Clone)]
pub struct BlockLine {
    /// With its terminator.
    pub span: Span,
    /// In columns. `None` for a blank line.
    pub indent: Option<usize>,
    pub starts_block: bool,
    /// The estimated cost of showing it.
    pub tokens: usize,
}

/// The lines of `span`, each with its terminator.
pub fn line_spans<'a>(text: &'a str, span: &Span) -> impl Iterator<Item = Span> + use<'a> {
    let terminator = char::from(Lines::terminator(text));
    let mut end = span.start;
    text[span.clone()]
        .split_inclusive(terminator)
        .map(move |line| {
            end += line.len();
            end - line.len()..end
        })
}

pub fn lines(source: &Source, scope: &Span) -> Vec<BlockLine> {
    let document = &source.document;
    let text = document.shown();
    let shown = |offset: usize| document.shown_span(&(offset..offset)).start;
    let first_break = document
        .breaks
        .partition_point(|&offset| shown(offset) < scope.start);
    let mut breaks = document.breaks[first_break..]
        .iter()
        .map(|&offset| shown(offset))
        .peekable();

    let mut lines = Vec::new();
    let mut nesting = Nesting::default();
    let mut follows_blank = true;
    for span in line_spans(text, scope) {
        let line = &text[span.clone()];
        let content = line.trim_start();
        let margin = &line[..line.len() - content.len()];
        let mut has_break = false;
        while let Some(offset) = breaks.next_if(|&offset| offset < span.end) {
            has_break |= offset <= span.start + margin.len();
        }
        let mut indent = None;
        let mut starts_block = false;
        if !content.is_empty() {
            indent = Some(columns(margin));
            starts_block = if is_prose(source) {
                has_break || follows_blank
            } else {
                nesting.starts_statement(columns(margin), content.trim_end())
            };
        }
        follows_blank = content.is_empty();
        lines.push(BlockLine {
            span,
            indent,
            starts_block,
            tokens: line_tokens(line),
        });
    }
    lines
}

/// The positions of the paragraph or statement that holds a line, without the blocks nested in it.
pub fn around(lines: &[BlockLine], line: usize) -> Range<usize> {
    let starts_block = |&index: &usize| lines[index].starts_block;
    let start = (0..=line).rev().find(starts_block).unwrap_or(0);
    let end = (line + 1..lines.len()).find(starts_block);
    start..end.unwrap_or(lines.len())
}

/// The lines of code that the next one may be indented below, outermost first.
#[derive(Default)]
struct Nesting(Vec<OpenLine>);

struct OpenLine {
    indent: usize,
    /// What is indented below it continues a statement, as arguments do, and is no block.
    is_continued: bool,
}

impl Nesting {
    /// Takes in the next line that is not blank, and tells whether it starts a statement.
    fn starts_statement(&mut self, indent: usize, code: &str) -> bool {
        self.0
            .truncate(self.0.partition_point(|open| open.indent < indent));
        let is_continuation = self.0.last().is_some_and(|open| open.is_continued);
        self.0.push(OpenLine {
            indent,
            is_continued: code.ends_with(OPEN_ENDINGS),
        });
        !is_continuation && !code.starts_with(CONTINUATIONS)
    }
}

/// The estimated cost of a line with its number.
pub fn line_tokens(line: &str) -> usize {
    tokens::estimate(line.trim_end()) + NUMBER_TOKENS
}

fn columns(margin: &str) -> usize {
    let width = |space: char| if space == '\t' { TAB_COLUMNS } else { 1 };
    margin.chars().map(width).sum()
}
