//! The parsed form of every format: a text and a tree of sections over it.

use crate::{Extract, Format, LineRange, Lines, TextEncoding};

/// A range of bytes that starts and ends between characters.
pub type Span = std::ops::Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Heading,
    /// A definition in code, with its sort: `function`, `class`, `impl` and so on.
    Definition(&'static str),
    /// A key of JSON, YAML or TOML.
    Key,
    /// A notebook cell.
    Cell,
    /// sectio chose the boundary.
    Synthetic,
}

impl SectionKind {
    /// Whether it is code that is called: a function, a method or a macro.
    pub fn is_callable(self) -> bool {
        matches!(
            self,
            Self::Definition("function" | "method" | "constructor" | "macro")
        )
    }
}

/// A node of the tree. `parent` and `subtree_end` index [`Document::sections`].
#[derive(Clone, Debug)]
pub struct Section {
    /// One line: a heading's text, a definition's own name, a key.
    pub title: String,
    /// What follows `#` in its ref; unique in the document. Without one it goes by its lines.
    pub anchor: Option<String>,
    /// The anchor carries a duplicate's number, so edits elsewhere can shift it.
    pub numbered: bool,
    pub kind: SectionKind,
    /// 1 at the top of the tree.
    pub depth: usize,
    /// A heading's rank in its markup (`###` is 3); 0 for other kinds.
    pub level: u8,
    pub parent: Option<usize>,
    /// One past the index of its last descendant.
    pub subtree_end: usize,
    /// All of it: doc comments, heading, text and subsections.
    pub span: Span,
    /// The heading or signature. Empty for a synthetic section.
    pub head: Span,
    /// What lies between the head and any closing delimiter, if that can be replaced by itself.
    pub body: Option<Span>,
}

impl Section {
    pub fn is_synthetic(&self) -> bool {
        self.kind == SectionKind::Synthetic
    }
}

/// A link in prose. Its target is an address, and then perhaps `#` and a fragment.
#[derive(Clone, Debug)]
pub struct Link {
    pub offset: usize,
    pub target: String,
    pub kind: LinkKind,
}

/// How a link names the document that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkKind {
    /// By a path or a URL.
    Address,
    /// By the end of its path, as a wiki link does.
    PageName,
    /// It names only a fragment, which any document of its format may define: a label in Sphinx,
    /// an id in AsciiDoc or Org.
    Label,
}

/// Where a link's target is written, so that it can be rewritten.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    /// Without the quotes or angle brackets around it.
    pub span: Span,
    /// It is the page name of a wiki link, not a path or URL.
    pub wiki: bool,
}

/// A link definition or a footnote: text that the rest of the document may use, wherever it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub kind: DefinitionKind,
    /// As its uses write it: `guide`, Markdown's `^1`, Org's `fn:1`.
    pub label: String,
    /// Whole lines, unless it shares its first with the marker of a list or quote.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    /// It gives a link's address or, in reStructuredText, a substitution's text.
    Link,
    Footnote,
}

/// A table whose rows cannot be understood without its header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub header: Span,
    pub rows: Span,
    /// Its rows are divided into synthetic sections, as those of a CSV file are.
    pub is_batched: bool,
}

impl Table {
    /// A table whose rows run from its header to `end`.
    pub(crate) fn new(header: Span, end: usize) -> Self {
        Self {
            rows: header.end..end.max(header.end),
            header,
            is_batched: false,
        }
    }
}

/// A parsed file, note or page.
///
/// Spans index `text`, except those called *shown*, which index [`Document::shown`].
#[derive(Clone, Debug)]
pub struct Document {
    pub format: Format,
    /// The decoded file without its BOM. For a binary format, the extracted text.
    pub text: String,
    pub encoding: TextEncoding,
    pub lines: Lines,
    /// In document order, parents first.
    pub sections: Vec<Section>,
    /// Sorted offsets where a block starts: the best places to cut a long section.
    pub breaks: Vec<usize>,
    /// What readers get in place of `text`, for HTML and notebooks.
    pub extract: Option<Extract>,
    /// The offset at which each page starts. Empty for a format without pages.
    pub pages: Vec<usize>,
    /// The label printed on each page, such as `iii`. Empty if the file defines none.
    pub page_labels: Vec<String>,
    pub links: Vec<Link>,
    /// In Markdown, those of inline links, images, wiki links, link definitions and tags, in order.
    pub destinations: Vec<Destination>,
    /// In order.
    pub definitions: Vec<Definition>,
    /// From opener to closer, each pair of markers that has a heading inside: `<Tab>` and `</Tab>`,
    /// `:::`, a template's block, an environment. Sorted by their start.
    pub containers: Vec<Span>,
    /// In order. Their rows do not overlap.
    pub tables: Vec<Table>,
    /// The metadata block at the top of Markdown, with its fences.
    pub front_matter: Option<Span>,
    /// The keys and values of the front matter. A list gives its key once for each value, and a
    /// nested key is dotted.
    pub properties: Vec<(String, String)>,
    /// Targets for links that are not sections, such as an HTML `id`, with their offsets.
    pub ids: Vec<(String, usize)>,
    /// Paragraphs and list items that end in a name for wiki links, such as `^fact`.
    pub named_blocks: Vec<(String, Span)>,
    /// From metadata: front matter, `<title>`, PDF information.
    pub title: Option<String>,
    pub description: Option<String>,
    /// It is a web page that has next to no text until its scripts run.
    pub needs_scripts: bool,
    pub warnings: Vec<String>,
}

impl Document {
    /// What a reader gets: the extracted text where there is one, else the text itself.
    pub fn shown(&self) -> &str {
        self.extract.as_ref().map_or(&self.text, Extract::text)
    }

    /// The span of the shown text that a span of the text gives.
    pub fn shown_span(&self, span: &Span) -> Span {
        match &self.extract {
            Some(extract) => extract.text_offset(span.start)..extract.text_offset(span.end),
            None => span.clone(),
        }
    }

    /// The span of the text that a shown span came from.
    pub fn source_span(&self, shown: &Span) -> Span {
        match &self.extract {
            Some(extract) => extract.source_span(shown),
            None => shown.clone(),
        }
    }

    pub fn shown_text(&self, span: &Span) -> &str {
        &self.shown()[self.shown_span(span)]
    }

    /// The direct children of a section, or with `None` the top-level sections.
    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        let descendants = match parent {
            Some(index) => index + 1..self.sections[index].subtree_end,
            None => 0..self.sections.len(),
        };
        let mut next = descendants.start;
        std::iter::from_fn(move || {
            if next >= descendants.end {
                return None;
            }
            let child = next;
            next = self.sections[child].subtree_end;
            Some(child)
        })
    }

    /// Parent first, top-level section last.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.sections[index].parent, |&index| {
            self.sections[index].parent
        })
    }

    /// The sections that hold the byte at `offset`, innermost first.
    pub fn sections_at(&self, offset: usize) -> impl Iterator<Item = usize> + '_ {
        self.section_at(offset)
            .into_iter()
            .flat_map(|index| self.lineage(index))
    }

    /// A section, then its ancestors.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::once(index).chain(self.ancestors(index))
    }

    /// A section's span minus its children's, as non-empty spans in order.
    pub fn own_spans(&self, index: usize) -> Vec<Span> {
        let span = &self.sections[index].span;
        let mut spans = Vec::new();
        let mut start = span.start;
        for child in self.children(Some(index)) {
            spans.push(start..self.sections[child].span.start);
            start = self.sections[child].span.end;
        }
        spans.push(start..span.end);
        spans.retain(|span| !span.is_empty());
        spans
    }

    /// The innermost section that holds the byte at `offset`.
    pub fn section_at(&self, offset: usize) -> Option<usize> {
        let last = self
            .sections
            .partition_point(|section| section.span.start <= offset)
            .checked_sub(1)?;
        self.lineage(last)
            .find(|&index| offset < self.sections[index].span.end)
    }

    /// The first and last page that a span touches; `None` for a format without pages.
    pub fn pages_of(&self, span: &Span) -> Option<(usize, usize)> {
        if self.pages.is_empty() {
            return None;
        }
        let page_at = |offset: usize| self.pages.partition_point(|&start| start <= offset).max(1);
        let last_byte = span.end.saturating_sub(1).max(span.start);
        Some((page_at(span.start), page_at(last_byte)))
    }

    /// The table whose rows hold the byte at `offset`.
    pub fn table_at(&self, offset: usize) -> Option<&Table> {
        self.tables_in(&(offset..offset + 1)).first()
    }

    /// The tables that have a row in `span`.
    pub fn tables_in(&self, span: &Span) -> &[Table] {
        let tables = &self.tables;
        let first = tables.partition_point(|table| table.rows.end <= span.start);
        let end = tables.partition_point(|table| table.rows.start < span.end);
        &tables[first..end.max(first)]
    }

    /// Where the shown text has the header of the table with a row at the shown `offset`.
    pub fn table_header(&self, offset: usize) -> Option<Span> {
        let origin = self.source_span(&(offset..offset)).start;
        Some(self.shown_span(&self.table_at(origin)?.header))
    }

    pub fn line_range(&self, span: &Span) -> LineRange {
        self.lines.range(span)
    }
}
