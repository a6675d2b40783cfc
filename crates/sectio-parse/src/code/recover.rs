//! Keeps one syntax error from hiding the definitions after it.
//!
//! An unclosed bracket makes the rest of a file look like part of one definition. The indentation
//! still shows where the next one starts, so the text is cut there and parsed in pieces.

use tree_sitter::Node;

use super::outline;
use super::shape::is_comment;
use super::syntax::Unit;
use crate::tree::Structure;

/// The outline of the whole or of its pieces, whichever has more definitions, and the first error.
pub(super) fn outline(unit: &Unit) -> (Structure, Option<usize>) {
    let mut whole = Structure::default();
    outline::outline(unit, &mut whole);
    let Some(error) = unit.errors().next() else { return (whole, None) };
    let cuts = cuts(unit);
    if cuts.is_empty() {
        return (whole, Some(error));
    }
    let (mut pieces, mut first_error, mut start) = (Structure::default(), None, 0);
    for end in cuts.into_iter().chain([unit.text.len()]) {
        if let Ok(piece) = Unit::parse(unit.language, &unit.text[start..end], unit.offset + start) {
            first_error = first_error.or_else(|| piece.errors().next());
            outline::outline(&piece, &mut pieces);
        }
        start = end;
    }
    if pieces.drafts.len() > whole.drafts.len() {
        (pieces, first_error.or(Some(error)))
    } else {
        (whole, Some(error))
    }
}

/// The unindented lines after a blank one, within the top-level nodes that have errors.
fn cuts(unit: &Unit) -> Vec<usize> {
    let root = unit.tree.root_node();
    let faulty: Vec<_> = if root.is_error() {
        vec![root]
    } else {
        root.children(&mut root.walk()).filter(Node::has_error).collect()
    };
    let mut cuts = Vec::new();
    for node in faulty {
        let (mut start, mut after_blank) = (node.start_byte(), false);
        for line in unit.text.get(node.byte_range()).unwrap_or_default().split_inclusive('\n') {
            let opens = line.starts_with(|c: char| c.is_alphabetic() || "_@#/-[".contains(c))
                && line.trim_end() != "end";
            if after_blank && opens && !is_quoted(node, start) {
                cuts.push(start);
            }
            after_blank = line.trim().is_empty();
            start += line.len();
        }
    }
    cuts
}

/// Whether a string or a comment runs across `offset`.
fn is_quoted(node: Node, offset: usize) -> bool {
    node.descendant_for_byte_range(offset - 1, offset + 1).is_some_and(|around| {
        is_comment(around)
            || ["string", "heredoc", "quoted", "text"].iter().any(|kind| around.kind().contains(kind))
    })
}
