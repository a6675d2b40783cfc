//! Splits source code into its definitions.

use crate::tree::Structure;

pub(crate) struct Language {
    pub name: &'static str,
}

pub(crate) fn detect(_file: &str, _extension: &str, _text: &str) -> Option<&'static Language> {
    None
}

pub(crate) fn parse(_language: &Language, _text: &str) -> Structure {
    Structure::default()
}
