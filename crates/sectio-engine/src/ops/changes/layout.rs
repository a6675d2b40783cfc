//! Shares the room that a reply has left once every change is named.
//!
//! References to what is gone come first, and other callers and tests get a part of it.
//! The lines of sections that exist on both sides come next,
//! since no other call shows them. Sections that were added or removed whole get what is left, but
//! only while the reply stays smaller than a unified diff: their rows say most of it.
//!
//! A small change leaves room for what its reviewer would ask for next: the calls of what takes or
//! gives something else now, and the lines of each edited function that echo its edits.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashSet;
use sectio_tokens as tokens;

use super::impact::Impact;
use super::lines::{Context, DiffExcerpt, UNLIMITED_ROOM};
use super::matching::Difference;
use super::versions::FileVersions;
use super::{ChangeList, render};
use crate::base::Kind;
use crate::base::budget::largest;
use crate::documents::Source;
use crate::ops::Page;
use crate::write::diff::Diff;

/// The sizes that an excerpt may be held to. Its changed lines beyond that are counted.
const ROOMS: [usize; 7] = [100, 200, 400, 800, 1600, 6400, UNLIMITED_ROOM];
/// Before any excerpt, callers and tests get one part in this many of the budget, or of the aim.
const IMPACT_SHARE_OF_BUDGET: usize = 6;
const IMPACT_SHARE_OF_AIM: usize = 16;
const FEWEST_DEPENDENTS: usize = 4;
/// The size of a row for a caller or a test.
const DEPENDENT_TOKENS: usize = 20;
/// A reply may always have this much, however small the diff is.
const LEAST_AIM_TOKENS: usize = 300;
/// Calls and the rest of functions are added only while a reply stays within this.
const SMALL_REVIEW_TOKENS: usize = 1100;
const MOST_CALL_SITES: usize = 6;
/// A function is shown whole if that takes at most this many further lines.
const MOST_LINES_TO_FINISH: usize = 5;
/// What a unified diff spends on the header of a file.
const FILE_HEADER_TOKENS: usize = 30;

pub struct Layout<'a> {
    pub page: &'a Page,
    pub files: &'a [FileVersions<Arc<Source>>],
    /// Those of the first rows. The others are files without lines.
    pub differences: &'a [Difference],
    /// The request names a path, and so gets all the callers and tests that fit.
    pub is_narrowed: bool,
    /// The request names no revision. Only then may a reply outgrow a small diff.
    pub is_uncommitted: bool,
}

impl Layout<'_> {
    /// `list` has only rows, and fits.
    pub fn fill(&self, list: ChangeList, impact: &Impact) -> ChangeList {
        let mut edited = Vec::new();
        let mut whole = Vec::new();
        for (position, difference) in self.differences.iter().enumerate() {
            if difference.lines.is_empty() {
                continue;
            }
            if difference.old.is_some() && difference.new.is_some() {
                edited.push(position);
            } else {
                whole.push(position);
            }
        }
        // A file's own text is mostly imports, and what is gone matters less than what is new.
        let is_file = |position: usize| {
            self.differences[position]
                .unit()
                .is_some_and(|it| it.index.is_none())
        };
        edited.sort_by_key(|&position| is_file(position));
        whole
            .sort_by_key(|&position| (self.differences[position].new.is_none(), is_file(position)));

        let unified = self.unified_diff_tokens();
        let aim = (unified - unified / 10).max(LEAST_AIM_TOKENS);
        let for_impact =
            (aim / IMPACT_SHARE_OF_AIM).min(self.page.budget().tokens() / IMPACT_SHARE_OF_BUDGET);
        let dependents =
            (for_impact / DEPENDENT_TOKENS).max(FEWEST_DEPENDENTS) + impact.dangling_count();
        let for_review = if self.is_uncommitted {
            SMALL_REVIEW_TOKENS
        } else {
            SMALL_REVIEW_TOKENS.min(aim)
        };
        let list = self.with_impact(list, impact, 0..=dependents, usize::MAX);
        let list = self.with_excerpts(list, &edited, usize::MAX);
        let list = self.with_excerpts(list, &whole, aim.max(for_review));
        let shown = list.callers.len() + list.tests.len();
        let all = impact.callers.len() + impact.tests.len();
        let for_all = if self.is_narrowed { usize::MAX } else { aim };
        let list = self.with_impact(list, impact, shown..=all, for_all);
        let list = self.with_call_sites(list, impact, for_review);
        self.with_more_of_functions(list, &edited, for_review)
    }

    /// Gives as many of the exposed callers as fit the text of their call.
    fn with_call_sites(&self, mut list: ChangeList, impact: &Impact, aim: usize) -> ChangeList {
        // They come first among the callers.
        let exposed = impact.callers.iter().take_while(|caller| caller.is_exposed);
        for (position, caller) in exposed.enumerate().take(MOST_CALL_SITES) {
            let mut longer = list.clone();
            if position == longer.callers.len() {
                longer.callers.push(caller.clone());
                longer.total_callers = impact.callers.len();
            }
            longer.callers[position].excerpt = caller.call_site();
            if !self.holds(&longer, aim) {
                break;
            }
            list = longer;
        }
        list
    }

    /// Shows more of as many as fit of the functions at `positions`, those that lack least first.
    fn with_more_of_functions(
        &self,
        mut list: ChangeList,
        positions: &[usize],
        aim: usize,
    ) -> ChangeList {
        if !self.holds(&list, aim) {
            return list;
        }
        let mut functions = Vec::new();
        for &position in positions {
            let difference = &self.differences[position];
            if let Some(windows) = &list.changes[position].excerpt
                && edits_a_function(difference)
            {
                let whole = difference.lines.excerpt(UNLIMITED_ROOM, Context::Whole);
                let lacking = whole.lines.len().saturating_sub(windows.lines.len());
                functions.push((lacking, position, whole));
            }
        }
        functions.sort_by_key(|&(lacking, _, _)| lacking);
        for (lacking, position, whole) in functions {
            if lacking <= MOST_LINES_TO_FINISH && self.try_excerpt(&mut list, position, whole, aim)
            {
                continue;
            }
            let with_echoes = self.differences[position]
                .lines
                .excerpt(UNLIMITED_ROOM, Context::Echoes);
            self.try_excerpt(&mut list, position, with_echoes, aim);
        }
        list
    }

    /// Gives the row at `position` this excerpt if the list then still fits. Returns whether it did.
    fn try_excerpt(
        &self,
        list: &mut ChangeList,
        position: usize,
        excerpt: DiffExcerpt,
        aim: usize,
    ) -> bool {
        let before = list.changes[position].excerpt.replace(excerpt);
        let fits = self.holds(list, aim);
        if !fits {
            list.changes[position].excerpt = before;
        }
        fits
    }

    /// The estimated size of what `git diff` prints for the same files.
    fn unified_diff_tokens(&self) -> usize {
        let mut total = self.files.len() * FILE_HEADER_TOKENS;
        let mut on_both_sides = HashSet::default();
        for file in self.files {
            if let (Some(old), Some(new)) = (&file.old, &file.new) {
                let diff = Diff::as_git_shows_it(old.document.shown(), new.document.shown());
                total += tokens::estimate(&diff.lines.concat());
                on_both_sides.insert(file.path.as_str());
            }
        }
        // Of a file that was renamed, git too shows only the lines that differ.
        for difference in self.differences {
            if difference
                .unit()
                .is_some_and(|unit| !on_both_sides.contains(unit.path()))
            {
                total += difference.lines.unified_tokens();
            }
        }
        total
    }

    fn holds(&self, list: &ChangeList, aim: usize) -> bool {
        let text = render::text(list);
        self.page.holds(&text) && tokens::at_most(&text, aim)
    }

    /// Gives the list the largest of `counts` callers and tests that fits, in equal numbers where
    /// there are enough of both.
    fn with_impact(
        &self,
        list: ChangeList,
        impact: &Impact,
        counts: RangeInclusive<usize>,
        aim: usize,
    ) -> ChangeList {
        let with = |count: usize| {
            let for_tests = impact
                .tests
                .len()
                .min(count.saturating_sub(impact.dangling_count()) / 2);
            let callers = impact.callers.len().min(count - for_tests);
            let tests = impact.tests.len().min(count - callers);
            ChangeList {
                callers: impact.callers[..callers].to_vec(),
                total_callers: impact.callers.len(),
                tests: impact.tests[..tests].to_vec(),
                total_tests: impact.tests.len(),
                ..list.clone()
            }
        };
        match largest(*counts.end(), |count| self.holds(&with(count), aim)) {
            Some(count) if counts.contains(&count) => with(count),
            _ => list,
        }
    }

    /// Gives the rows at `positions` the widest excerpts that fit all, or else the first some.
    fn with_excerpts(&self, list: ChangeList, positions: &[usize], aim: usize) -> ChangeList {
        let with = |count: usize, room: usize| {
            let mut list = list.clone();
            for &position in &positions[..count] {
                let difference = &self.differences[position];
                let excerpt = difference.lines.excerpt(room, least_context(difference));
                list.changes[position].excerpt = Some(excerpt);
            }
            list
        };
        let all = positions.len();
        let widest = largest(ROOMS.len() - 1, |step| {
            self.holds(&with(all, ROOMS[step]), aim)
        });
        if let Some(step) = widest {
            return with(all, ROOMS[step]);
        }
        let count = largest(all, |count| self.holds(&with(count, ROOMS[0]), aim));
        with(count.unwrap_or(0), ROOMS[0])
    }
}

/// An edit inside a section needs the lines around it. A new section and an import do not.
fn least_context(difference: &Difference) -> Context {
    let is_section = difference.unit().is_some_and(|unit| unit.index.is_some());
    let is_in_code = difference
        .unit()
        .is_some_and(|unit| unit.source.kind == Kind::Code);
    if difference.old.is_none() || (is_in_code && !is_section) {
        Context::None
    } else {
        Context::Narrow
    }
}

/// Whether it changes a function, and more of it than the comment above.
fn edits_a_function(difference: &Difference) -> bool {
    let Some(section) = difference.new.as_ref().and_then(|new| new.section()) else {
        return false;
    };
    section.kind.is_callable() && difference.lines.reaches(section.head.start)
}
