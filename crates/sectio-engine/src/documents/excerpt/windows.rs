//! Chooses the lines of a text that is too large to show whole.
//!
//! The marked lines come first, then any table headers, the rest of marked statements, and the
//! signature. Each mark's window then grows into its share of the room, and stops at the furthest
//! place that leaves no block open.

use std::cmp::Reverse;
use std::ops::Range;

use sectio_parse::Span;

use super::blocks::{self, BlockLine};
use super::{MarkedText, is_prose};

/// A marked line that has to be cut keeps at least this much.
const LEAST_CLIP_BYTES: usize = 24;
/// A cut inside a line moves this far to fall between words.
const WORD_BYTES: usize = 20;
/// A table's row says little about the next, so it takes one part in this many of its share.
const TABLE_ROW_SHARE: usize = 4;
/// Gaps are closed for up to one part in this many of the room, on top of the room.
const SMALL_GAP_SHARE: usize = 5;

/// The spans to show, in order. Each is a line, or part of one that is too long.
pub fn choose(text: &MarkedText, room: usize) -> Vec<Span> {
    if text.lines.is_empty() {
        return Vec::new();
    }
    let first_mark = text.marks.first().copied().unwrap_or(text.scope.start);
    let mut selection = Selection {
        text,
        lines: &text.lines,
        shown: vec![None; text.lines.len()],
        folded: 0..0,
        room,
    };

    let mut centres = Vec::new();
    let marks = if text.marks.is_empty() {
        &[first_mark][..]
    } else {
        &text.marks
    };
    let marked_tokens = text.marked_tokens();
    for (position, &mark) in marks.iter().enumerate() {
        let mut share = selection.room;
        if marked_tokens > room {
            share /= marks.len() - position;
        }
        let line = text.line_at(mark);
        // Marked lines in a row share one window.
        let continues_run = line > 0 && selection.shown[line - 1].is_some();
        if selection.take_mark(mark, share, centres.is_empty()) && !continues_run {
            centres.push(line);
        }
    }

    let mut spans = text.header_above(first_mark);
    for &mark in marks {
        if let Some(header) = text.table_header(mark) {
            selection.take_if_within(text.lines_of(&header), selection.room);
        }
    }
    if !is_prose(&text.source) {
        for &centre in &centres {
            selection.take_if_within(blocks::around(&text.lines, centre), selection.room);
        }
    }
    let head = text.head();
    if !selection.take_if_within(head.clone(), selection.room / 3) {
        let first_line = head.start..head.end.min(head.start + 1);
        selection.take_if_within(first_line, selection.room / 2);
    }
    // Marks in long documentation stand for the code that it describes.
    selection.folded = text.foldable.clone();
    centres.retain(|centre| !text.foldable.contains(centre));
    if centres.is_empty() {
        centres.push(head.start);
    }

    for (position, &centre) in centres.iter().enumerate() {
        // Earlier marks get larger shares, and what one leaves goes to the next.
        let mut share = selection.room.saturating_mul(2) / (centres.len() - position + 1);
        if text.table_header(text.lines[centre].span.start).is_some() {
            share /= TABLE_ROW_SHARE;
        }
        // What stands above a signature is documentation, which a mark in the code does not need.
        let top = if centre >= head.start { head.start } else { 0 };
        selection.grow(centre, top, share);
    }
    selection.fill_small_gaps(room / SMALL_GAP_SHARE);
    spans.extend(selection.shown.into_iter().flatten());
    spans
}

struct Selection<'a> {
    text: &'a MarkedText,
    lines: &'a [BlockLine],
    /// For each line, what is shown of it.
    shown: Vec<Option<Span>>,
    /// Lines that windows pass over without showing them.
    folded: Range<usize>,
    /// The tokens not yet spent.
    room: usize,
}

impl Selection<'_> {
    fn cost(&self, line: usize) -> usize {
        if self.shown[line].is_some() || self.folded.contains(&line) {
            0
        } else {
            self.lines[line].tokens
        }
    }

    fn take(&mut self, lines: Range<usize>) {
        for line in lines {
            let cost = self.cost(line);
            if cost > 0 {
                self.room = self.room.saturating_sub(cost);
                self.shown[line] = Some(self.lines[line].span.clone());
            }
        }
    }

    fn take_if_within(&mut self, lines: Range<usize>, allowance: usize) -> bool {
        let cost: usize = lines.clone().map(|line| self.cost(line)).sum();
        if cost > allowance {
            return false;
        }
        self.take(lines);
        true
    }

    /// Takes a marked line: whole if the room allows, or else `share` tokens of it. Returns whether
    /// it is newly shown.
    fn take_mark(&mut self, mark: usize, share: usize, is_required: bool) -> bool {
        let index = self.text.line_at(mark);
        if self.shown[index].is_some() {
            return false;
        }
        // A long line may take more than its share, but must leave something for the other marks.
        let allowance = share + (self.room - share) / 2;
        if self.take_if_within(index..index + 1, allowance) {
            return true;
        }
        let line = &self.lines[index];
        let width = line.span.len().saturating_mul(share) / line.tokens;
        if width < LEAST_CLIP_BYTES && !is_required {
            return false;
        }
        let shown_text = self.text.source.document.shown();
        let span = clip(shown_text, &line.span, mark, width.max(LEAST_CLIP_BYTES));
        self.shown[index] = Some(span);
        self.room -= share;
        true
    }

    /// Grows a window around the line `centre`, no higher than the line `top`.
    fn grow(&mut self, centre: usize, top: usize, allowance: usize) {
        let reserve = self.room.saturating_sub(allowance);
        let left = |selection: &Self| selection.room.saturating_sub(reserve);

        let mut window = blocks::around(self.lines, centre);
        if !self.take_if_within(window.clone(), left(self)) {
            window = centre..centre + 1;
        }
        let first = window.start;
        // An explanation goes on after the place that matches, so more of the room goes there.
        window.start = self.start_within(&window, top, left(self) * 2 / 5);
        self.take(window.clone());
        window.end = self.end_within(first, window.end, left(self));
        self.take(window.clone());
        window.start = self.start_within(&window, top, left(self));
        self.take(window);
    }

    /// Shows the smallest gaps, for up to `allowance` tokens in all. To hide a line or two saves
    /// little, and leaves the reader wondering.
    fn fill_small_gaps(&mut self, mut allowance: usize) {
        // A gap with folded lines costs what they do.
        self.folded = 0..0;
        let mut gaps = Vec::new();
        let mut start = 0;
        for run in self.shown.chunk_by(|a, b| a.is_some() == b.is_some()) {
            let lines = start..start + run.len();
            start = lines.end;
            if run[0].is_none() {
                gaps.push((lines.clone().map(|line| self.cost(line)).sum(), lines));
            }
        }
        gaps.sort_by_key(|(cost, _): &(usize, _)| *cost);
        for (cost, lines) in gaps {
            let Some(left) = allowance.checked_sub(cost) else {
                break;
            };
            allowance = left;
            self.take(lines);
        }
    }

    /// The highest line that a window can start at: one that starts a block, and is nested no
    /// deeper than the lines between it and the window.
    fn start_within(&self, window: &Range<usize>, top: usize, allowance: usize) -> usize {
        let mut outermost = self.lines[window.start].indent.unwrap_or(usize::MAX);
        let mut start = window.start;
        let mut spent = 0;
        for index in (top..window.start).rev() {
            spent += self.cost(index);
            if spent > allowance {
                break;
            }
            let line = &self.lines[index];
            let Some(indent) = line.indent else { continue };
            // Inside a paragraph too long to show, any line is as good a start as another.
            let is_inside_block = !self.lines[start].starts_block;
            if (line.starts_block && indent <= outermost) || is_inside_block {
                start = index;
            }
            outermost = outermost.min(indent);
        }
        start
    }

    /// The furthest line before which a window can end. It now ends before `from`, and its marked
    /// block starts at `first`.
    fn end_within(&self, first: usize, from: usize, allowance: usize) -> usize {
        let mut outermost = self.lines[first].indent.unwrap_or(usize::MAX);
        let mut clean_end = None;
        let mut reach = from;
        let mut spent = 0;
        loop {
            let Some(line) = self.lines.get(reach) else {
                return reach;
            };
            if let Some(indent) = line.indent {
                if line.starts_block && indent <= outermost {
                    clean_end = Some(reach);
                }
                outermost = outermost.min(indent);
            }
            spent += self.cost(reach);
            if spent > allowance {
                break;
            }
            reach += 1;
        }
        // The mark opens a block that is too large, so end between that block's outermost parts.
        let inner_end = || {
            (from.midpoint(reach)..=reach)
                .filter(|&index| self.lines[index].starts_block)
                .min_by_key(|&index| (self.lines[index].indent, Reverse(index)))
        };
        clean_end.or_else(inner_end).unwrap_or(reach)
    }
}

/// About `width` bytes of a line from around `focus`, in whole words if it has any.
fn clip(text: &str, line: &Span, focus: usize, width: usize) -> Span {
    let latest_start = line.end.saturating_sub(width);
    let start = focus.saturating_sub(width / 3).min(latest_start);
    let mut start = text.floor_char_boundary(start.max(line.start));
    let mut end = text.ceil_char_boundary(line.end.min(start + width));
    if start > line.start
        && let Some(space) = text[start..end].find(' ')
        && space < WORD_BYTES
        && start + space < focus
    {
        start += space + 1;
    }
    if end < line.end
        && let Some(space) = text[start..end].rfind(' ')
        && start + space + WORD_BYTES > end
        && start + space > focus
    {
        end = start + space;
    }
    start..end
}
