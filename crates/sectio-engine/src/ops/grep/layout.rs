//! Decides how many matches a reply shows, and how much text around each.
//!
//! The fewer sections match, the more is shown of each: all of it, then a window, then the
//! matching lines, and past that a count for each file. Only the matches of the highest priority
//! get more than a line, so a test never takes room from the code that it tests.

use std::cmp::Reverse;
use std::ops::Range;

use sectio_parse::{Lines, Span};
use sectio_tokens as tokens;

use super::matches::Found;
use super::tally::Tally;
use super::{Grep, Match, Matches, render};
use crate::base::Result;
use crate::base::budget::largest;
use crate::documents::excerpt::{self, MarkedText, Room};
use crate::ops::Page;
use crate::ops::reply::Confidence;

/// Up to this many sections are shown whole, room allowing. So are this many definitions.
const FEW_SECTIONS: usize = 3;
/// Part of a function seldom spares its reader a call, so among several it only has to tell which
/// one is meant.
const GLIMPSE_TOKENS: usize = 40;
/// Whoever changes a function must see its calls whole, so a statement may take this much, as may
/// the paragraph of a lone match. With few callers, a whole one may take the second amount.
const STATEMENT_TOKENS: usize = 200;
const SMALL_CALLER_TOKENS: usize = 100;
/// A window in prose spends about this much on its heading.
const HEADING_TOKENS: usize = 20;
/// Up to this many get a window each, if they have no more matches than this between them.
const SOME_SECTIONS: usize = 8;
const SOME_MATCHES: usize = 12;
/// A complete list of matching lines may take this many times the aim.
const AIMS_FOR_A_COMPLETE_LIST: usize = 2;
/// The lesser matches that follow it get one part in this many of the aim.
const LESSER_MATCHES_SHARE: usize = 8;
/// The most files that a reply names when it counts the matches that did not fit.
const COUNTED_FILES: usize = 10;

/// The most that bare matching lines can come to in a reply. No more files need be parsed.
pub fn most_line_tokens(request: &Grep, page: &Page) -> usize {
    let budget = page.budget().tokens();
    if request.context_lines().is_some() {
        return budget;
    }
    // Twice the share, since these sizes are estimates.
    let lesser = page.aim() / LESSER_MATCHES_SHARE * 2;
    let complete = page.aim().saturating_mul(AIMS_FOR_A_COMPLETE_LIST);
    budget.min(complete.saturating_add(lesser))
}

/// `found` starts at the request's offset and has at least as many matches as can fit.
pub fn fit(
    request: &Grep,
    found: &[Found],
    tally: &Tally,
    page: &Page,
) -> Result<(Matches, String)> {
    let layout = Layout {
        request,
        found,
        tally,
        page,
    };
    if found.is_empty() {
        return Ok(layout.reply(&[], 0));
    }
    let fitted = match request.context_lines() {
        None => layout.with_excerpts(),
        Some((0, 0)) => layout.as_many_as_fit(&layout.lines()),
        Some((before, after)) => layout
            .as_many_as_fit(&layout.with_context(before, after))
            .or_else(|| layout.with_excerpts()),
    };
    fitted.ok_or_else(|| page.too_small())
}

/// For each of some sections, the positions of its matches.
type Sections = Vec<Range<usize>>;

struct Layout<'a> {
    request: &'a Grep,
    found: &'a [Found],
    tally: &'a Tally,
    page: &'a Page,
}

/// A section that is to show more than its matching lines.
struct Widened {
    /// The positions of its matches.
    matches: Range<usize>,
    text: MarkedText,
    room: Room,
    /// What its matches cost as bare lines.
    paid: usize,
}

impl Layout<'_> {
    fn lines(&self) -> Vec<Match> {
        self.found.iter().map(|found| found.line.clone()).collect()
    }

    /// The reply that shows these matches, and counts the others in up to `named` files.
    fn reply(&self, shown: &[Match], named: usize) -> (Matches, String) {
        let total = self.tally.total();
        let next = self.request.offset.saturating_add(shown.len());
        let mut text = render::matches(shown);
        let mut files = Vec::new();
        if next < total {
            if named > 0 && self.tally.counts.len() > 1 {
                files = self.tally.files_from(next);
            }
            let files_left = files.len();
            files.truncate(named);
            text += &render::more_matches(next, &files, files_left, self.tally);
        } else if shown.is_empty() {
            text += &render::nothing(self.tally);
        }
        let lines_left = total.saturating_sub(next);
        let data = Matches {
            matches: shown.to_vec(),
            total,
            files,
            rest: self.request.rest(shown.len(), lines_left, self.tally),
        };
        (data, text)
    }

    /// How many files the count of what follows `shown` matches has room to name.
    fn files_to_name(&self, shown: usize) -> usize {
        let files = self.tally.files_from(self.request.offset + shown);
        let room = self.page.aim() / 8;
        let mut spent = 0;
        let fitting = files.iter().take(COUNTED_FILES).take_while(|file| {
            spent += tokens::estimate(&file.path) + 3;
            spent <= room
        });
        fitting.count()
    }

    /// The longest start of `matches` that the page holds. `None` if not even one fits.
    fn as_many_as_fit(&self, matches: &[Match]) -> Option<(Matches, String)> {
        let fitting = |named: usize| {
            let fits = |count: usize| self.page.holds(&self.reply(&matches[..count], named).1);
            largest(matches.len(), fits).filter(|&count| count > 0)
        };
        let without_counts = fitting(0)?;
        let named = self.files_to_name(without_counts);
        match fitting(named) {
            Some(count) => Some(self.reply(&matches[..count], named)),
            None => Some(self.reply(&matches[..without_counts], 0)),
        }
    }

    fn with_excerpts(&self) -> Option<(Matches, String)> {
        let aim = self.page.aim();
        let lines = self.lines();
        let priority = self.found[0].priority;
        let leading = self
            .found
            .iter()
            .take_while(|found| found.priority == priority)
            .count();
        let cost = |range: Range<usize>| tokens::estimate(&render::matches(&lines[range]));

        // A complete list is worth going past the aim for. Of a longer one, a sample will do.
        let mut shown = leading;
        if cost(0..leading) > aim.saturating_mul(AIMS_FOR_A_COMPLETE_LIST) {
            let sample = if self.page.is_generous() {
                aim
            } else {
                aim / 2
            };
            shown =
                largest(leading, |count| cost(0..count) <= sample).map_or(1, |count| count.max(1));
        }
        let is_complete = shown == leading;
        let spare = if is_complete {
            aim.saturating_sub(cost(0..shown)).max(aim - aim / 3)
        } else {
            aim / 2
        };
        let widened = self.widen(shown, is_complete, spare);
        if is_complete {
            let room = if self.page.is_generous() {
                aim
            } else {
                aim / LESSER_MATCHES_SHARE
            };
            let fits = |count: usize| cost(leading..leading + count) <= room;
            shown += largest(lines.len() - leading, fits).unwrap_or(0);
        }

        // Sizes so far were estimates. Narrow the excerpts until the leading matches fit exactly.
        let narrowed = |percent: usize| {
            let mut matches = lines[..shown].to_vec();
            for section in &widened {
                section.attach(&mut matches, percent);
            }
            matches
        };
        let needed = widened.iter().map(|section| section.matches.end).max();
        let fits = |percent: usize| {
            let matches = narrowed(percent);
            let count = if is_complete {
                leading
            } else {
                needed.unwrap_or(1)
            };
            self.page.holds(&self.reply(&matches[..count], 0).1)
        };
        let matches = match largest(100, fits) {
            Some(percent) => narrowed(percent),
            None => lines[..shown].to_vec(),
        };
        let reply = self.as_many_as_fit(&matches)?;
        if reply.0.matches.len() >= needed.unwrap_or(0) {
            return Some(reply);
        }
        // The counts by file would have cut into a section whose excerpt shows all its matches.
        let count = needed.unwrap_or(0);
        if self.page.holds(&self.reply(&matches[..count], 0).1) {
            return Some(self.reply(&matches[..count], 0));
        }
        Some(reply)
    }

    /// Shares `spare` tokens among the sections of the first `shown` matches.
    fn widen(&self, shown: usize, is_complete: bool, mut spare: usize) -> Vec<Widened> {
        let mut sections = Sections::new();
        let same_section = |a: &Found, b: &Found| a.line.reference == b.line.reference;
        for run in self.found[..shown].chunk_by(same_section) {
            let start = sections.last().map_or(0, |section| section.end);
            sections.push(start..start + run.len());
        }
        // Tests that share a file with the code they test come with it, but only as lines.
        let is_test = |section: &Range<usize>| self.found[section.start].is_in_test;
        if !sections.iter().all(is_test) {
            sections.retain(|section| !is_test(section));
        }
        let matches: usize = sections.iter().map(Range::len).sum();
        let is_few = is_complete && sections.len() <= FEW_SECTIONS;
        let is_some = is_complete && sections.len() <= SOME_SECTIONS && matches <= SOME_MATCHES;
        // Of several sections most are not the wanted one, and more of each spares few calls.
        let mut overrun = self.page.overrun();
        if sections.len() > 1 && !self.page.is_generous() {
            overrun /= 2;
            spare -= spare / 4;
        }
        let (definitions, uses) = self.split_definitions(sections);

        // Beside a definition, which is most likely what was wanted, uses get less.
        let aim = self.page.aim();
        let for_each_use = match (is_few, definitions.is_empty()) {
            (true, true) => aim,
            (true, false) => aim / 5,
            (false, true) => aim / 12,
            (false, false) => aim / 20,
        };
        let mut widened = Vec::new();
        if definitions.len() <= FEW_SECTIONS {
            // However many uses they have, since whoever changes one of them must see all of it.
            self.share(
                &definitions,
                aim,
                self.page.overrun(),
                &mut spare,
                &mut widened,
            );
        } else if is_complete && definitions.len() <= SOME_SECTIONS {
            self.share(&definitions, aim / 4, overrun, &mut spare, &mut widened);
        }
        if is_few || is_some {
            let overrun = match (definitions.len(), uses.len()) {
                (0, _) => overrun,
                (_, ..=FEW_SECTIONS) => SMALL_CALLER_TOKENS.saturating_sub(for_each_use),
                _ => 0,
            };
            self.share(&uses, for_each_use, overrun, &mut spare, &mut widened);
        }
        widened
    }

    /// The sections that define what matches, in code or else as a heading, and the others.
    fn split_definitions(&self, sections: Sections) -> (Sections, Sections) {
        let has = |section: &Range<usize>, test: fn(&Found) -> bool| {
            self.found[section.clone()].iter().any(test)
        };
        let in_code = |section: &Range<usize>| has(section, |found| found.is_definition);
        if sections.iter().any(in_code) {
            return sections.into_iter().partition(in_code);
        }
        let is_titled = |section: &Range<usize>| has(section, |found| found.is_title);
        sections.into_iter().partition(is_titled)
    }

    /// Gives each section an equal part of `spare`, and `most` at most. Small ones go first, so
    /// that the larger ones get what they leave. To be whole, each may take `overrun` more.
    fn share(
        &self,
        sections: &[Range<usize>],
        most: usize,
        overrun: usize,
        spare: &mut usize,
        widened: &mut Vec<Widened>,
    ) {
        let mut texts: Vec<_> = sections
            .iter()
            .filter_map(|section| Some((section.clone(), self.marked_text(section)?)))
            .collect();
        texts.sort_by_key(|(_, text)| Reverse(text.tokens()));
        while let Some((matches, text)) = texts.pop() {
            let part = most.min(*spare / (texts.len() + 1));
            let lines = self.found[matches.clone()].iter();
            let paid: usize = lines
                .map(|found| tokens::estimate(&found.line.text) + 2)
                .sum();
            let mut lines = self.found[matches.clone()].iter();
            let is_prose = excerpt::is_prose(text.source());
            // A sentence is understood from its paragraph, and a line of code only from its function.
            let is_only_function = !is_prose && matches.len() == self.tally.total();
            let is_named = lines.any(|found| found.is_definition || found.is_title);
            let confidence = if is_only_function || is_named {
                Confidence::Sure
            } else {
                Confidence::Unsure
            };
            let mut room = self.page.room_for(text.source(), part, confidence);
            if sections.len() > 1 && !self.page.is_generous() && !is_prose {
                room.windows = room.windows.min(GLIMPSE_TOKENS);
            }
            if !is_prose && !self.page.is_generous() && text.is_outside_definitions() {
                // The imports and constants around a match say little about it.
                room.whole = room.windows;
            } else if !is_prose {
                room.whole = room.whole.saturating_add(overrun);
            }
            room.whole = room.whole.saturating_add(paid);
            room.windows = room.windows.saturating_add(paid);
            let statements = text.marked_blocks_tokens();
            if statements <= STATEMENT_TOKENS {
                if !is_prose {
                    room.windows = room.windows.max(statements);
                } else if sections.len() == 1 {
                    room.windows = room.windows.max(statements + HEADING_TOKENS);
                }
            }
            let added = text.excerpt(room).tokens().saturating_sub(paid);
            *spare = spare.saturating_sub(added.min(part));
            widened.push(Widened {
                matches,
                text,
                room,
                paid,
            });
        }
    }

    /// The text around the matches at some positions, unless one is in markup that is not shown.
    fn marked_text(&self, matches: &Range<usize>) -> Option<MarkedText> {
        let found = &self.found[matches.clone()];
        let marks: Vec<usize> = found
            .iter()
            .map(|found| found.mark)
            .collect::<Option<_>>()?;
        let source = &found[0].source;
        let last_mark = *marks.last()?;
        let mut scope = excerpt::scope_around(source, marks[0]);
        scope.end = scope.end.max(excerpt::scope_around(source, last_mark).end);
        // A subsection with a match of its own is shown under its own ref.
        if let Some(next) = self.mark_in_same_document(matches.end, matches.start) {
            let next_start = excerpt::scope_around(source, next).start;
            if next_start > last_mark {
                scope.end = scope.end.min(next_start);
            }
        }
        Some(MarkedText::new(source, scope, marks))
    }

    /// The mark of the match at `position`, if it is in the document of the one at `other`.
    fn mark_in_same_document(&self, position: usize, other: usize) -> Option<usize> {
        let found = self.found.get(position)?;
        if found.line.path != self.found[other].line.path {
            return None;
        }
        found.mark
    }

    /// Each match with the lines around it, whatever section they are in. No line comes twice.
    fn with_context(&self, before: usize, after: usize) -> Vec<Match> {
        let budget = self.page.budget().tokens();
        let room = Room::of(budget - budget / 4);
        let mut matches: Vec<Match> = Vec::new();
        let mut shown_until = 0;
        for (position, found) in self.found.iter().enumerate() {
            let mut line = found.line.clone();
            let previous = matches.last();
            if previous.is_none_or(|previous| previous.path != line.path) {
                shown_until = 0;
            }
            if let Some(mark) = found.mark {
                let text = found.source.document.shown();
                let next = self.mark_in_same_document(position + 1, position);
                let end = next.map_or(text.len(), |next| line_start(text, next));
                let bounds = shown_until.min(mark)..end.max(text.ceil_char_boundary(mark + 1));
                let scope = lines_around(text, mark, &bounds, before, after);
                let is_apart = scope.start > shown_until
                    && previous.is_some_and(|previous| previous.reference == line.reference);
                shown_until = scope.end;
                let mut excerpt = MarkedText::new(&found.source, scope, vec![mark]).excerpt(room);
                if let Some(first) = excerpt.lines.first_mut() {
                    first.after_gap |= is_apart;
                }
                if excerpt.lines.iter().any(|line| line.marked) {
                    line.excerpt = Some(excerpt);
                }
            }
            matches.push(line);
        }
        matches
    }
}

impl Widened {
    /// Puts the excerpt on the section's first match, if it shows all of them and more.
    fn attach(&self, matches: &mut [Match], percent: usize) {
        let excerpt = self.text.excerpt(self.room.scaled(percent));
        let marked = excerpt.lines.iter().filter(|line| line.marked).count();
        let has_gaps =
            excerpt.continues_to.is_some() || excerpt.lines.iter().any(|it| it.after_gap);
        let is_no_wider =
            marked == excerpt.lines.len() && has_gaps && excerpt.tokens() <= self.paid;
        if marked < self.matches.len() || is_no_wider {
            return;
        }
        for found in &mut matches[self.matches.clone()] {
            found.is_in_excerpt = true;
        }
        matches[self.matches.start].excerpt = Some(excerpt);
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    let terminator = char::from(Lines::terminator(text));
    text[..offset].rfind(terminator).map_or(0, |at| at + 1)
}

/// The line that holds `mark` and those before and after it, as far as they lie within `bounds`.
fn lines_around(text: &str, mark: usize, bounds: &Span, before: usize, after: usize) -> Span {
    let terminator = char::from(Lines::terminator(text));
    let above = text[bounds.start..mark]
        .rmatch_indices(terminator)
        .nth(before);
    let below = text[mark..bounds.end].match_indices(terminator).nth(after);
    let start = above.map_or(bounds.start, |(at, _)| bounds.start + at + 1);
    let end = below.map_or(bounds.end, |(at, _)| mark + at + 1);
    start..end
}
