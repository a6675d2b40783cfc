//! The marked block in AGENTS.md and its like.

use std::ops::Range;

use super::lines::{self, Refusable};

const BEGIN: &str = "<!-- sectio:begin -->";
const END: &str = "<!-- sectio:end -->";

const BODY: &str = "\
## Working by section

Use the sectio MCP tools instead of built-in reads and grep. One call returns whole functions and
sections, verbatim and current, so there is no need to open the file afterwards.

- You know a name: `read` it (`Pool.acquire`, a heading, a stack trace's `file:line`).
- You can guess a line of the code or a sentence: `grep` that regex, narrowed by `glob`. Make it
  specific: where few functions or sections match, they come whole.
- You have no good guess: `search`. It shows the text of the best hits, PDFs included.
- To map a file or folder: `outline`. To change a function or section: `edit`. To keep a finding: `note`.";

/// The span of the block. A marker counts only as a line of its own, outside code fences.
fn find(text: &str) -> Refusable<Option<Range<usize>>> {
    let places = |marker: &str| -> Vec<usize> {
        let is_alone =
            |&at: &usize| text[lines::start_of(text, at)..lines::end_of(text, at)].trim() == marker;
        text.match_indices(marker)
            .map(|found| found.0)
            .filter(is_alone)
            .filter(|&at| !is_fenced(text, at))
            .collect()
    };
    match (&places(BEGIN)[..], &places(END)[..]) {
        ([], []) => Ok(None),
        (&[begin], &[end]) if begin < end => Ok(Some(begin..end + END.len())),
        _ => Err(format!(
            "it needs one `{BEGIN}` line and then one `{END}` line, or neither"
        )),
    }
}

/// Whether an odd number of fences lies on each side of `at`.
fn is_fenced(text: &str, at: usize) -> bool {
    ["```", "~~~"].iter().any(|fence| {
        let count = |part: &str| {
            part.lines()
                .filter(|line| line.trim_start().starts_with(fence))
                .count()
        };
        count(&text[..at]) % 2 == 1 && count(&text[at..]) % 2 == 1
    })
}

pub fn is_in(text: &str) -> bool {
    matches!(find(text), Ok(Some(_)))
}

pub fn add(text: &str) -> Refusable<String> {
    let block = format!("{BEGIN}\n{BODY}\n{END}");
    Ok(match find(text)? {
        None => lines::append(text, &block),
        Some(old) => [
            &text[..old.start],
            &block.replace('\n', lines::newline(text)),
            &text[old.end..],
        ]
        .concat(),
    })
}

pub fn remove(text: &str) -> Refusable<String> {
    Ok(find(text)?.map_or(text.into(), |block| lines::cut(text, block)))
}
