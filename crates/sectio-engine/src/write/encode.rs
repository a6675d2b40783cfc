//! Turns splices of a file's text into its new bytes.
//!
//! Invariant: every byte outside the lines that change stays as it was. The whole text is encoded
//! again, so a file whose unchanged text would not give its own bytes is refused.

use std::time::{Duration, Instant};

use sectio_parse::{Lines, TextEncoding};
use similar::DiffTag;

use super::text::splice::Splice;
use crate::base::{Code, Error, Result, diff};
use crate::documents::Source;

/// Past this, the comparison of lines settles for a coarser answer.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// A file after an edit.
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub text: String,
}

/// Applies `splices`, which are in order, to the file that has `bytes`. `text` is the document's,
/// with no line ending in CR alone.
pub fn apply(source: &Source, bytes: &[u8], text: &str, splices: &[Splice]) -> Result<Encoded> {
    let document = &source.document;
    let new_text = spliced_text(&document.text, text, splices);
    if new_text == document.text {
        return Ok(Encoded {
            bytes: bytes.to_vec(),
            text: new_text,
        });
    }
    let encoding = document.encoding;
    if encoding.encode(&document.text).as_deref() != Some(bytes) {
        let message = format!(
            "{} reads as {}, but has bytes that would not be written back as they are",
            source.id,
            encoding.encoding.name()
        );
        return Err(Error::new(
            Code::Unsupported,
            message,
            "convert the file to UTF-8 first",
        ));
    }
    match encoding.encode(&new_text) {
        Some(bytes) => Ok(Encoded {
            bytes: bytes.into_owned(),
            text: new_text,
        }),
        None => Err(unencodable(source, encoding, splices)),
    }
}

fn unencodable(source: &Source, encoding: TextEncoding, splices: &[Splice]) -> Error {
    let added = splices.iter().flat_map(|splice| splice.text.chars());
    let mut characters = added.map(String::from);
    let character = characters
        .find(|character| encoding.encode(character).is_none())
        .unwrap_or_default();
    let message = format!(
        "{} is in {}, which cannot hold `{character}`",
        source.id,
        encoding.encoding.name()
    );
    Error::new(
        Code::Unsupported,
        message,
        "spell that character another way, or convert the file to UTF-8",
    )
}

/// The new text. Lines that stay keep their endings, and new ones get those of their neighbours.
fn spliced_text(original: &str, text: &str, splices: &[Splice]) -> String {
    let ends_in_cr = Lines::terminator(original) == b'\r';
    let mut new_text = String::with_capacity(original.len());
    let mut copied = 0;
    for change in splices
        .iter()
        .flat_map(|splice| changed_lines(text, splice))
    {
        let ending = if ends_in_cr {
            "\r"
        } else if !change.text.contains('\n') {
            // Looking for one would cost a pass over the line for each change in it.
            ""
        } else {
            line_ending(text, &change)
        };
        new_text += &original[copied..change.span.start];
        new_text += &change.text.replace('\n', ending);
        copied = change.span.end;
    }
    new_text + &original[copied..]
}

/// The runs of lines in which the new text differs from the old, line endings aside.
fn changed_lines(text: &str, splice: &Splice) -> Vec<Splice> {
    let old: Vec<_> = text[splice.span.clone()].split_inclusive('\n').collect();
    let new: Vec<_> = splice.text.split_inclusive('\n').collect();
    let old_keys: Vec<_> = old
        .iter()
        .map(|line| line_key(line, &["\r\n", "\n"]))
        .collect();
    let new_keys: Vec<_> = new.iter().map(|line| line_key(line, &["\n"])).collect();
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let mut changes = Vec::new();
    let mut start = splice.span.start;
    for step in diff::steps(&old_keys, &new_keys, deadline) {
        let old_len: usize = old[step.old_range()].iter().map(|line| line.len()).sum();
        if step.tag() != DiffTag::Equal {
            changes.push(Splice::new(
                start..start + old_len,
                new[step.new_range()].concat(),
            ));
        }
        start += old_len;
    }
    changes
}

/// What a line is compared by: its content, and whether it has one of `endings`.
fn line_key<'a>(line: &'a str, endings: &[&str]) -> (&'a str, bool) {
    match endings.iter().find_map(|ending| line.strip_suffix(ending)) {
        Some(content) => (content, true),
        None => (line, false),
    }
}

/// The ending of the first line replaced, or of the line above an insertion.
fn line_ending(text: &str, change: &Splice) -> &'static str {
    let (before, after) = text.split_at(change.span.start);
    let is_between_lines = change.span.is_empty() && before.ends_with('\n');
    let line_feed = match after.find('\n') {
        Some(distance) if !is_between_lines => Some(before.len() + distance),
        _ => before.rfind('\n'),
    };
    if line_feed.is_some_and(|at| text[..at].ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}
