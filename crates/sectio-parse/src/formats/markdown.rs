//! Splits Markdown into sections at its headings.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::Link;
use crate::tree::{Draft, Structure, close_headings};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_WIKILINKS);

pub(super) fn parse(text: &str) -> Structure {
    let mut found = Structure::default();
    let skipped = front_matter_len(text);
    let mut depth = 0;
    let mut title: Option<String> = None;
    for (event, range) in Parser::new_ext(&text[skipped..], OPTIONS).into_offset_iter() {
        let range = range.start + skipped..range.end + skipped;
        match event {
            Event::Start(tag) => {
                if depth == 0 || (depth == 1 && tag == Tag::Item) {
                    found.breaks.push(range.start);
                }
                match tag {
                    Tag::Heading { .. } if depth == 0 => title = Some(String::new()),
                    Tag::Link { link_type, dest_url, .. } => found.links.push(Link {
                        offset: range.start,
                        target: dest_url.into_string(),
                        wiki: matches!(link_type, LinkType::WikiLink { .. }),
                    }),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(tag) => {
                depth -= 1;
                if let TagEnd::Heading(level) = tag
                    && let Some(title) = title.take()
                {
                    found.drafts.push(Draft::heading(title, level as u8, range));
                }
            }
            Event::Text(part) | Event::Code(part) => title.iter_mut().for_each(|title| title.push_str(&part)),
            Event::SoftBreak | Event::HardBreak => title.iter_mut().for_each(|title| title.push(' ')),
            _ => {}
        }
    }
    close_headings(&mut found.drafts, text.len());
    found
}

/// The length of a YAML or TOML block at the very top.
fn front_matter_len(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else { return 0 };
    let mut len = first.len();
    for line in lines {
        len += line.len();
        if line.trim_end() == first.trim_end() {
            return len;
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::check;

    #[test]
    fn hash_inside_a_fence_is_not_a_heading() {
        check("a.md", "# Setup\n~~~\n# comment\n~~~\n", expect!["1-4 Setup #setup\n"]);
    }
}
