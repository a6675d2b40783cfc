//! A unified diff to read. `Detail` sets its context and whether long lines are cut.

use std::time::{Duration, Instant};

use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffTag};

use super::text::lines::without_lone_returns;
use crate::base::diff;
use crate::base::text::clip_around;

/// After this, the diff is still correct but no longer the shortest.
const TIMEOUT: Duration = Duration::from_secs(1);

/// How much a diff shows.
#[derive(Clone, Copy)]
struct Detail {
    context_lines: usize,
    /// In bytes, for a line that was added or removed and for any other.
    changed_width: usize,
    context_width: usize,
}

impl Detail {
    const BRIEF: Self = Self {
        context_lines: 1,
        changed_width: 400,
        context_width: 100,
    };
    const UNCUT: Self = Self {
        context_lines: 1,
        changed_width: usize::MAX,
        context_width: usize::MAX,
    };
    const GIT: Self = Self {
        context_lines: 3,
        ..Self::UNCUT
    };
}

#[derive(Debug, Default)]
pub struct Diff {
    /// Each ends in a line feed.
    pub lines: Vec<String>,
    pub added: usize,
    pub removed: usize,
    /// The number in the new text of each added line.
    numbers: Vec<usize>,
}

fn text_of(bytes: Option<&[u8]>) -> String {
    let decoded = sectio_parse::decode(bytes.unwrap_or_default());
    decoded.map(|decoded| decoded.text).unwrap_or_default()
}

impl Diff {
    pub fn between(before: &str, after: &str) -> Self {
        Self::with_detail(before, after, Detail::BRIEF)
    }

    pub fn as_git_shows_it(before: &str, after: &str) -> Self {
        Self::with_detail(before, after, Detail::GIT)
    }

    /// The diff of two versions of a file. `None` stands for no file.
    pub fn of_bytes(before: Option<&[u8]>, after: Option<&[u8]>) -> Self {
        Self::between(&text_of(before), &text_of(after))
    }

    /// Like `of_bytes`, with no line cut, for a reader who has no budget.
    pub fn uncut(before: Option<&[u8]>, after: Option<&[u8]>) -> Self {
        Self::with_detail(&text_of(before), &text_of(after), Detail::UNCUT)
    }

    /// Each added line with its number, and without its line feed.
    pub fn added_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let texts = self.lines.iter().filter_map(|line| line.strip_prefix('+'));
        let numbers = self.numbers.iter().copied();
        numbers.zip(texts.map(|text| text.trim_end_matches('\n')))
    }

    fn with_detail(before: &str, after: &str, detail: Detail) -> Self {
        let before = without_lone_returns(before);
        let after = without_lone_returns(after);
        let (in_old, in_new) = diff::differing_lines(&before, &after, diff::MARGIN);
        let lines_above = memchr::memchr_iter(b'\n', before[..in_old.start].as_bytes()).count();
        let old: Vec<_> = before[in_old].split_inclusive('\n').collect();
        let new: Vec<_> = after[in_new].split_inclusive('\n').collect();
        let steps = diff::steps(&old, &new, Some(Instant::now() + TIMEOUT));
        let hunks = similar::group_diff_ops(steps, detail.context_lines);
        let mut diff = Self::default();
        for hunk in hunks {
            diff.lines.extend(header(&hunk, lines_above));
            for operation in hunk {
                let removed = &old[operation.old_range()];
                let added = &new[operation.new_range()];
                if operation.tag() == DiffTag::Equal {
                    diff.push(' ', removed, &[], detail.context_width);
                    continue;
                }
                diff.push('-', removed, added, detail.changed_width);
                diff.push('+', added, removed, detail.changed_width);
                diff.removed += removed.len();
                diff.added += added.len();
                let numbers = operation.new_range().map(|index| lines_above + index + 1);
                diff.numbers.extend(numbers);
            }
        }
        diff
    }

    /// Adds `lines`, each cut to `width` around where it starts to differ from its counterpart.
    fn push(&mut self, sign: char, lines: &[&str], counterparts: &[&str], width: usize) {
        for (index, line) in lines.iter().enumerate() {
            let counterpart = counterparts.get(index).copied().unwrap_or_default();
            let pairs = line.bytes().zip(counterpart.bytes());
            let common = pairs.take_while(|(ours, theirs)| ours == theirs).count();
            let shown = clip_around(line.trim_end_matches(['\r', '\n']), common, width);
            self.lines.push(format!("{sign}{shown}\n"));
        }
    }
}

/// The `@@` line of a hunk whose steps count lines from below `lines_above`.
fn header(hunk: &[DiffOp], lines_above: usize) -> Option<String> {
    let first = hunk.first()?;
    let last = hunk.last()?;
    let whole = DiffOp::Replace {
        old_index: lines_above + first.old_range().start,
        old_len: last.old_range().end - first.old_range().start,
        new_index: lines_above + first.new_range().start,
        new_len: last.new_range().end - first.new_range().start,
    };
    Some(format!("{}\n", UnifiedHunkHeader::new(&[whole])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_deep_in_a_long_text_has_its_line_numbers() {
        let before: String = (1..=900).map(|number| format!("{number}\n")).collect();
        let diff = Diff::between(&before, &before.replace("\n500\n", "\nx\ny\n"));
        let expected = "@@ -499,3 +499,4 @@\n 499\n-500\n+x\n+y\n 501\n";
        assert_eq!(diff.lines.concat(), expected);
        assert!(diff.added_lines().eq([(500, "x"), (501, "y")]));
    }
}
