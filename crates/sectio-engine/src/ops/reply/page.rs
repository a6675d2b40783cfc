//! The room that a reply has. Every reply's text passes through a [`Page`], which holds it to the
//! budget.

use super::{Reply, warnings};
use crate::base::budget::largest;
use crate::base::{Budget, Call, Code, Error, Result};
use crate::documents::Source;
use crate::documents::excerpt::{self, Room};

const CUT_MARK: &str = "… [cut to fit the budget]\n";
/// What a reply spends on text that was not asked for by name, unless its budget is generous.
const USUAL_AIM_TOKENS: usize = 550;

/// How likely some text is to be what the reader is after.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    /// It defines the name that was searched for, or is far ahead of the other hits.
    Sure,
    Unsure,
}

/// The room that is left for a reply's text once its warnings are in.
#[derive(PartialEq)]
pub struct Page {
    budget: Budget,
    is_generous: bool,
    warnings: Vec<String>,
    warning_lines: String,
    footer: String,
}

impl Page {
    /// Warnings get at most a third of the budget, the first ones first.
    pub fn new(call: &Call, own_warnings: Vec<String>) -> Self {
        let all = call.warnings.iter().cloned().chain(own_warnings);
        let warnings = warnings::fit(all, call.budget.share(3));
        Self {
            budget: call.budget,
            is_generous: call.budget.tokens() > Budget::default().tokens(),
            warning_lines: warnings::lines(&warnings),
            warnings,
            footer: String::new(),
        }
    }

    /// Keeps room for lines that will end the reply.
    pub fn with_footer(self, footer: String) -> Self {
        Self { footer, ..self }
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Takes any budget that was given as generous, for an operation whose job is to fill one.
    pub fn filling_its_budget(mut self) -> Self {
        self.is_generous = self.budget != Budget::default();
        self
    }

    /// Whether the budget is room to use. One at or under the default is only a ceiling: agents
    /// give such a budget to get less, not more.
    pub fn is_generous(&self) -> bool {
        self.is_generous
    }

    /// The size to aim at where the operation itself decides how much is worth showing.
    pub fn aim(&self) -> usize {
        if self.is_generous {
            self.budget.tokens()
        } else {
            USUAL_AIM_TOKENS.min(self.budget.tokens())
        }
    }

    /// How far past its room a section may go if that makes it whole. The reader of a function
    /// that stops a few lines short asks for the rest, and a call costs more than those lines.
    pub fn overrun(&self) -> usize {
        if self.is_generous {
            0
        } else {
            self.aim() * 2 / 5
        }
    }

    /// The room for an excerpt whose share of the reply is `tokens`.
    ///
    /// Code is understood a function at a time and prose a paragraph at a time, so code gets more.
    pub fn room_for(&self, source: &Source, tokens: usize, confidence: Confidence) -> Room {
        if self.is_generous {
            return Room::of(tokens);
        }
        let (whole, windows) = match (excerpt::is_prose(source), confidence) {
            (false, Confidence::Sure) => (500, 280),
            (false, Confidence::Unsure) => (260, 120),
            (true, Confidence::Sure) => (330, 150),
            (true, Confidence::Unsure) => (140, 100),
        };
        Room {
            whole: tokens.min(whole),
            windows: tokens.min(windows),
            folds_documentation: true,
        }
    }

    pub fn holds(&self, text: &str) -> bool {
        if self.warnings.is_empty() && self.footer.is_empty() {
            return self.budget.holds(text);
        }
        if text.len() > self.budget.most_bytes() {
            return false;
        }
        let whole = format!("{}{text}{}", self.warning_lines, self.footer);
        self.budget.holds(&whole)
    }

    /// The largest count up to `most` for which `render` fits, with its text.
    pub fn fit(&self, most: usize, render: impl Fn(usize) -> String) -> Option<(usize, String)> {
        let mut fitted = None;
        largest(most, |count| {
            let text = render(count);
            let holds = self.holds(&text);
            if holds {
                fitted = Some((count, text));
            }
            holds
        });
        fitted
    }

    /// Like [`Page::fit`] for a list. To show none of its items is an error, since a caller that
    /// pages through the list would be stuck.
    pub fn fit_list(
        &self,
        items: usize,
        render: impl Fn(usize) -> String,
    ) -> Result<(usize, String)> {
        match self.fit(items.min(self.budget.tokens()), render) {
            Some((count, text)) if count > 0 || items == 0 => Ok((count, text)),
            _ => Err(self.too_small()),
        }
    }

    pub fn too_small(&self) -> Error {
        let tokens = self.budget.tokens();
        let message = format!("not even the first item fits in {tokens} tokens");
        Error::new(Code::BudgetTooSmall, message, "raise the budget")
    }

    /// Text that still does not fit is cut here and says so. Operations fit their own text first,
    /// since they know better places to cut it.
    pub fn reply<T>(self, data: T, mut text: String) -> Reply<T> {
        if !self.holds(&text) {
            let cut =
                |bytes: usize| format!("{}{CUT_MARK}", &text[..text.floor_char_boundary(bytes)]);
            let fitted = self.fit(text.len().min(self.budget.most_bytes()), cut);
            text = fitted.map(|(_, text)| text).unwrap_or_default();
        }
        Reply {
            data,
            warnings: self.warnings,
            text: text + &self.footer,
            status: 0,
        }
    }
}
