//! The ways to edit.

use std::fmt;

use clap::ValueEnum;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[value(rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Replace --old, which must occur once unless --all is given
    ReplaceText,
    /// Replace heading, text and subsections
    ReplaceAll,
    /// Replace its own text; heading and subsections stay
    ReplaceBody,
    /// Replace its own text and subsections; the heading stays
    ReplaceSubtree,
    /// Insert a sibling above it
    InsertBefore,
    /// Insert a sibling below it and its subsections
    InsertAfter,
    /// Insert right after the heading
    Prepend,
    /// Insert at the end of the section's own text, before its subsections
    Append,
    /// Insert after its last subsection
    AppendSubtree,
    /// Move it above the section --to, and update links
    MoveBefore,
    /// Move it below the section --to, and update links
    MoveAfter,
    /// Move it to the end of the section or document --to, and update links
    MoveInto,
    /// Change a heading's title, or with --to a file's path, and update links
    Rename,
    /// Remove heading, text and subsections
    Delete,
    /// Write a new document
    Create,
}

impl Mode {
    /// Whether it adds text and removes none.
    pub fn inserts(self) -> bool {
        self.inserts_inside() || self.inserts_beside()
    }

    pub(super) fn inserts_inside(self) -> bool {
        matches!(self, Self::Prepend | Self::Append | Self::AppendSubtree)
    }

    pub(super) fn inserts_beside(self) -> bool {
        matches!(self, Self::InsertBefore | Self::InsertAfter)
    }

    /// Whether it writes over text that the request does not spell out.
    pub(super) fn overwrites(self) -> bool {
        matches!(
            self,
            Self::ReplaceBody | Self::ReplaceSubtree | Self::ReplaceAll
        )
    }

    pub(super) fn moves(self) -> bool {
        matches!(self, Self::MoveBefore | Self::MoveAfter | Self::MoveInto)
    }

    pub fn takes_text(self) -> bool {
        self != Self::Delete && !self.moves()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_possible_value() {
            Some(value) => f.write_str(value.get_name()),
            None => Ok(()),
        }
    }
}
