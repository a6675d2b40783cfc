//! The lines that show what a caller does with a changed definition: the call, and the first uses
//! of its result.

use sectio_parse::Span;

use crate::documents::Target;
use crate::documents::excerpt::{Excerpt, MarkedText, Room, line_spans, scope_around};
use crate::index::words::split;

const MOST_USES: usize = 2;
const MOST_TOKENS: usize = 90;

/// `line` is that of the call. `context` is the room for the lines around those.
pub fn excerpt(caller: &Target, line: usize, context: usize) -> Option<Excerpt> {
    let source = &caller.source;
    let document = &source.document;
    let shown = document.shown();
    let line_start = document.lines.start(line);
    let start = document.shown_span(&(line_start..line_start)).start;
    let section = scope_around(source, start);
    let rest = start..section.end;
    let mut lines = line_spans(shown, &rest);

    let mut marked = vec![lines.next()?];
    if let Some(name) = assigned_name(&shown[marked[0].clone()]) {
        let has_name = |line: &Span| {
            let mut words = split::words(&shown[line.clone()]);
            words.any(|(_, word, _)| word == name)
        };
        marked.extend(lines.filter(has_name).take(MOST_USES));
    }
    let marks = marked.iter().map(|line| line.start).collect();
    let scope = if context == 0 {
        start..marked.last()?.end
    } else {
        section
    };
    let text = MarkedText::new(source, scope, marks);
    Some(text.excerpt(Room::of(text.marked_tokens().min(MOST_TOKENS) + context)))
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
