//! Tells text that only points elsewhere, such as a table of contents or a run of imports.

use sectio_parse::Span;

use crate::Kind;

const LONGEST_TARGET: usize = 500;
const IMPORT_WORDS: [&str; 8] =
    ["import ", "from ", "use ", "pub use ", "#include", "using ", "export * ", "export {"];

/// Where in prose the targets of links and the names of anchors stand, in order.
pub fn targets(text: &str) -> Vec<Span> {
    let (mut targets, mut end) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(b']', b'<', text.as_bytes()) {
        let closer = match &text.as_bytes()[at..] {
            _ if at < end => continue,
            [b']', b'(', ..] => b')',
            [b'<', b'a', b' ', ..] => b'>',
            _ => continue,
        };
        if let Some(length) = text.bytes().skip(at).take(LONGEST_TARGET).position(|byte| byte == closer) {
            end = at + length;
            targets.push(at..end);
        }
    }
    targets
}

pub fn percentage(text: &str, kind: Kind) -> u8 {
    let is_pointer = |line: &&str| match kind {
        Kind::Code => IMPORT_WORDS.iter().any(|word| line.starts_with(word)),
        _ => {
            let item = line.trim_start_matches(|c: char| " \t*+-.".contains(c) || c.is_ascii_digit());
            item.starts_with('[') && (item.trim_end().ends_with([')', ']']) || item.contains("]: "))
        }
    };
    (text.lines().filter(is_pointer).map(|line| line.len() + 1).sum::<usize>() * 100 / (text.len() + 1)) as u8
}
