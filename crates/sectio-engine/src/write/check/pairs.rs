//! Finds marks that come in pairs, such as `#if` and `#endif`, of which an edit left only one.
//!
//! The parsers accept such text, so the marks are counted here. Counting cannot tell code from
//! text that only mentions a mark, which is why only a change for the worse is reported.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use sectio_parse::{Document, Format};

use crate::base::diff;

/// How often each kind of pair opens and closes, by its opening and closing mark.
#[derive(Default)]
struct Tally(BTreeMap<(String, String), Counts>);

#[derive(Clone, Copy, Default)]
struct Counts {
    opened: usize,
    closed: usize,
}

impl Counts {
    fn unpaired(self) -> usize {
        self.opened.abs_diff(self.closed)
    }
}

impl Tally {
    fn of_pair(&mut self, opener: &str, closer: &str) -> &mut Counts {
        let pair = (opener.to_owned(), closer.to_owned());
        self.0.entry(pair).or_default()
    }
}

/// The marks of a pair that has more unpaired halves in `after` than in `before`.
pub fn newly_unpaired(before: &Document, after: &Document) -> Option<(String, String)> {
    if !changes_marks(&before.text, &after.text) {
        return None;
    }
    if let Some(marks) = after.format.paired_marks()
        && !marks.balance(&after.text)
        && marks.balance(&before.text)
    {
        return Some((marks.open.to_owned(), marks.close.to_owned()));
    }
    let old = tally(before);
    let mut new = tally(after);
    for pair in old.0.keys() {
        new.0.entry(pair.clone()).or_default();
    }
    for (pair, now) in new.0 {
        let then = old.0.get(&pair).copied().unwrap_or_default();
        // What is never closed, such as `<br>` or `Vec<T>`, is no pair.
        let is_pair = then.closed + now.closed > 0 || !pair.0.starts_with(['<', '{']);
        if is_pair && now.unpaired() > then.unpaired() {
            return Some(pair);
        }
    }
    None
}

/// Whether a line that differs has a character that any mark is made with. Most edits of prose have
/// none, which spares counting through the whole document twice.
fn changes_marks(before: &str, after: &str) -> bool {
    let (in_old, in_new) = diff::differing_lines(before, after, 0);
    let marks = ['<', '>', '{', '}', ':', '#', '\\', '`', '~'];
    before[in_old].contains(marks) || after[in_new].contains(marks)
}

fn tally(document: &Document) -> Tally {
    let text = &document.text;
    let mut tally = Tally::default();
    let format = document.format;
    if format
        .language()
        .is_some_and(|row| row.has_conditional_directives)
    {
        count_directives(text, &mut tally);
    } else if format.is_markdown() {
        let prose = without_code(text);
        count_tags(&prose, &mut tally);
        count_colon_fences(&prose, &mut tally);
        count_template_blocks(&prose, &mut tally);
    } else if format.is_keyed() || format == Format::Html {
        count_template_blocks(text, &mut tally);
    }
    tally
}

fn trimmed_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim)
}

fn count_directives(text: &str, tally: &mut Tally) {
    let counts = tally.of_pair("#if", "#endif");
    for directive in trimmed_lines(text).filter_map(|line| line.strip_prefix('#')) {
        counts.opened += usize::from(directive.trim_start().starts_with("if"));
        counts.closed += usize::from(directive.trim_start().starts_with("endif"));
    }
}

/// Markdown without its fenced blocks and code spans.
pub fn without_code(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    let mut open_fence: Option<&str> = None;
    for line in trimmed_lines(text) {
        let info = line.trim_start_matches(['`', '~']);
        let marks = &line[..line.len() - info.len()];
        match open_fence {
            Some(fence) if info.is_empty() && marks.starts_with(fence) => open_fence = None,
            Some(_) => {}
            None if marks.len() >= 3 && !info.contains('`') => open_fence = Some(marks),
            None => prose.extend(line.split('`').step_by(2).chain(["\n"])),
        }
    }
    prose
}

/// A pattern that is known to be valid.
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

fn count_tags(text: &str, tally: &mut Tally) {
    // An attribute of JSX may hold `>` inside braces or quotes.
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"<(/?)([A-Za-z][A-Za-z0-9.-]*)((?:[ \n](?:"[^"]*"|\{[^}]*\}|[^<>"{])*)?/?)>"#)
    });
    for (_, [slash, name, attributes]) in TAG.captures_iter(text).map(|tag| tag.extract()) {
        let counts = tally.of_pair(&format!("<{name}>"), &format!("</{name}>"));
        if !slash.is_empty() {
            counts.closed += 1;
        } else if !attributes.ends_with('/') {
            counts.opened += 1;
        }
    }
}

fn count_colon_fences(text: &str, tally: &mut Tally) {
    let counts = tally.of_pair("::: name", ":::");
    for line in trimmed_lines(text).filter(|line| line.starts_with(":::")) {
        if line.trim_start_matches(':').is_empty() {
            counts.closed += 1;
        } else {
            counts.opened += 1;
        }
    }
}

/// Counts the blocks of Go templates, as in Helm, and of Jinja and Liquid.
fn count_template_blocks(text: &str, tally: &mut Tally) {
    let first_word = |at: usize| {
        let rest = text[at + 2..].trim_start_matches(['-', '+', ' ']);
        rest.split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .unwrap_or_default()
    };
    for (at, _) in text.match_indices("{{") {
        let word = first_word(at);
        let counts = tally.of_pair("{{ if }}", "{{ end }}");
        counts.opened += usize::from(["if", "with", "range", "define", "block"].contains(&word));
        counts.closed += usize::from(word == "end");
    }
    for (at, _) in text.match_indices("{%") {
        let word = first_word(at);
        let name = word.strip_prefix("end").unwrap_or(word);
        let counts = tally.of_pair(&format!("{{% {name} %}}"), &format!("{{% end{name} %}}"));
        if name == word {
            counts.opened += 1;
        } else {
            counts.closed += 1;
        }
    }
}
