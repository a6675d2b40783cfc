//! Splits source code into its definitions.
//!
//! A language is a row of data in `languages`: which syntax nodes are definitions, and the paths to
//! their names and bodies. `syntax` runs tree-sitter within limits, `outline` walks the tree without
//! entering short functions, and `extent` settles which text belongs to each definition.

mod detect;
mod extent;
mod language;
mod languages;
mod name;
mod outline;
mod path;
mod references;
mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use detect::detect;
pub(crate) use language::Language;
pub use references::{Call, Import, References, references};

use crate::tree::Structure;
use crate::{Document, Format, Lines, lines};

pub(crate) fn parse(language: &Language, text: &str) -> Structure {
    let mut found = Structure::default();
    let mut first_error = None;
    for unit in syntax::units(language, text) {
        match unit {
            Ok(unit) => {
                first_error = first_error.or_else(|| unit.errors().next());
                outline::outline(&unit, &mut found);
            }
            Err(limit) => found.warnings.push(format!("{limit}, so it is split by size, not by definition")),
        }
    }
    if let Some(offset) = first_error {
        let line = Lines::new(text).at(offset);
        found.warnings.push(format!("syntax error at line {line}, or syntax the parser does not know"));
    }
    found
}

/// How many places the grammar rejects. It is 0 for anything but code, and past the parser's limits.
///
/// Valid code can have some, so compare two counts rather than testing one.
pub fn syntax_errors(document: &Document) -> usize {
    let mut count = 0;
    each_unit(document, |unit| count += unit.errors().count());
    count
}

/// Runs tree-sitter and nothing else, as the peer in benchmarks. Tells whether the text was parsed.
#[doc(hidden)]
pub fn parse_only(format: Format, text: &str) -> bool {
    format.language().is_some_and(|language| syntax::parse_unprepared(language, text))
}

fn each_unit(document: &Document, mut visit: impl FnMut(&syntax::Unit)) {
    if let Some(language) = document.format.language() {
        let text = lines::with_line_feeds(&document.text);
        syntax::units(language, &text).flatten().for_each(|unit| visit(&unit));
    }
}
