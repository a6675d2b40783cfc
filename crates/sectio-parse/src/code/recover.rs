//! Keeps one syntax error from hiding the definitions after it.
//!
//! An unclosed bracket makes the rest of a file look like part of one definition. The indentation
//! still shows which brace is the odd one, and where the next top-level definition starts.

use tree_sitter::Node;

use super::shape::is_comment;
use super::syntax::Unit;
use super::{braces, outline};
use crate::tree::Structure;

/// An outline, and the offset of the first syntax error.
type Reading = (Structure, Option<usize>);

/// The reading with the most definitions: as it is, without odd braces, or in pieces.
pub(super) fn outline(unit: &Unit) -> Reading {
    let mut best = read(unit);
    if best.1.is_some() {
        for (found, error) in [without_odd_braces(unit), in_pieces(unit)].into_iter().flatten() {
            if found.drafts.len() > best.0.drafts.len() {
                best = (found, error.or(best.1));
            }
        }
    }
    best
}

fn read(unit: &Unit) -> Reading {
    let mut found = Structure::default();
    outline::outline(unit, &mut found);
    (found, unit.errors().next())
}

fn without_odd_braces(unit: &Unit) -> Option<Reading> {
    let all: Vec<_> =
        unit.brackets().filter(|(_, bracket)| b"{}".contains(bracket)).map(|(at, _)| at).collect();
    let odd = braces::unpaired(unit.text, all.into_iter());
    let error = unit.offset + odd.first()?;
    Some((read(&unit.without(&odd)?).0, Some(error)))
}

fn in_pieces(unit: &Unit) -> Option<Reading> {
    let cuts = Some(cuts(unit)).filter(|cuts| !cuts.is_empty())?;
    let (mut found, mut error, mut start) = (Structure::default(), None, 0);
    for end in cuts.into_iter().chain([unit.text.len()]) {
        let piece = Unit::parse(unit.language, &unit.text[start..end], unit.offset + start).ok()?;
        error = error.or_else(|| piece.errors().next());
        outline::outline(&piece, &mut found);
        start = end;
    }
    Some((found, error))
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
