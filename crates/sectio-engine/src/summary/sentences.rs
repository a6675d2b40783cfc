//! Picks the sentences that say most about a section. Each is a slice of its text.

use std::cmp::Reverse;
use std::collections::HashMap;

use sectio_parse::Lines;

/// Fewer letters than this make a label, not a statement.
const MIN_SENTENCE_LETTERS: usize = 12;
/// A longer one would have to be cut.
pub const MAX_SENTENCE_BYTES: usize = 480;
/// Shorter words are mostly grammar, in any language.
const MIN_WORD_BYTES: usize = 5;
/// How many sentences follow an opening one that ends with a colon, beyond those asked for.
const SENTENCES_AFTER_LEAD_IN: usize = 2;
#[rustfmt::skip]
const ABBREVIATIONS: &[&str] = &[
    "e.g", "i.e", "etc", "vs", "cf", "al", "Dr", "Mr", "Mrs", "Ms", "Prof", "St", "No", "Fig", "Eq", "Sec", "Vol", "p",
    "pp", "Inc", "Corp", "Co", "Ltd", "Jr", "approx",
];
const CLOSERS: [char; 9] = ['"', '\'', '”', '’', '»', ')', '*', '」', '）'];
/// What starts a line of markup, a table or a directive rather than prose.
const NOT_PROSE: [&str; 11] = ["<", "|", "![", "[![", "..", "\\", ":", "#", "$", "{", "+-"];
/// The marks that open and close a block of code or a comment.
const BLOCKS: [(&str, &str); 4] = [
    ("```", "```"),
    ("~~~", "~~~"),
    ("<!--", "-->"),
    ("<pre", "</pre>"),
];

/// A paragraph or a sentence.
struct Prose<'a> {
    text: &'a str,
    /// It is in a list or a quotation, or lacks a full stop.
    is_aside: bool,
    /// It has a beginning and an end: a full stop, a colon, or the end of its list item.
    is_whole: bool,
}

impl Prose<'_> {
    /// Whether it states something. A row of figures or a line of a table of contents does not.
    fn is_informative(&self) -> bool {
        let letters = count_letters(self.text);
        let marks = self.text.chars().filter(|c| !c.is_whitespace()).count();
        let has_leader = self.text.ends_with("..") || self.text.contains("....");
        self.is_whole && !has_leader && letters >= MIN_SENTENCE_LETTERS && letters * 2 > marks
    }
}

/// About `count` sentences, the best first: the opening one, then those with the commonest words.
pub fn key_sentences<'a>(texts: &[&'a str], mut count: usize) -> Vec<&'a str> {
    let mut sentences: Vec<_> = texts
        .iter()
        .flat_map(|text| paragraphs(text))
        .flat_map(split_sentences)
        .filter(Prose::is_informative)
        .collect();
    let fits = |sentence: &Prose| sentence.text.len() <= MAX_SENTENCE_BYTES;
    if sentences.iter().any(fits) {
        sentences.retain(fits);
    }
    if sentences.is_empty() {
        return Vec::new();
    }
    // For each word, how many sentences have it.
    let mut frequencies: HashMap<String, usize> = HashMap::new();
    for word in sentences
        .iter()
        .flat_map(|sentence| content_words(sentence.text))
    {
        *frequencies.entry(word).or_default() += 1;
    }

    let first_statement = sentences.iter().position(|sentence| !sentence.is_aside);
    let opening = sentences.remove(first_statement.unwrap_or(0)).text;
    // A lead-in says little without what it introduces.
    if opening.ends_with(':') {
        count += SENTENCES_AFTER_LEAD_IN;
    }
    sentences.sort_by_cached_key(|sentence| {
        (
            sentence.is_aside,
            Reverse(centrality(sentence.text, &frequencies)),
        )
    });
    let mut picked = vec![opening];
    for sentence in sentences {
        if picked.len() < count && !picked.contains(&sentence.text) {
            picked.push(sentence.text);
        }
    }
    picked
}

fn count_letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphabetic()).count()
}

/// About how many other sentences share each of a sentence's words, in hundredths. Four words are
/// added to its length, so that a very short sentence does not win by one common word.
fn centrality(sentence: &str, frequencies: &HashMap<String, usize>) -> usize {
    let words = content_words(sentence);
    let shared: usize = words.iter().map(|word| frequencies[word] - 1).sum();
    shared * 100 / (words.len() + 4)
}

/// The longer words of a text, in lower case and each once.
fn content_words(text: &str) -> Vec<String> {
    let mut words: Vec<_> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() >= MIN_WORD_BYTES)
        .map(str::to_lowercase)
        .collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// Whether a line starts like the list item `1)`, but only closes the `(see table` of the line above.
fn closes_parenthesis(line: &str, above: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_mark = |c: &char| matches!(c, '(' | ')' | '\n' | '\r');
    after_number.starts_with(')') && above.trim_end().chars().rfind(is_mark) == Some('(')
}

/// Runs of prose lines. A list item or a quotation is a paragraph of its own, without its marker.
fn paragraphs(text: &str) -> Vec<Prose<'_>> {
    let mut paragraphs: Vec<Prose> = Vec::new();
    // Where the last paragraph starts, for as long as a line can continue it.
    let mut open_paragraph = None;
    // The mark that closes the block of code or the comment that is open.
    let mut awaited_closer = None;
    let mut end = 0;
    for line in text.split_inclusive(char::from(Lines::terminator(text))) {
        end += line.len();
        let content = line.trim_start();
        if let Some(closer) = awaited_closer {
            if content.contains(closer) {
                awaited_closer = None;
            }
            continue;
        }
        if let Some(&(opener, closer)) = BLOCKS
            .iter()
            .find(|(opener, _)| content.starts_with(opener))
        {
            if !content[opener.len()..].contains(closer) {
                awaited_closer = Some(closer);
            }
            open_paragraph = None;
            continue;
        }
        let is_link_definition = content.starts_with('[') && content.contains("]: ");
        if is_link_definition || !content.contains(char::is_alphabetic) {
            open_paragraph = None;
            continue;
        }
        if open_paragraph.is_none() && !can_start_paragraph(line) {
            continue;
        }

        let mut item = after_list_marker(content);
        if open_paragraph.is_some() && closes_parenthesis(content, &text[..end - line.len()]) {
            item = None;
        }
        if item.is_none()
            && let Some(start) = open_paragraph
            && let Some(last) = paragraphs.last_mut()
        {
            last.text = text[start..end].trim_end();
        } else {
            let opening = item.unwrap_or(content);
            open_paragraph = Some(end - opening.len());
            paragraphs.push(Prose {
                text: opening.trim_end(),
                is_aside: item.is_some(),
                // A page or a figure may have cut it off from its beginning.
                is_whole: item.is_some()
                    || paragraphs.is_empty()
                    || !opening.starts_with(char::is_lowercase),
            });
        }
    }
    paragraphs
}

/// Whether a line is neither indented code nor markup.
fn can_start_paragraph(line: &str) -> bool {
    let is_code = line.starts_with("    ") || line.starts_with('\t');
    let is_markup = NOT_PROSE
        .iter()
        .any(|mark| line.trim_start().starts_with(mark));
    !is_code && !is_markup
}

/// The rest of a line that starts a list item or a quotation.
fn after_list_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_digits.len() < line.len() {
        after_digits.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '>', '•'])?
    };
    Some(rest.strip_prefix(' ')?.trim_start())
}

/// The last one is whatever follows the last full stop, and may be empty.
fn split_sentences(paragraph: Prose<'_>) -> Vec<Prose<'_>> {
    let text = paragraph.text;
    let mut sentences = Vec::new();
    let mut start = 0;
    for (offset, stop) in text.match_indices(['.', '!', '?', '。', '！', '？', '।', '؟']) {
        // Closing quotes and brackets belong to the sentence.
        let after = text[offset + stop.len()..].trim_start_matches(CLOSERS);
        let end = text.len() - after.len();
        let after = without_note_mark(after);
        // The stops of other scripts have no other use.
        if !stop.is_ascii() || is_end_of_sentence(&text[start..offset], after) {
            sentences.push(Prose {
                text: text[start..end].trim_start(),
                is_aside: paragraph.is_aside,
                is_whole: paragraph.is_whole || start > 0,
            });
            start = text.len() - after.len();
        }
    }
    sentences.push(Prose {
        text: text[start..].trim_start(),
        is_aside: true,
        is_whole: (paragraph.is_aside && start == 0)
            || (text.ends_with(':') && (paragraph.is_whole || start > 0)),
    });
    sentences
}

/// What follows a footnote's mark at the start of `text`, which is `^5` or `[^5]`.
fn without_note_mark(text: &str) -> &str {
    let Some(label) = text.strip_prefix("[^").or_else(|| text.strip_prefix('^')) else {
        return text;
    };
    let rest = label.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    rest.strip_prefix(']').unwrap_or(rest)
}

/// A paragraph up to its first full stop, or all of it.
pub fn first_sentence(paragraph: &str) -> &str {
    let whole = Prose {
        text: paragraph,
        is_aside: false,
        is_whole: true,
    };
    split_sentences(whole)
        .first()
        .map_or(paragraph, |first| first.text)
}

/// Whether a `.`, `!` or `?` between these two texts ends a sentence.
fn is_end_of_sentence(before: &str, after: &str) -> bool {
    if after.is_empty() {
        return true;
    }
    if !after.starts_with(char::is_whitespace) || after.trim_start().starts_with(char::is_lowercase)
    {
        return false;
    }
    let mut words = before.rsplit(|c: char| !c.is_alphanumeric() && c != '.');
    let last_word = words.next().unwrap_or_default();
    // As in `U.S.` and `J. Smith`, but not in `written in C.`
    let is_capital = |part: &str| part.len() == 1 && part.starts_with(char::is_uppercase);
    let follows_name = words
        .next()
        .is_none_or(|word| word.starts_with(char::is_uppercase));
    let is_initial = last_word.split('.').all(is_capital) && (last_word.len() > 1 || follows_name);
    !is_initial && !ABBREVIATIONS.contains(&last_word)
}

/// The first line with a word in it, other than one that opens a block. Failing that, the first
/// that is not blank.
pub fn first_line<'a>(texts: &[&'a str]) -> Option<&'a str> {
    let mut lines = texts
        .iter()
        .flat_map(|text| text.split(['\n', '\r']))
        .map(str::trim);
    let has_words = |line: &&str| {
        line.contains(char::is_alphanumeric)
            && !BLOCKS.iter().any(|(opener, _)| line.starts_with(opener))
    };
    lines
        .clone()
        .find(has_words)
        .or_else(|| lines.find(|line| !line.is_empty()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_sentences_are_picked() {
        let text = "Income rose in the U.S. Treasury's view (see note 4.)^12 It fell later in the\n\n\
                    Total assets 8,569 7,103 20.6 1,466 12.\n\nyear, as the page above had begun to say.\n";
        assert_eq!(
            super::key_sentences(&[text], 5),
            ["Income rose in the U.S. Treasury's view (see note 4.)"]
        );
    }

    #[test]
    fn a_number_that_closes_a_parenthesis_starts_no_list() {
        let text =
            "The output goes to the terminal (file descriptor\n1) unless another is named.\n";
        let picked = super::key_sentences(&[text], 5);
        assert_eq!(picked.len(), 1);
        assert!(picked[0].starts_with("The output") && picked[0].ends_with("is named."));
    }

    #[test]
    fn a_lead_in_brings_what_it_introduces() {
        let picked = super::key_sentences(
            &["Never do any of these:\n\n- Drop the whole database.\n"],
            1,
        );
        assert_eq!(
            picked,
            ["Never do any of these:", "Drop the whole database."]
        );
    }
}
