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

/// `lines` are those of the calls.
pub fn excerpt(caller: &Target, lines: &[usize]) -> Option<Excerpt> {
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
    let names = assigned_names(opening);
    if !names.is_empty() {
        let has_name = |line: &Span| {
            let mut words = split::words(&shown[line.clone()]);
            words.any(|(_, word, _)| names.contains(&word))
        };
        let uses = line_spans(shown, &(statement.end..section.end)).filter(has_name);
        marks.extend(uses.take(MOST_USES).map(|line| line.start));
    }
    let scope = statement.start..in_section.block_at(*marks.iter().max()?).end;
    let text = MarkedText::new(source, scope, marks);
    let room = text.marked_blocks_tokens().min(MOST_TOKENS);
    Some(text.excerpt(Room::of(room)))
}

/// The names that a line seems to assign to. A wrong guess only costs room.
fn assigned_names(line: &str) -> Vec<&str> {
    let Some((left, right)) = line.split_once('=') else {
        return Vec::new();
    };
    let is_comparison = right.starts_with(['=', '>']) || left.ends_with(['!', '<']);
    let is_argument = left.matches('(').count() > left.matches(')').count();
    if is_comparison || is_argument {
        return Vec::new();
    }
    let before_type = left.split(':').next().unwrap_or(left);
    let last_words = before_type
        .split(',')
        .filter_map(|part| split::words(part).last());
    last_words
        .map(|(_, name, _)| name)
        .filter(|&name| name != "_")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::assigned_names;

    #[test]
    fn the_assigned_names_are_found_in_several_languages() {
        let cases: [(&str, &[&str]); 7] = [
            ("let mut rows: Map<u8, u8> = load();", &["rows"]),
            ("\trows, err := load()", &["rows", "err"]),
            ("\t_, err = load()", &["err"]),
            ("self.rows = load(all=True)", &["rows"]),
            ("List<Row> rows = load();", &["rows"]),
            ("load(all=True)", &[]),
            ("if count == load():", &[]),
        ];
        for (line, names) in cases {
            assert_eq!(assigned_names(line), names, "{line}");
        }
    }
}
