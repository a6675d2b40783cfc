//! `compose`: the best text for a question, or around some refs, packed into one reply.

mod gather;
mod pack;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::read::Parts;
use crate::memory::Action;
use crate::{Call, Error, Kind, Operation, Page, Reply, Result, Workspace};

/// Return the best text for a question, or around refs, within the budget
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Compose {
    /// A question or some words
    #[arg(allow_hyphen_values = true)]
    pub query: Option<String>,
    /// Include this section or document; may be repeated
    #[arg(long = "ref", id = "ref", value_name = "REF", num_args = 1..)]
    pub refs: Vec<String>,
    /// Only in this file, folder or glob; may be repeated
    #[arg(long)]
    pub path: Vec<String>,
    /// Only in documents of this kind; may be repeated
    #[arg(long, value_delimiter = ',')]
    pub kind: Vec<Kind>,
    /// Widen the refs by this many steps to what is around them and linked to them
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub depth: usize,
    /// One line for each section instead of its text
    #[arg(long)]
    pub outline: bool,
}

impl Operation for Compose {
    const NAME: &'static str = "compose";
    const DESCRIPTION: &'static str = "Get what answers a question in one call, instead of searching and \
        opening files: the best passages, verbatim, within budget tokens (2000). Or give ref and depth for \
        sections with what surrounds them. outline: list only.";

    type Data = Parts;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Parts>> {
        if self.refs.is_empty() && self.question().is_none() {
            return Err(Error::invalid("nothing to compose", "give a query, refs or both"));
        }
        let (candidates, warnings) = gather::candidates(&self, workspace, call)?;
        let page = Page::new(call, warnings);
        let (parts, text) = if self.outline {
            pack::outline(&candidates, &page)?
        } else {
            let (parts, text) = pack::text(workspace, &candidates, &page);
            let read: Vec<_> =
                parts.parts.iter().filter_map(|part| workspace.resolve_text(&part.reference).ok()).collect();
            workspace.record(call, Action::Read, &read);
            (parts, text)
        };
        Ok(page.reply(parts, text))
    }
}

impl Compose {
    fn question(&self) -> Option<&str> {
        self.query.as_deref().filter(|query| !query.trim().is_empty())
    }
}
