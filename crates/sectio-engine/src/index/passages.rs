//! Cuts a document into the passages that search ranks: each section's own text, in runs that are
//! worth reading.

use sectio_parse::{Document, Lines, SectionKind, Span, pack};
use sectio_tokens as tokens;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Role;
use super::tables::PassageTables;
use crate::base::Kind;
use crate::base::text::clip_around;
use crate::documents::Source;

/// Most functions stay whole, and prose comes a few paragraphs at a time.
const CODE_BYTES: usize = 4000;
const PROSE_BYTES: usize = 2000;
/// A line is split only when it is longer than any paragraph.
const LONGEST_LINE: usize = 8000;
const TITLE_BYTES: usize = 120;
/// A piece this short with no letter in it, such as the brace that closes a class, is no passage.
const PUNCTUATION_BYTES: usize = 16;

/// What a hit needs besides its text, so that answering parses nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Passage {
    /// Its ref without the path.
    pub suffix: String,
    pub title: String,
    /// The titles from the top down, its own included.
    pub trail: String,
    /// Its ref spells out the trail.
    pub self_evident: bool,
    /// From the metadata, on the passage that starts the document.
    pub document_title: Option<String>,
    pub role: Role,
    /// It is all or part of a function, a method or a macro.
    pub is_in_function: bool,
    /// In the document's text.
    pub span: Span,
    /// Its first and last line, and in a PDF its first and last page.
    pub lines: (usize, usize),
    pub pages: Option<(usize, usize)>,
    pub tokens: usize,
    pub tables: PassageTables,
    /// Where its text lies in the file's bytes, and that text's hash.
    pub bytes: Span,
    pub hash: u64,
    /// Only where [`super::IndexRecord::keeps_text`].
    pub text: Option<String>,
}

impl Passage {
    pub(super) fn of(source: &Source, cut: &Cut) -> Self {
        let document = &source.document;
        let text = document.shown_text(&cut.span);
        let section = &document.sections[cut.section];
        let titles = source.trail(cut.section);
        let lines = document.line_range(&cut.span);
        let title = titles.last().copied().unwrap_or(&section.title);
        let is_anchored = cut.is_named && section.anchor.is_some();
        Self {
            suffix: if cut.is_named {
                source.section_suffix(cut.section)
            } else {
                source.span_suffix(&cut.span)
            },
            title: clip_around(title, 0, TITLE_BYTES),
            trail: titles
                .iter()
                .map(|title| clip_around(title, 0, TITLE_BYTES))
                .collect::<Vec<_>>()
                .join(" > "),
            self_evident: is_anchored && section.kind != SectionKind::Heading,
            document_title: None,
            role: Role::of_section(source, cut.section),
            is_in_function: document
                .lineage(cut.section)
                .any(|index| document.sections[index].kind.is_callable()),
            span: cut.span.clone(),
            lines: (lines.first(), lines.last()),
            pages: document.pages_of(&cut.span),
            tokens: tokens::estimate(text),
            tables: PassageTables::of(document, &cut.span),
            bytes: cut.span.start + document.encoding.bom..cut.span.end + document.encoding.bom,
            hash: xxh3_64(text.as_bytes()),
            text: None,
        }
    }

    /// The passage with the same text and titles in a later version of its document.
    pub fn found_again(&self, source: &Source) -> Option<Self> {
        let has_text =
            |cut: &Cut| xxh3_64(source.document.shown_text(&cut.span).as_bytes()) == self.hash;
        let same = cut(&source.document, source.kind)
            .into_iter()
            .filter(has_text);
        same.map(|cut| Self::of(source, &cut))
            .find(|now| now.trail == self.trail)
    }
}

/// Where one passage lies in its document.
pub struct Cut {
    pub section: usize,
    pub span: Span,
    pub starts_section: bool,
    /// Reading the section's ref gives this and then only subsections.
    pub is_named: bool,
}

/// The document's passages, in order.
pub fn cut(document: &Document, kind: Kind) -> Vec<Cut> {
    let size = if kind == Kind::Code {
        CODE_BYTES
    } else {
        PROSE_BYTES
    };
    let mut shown_lines = None;
    if document.extract.is_some() {
        shown_lines = Some(Lines::new(document.shown()));
    }
    let mut cuts = Vec::new();
    let mut index = 0;
    while let Some(section) = document.sections.get(index) {
        // A key means little without the keys around it, so a small value stays in one piece.
        let is_one_value = section.kind == SectionKind::Key && section.span.len() <= size / 2;
        let own_spans = if is_one_value {
            vec![section.span.clone()]
        } else {
            document.own_spans(index)
        };
        for own in own_spans {
            let spans = match &shown_lines {
                Some(lines) => extracted_pieces(document, lines, &own, size),
                None => pieces(&document.text, &document.lines, &document.breaks, own, size),
            };
            let is_whole = spans.len() == 1;
            for span in spans {
                let text = document.shown_text(&span);
                let starts_section = span.start == section.span.start;
                let is_punctuation =
                    span.len() <= PUNCTUATION_BYTES && !text.contains(char::is_alphanumeric);
                if text.trim().is_empty() || (is_punctuation && !starts_section) {
                    continue;
                }
                cuts.push(Cut {
                    section: index,
                    span,
                    starts_section,
                    is_named: starts_section && is_whole,
                });
            }
        }
        index = if is_one_value {
            section.subtree_end
        } else {
            index + 1
        };
    }
    cuts.sort_by_key(|cut| cut.span.start);
    cuts
}

/// Splits a span into pieces of about `size` bytes: between blocks, or else inside a long line.
fn pieces(text: &str, lines: &Lines, breaks: &[usize], span: Span, size: usize) -> Vec<Span> {
    let mut all = Vec::new();
    for mut piece in pack(text, lines, breaks, span, size) {
        while piece.len() > LONGEST_LINE {
            let window = &text[piece.start..text.floor_char_boundary(piece.start + size)];
            let length = match window.rfind([' ', ',']) {
                Some(gap) if gap > size / 2 => gap + 1,
                _ => window.len(),
            };
            let end = piece.start + length;
            all.push(piece.start..end);
            piece.start = end;
        }
        all.push(piece);
    }
    all
}

/// Splits the extracted text, and maps each cut back to the source, at a line's start if it can.
fn extracted_pieces(
    document: &Document,
    shown_lines: &Lines,
    span: &Span,
    size: usize,
) -> Vec<Span> {
    let shown_at = |offset: usize| document.shown_span(&(offset..offset)).start;
    let mut starts = vec![span.start];
    let shown_span = document.shown_span(span);
    let shown_pieces = pieces(document.shown(), shown_lines, &[], shown_span, size);
    for piece in shown_pieces.into_iter().skip(1) {
        let start = document.source_span(&piece).start;
        let line_start = document.lines.start(document.lines.at(start));
        let start = if document.shown()[shown_at(line_start)..shown_at(start)].is_empty() {
            line_start
        } else {
            start
        };
        if starts.last().is_some_and(|&last| last < start) && start < span.end {
            starts.push(start);
        }
    }
    starts
        .iter()
        .zip(starts.iter().skip(1).chain([&span.end]))
        .map(|(&start, &end)| start..end)
        .collect()
}
