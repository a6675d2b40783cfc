//! `read`: the text of refs, and for what does not fit, the refs that give the rest.
//!
//! `names` finds what a name alone means, `piece` turns targets into runs of text, `cut` fits
//! those into the page, and `render` makes the text.
//!
//! Invariant: the parts and the omitted refs of a reply hold each byte that was asked for exactly
//! once.

mod cut;
mod declarations;
pub(super) mod names;
mod piece;
mod render;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use sectio_parse::LineRange;
use serde::Serialize;

use crate::base::text::{clip_around, counted};
use crate::base::{Call, Code, Error, Result};
use crate::documents::Target;
use crate::documents::notes::{self, NoteAbout};
use crate::documents::part::{Part, View};
use crate::memory::Action;
use crate::ops::{Operation, Page, Reply, Rest};
use crate::workspace::Workspace;
pub use names::Namesakes;

/// The exit status when some of the refs could not be read. It is that of any other error.
const PARTLY_FAILED: u8 = 2;
/// An error repeats this much of a ref that could not be read.
const FAILED_REF_BYTES: usize = 200;

/// Return definitions, sections or documents verbatim
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize)]
pub struct Read {
    /// A name such as `Pool.acquire`, or a ref such as `guide.md#install` or `pool.rs:120`
    #[arg(required = true, value_name = "REF")]
    pub refs: Vec<String>,
    /// Number the lines
    #[arg(short, long)]
    pub numbers: bool,
    /// Leave out subsections
    #[arg(long)]
    pub own: bool,
    /// Add each ancestor's heading and intro
    #[arg(long)]
    pub context: bool,
    /// The source of HTML or a notebook, not its extracted text
    #[arg(long)]
    pub raw: bool,
    /// Start at this line of each ref, as agents' own read tools do
    #[arg(long, value_name = "N", hide = true)]
    pub offset: Option<usize>,
    /// Read this many lines of each ref
    #[arg(long, value_name = "N", hide = true)]
    pub limit: Option<usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Parts {
    pub parts: Vec<Part>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<NoteAbout>,
    /// For each name that has too many definitions to show, the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namesakes: Vec<Namesakes>,
    /// The refs that could not be read, where others could.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FailedRef>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Debug, Serialize)]
pub struct FailedRef {
    #[serde(rename = "ref")]
    pub reference: String,
    #[serde(flatten)]
    pub error: Error,
}

impl Operation for Read {
    const NAME: &'static str = "read";
    const DESCRIPTION: &'static str = "Know a name? Returns that whole \
        function, class or doc section, no path needed. Several refs in one call: Class.method, \
        func, a heading, a.py#name, file:120 (section at that line), file:10-40, a stack frame, \
        a.yaml#/key, a.pdf#page=3, file. own: no subsections. context: \
        parent intros.";

    type Data = Parts;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Parts>> {
        let documents = workspace.documents();
        let mut found = names::Lookup::default();
        let mut errors = Vec::new();
        for reference in &self.refs {
            call.check_cancelled()?;
            match self.look_up(workspace, reference, call) {
                Ok(more) => found.extend(more),
                Err(error) => errors.push(FailedRef {
                    reference: clip_around(reference, 0, FAILED_REF_BYTES),
                    error,
                }),
            }
        }
        call.check_cancelled()?;
        if errors.len() == self.refs.len() {
            return Err(all_failed(errors));
        }

        let targets = found.targets;
        let mut warnings: Vec<_> = errors.iter().map(render::failure).collect();
        warnings.extend(found.warnings);
        warnings.extend(targets.iter().flat_map(|target| target.source.warnings()));
        warnings.extend(documents.reading_warnings(&self.refs));
        let notes = documents.notes_on(&targets, &mut warnings);
        let mut footer = render::namesakes(&mut found.namesakes, call.budget);
        footer += &notes::footer(&notes, call.budget);
        let mut reply = self.show(&targets, Page::new(call, warnings).with_footer(footer))?;

        let is_reached = |target: &&Target| {
            let mut parts = reply.data.parts.iter();
            parts.any(|part| part.path == target.source.id.as_str())
        };
        documents.record(call, Action::Read, targets.iter().filter(is_reached));
        if !errors.is_empty() {
            reply.status = PARTLY_FAILED;
        }
        reply.data.notes = notes;
        reply.data.namesakes = found.namesakes;
        reply.data.errors = errors;
        Ok(reply)
    }
}

impl Read {
    /// The text alone, without notes and without a trace in `recent`.
    pub fn show(&self, targets: &[Target], page: Page) -> Result<Reply<Parts>> {
        let (parts, text) = cut::fit(self, piece::plan(self, targets)?, &page)?;
        Ok(page.reply(parts, text))
    }

    fn view(&self) -> View {
        if self.raw { View::Raw } else { View::Shown }
    }

    fn look_up(
        &self,
        workspace: &Arc<Workspace>,
        reference: &str,
        call: &Call,
    ) -> Result<names::Lookup> {
        let mut found = names::look_up(workspace, reference, call)?;
        for target in &mut found.targets {
            if self.offset.is_some() || self.limit.is_some() {
                *target = self.lines_of(target)?;
            }
            // A bad offset is the fault of this ref alone, so it must show before they are joined.
            if target.offset > 0 {
                piece::plan(self, std::slice::from_ref(target))?;
            }
        }
        Ok(found)
    }

    /// The lines of a target that `offset` and `limit` pick.
    fn lines_of(&self, target: &Target) -> Result<Target> {
        let document = &target.source.document;
        let all = document.line_range(&target.span);
        let skipped = self.offset.unwrap_or(1).saturating_sub(1);
        let first = all.first().saturating_add(skipped);
        let last = match self.limit {
            None | Some(0) => all.last(),
            Some(limit) => first.saturating_add(limit - 1).min(all.last()),
        };
        let Some(lines) = LineRange::new(first, last) else {
            let size = counted(all.last() - all.first() + 1, "line");
            return Err(Error::new(
                Code::NotFound,
                format!(
                    "the offset is out of range: {} has {size}",
                    target.reference()
                ),
                "give a smaller offset",
            ));
        };
        let span = document.lines.span(lines);
        Ok(Target::of_span(Arc::clone(&target.source), span))
    }
}

/// One error for refs that all failed. It has the first one's code.
fn all_failed(failures: Vec<FailedRef>) -> Error {
    let mut errors = failures.into_iter().map(|failure| failure.error);
    let Some(mut all) = errors.next() else {
        return Error::invalid("nothing to read", "give a name or a ref");
    };
    for error in errors {
        all.message = format!("{}; {}", all.message, error.message);
        if !all.hint.ends_with(&error.hint) {
            all.hint = format!("{}; {}", all.hint, error.hint);
        }
    }
    all
}
