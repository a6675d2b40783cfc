//! The registry of formats. A new format is one module here and one row in [`FORMATS`].

mod html;
mod markdown;

use crate::code::{self, Language};
use crate::tree::Structure;

/// What a document is for, as `--kind` filters it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Doc,
    Code,
    Config,
}

struct Row {
    name: &'static str,
    kind: Kind,
    extensions: &'static [&'static str],
    /// Gets text whose lines end in LF or CRLF.
    parse: fn(&str) -> Structure,
}

static FORMATS: &[Row] = &[
    Row {
        name: "markdown",
        kind: Kind::Doc,
        extensions: &["md", "markdown", "mdown", "mkd"],
        parse: markdown::parse,
    },
    Row { name: "mdx", kind: Kind::Doc, extensions: &["mdx"], parse: markdown::parse },
    Row { name: "html", kind: Kind::Doc, extensions: &["html", "htm", "xhtml"], parse: html::parse },
];

/// Any other text is packed.
static OTHER: Row = Row { name: "other", kind: Kind::Doc, extensions: &[], parse: |_| Structure::default() };
/// A PDF's structure comes from its extraction, not from its text.
static PDF: Row = Row { name: "pdf", kind: Kind::Doc, extensions: &["pdf"], parse: |_| Structure::default() };

#[derive(Clone, Copy)]
pub struct Format(Parser);

#[derive(Clone, Copy)]
enum Parser {
    Row(&'static Row),
    Code(&'static Language),
}

impl Format {
    pub const OTHER: Self = Self(Parser::Row(&OTHER));
    pub const PDF: Self = Self(Parser::Row(&PDF));

    /// By the file's name in any case, else by its first line. `text` may be empty.
    pub fn detect(name: &str, text: &str) -> Self {
        let file = name.rsplit('/').next().unwrap_or(name).to_ascii_lowercase();
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        let row = FORMATS.iter().chain([&PDF]).find(|row| row.extensions.contains(&extension));
        let parser = row.map(Parser::Row).or_else(|| code::detect(&file, extension, text).map(Parser::Code));
        parser.map_or(Self::OTHER, Self)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Parser::Row(row) => row.name,
            Parser::Code(language) => language.name,
        }
    }

    pub fn kind(self) -> Kind {
        match self.0 {
            Parser::Row(row) => row.kind,
            Parser::Code(_) => Kind::Code,
        }
    }

    /// Whether readers get text extracted from the file rather than the file's own.
    pub fn is_extracted(self) -> bool {
        matches!(self.name(), "pdf" | "html" | "notebook")
    }

    pub(crate) fn language(self) -> Option<&'static Language> {
        match self.0 {
            Parser::Row(_) => None,
            Parser::Code(language) => Some(language),
        }
    }

    pub(crate) fn structure(self, text: &str) -> Structure {
        match self.0 {
            Parser::Row(row) => (row.parse)(text),
            Parser::Code(language) => code::parse(language, text),
        }
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl std::fmt::Debug for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
