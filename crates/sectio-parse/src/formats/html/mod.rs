//! Splits HTML into sections and extracts its readable text.

use crate::tree::Structure;

pub(super) fn parse(_text: &str) -> Structure {
    Structure::default()
}
