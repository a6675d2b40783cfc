//! The lines that show what a caller does with a changed definition: the calls, and the first
//! uses of the result.

use foldhash::HashSet;
use sectio_parse::Span;

use crate::documents::Target;
use crate::documents::excerpt::{Excerpt, MarkedText, Room, line_spans, scope_around};
use crate::index::words::split;

const MOST_CALLS: usize = 4;
const MOST_USES: usize = 2;
const MOST_TOKENS: usize = 120;

/// `lines` are those of the calls. `context` is the room for the lines around their statements.
pub fn excerpt(caller: &Target, lines: &[usize], context: usize) -> Option<Excerpt> {
    let source = &caller.source;
    let document = &source.document;
    let shown = document.shown();
    let shown_line = |&line: &usize| {
        document.shown_span(&(document.lines.start(line)..document.lines.end(line)))
    };
    let first_call = shown_line(lines.first()?);
    let section = scope_around(source, first_call.start);

    let mut seen = HashSet::default();
    let calls = lines.iter().map(shown_line);
    let distinct = calls.filter(|call| seen.insert(shown[call.clone()].trim()));
    let mut marks: Vec<usize> = distinct.take(MOST_CALLS).map(|call| call.start).collect();

    let in_section = MarkedText::new(source, section.clone(), Vec::new());
    let statement = in_section.block_at(first_call.start);
    let opening = shown[statement.clone()].lines().next()?;
    if let Some(name) = assigned_name(opening) {
        let has_name = |line: &Span| {
            let mut words = split::words(&shown[line.clone()]);
            words.any(|(_, word, _)| word == name)
        };
        let uses = line_spans(shown, &(statement.end..section.end)).filter(has_name);
        marks.extend(uses.take(MOST_USES).map(|line| line.start));
    }
    let scope = if context == 0 {
        statement.start..in_section.block_at(*marks.iter().max()?).end
    } else {
        section
    };
    let text = MarkedText::new(source, scope, marks);
    let room = text.marked_blocks_tokens().min(MOST_TOKENS) + context;
    Some(text.excerpt(Room::of(room)))
}

/// The first name that a line seems to assign to. A wrong guess only costs room.
fn assigned_name(line: &str) -> Option<&str> {
    let (left, right) = line.split_once('=')?;
    let is_comparison = right.starts_with(['=', '>']) || left.ends_with(['!', '<']);
    let is_argument = left.matches('(').count() > left.matches(')').count();
    if is_comparison || is_argument {
        return None;
    }
    let first = left.split([',', ':']).next()?;
    let (_, name, _) = split::words(first).last()?;
    if name == "_" { None } else { Some(name) }
}

#[cfg(test)]
mod tests {
    use super::assigned_name;

    #[test]
    fn the_assigned_name_is_found_in_several_languages() {
        assert_eq!(
            assigned_name("let mut rows: Vec<u8> = load();"),
            Some("rows")
        );
        assert_eq!(assigned_name("\trows, err := load()"), Some("rows"));
        assert_eq!(assigned_name("self.rows = load(all=True)"), Some("rows"));
        assert_eq!(assigned_name("List<Row> rows = load();"), Some("rows"));
        assert_eq!(assigned_name("load(all=True)"), None);
        assert_eq!(assigned_name("if count == load():"), None);
    }
}
