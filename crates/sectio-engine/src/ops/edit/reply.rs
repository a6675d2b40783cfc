//! The reply of `edit` and `undo`: where the text is now, its hash, and how much changed.
//!
//! The caller has just sent that text, so only a dry run prints a diff. The data always has one.
//! What `all` replaced the caller may not have seen, so a few such lines are shown.

use sectio_tokens as tokens;
use serde::Serialize;

use crate::base::text::counted;
use crate::base::{Budget, Call, DocId};
use crate::documents::Target;
use crate::documents::excerpt::write_numbered;
use crate::documents::part::short_hash;
use crate::documents::source::with_lines;
use crate::ops::{Omitted, Page, Reply, Rest};
use crate::write::{DocumentChange, Written};

/// How much of a diff is given unless the caller sets a budget.
const DEFAULT_DIFF_LINES: usize = 40;
/// Likewise for the list of changed files.
const DEFAULT_FILES: usize = 20;
/// If `all` changed more lines than this, they are only counted.
const MOST_REPLACED_LINES: usize = 15;

#[derive(Debug, Serialize)]
pub struct Edited {
    #[serde(rename = "ref")]
    pub reference: String,
    /// As `read --raw` of the ref would show it. `None` for a file that is gone, or several files.
    pub hash: Option<String>,
    pub diff: String,
    /// The number of its backup. `None` if nothing was written.
    pub edit: Option<i64>,
    /// The documents that changed, unless that is just the one that `ref` is in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<EditedFile>,
    /// What was done unasked to keep the document whole, such as indenting the text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Clone, Debug, Serialize)]
pub struct EditedFile {
    pub path: DocId,
    /// Lines.
    pub added: usize,
    pub removed: usize,
    /// Occurrences of `old`, with `all`.
    pub replaced: usize,
}

impl EditedFile {
    fn of(change: &DocumentChange) -> Self {
        Self {
            path: change.id.clone(),
            added: change.diff.added,
            removed: change.diff.removed,
            replaced: change.replaced,
        }
    }

    fn row(&self, counted: Counted) -> String {
        match counted {
            Counted::Occurrences => format!("{} {}\n", self.path, self.replaced),
            Counted::Lines => format!("{} +{} -{}\n", self.path, self.added, self.removed),
        }
    }
}

/// What the figures in the total and in each file's row are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counted {
    Occurrences,
    Lines,
}

impl Counted {
    /// Occurrences if they account for every changed line.
    fn of(changes: &[DocumentChange]) -> Self {
        let is_accounted_for =
            |change: &DocumentChange| change.replaced >= change.diff.added.max(1);
        if changes.iter().all(is_accounted_for) {
            Self::Occurrences
        } else {
            Self::Lines
        }
    }
}

/// What the reply's first words say happened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Headline {
    Edit(i64),
    Undo { edit: i64, undone: i64 },
    DryRun,
    NoChange,
}

/// `reference` is the request's, and stands in where the result has no one ref.
/// This cannot fail, since the files are written by now.
pub fn of(headline: Headline, reference: &str, written: Written, call: &Call) -> Reply<Edited> {
    let target = written.target.as_ref();
    let reference = target.map_or_else(|| reference.to_owned(), Target::reference);
    let hash = target.map(|target| short_hash(&target.source.document.text[target.span.clone()]));
    let is_one_file = match &written.changes[..] {
        [] => true,
        [only] => target.is_some() || only.source.is_none(),
        _ => false,
    };
    let mut files = Vec::new();
    if !is_one_file {
        files.extend(written.changes.iter().map(EditedFile::of));
    }
    let diff = diff_lines(&written.changes, !is_one_file);
    let opening = opening(headline, &reference, hash.as_deref(), &written, &files);

    let page = Page::new(call, written.findings.warnings);
    let (most_files, most_lines) = if call.budget == Budget::default() {
        (DEFAULT_FILES, DEFAULT_DIFF_LINES)
    } else {
        (call.budget.tokens(), call.budget.tokens())
    };
    let unit = Counted::of(&written.changes);
    let (listed, summary) = page
        .fit(files.len().min(most_files), |count| {
            opening.clone() + &file_rows(&files, count, unit)
        })
        .unwrap_or_else(|| (0, opening.clone() + &file_rows(&files, 0, unit)));
    let with_diff = |count: usize| {
        let mut text = summary.clone() + &diff[..count].concat();
        if count < diff.len() {
            text += &format!("… {} of diff\n", counted(diff.len() - count, "more line"));
        }
        text
    };
    let (shown, text_with_diff) = page
        .fit(diff.len().min(most_lines), with_diff)
        .unwrap_or_else(|| (0, with_diff(0)));

    let mut rest = Rest::default();
    if shown < diff.len() || listed < files.len() {
        rest.omitted.push(Omitted {
            reference: reference.clone(),
            tokens: tokens::estimate(&diff[shown..].concat()),
        });
    }
    let text = if headline == Headline::DryRun {
        text_with_diff
    } else if let Some(lines) = replaced_lines(&written.changes, &files)
        && page.holds(&format!("{opening}{lines}"))
    {
        opening + &lines
    } else {
        summary
    };
    files.truncate(listed);
    let data = Edited {
        reference,
        hash,
        diff: diff[..shown].concat(),
        edit: written.edit,
        files,
        remarks: written.findings.remarks,
        rest,
    };
    page.reply(data, text)
}

/// The line that names the result, and the line that counts the change.
fn opening(
    headline: Headline,
    reference: &str,
    hash: Option<&str>,
    written: &Written,
    files: &[EditedFile],
) -> String {
    let is_removal = files.is_empty() && written.target.is_none();
    let what = match headline {
        Headline::Edit(edit) => format!("edit {edit}"),
        Headline::Undo { edit, undone } if is_removal => {
            format!("edit {edit} undid edit {undone} and removed the file")
        }
        Headline::Undo { edit, undone } => format!("edit {edit} undid edit {undone}"),
        Headline::DryRun => "dry run".to_owned(),
        Headline::NoChange => "no change".to_owned(),
    };
    let counts = counts(written, files.len());
    let address = match (&written.target, hash) {
        (Some(target), Some(hash)) => {
            let lines = target.source.document.line_range(&target.span);
            let place = with_lines(reference, (lines.first(), lines.last()));
            format!("{place}  hash {hash}")
        }
        _ if files.is_empty() => reference.to_owned(),
        _ => return format!("{what}: {counts}\n"),
    };
    if written.changes.is_empty() {
        return format!("{what}: {address}\n");
    }
    format!("{what}: {address}\n{counts}\n")
}

/// Such as `+3 -1 lines; indented to fit`, or `23 replaced in 9 files`.
fn counts(written: &Written, listed_files: usize) -> String {
    let changes = &written.changes;
    let added: usize = changes.iter().map(|change| change.diff.added).sum();
    let removed: usize = changes.iter().map(|change| change.diff.removed).sum();
    let replaced: usize = changes.iter().map(|change| change.replaced).sum();
    let unit = Counted::of(changes);
    let mut counts = if unit == Counted::Occurrences {
        format!("{replaced} replaced")
    } else {
        format!("+{added} -{removed} lines")
    };
    if listed_files > 0 {
        counts += &format!(" in {}", counted(listed_files, "file"));
    }
    if replaced > 0 && unit == Counted::Lines {
        counts += &format!("; `all` replaced {replaced}");
    }
    for remark in &written.findings.remarks {
        counts += &format!("; {remark}");
    }
    counts
}

fn file_rows(files: &[EditedFile], count: usize, unit: Counted) -> String {
    let row = |file: &EditedFile| file.row(unit);
    let mut rows: String = files[..count].iter().map(row).collect();
    if count < files.len() {
        rows += &format!("… {}\n", counted(files.len() - count, "more file"));
    }
    rows
}

/// The lines that `all` changed, each file's under its row in `files` if it has one. `None` if they
/// are many, or if anything else changed.
fn replaced_lines(changes: &[DocumentChange], files: &[EditedFile]) -> Option<String> {
    let count: usize = changes.iter().map(|change| change.diff.added).sum();
    if count > MOST_REPLACED_LINES || Counted::of(changes) == Counted::Lines {
        return None;
    }
    let mut text = String::new();
    for (position, change) in changes.iter().enumerate() {
        text.extend(
            files
                .get(position)
                .map(|file| file.row(Counted::Occurrences)),
        );
        for (number, line) in change.diff.added_lines() {
            write_numbered(&mut text, number, None, true, line);
        }
    }
    Some(text)
}

fn diff_lines(changes: &[DocumentChange], names_files: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for change in changes {
        if names_files {
            lines.push(format!("+++ {}\n", change.id));
        }
        lines.extend(change.diff.lines.iter().cloned());
    }
    lines
}
