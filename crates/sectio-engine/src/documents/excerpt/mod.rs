//! Excerpts: the text that a reply shows around some marked lines of a section.
//!
//! Given room, an excerpt is the whole section. Otherwise it is the signature or heading, and a
//! window around each mark that ends where a block ends. `grep`, `search`, `compose`, `changes`
//! and `read FILE:LINE` all choose their text here: they make a [`MarkedText`] and ask it for an
//! [`Excerpt`].
//!
//! Invariant: the lines of an excerpt are the document's own, in order, and every place where
//! something other than blank lines was left out shows as `…`.
//!
//! Offsets in this module index the shown text, which for HTML and notebooks is the extracted one.

mod blocks;
mod documentation;
mod render;
#[cfg(test)]
mod tests;
mod windows;

use std::ops::Range;
use std::sync::Arc;

use sectio_parse::{Section, SectionKind, Span};

pub use blocks::{line_spans, line_tokens};
pub use render::{Excerpt, ExcerptLine, write_numbered};

use crate::base::Kind;
use crate::documents::Source;
use blocks::BlockLine;

/// A section that shares its first or last line is widened to the whole line, unless that adds
/// more than this, as it would in a minified file.
const SHARED_LINE_BYTES: usize = 200;

/// How many tokens an excerpt may have, by estimate. The caller checks its reply exactly.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The text is shown whole if it is no larger than this.
    pub whole: usize,
    /// Otherwise its windows have this much. It is usually less: a whole section spares the reader
    /// another call, and a slightly wider window does not.
    pub windows: usize,
    /// A long doc comment or docstring is cut to its first line, even if there is room for it.
    pub folds_documentation: bool,
}

impl Room {
    /// The same limit for the whole text and for windows.
    pub fn of(tokens: usize) -> Self {
        Self {
            whole: tokens,
            windows: tokens,
            folds_documentation: false,
        }
    }

    /// Both limits cut down to `percent` of what they were.
    pub fn scaled(self, percent: usize) -> Self {
        Self {
            whole: self.whole.saturating_mul(percent) / 100,
            windows: self.windows.saturating_mul(percent) / 100,
            ..self
        }
    }
}

/// A stretch of a document, with the places in it that a reader is after.
#[derive(Clone)]
pub struct MarkedText {
    source: Arc<Source>,
    scope: Span,
    /// The most wanted first. Without any, an excerpt is the start of the text.
    marks: Vec<usize>,
    lines: Vec<BlockLine>,
    /// The positions in `lines` of long documentation, but for its first line.
    foldable: Range<usize>,
}

impl MarkedText {
    /// Marks outside `scope` are dropped.
    pub fn new(source: &Arc<Source>, scope: Span, mut marks: Vec<usize>) -> Self {
        marks.retain(|mark| scope.contains(mark));
        let mut text = Self {
            source: Arc::clone(source),
            lines: blocks::lines(source, &scope),
            foldable: 0..0,
            scope,
            marks,
        };
        text.foldable = documentation::foldable_lines(&text);
        text
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn scope(&self) -> &Span {
        &self.scope
    }

    /// The size of all of it, with line numbers.
    pub fn tokens(&self) -> usize {
        self.lines.iter().map(|line| line.tokens).sum()
    }

    /// The size of its marked lines alone.
    pub fn marked_tokens(&self) -> usize {
        let lines = self.marked_lines().into_iter();
        lines.map(|line| self.lines[line].tokens).sum()
    }

    /// The size of the statements or paragraphs that have its marks.
    pub fn marked_blocks_tokens(&self) -> usize {
        let mut tokens = 0;
        let mut counted = 0..0;
        for line in self.marked_lines() {
            if !counted.contains(&line) {
                counted = blocks::around(&self.lines, line);
                let block = self.lines[counted.clone()].iter();
                tokens += block.map(|line| line.tokens).sum::<usize>();
            }
        }
        tokens
    }

    /// The statement or paragraph that holds an offset.
    pub fn block_at(&self, offset: usize) -> Span {
        if self.lines.is_empty() {
            return self.scope.clone();
        }
        let block = blocks::around(&self.lines, self.line_at(offset));
        self.lines[block.start].span.start..self.lines[block.end - 1].span.end
    }

    /// The positions of its marked lines, in order.
    fn marked_lines(&self) -> Vec<usize> {
        let mut marked: Vec<usize> = self.marks.iter().map(|&mark| self.line_at(mark)).collect();
        marked.sort_unstable();
        marked.dedup();
        marked
    }

    /// What [`MarkedText::tokens`] would be for a span.
    pub fn tokens_of(source: &Source, span: &Span) -> usize {
        let lines = blocks::lines(source, span);
        lines.iter().map(|line| line.tokens).sum()
    }

    /// Whether its excerpt for `room` leaves nothing out.
    pub fn is_whole(&self, room: Room) -> bool {
        self.tokens() <= room.whole && (!room.folds_documentation || self.foldable.is_empty())
    }

    /// Whether its excerpt for `room` leaves out nothing but documentation.
    pub fn fits(&self, room: Room) -> bool {
        let folded = self
            .lines
            .get(self.foldable.clone())
            .unwrap_or_default()
            .iter();
        self.tokens() - folded.map(|line| line.tokens).sum::<usize>() <= room.whole
    }

    /// Chooses what to show. The first mark is shown whatever the room, and later ones if they fit.
    pub fn excerpt(&self, room: Room) -> Excerpt {
        self.excerpt_with_lines(room, &[])
    }

    /// Like [`MarkedText::excerpt`], and on top of the room it has the lines at these offsets.
    pub fn excerpt_with_lines(&self, room: Room, offsets: &[usize]) -> Excerpt {
        let is_kept = |&index: &usize| {
            let span = &self.lines[index].span;
            !self.foldable.contains(&index) || self.marks.iter().any(|mark| span.contains(mark))
        };
        let mut kept: Vec<usize> = (0..self.lines.len()).collect();
        if !self.is_whole(room) {
            kept.retain(is_kept);
        }
        let size: usize = kept.iter().map(|&index| self.lines[index].tokens).sum();
        let mut spans = if size <= room.whole {
            let mut spans = self.header_above(self.scope.start);
            spans.extend(kept.iter().map(|&index| self.lines[index].span.clone()));
            spans
        } else {
            windows::choose(self, room.windows)
        };
        for &offset in offsets.iter().filter(|offset| self.scope.contains(offset)) {
            let line = &self.lines[self.line_at(offset)].span;
            let place = spans.partition_point(|span| span.end <= line.start);
            if spans.get(place).is_none_or(|next| next.start >= line.end) {
                spans.insert(place, line.clone());
            }
        }
        Excerpt::new(&self.source, &self.scope, &spans, &self.marks)
    }

    /// Whether it is text of a file that has no section of its own, as imports are.
    pub fn is_outside_definitions(&self) -> bool {
        self.section().is_some_and(Section::is_synthetic)
    }

    /// The section that the text belongs to.
    fn section(&self) -> Option<&Section> {
        let document = &self.source.document;
        let first = self.lines.iter().find(|line| line.indent.is_some())?;
        let content = document.shown()[first.span.clone()].trim_start();
        let start = origin(&self.source, first.span.end - content.len());
        Some(&document.sections[document.section_at(start)?])
    }

    /// The positions of the lines of the signature or heading.
    fn head(&self) -> Range<usize> {
        match self.section() {
            Some(section) => self.lines_of(&self.source.document.shown_span(&section.head)),
            None => 0..0,
        }
    }

    /// The position in `lines` of the line that holds `offset`.
    fn line_at(&self, offset: usize) -> usize {
        let after = self.lines.partition_point(|line| line.span.start <= offset);
        after.saturating_sub(1)
    }

    /// The positions of the lines that a span touches. Empty if it lies outside the scope.
    fn lines_of(&self, span: &Span) -> Range<usize> {
        let first = self
            .lines
            .partition_point(|line| line.span.end <= span.start);
        let end = self
            .lines
            .partition_point(|line| line.span.start < span.end);
        if span.is_empty() {
            0..0
        } else {
            first..end.max(first)
        }
    }

    /// The header of the table that has a row at `offset`.
    fn table_header(&self, offset: usize) -> Option<Span> {
        self.source.document.table_header(offset)
    }

    /// The lines of a table's header for the row at `offset`, if they lie above the scope.
    fn header_above(&self, offset: usize) -> Vec<Span> {
        match self.table_header(offset) {
            Some(header) if header.end <= self.scope.start => {
                blocks::line_spans(self.source.document.shown(), &header).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Where the shown text at `offset` comes from in the source.
pub fn origin(source: &Source, offset: usize) -> usize {
    source.document.source_span(&(offset..offset)).start
}

/// The text that goes with a mark: its innermost section, from the subsection before the mark to
/// the one after it. A mark on a class's signature, or on a heading with no text of its own,
/// stands for the subsections too.
pub fn scope_around(source: &Source, mark: usize) -> Span {
    let document = &source.document;
    let at = origin(source, mark);
    let Some(index) = document.section_at(at) else {
        return whole_lines(document.shown(), mark..mark + 1);
    };
    let section = &document.sections[index];
    let mut own_spans = document.own_spans(index).into_iter();
    let own = own_spans
        .find(|span| span.contains(&at))
        .unwrap_or(section.span.clone());
    let is_bare_heading = || {
        let after_head = section.head.end.clamp(own.start, own.end)..own.end;
        document.shown_text(&after_head).trim().is_empty()
    };
    let is_whole =
        section.head.contains(&at) && (section.kind != SectionKind::Heading || is_bare_heading());
    let span = if is_whole { &section.span } else { &own };
    let shown = document.shown_span(span);
    whole_lines(
        document.shown(),
        shown.start.min(mark)..shown.end.max(mark + 1),
    )
}

/// A definition's head on one line, without the mark that opens its body.
pub fn signature(source: &Source, section: &Section) -> Option<String> {
    if !matches!(section.kind, SectionKind::Definition(_)) || section.head.is_empty() {
        return None;
    }
    let head = source.document.shown_text(&section.head);
    let words: Vec<_> = head.split_whitespace().collect();
    let line = words.join(" ").replace("( ", "(").replace(", )", ")");
    Some(line.trim_end_matches([' ', '{', ':', ';']).to_owned())
}

/// Whether a document is made of paragraphs rather than of statements or keys.
pub fn is_prose(source: &Source) -> bool {
    !matches!(source.kind, Kind::Code | Kind::Config)
}

/// A span widened to the ends of its first and last line, where those are near.
fn whole_lines(text: &str, span: Span) -> Span {
    let mut start = text.floor_char_boundary(span.start);
    let mut end = text.ceil_char_boundary(span.end.min(text.len()));

    let reach = text.floor_char_boundary(start.saturating_sub(SHARED_LINE_BYTES));
    match text[reach..start].rfind(['\n', '\r']) {
        Some(at) => start = reach + at + 1,
        None if reach == 0 => start = 0,
        None => {}
    }
    if !text[..end].ends_with(['\n', '\r']) {
        let reach = text.floor_char_boundary(end + SHARED_LINE_BYTES);
        match text[end..reach].find(['\n', '\r']) {
            Some(at) => end += at + 1,
            None if reach == text.len() => end = reach,
            None => {}
        }
    }
    if text[..end].ends_with('\r') && text[end..].starts_with('\n') {
        end += 1;
    }
    start..end
}
