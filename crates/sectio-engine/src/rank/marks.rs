//! Chooses the lines of a hit that show why it matches.

use sectio_parse::{Lines, Span};

use super::SNIPPET_BYTES;
use super::reading::Reading;
use crate::base::Kind;
use crate::index::Passage;

const MAX_MARKS: usize = 6;
/// A line with less than this share of what the best line has is not marked.
const WEAKEST_MARK: f32 = 0.6;
/// Terms this many bytes apart on a line can be seen in one snippet.
const WINDOW_BYTES: usize = SNIPPET_BYTES * 3 / 4;

/// Offsets in `text`, each on a line of its own, the most telling first. There is at least one.
///
/// A heading is marked only if there is no other line, since the hit's ref tells it already.
pub fn choose(
    text: &str,
    passage: &Passage,
    kind: Kind,
    reading: &Reading,
    frame_line: Option<usize>,
) -> Vec<usize> {
    let first_line = line_around(text, text.len() - text.trim_start().len());
    let has_heading =
        kind != Kind::Code && passage.suffix.starts_with('#') && !passage.self_evident;
    let heading_end = if has_heading { first_line.end } else { 0 };

    let mut matches: Vec<usize> = reading.phrase.into_iter().collect();
    matches.extend(best_windows(text, reading, heading_end));
    matches.retain(|&offset| offset >= heading_end);

    let mut marks = Vec::new();
    if let Some(line) = frame_line
        && let Some(lines_above) = line.checked_sub(passage.lines.0)
    {
        let lines = Lines::new(text);
        if lines_above < lines.count() {
            marks.push(lines.start(lines_above + 1));
        }
    }
    for offset in matches {
        if marks.len() == MAX_MARKS {
            break;
        }
        let is_on_another_line =
            |&mark: &usize| line_break_in(&text[mark.min(offset)..mark.max(offset)]).is_some();
        if marks.iter().all(is_on_another_line) {
            marks.push(offset);
        }
    }
    if marks.is_empty() {
        let first_word = text[heading_end..].find(char::is_alphanumeric);
        marks.push(first_word.map_or(first_line.start, |offset| heading_end + offset));
    }
    marks
}

/// The line that holds `offset`, without its line break.
pub fn line_around(text: &str, offset: usize) -> Span {
    let start = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..offset]).map_or(0, |at| at + 1);
    let length = line_break_in(&text[offset..]);
    start..length.map_or(text.len(), |length| offset + length)
}

fn line_break_in(text: &str) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text.as_bytes())
}

/// Where the stretches of a line that have the most of the query start, the best first.
/// A stretch that the query quotes counts double.
fn best_windows(text: &str, reading: &Reading, from: usize) -> Vec<usize> {
    let occurrences = &reading.occurrences;
    let mut windows = Vec::new();
    for (index, first) in occurrences.iter().enumerate() {
        if first.offset < from {
            continue;
        }
        let reach = text.floor_char_boundary(first.offset + WINDOW_BYTES);
        let line_break = line_break_in(&text[first.offset..reach]);
        let end = line_break.map_or(reach, |length| first.offset + length);
        let count = occurrences[index..].partition_point(|found| found.offset < end);
        let mut share = reading.coverage_of(&occurrences[index..index + count]);
        if reading
            .quotes
            .iter()
            .any(|at| (first.offset..end).contains(at))
        {
            share *= 2.0;
        }
        windows.push((share, first.offset));
    }
    windows.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let least = windows.first().map_or(0.0, |(best, _)| best * WEAKEST_MARK);
    let good = windows.into_iter().filter(|&(share, _)| share >= least);
    good.map(|(_, offset)| offset).collect()
}
