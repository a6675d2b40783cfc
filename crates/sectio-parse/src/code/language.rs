//! The shape of a row in the table of languages.
//!
//! A row holds every rule that depends on the language. The private fields drive the parser in this
//! module. The public ones are read by the engine, which never tests a language's name.

use std::hash::{Hash, Hasher};

use tree_sitter_language::LanguageFn;

use super::family::Family;
use super::path::NodeTable;
use super::rewrites::Rewrite;
use super::rule::Rule;
use super::strings;
use super::symbols::SymbolReader;
use super::syntax::ParseLimit;
use crate::Span;
use crate::tree::Structure;

pub(super) type Words = &'static [&'static str];
/// Finds the parts of a file that are code, each with its language.
type ScriptFinder = fn(&str) -> Vec<(&'static Language, Span)>;

/// One row of the table of languages.
pub struct Language {
    pub name: &'static str,

    // Which files are in the language.
    /// In lower case, without the dot.
    pub(super) extensions: Words,
    /// Whole file names, in lower case.
    pub(super) files: Words,
    /// Programs named by a shebang, without their version.
    pub(super) interpreters: Words,
    /// A related language whose files have the same extensions.
    pub(super) dialect: Option<Dialect>,

    // What a file's name says about it.
    /// Stems of the files that stand for their folder, such as `mod` and `__init__`.
    pub folder_stems: Words,
    /// Stems, in lower case, of the files at which a program starts or a library is entered.
    pub entry_stems: Words,
    /// Endings of the files that hold only signatures, such as `.d.ts`.
    pub stub_endings: Words,
    /// Words that mark a test file at either end of its stem, besides the `test` and `spec` that
    /// all languages use.
    pub test_file_words: Words,

    // How the text is parsed.
    pub(super) grammar: Option<LanguageFn>,
    /// Finds the definitions in place of the grammar and the rules.
    pub(super) scanner: Option<HandWrittenScanner>,
    /// For a language whose code is embedded in markup.
    pub(super) scripts: Option<ScriptFinder>,
    /// Valid text that the grammar rejects, each with a replacement of the same length that the
    /// grammar accepts in the same places.
    pub(super) respellings: &'static [(&'static str, &'static str)],
    /// The same for what takes more than a replacement. Both are tried only after an error.
    pub(super) rewrites: &'static [Rewrite],
    /// A rewrite that every file needs.
    pub(super) preprocessor: Option<Rewrite>,
    /// Where the grammar still rejects valid code: in a node from which its path leads anywhere.
    pub(super) grammar_gaps: NodeTable,

    // Which syntax nodes make the outline.
    /// The first rule that matches a node applies.
    pub(super) rules: &'static [Rule],
    /// Kinds of node that are searched for definitions but are not definitions themselves.
    pub(super) containers: Words,
    /// Functions without a name. A long one, which may wrap a whole module, is a container; a short
    /// one is searched only for functions and classes.
    pub(super) closures: Words,
    /// Object literals and the bodies of anonymous classes. In a long function, the methods of a
    /// long one are sections.
    pub(super) anonymous_types: Words,
    /// Containers that count as part of the definition in them, if they hold only one.
    pub(super) wrappers: Words,
    /// Nodes that belong to the definition after them, besides comments.
    pub(super) attributes: NodeTable,
    /// The kind of node for a heredoc's text, if that lies outside the node which opens it.
    pub(super) detached_heredoc: Option<&'static str>,

    // How code refers to other code.
    pub(super) symbol_reader: SymbolReader,
    /// How imports lead to files, and names to definitions.
    pub family: Family,
    /// A function gives its caller the value of its last statement, without a `return`.
    pub has_implicit_return: bool,

    // What an edit has to respect.
    pub comments: CommentSyntax,
    /// Keywords that open a block which `end` closes.
    pub(super) block_keywords: Words,
    /// For a language in which indentation is syntax.
    pub(super) offside: Option<OffsideRule>,
    /// Counts the errors at a node that the grammar accepts and the language's compiler does not.
    pub(super) missed_errors: Option<fn(tree_sitter::Node) -> usize>,
    /// How the lines start that only work above all other code, such as `package ` or `#![`.
    pub prologue: Words,
    /// For a language in which text outside a pair of tags is output rather than code.
    pub code_tags: Option<CodeTags>,
    /// It has `#if` and `#endif`, which must pair up.
    pub has_conditional_directives: bool,
    /// Text outside top-level blocks such as `<script>` has no effect.
    pub has_only_blocks: bool,
}

/// A language that is told from another by a file's text, as C++ is from C in a `.h` file.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub language: &'static Language,
    /// The extensions that the two have in common.
    pub extensions: Words,
    pub matches: fn(&str) -> bool,
}

/// A replacement for a grammar that fails on real code.
#[derive(Clone, Copy)]
pub(super) struct HandWrittenScanner {
    pub scan: fn(&str) -> Result<Structure, ParseLimit>,
    /// The brackets without a partner. They stand in for the grammar's errors, which are too many
    /// and too erratic to compare.
    pub unpaired_brackets: fn(&str) -> Vec<Span>,
}

/// The marks that start and end comments.
#[derive(Clone, Copy, Debug)]
pub struct CommentSyntax {
    /// Each starts a comment that ends with its line.
    pub line: &'static [&'static str],
    /// The opening and the closing mark.
    pub block: Option<(&'static str, &'static str)>,
    /// What stands before the words on a line of a comment or a docstring, the longest first.
    pub(super) text_prefixes: Words,
}

impl CommentSyntax {
    pub(super) const SLASHES: Self = Self {
        line: &["//"],
        block: Some(("/*", "*/")),
        text_prefixes: &["//!", "///", "//", "/**", "/*", "* "],
    };
    pub(super) const HASH: Self = Self {
        line: &["#"],
        block: None,
        text_prefixes: &["# "],
    };

    /// Whether a comment starts at the very beginning of `text`.
    pub fn opens(&self, text: &str) -> bool {
        self.opens_line_comment(text) || self.block.is_some_and(|(open, _)| text.starts_with(open))
    }

    /// The words on a trimmed line of a comment or a docstring. `None` for any other line.
    pub fn text_of<'a>(&self, line: &'a str) -> Option<&'a str> {
        let mut prefixes = self.text_prefixes.iter();
        let mut text = prefixes.find_map(|prefix| line.strip_prefix(prefix))?;
        if let Some((_, close)) = self.block {
            text = text.trim_end_matches(close);
        }
        let text = text.trim_end_matches('"').trim();
        if text.is_empty() { None } else { Some(text) }
    }

    /// Whether a trimmed line is one comment and nothing else.
    pub(super) fn fills(&self, line: &str) -> bool {
        if let Some((open, close)) = self.block
            && line.starts_with(open)
        {
            return line
                .split_once(close)
                .is_some_and(|(_, after)| after.is_empty());
        }
        self.opens_line_comment(line)
    }

    fn opens_line_comment(&self, text: &str) -> bool {
        // `#[` starts an attribute in PHP, which also has `#` comments.
        self.line.iter().any(|mark| text.starts_with(mark)) && !text.starts_with("#[")
    }
}

/// Reads a language in which indentation is syntax. Grammars accept wrong indentation silently.
#[derive(Clone, Copy)]
pub(super) struct OffsideRule {
    pub misindented_statements: fn(&str) -> Vec<Span>,
    pub lines_in_strings: fn(&str) -> Vec<usize>,
    pub docstring_end: fn(&str) -> Option<usize>,
}

/// The tags between which a file is code.
#[derive(Clone, Copy, Debug)]
pub struct CodeTags {
    /// What every opening tag starts with.
    pub open: &'static str,
    pub close: &'static str,
    /// The opening tag as it stands alone at the top of a file that is all code.
    pub first_line: &'static str,
}

impl Language {
    /// A row with the commonest value for each field.
    pub(super) const fn new(name: &'static str, grammar: LanguageFn) -> Self {
        Self {
            grammar: Some(grammar),
            ..Self::without_grammar(name)
        }
    }

    pub(super) const fn without_grammar(name: &'static str) -> Self {
        Self {
            name,
            extensions: &[],
            files: &[],
            interpreters: &[],
            dialect: None,
            folder_stems: &[],
            entry_stems: &["main", "program"],
            stub_endings: &[],
            test_file_words: &[],
            grammar: None,
            scanner: None,
            scripts: None,
            respellings: &[],
            rewrites: &[],
            preprocessor: None,
            grammar_gaps: &[],
            rules: &[],
            containers: &[],
            closures: &[],
            anonymous_types: &[],
            wrappers: &[],
            attributes: &[],
            detached_heredoc: None,
            symbol_reader: SymbolReader::None,
            family: Family::new(name),
            has_implicit_return: false,
            comments: CommentSyntax::SLASHES,
            block_keywords: &[],
            offside: None,
            missed_errors: None,
            prologue: &[],
            code_tags: None,
            has_conditional_directives: false,
            has_only_blocks: false,
        }
    }

    /// Whether changing a line's indentation changes what the code means.
    pub fn has_significant_indentation(&self) -> bool {
        self.offside.is_some()
    }

    /// The sorted starts of the lines that must not be reindented, because their leading blanks are
    /// part of a string's value. `text` may be a fragment, such as one function.
    pub fn lines_in_strings(&self, text: &str) -> Vec<usize> {
        match self.offside {
            Some(offside) => (offside.lines_in_strings)(text),
            None => strings::lines_in_strings(self, text),
        }
    }

    /// The end of the statements that only work at the start of a module or a body, such as a
    /// docstring. `None` if `text` opens with no such statement.
    pub fn docstring_end(&self, text: &str) -> Option<usize> {
        (self.offside?.docstring_end)(text)
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Language {}

impl Hash for Language {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for Language {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
