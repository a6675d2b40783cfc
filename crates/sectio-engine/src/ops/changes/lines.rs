//! The lines that differ between two versions of a unit, and an excerpt that shows them.

use std::sync::Arc;

use sectio_parse::Span;
use serde::Serialize;
use similar::DiffTag;

use super::echoes;
use super::unit::Unit;
use crate::base::diff;
use crate::base::text::clip_around;
use crate::documents::Source;
use crate::documents::excerpt::{ExcerptLine, MarkedText, Room, line_spans, line_tokens, origin};

/// What an excerpt may spend on unchanged lines: the signature, and some around each hunk. With three
/// times as much around each, reviewing agents made no fewer further calls.
const SIGNATURE_TOKENS: usize = 24;
const CONTEXT_TOKENS: usize = 12;
/// Of what a removed line shares with the one that replaces it, this much stays at either end of
/// what differs. The rest goes only if it is this long.
const KEPT_SHARED_BYTES: usize = 12;
const LEAST_DROPPED_BYTES: usize = 18;
const LONGEST_ECHO_BYTES: usize = 200;
const BYTES_PER_TOKEN: usize = 4;
/// More than any excerpt needs, and still safe to add to.
pub const UNLIMITED_ROOM: usize = usize::MAX / 8;

/// How much an excerpt shows of the lines that did not change.
#[derive(Clone, Copy)]
pub enum Context {
    /// For lines that stand by themselves, as imports do.
    None,
    Narrow,
    /// Narrow, and with the lines that echo the edited ones.
    Echoes,
    /// All but long documentation.
    Whole,
}

/// The text of a unit outside its children. Spans index the shown text.
pub struct OwnText {
    source: Arc<Source>,
    spans: Vec<Span>,
}

impl OwnText {
    pub fn of(unit: &Unit, children: &[Unit]) -> Self {
        Self {
            source: Arc::clone(&unit.source),
            spans: unit.spans_between(children),
        }
    }

    fn lines(&self) -> Vec<Line<'_>> {
        let shown = self.source.document.shown();
        let spans = self.spans.iter().flat_map(|span| line_spans(shown, span));
        let line = |span: Span| Line {
            text: shown[span.clone()].trim_end_matches(['\r', '\n']),
            span,
        };
        spans.map(line).collect()
    }
}

struct Line<'a> {
    span: Span,
    /// Without its terminator, which a checkout may have converted.
    text: &'a str,
}

/// A line that only one version has.
struct EditedLine {
    span: Span,
    /// How many bytes at its start it shares with the line that it replaces, or that replaces it.
    shared_bytes: usize,
    /// What of it has to be shown beside that line, as offsets in its text.
    differing: Span,
    /// Where its hunk starts in the new text.
    hunk: usize,
    tokens: usize,
}

#[derive(Default)]
pub struct LineDiff {
    old: Option<OwnText>,
    new: Option<OwnText>,
    added: Vec<EditedLine>,
    removed: Vec<EditedLine>,
    /// Where each hunk starts in the new text.
    hunks: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct DiffExcerpt {
    pub lines: Vec<DiffLine>,
    /// The section goes on past the last line.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub continues: bool,
    /// How many added and removed lines there was no room for.
    pub left_out: usize,
}

/// An added line is `marked`. A removed one has its old number.
#[derive(Clone, Debug, Serialize)]
pub struct DiffLine {
    #[serde(flatten)]
    pub line: ExcerptLine,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// A removed line with `…` for what the line that replaces it has too.
    #[serde(skip)]
    pub abridged: Option<String>,
}

impl LineDiff {
    pub fn between(old: Option<OwnText>, new: Option<OwnText>) -> Self {
        let old_lines = old.as_ref().map(OwnText::lines).unwrap_or_default();
        let new_lines = new.as_ref().map(OwnText::lines).unwrap_or_default();
        let old_texts: Vec<_> = old_lines.iter().map(|line| line.text).collect();
        let new_texts: Vec<_> = new_lines.iter().map(|line| line.text).collect();
        let end = new_lines.last().map_or(0, |line| line.span.end);

        let mut diff = Self::default();
        for step in diff::steps(&old_texts, &new_texts, None) {
            if step.tag() == DiffTag::Equal {
                continue;
            }
            let removed = &old_lines[step.old_range()];
            let added = &new_lines[step.new_range()];
            let following = new_lines.get(step.new_range().start);
            let hunk = following.map_or(end, |line| line.span.start);
            diff.hunks.push(hunk);
            diff.removed.extend(edited_lines(removed, added, hunk));
            diff.added.extend(edited_lines(added, removed, hunk));
        }
        Self { old, new, ..diff }
    }

    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    pub fn added(&self) -> usize {
        self.added.len()
    }

    pub fn removed(&self) -> usize {
        self.removed.len()
    }

    /// In the old version, in order.
    pub fn removed_line_numbers(&self) -> Vec<usize> {
        line_numbers(&self.old, &self.removed)
    }

    pub fn added_line_numbers(&self) -> Vec<usize> {
        line_numbers(&self.new, &self.added)
    }

    /// Whether anything differs at or after an offset of the new text.
    pub fn reaches(&self, offset: usize) -> bool {
        self.added.iter().any(|line| line.span.end > offset)
            || self.hunks.iter().any(|&hunk| hunk > offset)
    }

    /// The size of the edited lines in a unified diff, which has a sign where we have a number.
    pub fn unified_tokens(&self) -> usize {
        let lines = self.added.iter().chain(&self.removed);
        lines.map(|line| line.tokens.saturating_sub(1)).sum()
    }

    /// Shows as many of the edited lines as `room` tokens hold.
    pub fn excerpt(&self, room: usize, context: Context) -> DiffExcerpt {
        let room_for_added = room - total_tokens(&self.removed).min(room / 3);
        let added = fitting(&self.added, room_for_added);
        // A removal makes no sense without the place that it was made in.
        let reachable = match self.added.get(added.len()) {
            Some(cut) => self.removed.partition_point(|line| line.hunk <= cut.hunk),
            None => self.removed.len(),
        };
        let room_for_removed = room.saturating_sub(total_tokens(added)).max(room / 3);
        let removed = fitting(&self.removed[..reachable], room_for_removed);

        let mut excerpt = DiffExcerpt::default();
        let mut pending = removed.iter().peekable();
        let mut shown_added = 0;
        for mut line in self.new_lines(added, removed, room, context, &mut excerpt.continues) {
            let mut after_gap = line.after_gap;
            while let Some(old) = pending.next_if(|old| old.hunk <= line.span.start) {
                excerpt.lines.extend(self.old_line(old, room, after_gap));
                after_gap = false;
            }
            line.after_gap = after_gap;
            line.marked = self.is_added(&line.span);
            shown_added += usize::from(line.marked);
            excerpt.lines.push(DiffLine {
                line,
                removed: false,
                abridged: None,
            });
        }
        for old in pending {
            excerpt.lines.extend(self.old_line(old, room, false));
        }
        excerpt.left_out =
            self.added().saturating_sub(shown_added) + self.removed() - removed.len();
        excerpt
    }

    /// The lines of the new version around these edits.
    fn new_lines(
        &self,
        added: &[EditedLine],
        removed: &[EditedLine],
        room: usize,
        context: Context,
        continues: &mut bool,
    ) -> Vec<ExcerptLine> {
        let Some(new) = &self.new else {
            return Vec::new();
        };
        let end = new.spans.last().map_or(0, |span| span.end);
        let mut places: Vec<usize> = added.iter().chain(removed).map(|line| line.hunk).collect();
        places.sort_unstable();
        places.dedup();

        let mut echoes = Vec::new();
        if matches!(context, Context::Echoes) {
            echoes = self.echoes(new);
        }

        let mut lines = Vec::new();
        for (position, span) in new.spans.iter().enumerate() {
            let added = within(added, span, |line| line.span.start);
            let hunks = within(&places, span, |&place| place.min(end - 1));
            if added.is_empty() && hunks.is_empty() {
                continue;
            }
            // A line that is too long is cut around its first mark, so those at edits go first.
            let mut marks: Vec<usize> = added.iter().map(EditedLine::first_difference).collect();
            marks.extend(hunks.iter().map(|&place| place.min(end - 1)));
            // Where lines were only removed, a mark is on an unchanged line, which needs room too.
            let text = MarkedText::new(&new.source, span.clone(), marks);
            let edited = text.marked_tokens().min(room);
            let room = match context {
                Context::None => Room::of(edited),
                Context::Narrow | Context::Echoes => {
                    Room::of(edited + SIGNATURE_TOKENS + CONTEXT_TOKENS * hunks.len())
                }
                Context::Whole => Room {
                    folds_documentation: true,
                    ..Room::of(room)
                },
            };
            let mut excerpt = text.excerpt_with_lines(room, &echoes);
            if let Some(first) = excerpt.lines.first_mut() {
                first.after_gap |= position > 0;
            }
            *continues = excerpt.continues_to.is_some() || span.end < end;
            lines.append(&mut excerpt.lines);
        }
        lines
    }

    /// Where the unchanged lines start that share a rare name with the edited ones.
    fn echoes(&self, new: &OwnText) -> Vec<usize> {
        let language = new.source.document.format.language();
        let is_code = |line: &str| {
            let line = line.trim_start();
            !line.starts_with('*') && language.is_none_or(|it| !it.comments.opens(line))
        };
        let mut unchanged = new.lines();
        unchanged.retain(|line| {
            line.text.len() <= LONGEST_ECHO_BYTES
                && is_code(line.text)
                && !self.is_added(&line.span)
        });
        let mut removed = texts(&self.old, &self.removed);
        let mut added = texts(&self.new, &self.added);
        removed.retain(|line| is_code(line));
        added.retain(|line| is_code(line));
        let others: Vec<&str> = unchanged.iter().map(|line| line.text).collect();
        let positions = echoes::find(&removed, &added, &others).into_iter();
        positions.map(|at| unchanged[at].span.start).collect()
    }

    fn old_line(&self, edited: &EditedLine, room: usize, after_gap: bool) -> Option<DiffLine> {
        let source = &self.old.as_ref()?.source;
        let mut line = ExcerptLine::new(source, &edited.span, false);
        let mut abridged = None;
        if edited.tokens > room {
            line.text = clip_around(&line.text, edited.shared_bytes, room * BYTES_PER_TOKEN / 2);
        } else {
            let start = edited.span.start;
            let part = start + edited.differing.start..start + edited.differing.end;
            abridged = Some(ExcerptLine::new(source, &part, false).text);
        }
        line.after_gap = after_gap;
        Some(DiffLine {
            line,
            removed: true,
            abridged,
        })
    }

    fn is_added(&self, shown: &Span) -> bool {
        let next = self
            .added
            .partition_point(|line| line.span.end <= shown.start);
        self.added
            .get(next)
            .is_some_and(|line| line.span.start <= shown.start)
    }
}

impl EditedLine {
    fn first_difference(&self) -> usize {
        self.span.start + self.shared_bytes
    }
}

/// `counterparts` are the lines that the other version has in the same hunk.
fn edited_lines(lines: &[Line], counterparts: &[Line], hunk: usize) -> Vec<EditedLine> {
    // Otherwise a reader could not tell which line replaces which.
    let are_paired = lines.len() == counterparts.len();
    let mut edited = Vec::new();
    for (position, line) in lines.iter().enumerate() {
        let counterpart = counterparts.get(position).map_or("", |line| line.text);
        let (prefix, suffix) = diff::shared_ends(line.text.as_bytes(), counterpart.as_bytes());
        let last_byte = line.text.len().saturating_sub(1);
        edited.push(EditedLine {
            span: line.span.clone(),
            shared_bytes: line.text.floor_char_boundary(prefix.min(last_byte)),
            differing: if are_paired {
                differing_part(line.text, prefix, suffix)
            } else {
                0..line.text.len()
            },
            hunk,
            tokens: line_tokens(line.text),
        });
    }
    edited
}

/// What lies between the bytes that a line shares at either end, with a word or two of those.
fn differing_part(line: &str, prefix: usize, suffix: usize) -> Span {
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let start = line.floor_char_boundary(prefix.saturating_sub(KEPT_SHARED_BYTES));
    let mut start = line[..start].trim_end_matches(|it| !is_gap(it)).len();
    let end = line.ceil_char_boundary(line.len() - suffix.saturating_sub(KEPT_SHARED_BYTES));
    let mut end = line[end..].find(is_gap).map_or(line.len(), |at| end + at);
    if line[..start].trim_start().len() < LEAST_DROPPED_BYTES {
        start = 0;
    }
    if line[end..].len() < LEAST_DROPPED_BYTES {
        end = line.len();
    }
    start..end
}

fn texts<'a>(version: &'a Option<OwnText>, lines: &[EditedLine]) -> Vec<&'a str> {
    let Some(version) = version else {
        return Vec::new();
    };
    let shown = version.source.document.shown();
    lines.iter().map(|line| &shown[line.span.clone()]).collect()
}

fn line_numbers(version: &Option<OwnText>, lines: &[EditedLine]) -> Vec<usize> {
    let Some(OwnText { source, .. }) = version else {
        return Vec::new();
    };
    let number = |line: &EditedLine| source.document.lines.at(origin(source, line.span.start));
    lines.iter().map(number).collect()
}

fn total_tokens(lines: &[EditedLine]) -> usize {
    lines.iter().map(|line| line.tokens).sum()
}

/// The first lines that `room` holds, and always the very first.
fn fitting(lines: &[EditedLine], room: usize) -> &[EditedLine] {
    let mut spent = 0;
    let count = lines.iter().take_while(|line| {
        spent += line.tokens;
        spent <= room
    });
    &lines[..count.count().max(1).min(lines.len())]
}

/// The items whose offset lies in `span`. They are sorted by it.
fn within<'a, T>(items: &'a [T], span: &Span, offset: impl Fn(&T) -> usize) -> &'a [T] {
    let start = items.partition_point(|item| offset(item) < span.start);
    let end = items.partition_point(|item| offset(item) < span.end);
    &items[start..end]
}
