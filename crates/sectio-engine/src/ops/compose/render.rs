//! The text of a `compose` reply: each excerpt under a header, then what else there is.

use std::fmt::Write;

use sectio_parse::SectionKind;
use sectio_tokens as tokens;

use super::pack::Packed;
use super::passage::{self, ComposedPassage};
use crate::base::text::clip_around;
use crate::documents::part::short_hash;
use crate::documents::source::{show_pages, with_lines};

pub const NOTHING: &str = "nothing matches\n";
const TRAIL_BYTES: usize = 120;

pub fn text(packed: &Packed) -> String {
    let mut text = String::new();
    for passage in packed.in_reading_order() {
        write_passage(&mut text, passage);
    }
    let mut others: Vec<_> = packed
        .named()
        .iter()
        .map(|other| format!("{} ({})", other.reference, tokens::show(other.tokens)))
        .collect();
    if packed.unnamed > 0 {
        others.push(format!("{} more", packed.unnamed));
    }
    if !others.is_empty() {
        let _ = writeln!(text, "… not shown: {}", others.join(", "));
    }
    if text.is_empty() {
        text.push_str(NOTHING);
    }
    text
}

pub fn write_passage(text: &mut String, passage: &ComposedPassage) {
    let target = &passage.target;
    let source = &target.source;
    let document = &source.document;
    let lines = document.line_range(&target.span);
    text.push_str(&with_lines(
        &target.reference(),
        (lines.first(), lines.last()),
    ));
    // A hash says that its reader has seen all of the text that an edit would replace.
    if passage.is_whole {
        let _ = write!(
            text,
            "  hash {}",
            short_hash(document.shown_text(&target.span))
        );
    }
    if let Some(pages) = document.pages_of(&target.span) {
        let _ = write!(text, "  {}", show_pages(pages));
    }
    if document.format.is_extracted() {
        text.push_str("  (extracted text)");
    }
    if let Some(label) = &source.label {
        let _ = write!(text, "  ({label})");
    }
    // The ref of a definition or a key spells out what it is in.
    let is_spelled_out = target.section.is_some_and(|index| {
        let kind = document.sections[index].kind;
        matches!(kind, SectionKind::Definition(_) | SectionKind::Key)
    });
    if !is_spelled_out && let Some(trail) = passage::trail(source, target.span.start) {
        let _ = write!(text, "  {trail}");
    }
    text.push('\n');
    passage.excerpt.write(text, "");
}

/// The end of a long trail, which has the titles nearest to the text.
pub fn clip_trail(trail: &str) -> String {
    clip_around(trail, trail.len(), TRAIL_BYTES)
}
