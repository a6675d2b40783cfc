//! The text of a `search` reply: an unindented row for each hit, with all else indented below it.

use std::fmt::Write;

use sectio_parse::slug;
use sectio_tokens as tokens;

use super::Hit;
use crate::base::text::{clip_around, counted};
use crate::documents::source::{show_pages, with_lines};

const TRAIL_BYTES: usize = 64;
const TRAIL_SEPARATOR: &str = " > ";
/// One space costs a token on every line, and two cost two.
const EXCERPT_INDENT: &str = " ";

/// Where a page of hits lies in the ranking.
pub struct HitList {
    pub offset: usize,
    /// How many hits the ranking has. It stops soon after the page.
    pub found: usize,
    /// How many documents were searched, if nothing was found.
    pub searched: usize,
}

impl HitList {
    /// The offset of the hit that follows a page of `count`.
    pub fn next(&self, count: usize) -> Option<usize> {
        let next = self.offset.saturating_add(count);
        if next < self.found { Some(next) } else { None }
    }

    pub fn render(&self, hits: &[Hit]) -> String {
        let mut text = String::new();
        for hit in hits {
            write_hit(&mut text, hit);
        }
        if let Some(next) = self.next(hits.len()) {
            let _ = writeln!(text, "… more with offset {next}");
        } else if self.found == 0 {
            let _ = writeln!(text, "no hits in {}", counted(self.searched, "document"));
        } else if hits.is_empty() {
            let _ = writeln!(text, "only {}", counted(self.found, "hit"));
        }
        text
    }
}

fn write_hit(text: &mut String, hit: &Hit) {
    text.push_str(&with_lines(&hit.reference, (hit.start_line, hit.end_line)));
    if let Some(pages) = hit.start_page.zip(hit.end_page) {
        let _ = write!(text, "  {}", show_pages(pages));
    }
    let _ = write!(text, "  {} tok", tokens::show(hit.tokens));
    let trail = telling_trail(hit);
    if !trail.is_empty() {
        let _ = write!(text, "  {}", clip_around(trail, trail.len(), TRAIL_BYTES));
    }
    if let Some(label) = &hit.label {
        let _ = write!(text, "  ({label})");
    }
    if !hit.copies.is_empty() {
        let _ = write!(text, "  (+{} identical)", hit.copies.len());
    }
    text.push('\n');

    if let Some(excerpt) = &hit.excerpt {
        excerpt.write(text, EXCERPT_INDENT);
    } else if hit.shows_snippet {
        if let Some(header) = &hit.header {
            let _ = writeln!(text, "  {header}");
        }
        let _ = writeln!(text, "  {}", hit.snippet);
    }
    if let Some(signals) = &hit.explain {
        let _ = writeln!(text, "  {signals}");
    }
}

/// The titles down to the hit, without its own where its ref spells that out.
fn telling_trail(hit: &Hit) -> &str {
    if !hit.shows_trail {
        return "";
    }
    let is_spelled_out = !hit.title.contains(['.', '/', '('])
        && hit.reference.ends_with(&format!("#{}", slug(&hit.title)));
    match hit.trail.strip_suffix(&hit.title) {
        Some(above) if is_spelled_out => above.trim_end_matches(TRAIL_SEPARATOR),
        _ => &hit.trail,
    }
}
