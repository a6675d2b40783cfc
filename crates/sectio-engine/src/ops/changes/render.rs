//! The text of a `changes` reply, made from its data.
//!
//! In each list, a row that starts with `#` or `:` goes after the path above it.

use std::fmt::Write;

use super::impact::Dependent;
use super::lines::DiffExcerpt;
use super::{Action, Change, ChangeList};
use crate::base::text::counted;
use crate::documents::excerpt::write_numbered;
use crate::documents::refs::suffix;
use crate::ops::Next;

pub fn text(list: &ChangeList) -> String {
    let head = list.head.as_deref().unwrap_or("the files on disk");
    if list.total == 0 {
        return format!("no changes from {} to {head}\n", list.base);
    }
    let mut text = format!(
        "{} to {head}: {} in {}, +{} -{}\n",
        list.base,
        counted(list.total, "change"),
        counted(list.files, "file"),
        list.added,
        list.removed
    );
    let mut path_above = "";
    for change in &list.changes {
        write_change(&mut text, change, path_above);
        path_above = &change.path;
    }
    write_dependents(&mut text, "callers", &list.callers, list.total_callers);
    write_dependents(&mut text, "tests", &list.tests, list.total_tests);

    let bare = list.changes.iter().filter(|it| it.lacks_lines()).count();
    if let Some(Next::Offset(next)) = list.rest.next {
        let more = list.total - next;
        let _ = writeln!(
            text,
            "… {more} more with offset {next}; name a path for lines, callers and tests"
        );
    } else if bare > 0 {
        let changes = counted(bare, "change");
        let _ = writeln!(
            text,
            "… lines of {changes} left out; name a path, or read a ref"
        );
    }
    text
}

/// A ref without its path, if that is the one above it.
fn shortened<'a>(reference: &'a str, path_above: &str) -> &'a str {
    match reference.strip_prefix(path_above) {
        Some(rest) if rest.starts_with(['#', ':']) => rest,
        _ => reference,
    }
}

fn write_change(text: &mut String, change: &Change, path_above: &str) {
    text.push_str(shortened(&change.reference, path_above));
    if let Some((first, last)) = change.start_line.zip(change.end_line) {
        let _ = write!(text, "  {first}-{last}");
    }
    // Its lines, or the counts of them, say that it changed.
    if change.action != Action::Changed {
        let _ = write!(text, "  {}", change.action.name());
    }
    if let Some(from) = &change.from {
        let _ = write!(text, " from {}", shortened(from, &change.path));
    }
    let has_all_lines = change.excerpt.as_ref().is_some_and(|it| it.left_out == 0);
    if matches!(change.action, Action::Changed | Action::Moved)
        && change.added + change.removed > 0
        && !has_all_lines
    {
        let _ = write!(text, "  +{} -{}", change.added, change.removed);
    }
    if let Some(label) = &change.label {
        let _ = write!(text, "  ({label})");
    }
    text.push('\n');
    if let Some(excerpt) = &change.excerpt {
        write_excerpt(text, excerpt);
    }
}

fn write_excerpt(text: &mut String, excerpt: &DiffExcerpt) {
    for shown in &excerpt.lines {
        let line = &shown.line;
        if line.after_gap {
            text.push_str("…\n");
        }
        if shown.removed {
            let mut old = &line.text;
            if excerpt.left_out == 0
                && let Some(abridged) = &shown.abridged
            {
                old = abridged;
            }
            let _ = writeln!(text, "- {old}");
        } else {
            write_numbered(text, line.line, line.page, line.marked, &line.text);
        }
    }
    if excerpt.left_out > 0 {
        let _ = writeln!(text, "… {}", counted(excerpt.left_out, "more changed line"));
    } else if excerpt.continues {
        text.push_str("…\n");
    }
}

fn write_dependents(text: &mut String, heading: &str, shown: &[Dependent], total: usize) {
    if total == 0 {
        return;
    }
    let _ = writeln!(text, "{heading}");
    let mut path_above = "";
    for dependent in shown {
        let _ = write!(text, " {}", shortened(&dependent.reference, path_above));
        if let Some(line) = dependent.lines.first()
            && dependent.excerpt.is_none()
        {
            let _ = write!(text, "  line {line}");
        }
        let name = match suffix::split(&dependent.reaches) {
            (path, "") => path,
            (_, section) => section.trim_start_matches('#'),
        };
        let _ = match dependent.depth {
            _ if dependent.dangling => write!(text, "  still names {name}, which is gone"),
            1 => write!(text, "  uses {name}"),
            _ => write!(text, "  reaches {name}"),
        };
        if let Some(label) = &dependent.label {
            let _ = write!(text, "  ({label})");
        }
        if dependent.approximate {
            text.push_str("  (approximate)");
        }
        text.push('\n');
        if let Some(excerpt) = &dependent.excerpt {
            excerpt.write(text, "");
        }
        path_above = &dependent.path;
    }
    if total > shown.len() {
        let _ = writeln!(
            text,
            " … {} more; name a path, or ask `related`",
            total - shown.len()
        );
    }
}
