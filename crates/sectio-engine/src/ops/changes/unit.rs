//! What is compared: a named section, or a whole document.

use std::sync::Arc;

use sectio_parse::{Format, Section, SectionKind, Span};

use crate::base::paths;
use crate::documents::{Source, Target};

/// A named section of one version of a document, or that document itself.
///
/// Text in unnamed sections belongs to the unit around it, since their bounds shift with any edit.
#[derive(Clone)]
pub struct Unit {
    pub source: Arc<Source>,
    /// `None` for the document.
    pub index: Option<usize>,
}

impl Unit {
    pub fn document(source: &Arc<Source>) -> Self {
        Self {
            source: Arc::clone(source),
            index: None,
        }
    }

    pub fn section(&self) -> Option<&Section> {
        Some(&self.source.document.sections[self.index?])
    }

    pub fn kind(&self) -> Option<SectionKind> {
        self.section().map(|section| section.kind)
    }

    pub fn path(&self) -> &str {
        self.source.id.as_str()
    }

    /// Whether it is a whole file in a format such as PDF.
    pub fn is_binary_document(&self) -> bool {
        self.index.is_none() && matches!(self.source.document.format, Format::Extracted(_))
    }

    /// A section's own name, or a document's file name.
    pub fn title(&self) -> &str {
        match self.section() {
            Some(section) => &section.title,
            None => paths::file_name(self.path()),
        }
    }

    pub fn target(&self) -> Target {
        let source = Arc::clone(&self.source);
        match self.index {
            Some(index) => Target::of_section(source, index),
            None => Target::of_document(source),
        }
    }

    pub fn span(&self) -> Span {
        match self.section() {
            Some(section) => section.span.clone(),
            None => self.source.whole(),
        }
    }

    /// With that of the units inside it.
    pub fn text(&self) -> &str {
        self.source.document.shown_text(&self.span()).trim_end()
    }

    /// The nearest named sections inside it, in order.
    pub fn children(&self) -> Vec<Self> {
        let sections = &self.source.document.sections;
        let mut inside = match self.index {
            Some(index) => index + 1..sections[index].subtree_end,
            None => 0..sections.len(),
        };
        let mut children = Vec::new();
        while let Some(index) = inside.next() {
            let section = &sections[index];
            if section.anchor.is_some() && !section.is_synthetic() {
                inside.start = section.subtree_end;
                children.push(Self {
                    source: Arc::clone(&self.source),
                    index: Some(index),
                });
            }
        }
        children
    }

    /// The spans of the shown text that lie in it and in none of `children`, without the blank
    /// lines around them and the commas between keys.
    pub fn spans_between(&self, children: &[Self]) -> Vec<Span> {
        let whole = self.span();
        let mut gaps = Vec::new();
        let mut start = whole.start;
        for child in children {
            gaps.push(start..child.span().start);
            start = child.span().end;
        }
        gaps.push(start..whole.end);

        let document = &self.source.document;
        let mut spans = Vec::new();
        for gap in gaps {
            let shown = document.shown_span(&gap);
            let text = &document.shown()[shown.clone()];
            if matches!(text.trim(), "" | ",") {
                continue;
            }
            let first = text.len() - text.trim_start().len();
            let last = text.trim_end().len();
            let start = text[..first].rfind('\n').map_or(0, |at| at + 1);
            let end = text[last..]
                .find('\n')
                .map_or(text.len(), |at| last + at + 1);
            spans.push(shown.start + start..shown.start + end);
        }
        spans
    }
}
