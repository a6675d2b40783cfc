//! `changes`: what differs from a git revision, by section, and what that touches.
//!
//! `versions` finds the files that differ and parses both sides. `matching` pairs their `unit`s,
//! and `lines` compares each pair, with its `echoes` for context. `impact` asks the graph for the
//! callers and tests of those and of `variables`. Where an `interface` changed, `call_site` picks
//! the callers' lines. `layout` shares the budget, and `render` makes the text.

mod call_site;
mod echoes;
mod impact;
mod interface;
mod layout;
mod lines;
mod matching;
mod render;
#[cfg(test)]
mod tests;
mod unit;
mod variables;
mod versions;

use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use impact::{Dependent, Impact};
use layout::Layout;
use lines::DiffExcerpt;
use matching::Difference;
use versions::{DifferingFiles, Uncompared};

use crate::base::text::counted;
use crate::base::{Call, Kind, Result};
use crate::documents::Documents;
use crate::files::repository::Repository;
use crate::graph::Graph;
use crate::index::Role;
use crate::ops::{Next, Operation, Page, Reply, Rest};
use crate::workspace::Workspace;

/// Show what differs from a git revision, by section, with its callers and tests
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
pub struct Changes {
    /// A revision, or a range such as main...HEAD; uncommitted work by default
    pub base: Option<String>,
    /// Only in this file, folder or glob; may be repeated
    #[arg(long)]
    pub path: Vec<String>,
    /// Continue a cut list from here
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub offset: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ChangeList {
    pub base: String,
    /// The new side of a range. `None` for the files on disk.
    pub head: Option<String>,
    /// Those from the request's offset on that fit in the budget.
    pub changes: Vec<Change>,
    /// Changes, files, and added and removed lines, on all pages.
    pub total: usize,
    pub files: usize,
    pub added: usize,
    pub removed: usize,
    pub callers: Vec<Dependent>,
    pub total_callers: usize,
    pub tests: Vec<Dependent>,
    pub total_tests: usize,
    #[serde(flatten)]
    pub rest: Rest,
}

/// A section whose own text or place differs. A file stands for its text outside all sections.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    #[serde(rename = "ref")]
    pub reference: String,
    pub path: String,
    pub action: Action,
    /// Its old ref, if it moved to another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<usize>,
    /// Counts of lines.
    pub added: usize,
    pub removed: usize,
    /// Why it has no lines to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<DiffExcerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Added,
    Changed,
    /// To another file, parent, name or place among its siblings. It may have changed too.
    Moved,
    Removed,
}

impl Action {
    fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Moved => "moved",
            Self::Removed => "removed",
        }
    }
}

impl Operation for Changes {
    const NAME: &'static str = "changes";
    const DESCRIPTION: &'static str = "Review: git diff by function, with the calls of each and tests. base: revision or range (default: uncommitted).";
    const UNLISTED: &'static [&'static str] = &["offset"];

    type Data = ChangeList;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<ChangeList>> {
        let documents = workspace.documents();
        documents.files().check_walkable()?;
        let repository = Repository::around(workspace.root())?;
        let range = self.base.as_deref().filter(|base| !base.is_empty());
        let revisions = repository.revisions(range)?;
        let files =
            versions::differing_files(documents, &repository, &revisions, &self.path, call)?;
        let mut warnings = Vec::new();
        if revisions.new.is_some() {
            warnings.extend(outdated_warning(documents, &files));
        }

        let mut differences = matching::differences(&files.parsed);
        sort_for_review(&mut differences);
        let mut changes: Vec<_> = differences.iter().filter_map(Change::of).collect();
        changes.extend(files.uncompared.iter().map(Change::of_uncompared));
        let mut list = ChangeList::counting(range, &changes);
        let start = self.offset.min(changes.len());
        let changes = &changes[start..];
        let differences = &differences[start.min(differences.len())..];

        // Names come before all else. Where they fill the page, there is no room for more.
        let with_rows = |count: usize| {
            let mut page = list.clone();
            page.changes = changes[..count].to_vec();
            if count < changes.len() {
                page.rest.next = Some(Next::Offset(start + count));
            }
            page
        };
        let mut page = Page::new(call, warnings.clone());
        let mut impact = Impact::default();
        if changes.len() <= call.budget.tokens()
            && page.holds(&render::text(&with_rows(changes.len())))
        {
            impact = Impact::of(documents, Graph::new(workspace.index(), call), differences)?;
            warnings.append(&mut impact.warnings);
            page = Page::new(call, warnings);
        }
        let (count, _) = page.fit_list(changes.len(), |count| render::text(&with_rows(count)))?;
        list = with_rows(count);
        if count == changes.len() {
            let layout = Layout {
                page: &page,
                files: &files.parsed,
                differences,
                is_narrowed: !self.path.is_empty(),
                is_uncommitted: range.is_none(),
            };
            list = layout.fill(list, &impact);
        }
        let text = render::text(&list);
        Ok(page.reply(list, text))
    }
}

/// The lines of a range are those of its new side, which the files on disk may have left behind.
fn outdated_warning(documents: &Documents, files: &DifferingFiles) -> Option<String> {
    let mut outdated = Vec::new();
    for new in files.parsed.iter().filter_map(|file| file.new.as_ref()) {
        let live = documents.load_id(&new.id);
        if !live.is_some_and(|live| live.document.text.lines().eq(new.document.text.lines())) {
            outdated.push(&new.id);
        }
    }
    Some(format!(
        "lines are as of the range's end, and {} on disk since, {} among them",
        counted(outdated.len(), "file") + " changed",
        outdated.first()?
    ))
}

/// Source comes first, then documents and settings, then tests and the like. In a file, what was
/// removed comes last.
fn sort_for_review(differences: &mut [Difference]) {
    differences.sort_by_cached_key(|difference| {
        let unit = difference.unit()?;
        let source = &unit.source;
        let role = Role::of(unit.path(), source.kind, "");
        Some((
            role != Role::Main,
            source.kind != Kind::Code,
            unit.path().to_owned(),
            difference.new.is_none(),
            unit.index,
        ))
    });
}

impl ChangeList {
    /// The totals of `changes`, with none of them listed yet.
    fn counting(range: Option<&str>, changes: &[Change]) -> Self {
        let named = |side: &str| if side.is_empty() { "HEAD" } else { side }.to_owned();
        let range = range.unwrap_or_default();
        let (base, head) = if let Some((left, right)) = range.split_once("...") {
            (format!("the fork from {}", named(left)), Some(named(right)))
        } else if let Some((left, right)) = range.split_once("..") {
            (named(left), Some(named(right)))
        } else {
            (named(range), None)
        };
        let paths: HashSet<_> = changes.iter().map(|change| &change.path).collect();
        Self {
            base,
            head,
            total: changes.len(),
            files: paths.len(),
            added: changes.iter().map(|change| change.added).sum(),
            removed: changes.iter().map(|change| change.removed).sum(),
            ..Self::default()
        }
    }
}

impl Change {
    fn of(difference: &Difference) -> Option<Self> {
        let unit = difference.unit()?;
        let reference = unit.target().reference();
        let mut from = None;
        if difference.action == Action::Moved {
            let old = difference.old.as_ref().map(|old| old.target().reference());
            from = old.filter(|old| *old != reference);
        }
        let mut lines = None;
        if let Some(section) = difference.new.as_ref().and_then(|new| new.section()) {
            lines = Some(unit.source.document.line_range(&section.span));
        }
        let mut label = None;
        if difference.action == Action::Changed && difference.lines.is_empty() {
            label = Some("differs only in blank lines, line endings or markup".to_owned());
        }
        Some(Self {
            reference,
            path: unit.path().to_owned(),
            action: difference.action,
            from,
            start_line: lines.map(|lines| lines.first()),
            end_line: lines.map(|lines| lines.last()),
            added: difference.lines.added(),
            removed: difference.lines.removed(),
            label,
            excerpt: None,
        })
    }

    fn of_uncompared(Uncompared { file, reason }: &Uncompared) -> Self {
        Self {
            reference: file.path.clone(),
            path: file.path.clone(),
            action: match (file.old, file.new) {
                (None, _) => Action::Added,
                (_, None) => Action::Removed,
                _ => Action::Changed,
            },
            from: None,
            start_line: None,
            end_line: None,
            added: 0,
            removed: 0,
            label: Some(reason.clone()),
            excerpt: None,
        }
    }

    fn lacks_lines(&self) -> bool {
        self.excerpt.is_none() && self.added + self.removed > 0
    }
}
