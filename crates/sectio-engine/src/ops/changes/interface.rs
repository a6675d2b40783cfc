//! Whether a change shows from outside its function: in the signature, or in what is given back.
//!
//! Only then is the text of its calls worth a reviewer's room. This goes by words and indentation,
//! and a wrong guess costs room or a further call, since callers are named either way.

use super::matching::Difference;
use super::unit::Unit;
use crate::index::words::split;

/// What starts a statement that hands something to the caller, in one language or another.
const EXIT_WORDS: [&str; 5] = ["return", "yield", "raise", "throw", "panic"];

pub fn is_changed(difference: &Difference) -> bool {
    let (Some(old), Some(new)) = (&difference.old, &difference.new) else {
        return false;
    };
    let is_function = new.kind().is_some_and(|kind| kind.is_callable());
    if !is_function || !has_same_signature(difference) {
        return true;
    }
    has_edited_exit(old, &difference.lines.removed_line_numbers())
        || has_edited_exit(new, &difference.lines.added_line_numbers())
}

pub fn has_same_signature(difference: &Difference) -> bool {
    difference.old.as_ref().and_then(head) == difference.new.as_ref().and_then(head)
}

fn head(unit: &Unit) -> Option<&str> {
    Some(&unit.source.document.text[unit.section()?.head.clone()])
}

/// Whether any of the `edited` lines, which are in order, is part of a statement that leaves the
/// function.
fn has_edited_exit(function: &Unit, edited: &[usize]) -> bool {
    let document = &function.source.document;
    let (Some(section), Some(language)) = (function.section(), document.format.language()) else {
        return true;
    };
    let head_end = document.line_range(&section.head).last();
    if edited.contains(&head_end) {
        return true;
    }
    let mut body_indent = None;
    // That of the exit which the line is part of, if any.
    let mut exit_indent = None;
    let mut is_last_statement_edited = false;
    for number in head_end + 1..=document.line_range(&section.span).last() {
        let line = &document.text[document.lines.start(number)..document.lines.end(number)];
        let code = line.trim_start();
        if code.is_empty() || language.comments.opens(code) {
            continue;
        }
        let indent = line.len() - code.len();
        if !code.starts_with([')', ']', '}', '.']) {
            exit_indent.take_if(|exit| indent <= *exit);
            if indent == *body_indent.get_or_insert(indent) {
                is_last_statement_edited = false;
            }
        }
        if split::words(code).any(|(_, word, _)| EXIT_WORDS.contains(&word)) {
            exit_indent.get_or_insert(indent);
        }
        if edited.binary_search(&number).is_ok() {
            if exit_indent.is_some() {
                return true;
            }
            is_last_statement_edited = true;
        }
    }
    language.has_implicit_return && is_last_statement_edited
}
