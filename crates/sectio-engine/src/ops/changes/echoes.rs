//! The unchanged lines of a function that share a rare name with its edited ones.
//!
//! An unfinished change shows in these: a use of the old name that was left behind, or the place
//! where a newly used variable gets its value.

use foldhash::{HashMap, HashSet};

use crate::index::words::split;

/// A name on more unchanged lines than this says little about any of them.
const MOST_LINES_OF_A_NAME: usize = 3;
const MOST_ECHOES: usize = 4;
const SHORTEST_NAME: usize = 3;
/// Words of several languages that are rare in a short function, and yet name nothing in it.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "and", "async", "await", "bool", "break", "case", "catch", "const", "continue", "def", "elif",
    "else", "err", "error", "except", "false", "False", "for", "func", "function", "int", "len",
    "let", "match", "mut", "new", "nil", "None", "not", "null", "pub", "raise", "return", "self",
    "Some", "str", "string", "this", "throw", "true", "True", "try", "undefined", "var", "while",
];

/// Positions in `unchanged`, first those with a name that the edit took away. No line is a comment.
pub fn find(removed: &[&str], added: &[&str], unchanged: &[&str]) -> Vec<usize> {
    let mut lines_by_name: HashMap<&str, Vec<usize>> = HashMap::default();
    for (position, line) in unchanged.iter().enumerate() {
        for name in names(line) {
            let lines = lines_by_name.entry(name).or_default();
            if lines.last() != Some(&position) {
                lines.push(position);
            }
        }
    }
    let added_names: HashSet<&str> = added.iter().flat_map(|line| names(line)).collect();
    let removed_names: HashSet<&str> = removed.iter().flat_map(|line| names(line)).collect();
    let mut candidates = Vec::new();
    for name in removed_names.union(&added_names) {
        let lines = lines_by_name.get(name).map_or(&[][..], Vec::as_slice);
        if lines.len() <= MOST_LINES_OF_A_NAME {
            let order = (
                !removed_names.contains(name),
                added_names.contains(name),
                lines.len(),
            );
            candidates.extend(lines.iter().map(|&position| (order, position)));
        }
    }
    candidates.sort_unstable();
    let mut seen = HashSet::default();
    let positions = candidates.into_iter().map(|(_, position)| position);
    let distinct = positions.filter(|&position| seen.insert(position));
    distinct.take(MOST_ECHOES).collect()
}

fn names(line: &str) -> impl Iterator<Item = &str> {
    // Every second piece is a string. One with spaces and no placeholder is a message.
    let is_message = |&(index, piece): &(usize, &str)| {
        index % 2 == 1 && piece.contains(' ') && !piece.contains('{')
    };
    let code = line
        .split('"')
        .enumerate()
        .filter(move |piece| !is_message(piece));
    let words = code
        .flat_map(|(_, piece)| split::words(piece))
        .map(|(_, word, _)| word);
    words.filter(|word| word.len() >= SHORTEST_NAME && !KEYWORDS.contains(word))
}
