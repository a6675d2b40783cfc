//! Hides the blocks that site generators and vaults keep from their Markdown parser: display math,
//! comments and highlighted code. Their lines would read as headings, or open a fence.
//!
//! A block that never closes hides nothing.

use std::borrow::Cow;

use super::fence::Fence;
use crate::formats::line::{Line, lines_from};

/// One kind of block. Its marks are compared without spaces and trimming dashes.
struct OpaqueBlock {
    /// What its first line starts with.
    opener: &'static str,
    /// What its last line holds.
    closer: &'static str,
    /// Its marks also occur alone, so it is given up at what is clearly a heading.
    ends_at_heading: bool,
}

const fn math(opener: &'static str, closer: &'static str) -> OpaqueBlock {
    OpaqueBlock {
        opener,
        closer,
        ends_at_heading: true,
    }
}

const fn tagged(opener: &'static str, closer: &'static str) -> OpaqueBlock {
    OpaqueBlock {
        opener,
        closer,
        ends_at_heading: false,
    }
}

const BLOCKS: [OpaqueBlock; 8] = [
    math("$$", "$$"),
    math("\\[", "\\]"),
    math("\\begin{", "\\end{"),
    tagged("%%", "%%"),
    tagged("{%comment", "{%endcomment"),
    tagged("{{/*", "*/}}"),
    tagged("{%highlight", "{%endhighlight"),
    tagged("{{<highlight", "{{</highlight"),
];
/// A text without any of these has no block.
const SIGNS: [&str; 6] = ["$$", "\n\\[", "\\begin{", "%%", "{%", "{{"];
/// A line that is indented this far may be code.
const CODE_INDENT: usize = 4;

/// The same text at the same offsets, with the blocks after `start` blanked.
pub(super) fn blanked(text: &str, start: usize) -> Cow<'_, str> {
    let has = |sign: &&str| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some();
    if !SIGNS.iter().any(has) {
        return Cow::Borrowed(text);
    }
    let mut markdown = String::new();
    // For each kind, how far a search for its closer has gone in vain.
    let mut searched = [0; BLOCKS.len()];
    let mut fence: Option<Fence<'_>> = None;
    for line in lines_from(text, start) {
        let content = line.text.trim_start();
        if line.start < markdown.len() {
            continue;
        }
        if let Some(open) = fence {
            if open.is_closed_by(content) {
                fence = None;
            }
            continue;
        }
        fence = Fence::opened_by(content);
        let Some(kind) = opened_kind(line) else {
            continue;
        };
        if line.start < searched[kind] {
            continue;
        }
        match BLOCKS[kind].end(text, line) {
            Ok(end) => {
                markdown += &text[markdown.len()..line.start];
                push_blanked(&text[line.start..end], &mut markdown);
            }
            Err(stop) => searched[kind] = stop,
        }
    }
    if markdown.is_empty() {
        return Cow::Borrowed(text);
    }
    markdown += &text[markdown.len()..];
    Cow::Owned(markdown)
}

/// The position in [`BLOCKS`] of the block that a line opens and does not close.
fn opened_kind(line: Line<'_>) -> Option<usize> {
    let content = line.text.trim_start();
    // `%%time` is a notebook's cell magic.
    let is_magic = content
        .strip_prefix("%%")
        .is_some_and(|rest| rest.starts_with(char::is_lowercase));
    if !content.starts_with(['$', '\\', '%', '{']) || line.indent() >= CODE_INDENT || is_magic {
        return None;
    }
    let marks = marks(content);
    BLOCKS.iter().position(|block| {
        let rest = marks.strip_prefix(block.opener);
        rest.is_some_and(|rest| !rest.contains(block.closer) && !is_bracketed(block, rest))
    })
}

/// Whether `\[` only escapes the bracket of some text that is closed as usual.
fn is_bracketed(block: &OpaqueBlock, rest: &str) -> bool {
    block.opener == "\\[" && rest.contains(']')
}

impl OpaqueBlock {
    /// Where the block that `opener` starts ends, or as an error where the search was given up.
    fn end(&self, text: &str, opener: Line<'_>) -> Result<usize, usize> {
        let mut after_blank = false;
        for line in lines_from(text, opener.end) {
            if marks(line.text).contains(self.closer) {
                return Ok(line.end);
            }
            let starts_other_block = line.text.starts_with('#') || line.text.starts_with("```");
            if self.ends_at_heading && after_blank && starts_other_block {
                return Err(line.start);
            }
            after_blank = line.is_blank();
        }
        Err(text.len())
    }
}

fn marks(line: &str) -> String {
    line.replace([' ', '-'], "")
}

/// Appends a space for each byte of `source`, and keeps its line feeds.
pub(super) fn push_blanked(source: &str, markdown: &mut String) {
    for byte in source.bytes() {
        markdown.push(if byte == b'\n' { '\n' } else { ' ' });
    }
}
