//! `grep`: every matching line of the live files, with as much of its section as there is room for.
//!
//! `tally` counts the matches in every file without parsing any. `matches` then parses only the
//! files of this page, `layout` decides how many lines to show and how wide, and `render` makes
//! the text.

mod layout;
mod matches;
mod pattern;
mod plain;
mod render;
mod tally;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::Serialize;

pub use matches::Match;
use pattern::Pattern;
use tally::Tally;

use crate::base::{Call, Result};
use crate::files::fault_warnings;
use crate::ops::{Next, Omitted, Operation, Page, Reply, Rest};
use crate::workspace::Workspace;

/// A longer line is shown around its match, unless it is part of an excerpt.
const LINE_BYTES: usize = 300;

/// Find every line that matches a regex or a literal, with its function or paragraph
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize)]
pub struct Grep {
    /// A regular expression, as in ripgrep
    #[arg(allow_hyphen_values = true)]
    pub pattern: String,
    /// Folders, files, sections or globs; the workspace and its memory by default
    pub path: Vec<String>,
    /// Match upper and lower case alike
    #[arg(short, long)]
    pub ignore_case: bool,
    /// Take the pattern literally
    #[arg(short = 'F', long, alias = "fixed-strings")]
    pub fixed: bool,
    /// Match whole words only
    #[arg(short, long, alias = "word-regexp")]
    pub word: bool,
    /// Only paths that match, or with a leading `!` that do not; may be repeated
    #[arg(short, long)]
    pub glob: Vec<String>,
    /// Show this many lines around each match, instead of excerpts
    #[arg(short = 'C', long, value_name = "N")]
    pub context: Option<usize>,
    /// Show this many lines after each match
    #[arg(short = 'A', long, value_name = "N")]
    pub after_context: Option<usize>,
    /// Show this many lines before each match
    #[arg(short = 'B', long, value_name = "N")]
    pub before_context: Option<usize>,
    /// List the files that match
    #[arg(short = 'l', long, alias = "files-with-matches")]
    pub files: bool,
    /// Count the matching lines of each file
    #[arg(short, long)]
    pub count: bool,
    /// Accepted as in ripgrep; lines are always numbered
    #[arg(short = 'n', long, hide = true)]
    pub line_number: bool,
    /// Continue a cut list from here
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub offset: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Matches {
    pub matches: Vec<Match>,
    /// Matching lines, on all pages.
    pub total: usize,
    /// The files that were asked for, or else the first of those whose matches did not fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileCount>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Clone, Debug, Serialize)]
pub struct FileCount {
    pub path: String,
    /// Of matching lines.
    pub count: usize,
}

impl Operation for Grep {
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str = "Start here if you can guess some code or text. Regex search \
        that returns the whole function or paragraph around a few matches, lines for many, so no \
        context or read is needed. A function's name gives its whole body and every call. Source \
        before tests. Covers PDFs and notes. fixed: literal. files: paths only.";
    const UNLISTED: &'static [&'static str] = &["after_context", "before_context", "count"];

    type Data = Matches;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Matches>> {
        let documents = workspace.documents();
        let pattern = Pattern::new(&self)?;
        let mut tally = Tally::of_request(&self, documents, &pattern, call)?;
        let mut warnings = fault_warnings(&tally.skipped);
        let named = tally.counts.iter().flat_map(|count| &count.named);
        warnings.extend(named.flat_map(|target| target.source.warnings()));
        let page = Page::new(call, warnings);

        let (data, text) = if self.files || self.count {
            self.list_files(&tally, &page)?
        } else {
            let wanted = layout::most_line_tokens(&self, &page);
            let found = matches::collect(
                documents,
                &mut tally,
                &pattern,
                self.offset,
                call.budget,
                wanted,
            );
            layout::fit(&self, &found, &tally, &page)?
        };
        let mut reply = page.reply(data, text);
        reply.status = u8::from(tally.total() == 0);
        Ok(reply)
    }
}

impl Grep {
    /// The reply to `--files` or `--count`, where the offset counts files.
    fn list_files(&self, tally: &Tally, page: &Page) -> Result<(Matches, String)> {
        let mut files = tally.files_from(0);
        files.drain(..self.offset.min(files.len()));
        let (shown, text) = page.fit_list(files.len(), |shown| {
            render::files(self, &files[..shown], files.len() - shown, tally)
        })?;
        let left = files.split_off(shown);
        let data = Matches {
            matches: Vec::new(),
            total: tally.total(),
            files,
            rest: self.rest(shown, left.iter().map(|file| file.count).sum(), tally),
        };
        Ok((data, text))
    }

    /// What follows a page of `shown` items, if `lines_left` matching lines do.
    fn rest(&self, shown: usize, lines_left: usize, tally: &Tally) -> Rest {
        if lines_left == 0 {
            return Rest::default();
        }
        let reference = match &self.path[..] {
            [only] => only.clone(),
            _ => "./".to_owned(),
        };
        Rest {
            omitted: vec![Omitted {
                reference,
                tokens: lines_left * tally.tokens_per_line(),
            }],
            next: Some(Next::Offset(self.offset + shown)),
        }
    }

    /// The lines to show before and after each match, if the request says.
    fn context_lines(&self) -> Option<(usize, usize)> {
        let before = self.before_context.or(self.context);
        let after = self.after_context.or(self.context);
        if before.is_none() && after.is_none() {
            return None;
        }
        Some((before.unwrap_or(0), after.unwrap_or(0)))
    }
}
