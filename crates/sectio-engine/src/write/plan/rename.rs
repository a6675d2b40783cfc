//! Changes a heading's title.

use std::sync::Arc;

use sectio_parse::{Document, SectionKind};

use super::Plan;
use super::relink::{note_place, refusal};
use crate::base::text::counted;
use crate::base::{Error, Result};
use crate::documents::Target;
use crate::write::Step;
use crate::write::check::structure::named;
use crate::write::draft::as_document_text;
use crate::write::text::heading;
use crate::write::text::lines::without_lone_returns;

impl Plan<'_> {
    pub(super) fn rename(&mut self, step: &Step) -> Result<Target> {
        let (before, target, index) = self.open_section(step)?;
        let document = &before.source.document;
        let section = &document.sections[index];
        if section.kind != SectionKind::Heading || document.format.is_extracted() {
            let instead = "use `old`, `text`, `all` and `word` on the files that have the name";
            return Err(refusal(
                step,
                &target,
                "it is not a heading in prose",
                instead,
            ));
        }
        let title = as_document_text(step.text(), &document.text);
        let title = bare_title(&title, document);
        if title.is_empty() || title.contains('\n') {
            return Err(Error::invalid(
                "a title is one line of text",
                "give the new title",
            ));
        }
        let text = without_lone_returns(&document.text);
        let instead = "use replace_text on the heading";
        let Some(splices) = heading::retitle(&text, document.format, section, title) else {
            return Err(refusal(
                step,
                &target,
                "its title has markup in it",
                instead,
            ));
        };

        let entry = &mut self.entries[before.entry];
        if !entry.draft.splice(&splices)? {
            return Ok(target);
        }
        let after = Arc::clone(&entry.draft.source);
        let mut headings = named(&after.document);
        let Some((renamed, _)) = headings.find(|(_, now)| now.head.start == section.head.start)
        else {
            return Err(refusal(
                step,
                &target,
                "it would no longer be a heading",
                instead,
            ));
        };
        let comparison = entry.draft.compared_with(&before.source);
        entry.findings.warn_all(comparison.twin());

        let mut places = self.renumbered_since(&before);
        note_place(&mut places, (&before.source, index), (&after, renamed));
        let links = self.relink(step, &[&before], &places, None)?;
        // Without this, the caller would go and look for links. Only Markdown's are updated.
        if links > 0 || document.format.is_markdown() {
            let remark = format!("{} updated", counted(links, "link"));
            self.entries[before.entry].findings.remark(remark);
        }
        let source = Arc::clone(&self.entries[before.entry].draft.source);
        Ok(Target::of_section(source, renamed))
    }
}

/// A title without the heading marks that the caller may have written before it.
fn bare_title<'a>(given: &'a str, document: &Document) -> &'a str {
    let given = given.trim();
    if let Some(marker) = document.format.heading_marker()
        && let Some(title) = given.trim_start_matches(marker).strip_prefix(' ')
    {
        return title.trim_start();
    }
    given
}
