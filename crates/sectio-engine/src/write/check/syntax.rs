//! Warns when an edit leaves a document less well-formed than it was.

use std::borrow::Cow;

use sectio_parse::{Document, Format, SectionKind, Span, code, parse_text};

use super::{imports, pairs};
use crate::base::paths::extension;
use crate::documents::Source;
use crate::write::text::definitions;
use crate::write::text::lines::{first_mark, line_start};

const UNCLOSED: &str = "this edit leaves a code fence or comment unclosed";

/// What is wrong with `new` and was not with `old`.
pub fn new_faults(old: &Source, new: &Source) -> Vec<String> {
    let before = &old.document;
    let after = &new.document;
    let mut warnings = new_parse_errors(old, new);
    if let Some((opener, closer)) = pairs::newly_unpaired(before, after) {
        warnings.push(format!(
            "after this edit, `{opener}` and `{closer}` no longer pair up"
        ));
    }
    if leaves_block_open(after) && !leaves_block_open(before) {
        warnings.push(UNCLOSED.into());
    }
    warnings.extend(imports::undeclared_component(before, after));
    let lost = definitions::lost(before, after);
    if !lost.is_empty() {
        let labels = super::structure::first_of(&lost);
        warnings.push(format!("still used, but no longer defined: {labels}"));
    }
    warnings
}

fn new_parse_errors(old: &Source, new: &Source) -> Vec<String> {
    if new.document.warnings.len() > old.document.warnings.len() {
        let warnings = new.document.warnings.iter();
        return warnings
            .map(|warning| format!("after this edit: {warning}"))
            .collect();
    }
    let errors = code::syntax_errors(&new.document);
    if errors > 0 && errors > code::syntax_errors(&old.document) {
        return vec!["this edit adds a syntax error".into()];
    }
    if let Some(error) = strict_json_error(new)
        && strict_json_error(old).is_none()
    {
        return vec![format!(
            "after this edit it is no longer strict JSON: {error}"
        )];
    }
    Vec::new()
}

/// What is wrong with a new document.
pub fn faults(document: &Document) -> Vec<String> {
    let mut warnings = document.warnings.clone();
    if leaves_block_open(document) {
        warnings.push(UNCLOSED.into());
    }
    warnings
}

/// The line of a syntax error in `span` or on the nearest line of text on either side. The parser
/// may then have ended the section in the wrong place.
pub fn error_beside(document: &Document, span: &Span) -> Option<usize> {
    // The parser warns of every document in which it meets an error.
    if document.warnings.is_empty() {
        return None;
    }
    let text = &document.text;
    let start = line_start(text, text[..span.start].trim_end().len());
    let next = first_mark(text, &(span.end..text.len()));
    let end = document.lines.end(document.lines.at(next));
    let mut errors = code::syntax_error_spans(document).into_iter();
    let error = errors.find(|error| error.start < end && error.end >= start)?;
    Some(document.lines.at(error.start))
}

/// The parser takes comments, trailing commas and any escape. Most readers of JSON do not.
fn strict_json_error(source: &Source) -> Option<serde_json::Error> {
    let is_json = matches!(source.document.format, Format::Json | Format::Notebook);
    let is_lax_dialect = matches!(extension(source.id.as_str()), "jsonc" | "json5");
    if !is_json || is_lax_dialect {
        return None;
    }
    serde_json::from_str::<serde::de::IgnoredAny>(&source.document.text).err()
}

/// Whether Markdown's fences do not pair up, or a heading at its end would not be one.
fn leaves_block_open(document: &Document) -> bool {
    if !document.format.is_markdown() {
        return false;
    }
    let mut text = Cow::from(&document.text);
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace('\r', "\n").into();
    }
    let is_fence = |line: &&str| {
        let is_code_span = line.trim_start_matches('`').contains('`');
        line.starts_with("~~~") || (line.starts_with("```") && !is_code_span)
    };
    if text.lines().map(str::trim).filter(is_fence).count() % 2 == 1 {
        return true;
    }
    let tail = &text[last_heading_start(document)..];
    let end = tail.len();
    let probe = parse_text(document.format, format!("{tail}\n\n# End\n"));
    probe
        .sections
        .last()
        .is_none_or(|last| last.head.start < end)
}

/// Where the last `#` heading at the margin starts, or 0. No block is open there.
fn last_heading_start(document: &Document) -> usize {
    let text = &document.text;
    let headings = document
        .sections
        .iter()
        .filter(|section| section.kind == SectionKind::Heading);
    let starts = headings.map(|section| section.head.start);
    let is_at_margin =
        |&start: &usize| line_start(text, start) == start && text[start..].starts_with('#');
    starts.filter(is_at_margin).max().unwrap_or(0)
}
