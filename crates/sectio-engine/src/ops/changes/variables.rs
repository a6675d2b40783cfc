//! The top-level variables that a change touches. One of a single line may be no section, and is
//! then a line of its file's own text.

use std::collections::BTreeMap;
use std::sync::Arc;

use sectio_parse::LineRange;
use sectio_parse::code::{self, BindingKind, FILE_SCOPE};

use super::matching::Difference;
use crate::base::Kind;
use crate::documents::{Source, Target};

#[derive(Default)]
pub struct EditedVariables {
    /// The names that the file no longer defines.
    pub gone: Vec<String>,
    /// The names whose line differs, with that line as it is now.
    pub changed: Vec<(String, Target)>,
}

impl EditedVariables {
    /// There are none unless the difference is in a file's own text.
    pub fn of(difference: &Difference) -> Self {
        let mut edited = Self::default();
        let (Some(old), Some(new)) = (&difference.old, &difference.new) else {
            return edited;
        };
        let removed = difference.lines.removed_line_numbers();
        if old.index.is_some() || old.source.kind != Kind::Code || removed.is_empty() {
            return edited;
        }
        let lines_now = variables(&new.source);
        for (name, old_line) in variables(&old.source) {
            if removed.binary_search(&old_line).is_err() {
                continue;
            }
            match lines_now
                .get(&name)
                .and_then(|&line| LineRange::new(line, line))
            {
                Some(line) => {
                    let span = new.source.document.lines.span(line);
                    let target = Target::of_span(Arc::clone(&new.source), span);
                    edited.changed.push((name, target));
                }
                None => edited.gone.push(name),
            }
        }
        edited
    }
}

/// The line at which a file defines each of its top-level variables.
fn variables(source: &Source) -> BTreeMap<String, usize> {
    let symbols = code::symbols(&source.document);
    let mut lines = BTreeMap::new();
    for binding in &symbols.bindings {
        if binding.scope == FILE_SCOPE && binding.kind == BindingKind::Variable {
            let name = symbols.name(binding.name).to_owned();
            lines.entry(name).or_insert(binding.position.line as usize);
        }
    }
    lines
}
