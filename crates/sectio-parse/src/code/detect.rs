//! Tells a file's language from its name, its shebang, or the signs of a dialect in its text.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::Language;
use super::languages::LANGUAGES;

/// How many lines of a header are searched for signs of C++.
const CPP_SAMPLE_LINES: usize = 500;

/// Positions in [`LANGUAGES`]. A walk looks up every file.
type Rows = HashMap<&'static str, usize>;

static ROWS_BY_EXTENSION: LazyLock<Rows> = LazyLock::new(|| rows_by(|row| row.extensions));
static ROWS_BY_FILE: LazyLock<Rows> = LazyLock::new(|| rows_by(|row| row.files));

fn rows_by(names_of: fn(&Language) -> &'static [&'static str]) -> Rows {
    let mut rows = Rows::default();
    for (position, language) in LANGUAGES.iter().enumerate() {
        for name in names_of(language) {
            rows.entry(name).or_insert(position);
        }
    }
    rows
}

/// `file` and `extension` are in lower case.
pub(crate) fn detect(file: &str, extension: &str, text: &str) -> Option<&'static Language> {
    let by_extension = ROWS_BY_EXTENSION.get(extension);
    let first_row = by_extension.into_iter().chain(ROWS_BY_FILE.get(file)).min();
    let Some(language) = first_row.map(|&row| LANGUAGES[row]) else {
        let program = interpreter(text)?;
        let mut languages = LANGUAGES.iter().copied();
        return languages.find(|row| row.interpreters.contains(&program));
    };
    if let Some(dialect) = language.dialect
        && dialect.extensions.contains(&extension)
        && (dialect.matches)(text)
    {
        return Some(dialect.language);
    }
    Some(language)
}

/// Whether `@flow` stands in the comments that open a JavaScript file.
pub(super) fn has_flow_pragma(text: &str) -> bool {
    text.split(['\r', '\n'])
        .map(str::trim_start)
        .take_while(|line| line.is_empty() || line.starts_with(['/', '*', '#']))
        .any(|line| line.split_whitespace().any(|word| word == "@flow"))
}

/// Whether a line near the top of a header starts in a way that only C++ allows.
pub(super) fn has_cpp_keywords(text: &str) -> bool {
    const OPENINGS: [&str; 5] = ["namespace ", "template <", "template<", "class ", "public:"];
    text.lines()
        .take(CPP_SAMPLE_LINES)
        .map(str::trim_start)
        .any(|line| OPENINGS.iter().any(|opening| line.starts_with(opening)))
}

/// The program that a shebang runs: `python` for `#!/usr/bin/env -S python3.11 -u`.
fn interpreter(text: &str) -> Option<&str> {
    let line = text.strip_prefix("#!")?.split(['\r', '\n']).next()?;
    let program = line
        .split_whitespace()
        .filter(|word| !word.starts_with('-') && !word.contains('='))
        .filter_map(|word| word.rsplit('/').next())
        .find(|&program| program != "env")?;
    Some(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}
