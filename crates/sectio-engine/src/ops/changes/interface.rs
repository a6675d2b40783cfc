//! Whether a change shows from outside its function: in the signature, or in what is given back.
//!
//! Only then is the text of its calls worth a reviewer's room. This goes by words and indentation,
//! and a wrong guess costs room or a further call, since callers are named either way.

use sectio_parse::SectionKind;

use super::matching::Difference;
use super::unit::Unit;
use crate::index::words::split;

/// What starts a statement that hands a result to the caller. An exception is not among them, since
/// a call's own lines do not show who catches it.
const EXIT_WORDS: [&str; 2] = ["return", "yield"];
/// A new member of one of these changes nothing for those who use the others.
const OPEN_TYPES: [&str; 4] = ["class", "struct", "interface", "trait"];

pub fn is_changed(difference: &Difference) -> bool {
    let (Some(old), Some(new)) = (&difference.old, &difference.new) else {
        return false;
    };
    let removed = difference.lines.removed_line_numbers();
    let added = difference.lines.added_line_numbers();
    let removed_code = code_of(old, &removed);
    if removed_code == code_of(new, &added) {
        return false;
    }
    if !has_same_signature(difference) {
        return true;
    }
    match new.kind() {
        Some(kind) if kind.is_callable() => {
            has_edited_exit(old, &removed) || has_edited_exit(new, &added)
        }
        Some(SectionKind::Definition(kind)) if OPEN_TYPES.contains(&kind) => {
            !removed_code.is_empty()
        }
        _ => true,
    }
}

/// These lines without their comments. Those that have nothing else are left out.
fn code_of<'a>(unit: &'a Unit, lines: &[usize]) -> Vec<&'a str> {
    let document = &unit.source.document;
    let mut code = Vec::new();
    for &number in lines {
        let mut line = &document.text[document.lines.start(number)..document.lines.end(number)];
        if let Some(language) = document.format.language() {
            let starts = line.match_indices([' ', '\t']).map(|(at, _)| at + 1);
            let mut starts = std::iter::once(0).chain(starts);
            let comment = starts.find(|&at| language.comments.opens(&line[at..]));
            line = &line[..comment.unwrap_or(line.len())];
        }
        if !line.trim().is_empty() {
            code.push(line.trim_end());
        }
    }
    code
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
