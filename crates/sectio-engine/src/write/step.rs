//! One requested change, and the check that its arguments fit its mode.

use super::Mode;
use crate::base::{Error, Result};

/// One change to one ref. An edit is a list of these.
#[derive(Clone, Debug)]
pub struct Step {
    pub reference: String,
    pub mode: Mode,
    pub text: Option<String>,
    /// What `replace_text` replaces.
    pub old: Option<String>,
    /// The hash that `read` showed, if the caller wants a stale edit refused.
    pub hash: Option<String>,
    /// Where a move goes, or the new path of a file that is renamed.
    pub to: Option<String>,
    /// Replace every occurrence of `old`.
    pub all: bool,
    /// Match `old` only as a whole word.
    pub word: bool,
}

impl Step {
    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub(super) fn old(&self) -> &str {
        self.old.as_deref().unwrap_or_default()
    }

    pub(super) fn to(&self) -> &str {
        self.to.as_deref().unwrap_or_default()
    }

    pub(super) fn renames_a_file(&self) -> bool {
        self.mode == Mode::Rename && !self.to().is_empty()
    }

    /// Refuses arguments that the mode has no use for, and the lack of those that it needs.
    /// Models fill unused arguments with "", so an empty one counts as not given.
    pub(super) fn validate(&self) -> Result<()> {
        let mode = self.mode;
        let refuse =
            |problem: &str, hint: &str| Err(Error::invalid(format!("{mode} {problem}"), hint));
        if mode == Mode::ReplaceText {
            if self.old().is_empty() {
                return refuse("needs `old`", "give the text to replace");
            }
        } else if !self.old().is_empty() {
            return refuse("takes no `old`", "use replace_text");
        } else if self.all || self.word {
            return refuse("takes neither `all` nor `word`", "they go with `old`");
        }

        if mode.moves() && self.to().is_empty() {
            return refuse("needs `to`", "give the ref of the place to move it to");
        }
        if self.renames_a_file() {
            if !self.text().is_empty() {
                return refuse(
                    "takes `text` or `to`, not both",
                    "`text` is a heading's title, `to` a file's path",
                );
            }
            return Ok(());
        }
        if !mode.moves() && !self.to().is_empty() {
            return refuse("takes no `to`", "use move_before, move_after or move_into");
        }

        if !mode.takes_text() {
            if !self.text().is_empty() {
                return refuse(
                    "takes no `text`",
                    "use replace_all to put text in its place",
                );
            }
        } else if self.text.is_none() {
            return refuse("needs `text`", "give the new text; \"\" is allowed");
        } else if mode.inserts() && self.text().is_empty() {
            let message = format!("there is no text to {mode}");
            return Err(Error::invalid(message, "give the new text"));
        }
        Ok(())
    }
}
