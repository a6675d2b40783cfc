//! A reply as JSON, bound by the budget.
//!
//! JSON has the content of the text reply, plus keys, escapes and repeated paths. Where those take
//! it past the budget, the operation is run again with a smaller one, so that it cuts its own lists
//! and `next` stays true.

use std::sync::Arc;

use clap::ArgMatches;
use sectio_tokens as tokens;
use serde_json::Value;

use super::Reply;
use crate::base::budget::largest;
use crate::base::{Budget, Call, Error, Result};
use crate::ops::{Effect, Json, Tool};
use crate::workspace::Workspace;

/// About how many times the size of its text a reply has as JSON. The default budget grows by this,
/// so that a script which gives none sees what a person does.
const OVERHEAD: usize = 2;
/// Each repeat asks for a little less than the sizes suggest, so that one is mostly enough.
const MARGIN: f64 = 0.9;
const MOST_REPEATS: usize = 4;
/// Below this, no operation has room for an item and the line that says how to go on.
const LEAST_TOKENS: usize = 40;
/// Lists that a text reply only counts, so that no smaller budget would shorten them.
const COUNTED_LISTS: [&str; 3] = ["copies", "notes", "skipped"];

impl Tool {
    /// Like [`Tool::run`], but the reply's text is one line of JSON.
    pub fn run_as_json(
        &self,
        matches: &ArgMatches,
        workspace: &Arc<Workspace>,
        call: &Call,
    ) -> Result<Reply<Json>> {
        let is_default = call.budget == Budget::default();
        let mut allowed = call.budget.tokens();
        if is_default {
            allowed *= OVERHEAD;
        }
        let half = Budget::of_tokens(allowed / OVERHEAD);
        let as_json = |mut reply: Reply<Json>| -> Result<Reply<Json>> {
            let value = serde_json::to_value(&reply).map_err(Error::internal)?;
            reply.text = format!("{}\n", with_shorter_lists(value, half));
            Ok(reply)
        };
        let with_excess_named = |mut reply: Reply<Json>| {
            if tokens::at_most(&reply.text, allowed) {
                return Ok(reply);
            }
            reply.warnings.push("over the budget as JSON".to_owned());
            as_json(reply)
        };
        if call.budget == Budget::UNLIMITED {
            return as_json(self.run(matches, workspace, call)?);
        }
        // Only an operation that changes nothing can be repeated. The others leave room at once.
        if self.effect != Effect::Reads {
            let mut once = call.clone();
            if !is_default {
                once.budget = Budget::of_tokens(half.tokens().max(Budget::LEAST));
            }
            return with_excess_named(as_json(self.run(matches, workspace, &once)?)?);
        }

        let first = self.run(matches, workspace, call)?;
        let mut tokens_of_text = tokens::count(&first.whole_text());
        let mut reply = as_json(first)?;
        let mut smaller = call.clone();
        smaller.unrecorded = true;
        for _ in 0..MOST_REPEATS {
            if tokens::at_most(&reply.text, allowed) {
                return Ok(reply);
            }
            let share = allowed as f64 / tokens::count(&reply.text) as f64;
            // The text may be far under its budget, and it is the text that has to shrink.
            let text_tokens = tokens_of_text.min(smaller.budget.tokens());
            let tokens = (text_tokens as f64 * share * MARGIN) as usize;
            smaller.budget = Budget::of_tokens(tokens.max(LEAST_TOKENS));
            match self.run(matches, workspace, &smaller) {
                Ok(shorter) => {
                    tokens_of_text = tokens::count(&shorter.whole_text());
                    reply = as_json(shorter)?;
                }
                // Not even one item fits, and a reply that is too large beats none.
                Err(_) => break,
            }
        }
        with_excess_named(reply)
    }
}

/// Cuts the counted lists to a length at which they fit the budget together, and warns of that.
fn with_shorter_lists(mut reply: Value, budget: Budget) -> Value {
    let mut lists = Vec::new();
    collect_lists(&mut reply, &mut lists);
    let longest = lists.iter().map(|(_, list)| list.len()).max().unwrap_or(0);
    let fits = |length: usize| {
        let kept = lists.iter().flat_map(|(_, list)| list.iter().take(length));
        budget.holds(&kept.map(Value::to_string).collect::<String>())
    };
    let length = largest(longest, fits).unwrap_or(0);

    let mut warnings = Vec::new();
    for key in COUNTED_LISTS {
        let mut dropped = 0;
        for (_, list) in lists.iter_mut().filter(|(name, _)| *name == key) {
            dropped += list.len().saturating_sub(length);
            list.truncate(length);
        }
        if dropped > 0 {
            warnings.push(format!("{dropped} more in `{key}`; raise the budget").into());
        }
    }
    if let Some(Value::Array(all)) = reply.get_mut("warnings") {
        all.extend::<Vec<Value>>(warnings);
    }
    reply
}

fn collect_lists<'a>(value: &'a mut Value, lists: &mut Vec<(&'a str, &'a mut Vec<Value>)>) {
    match value {
        Value::Array(items) => {
            for item in items {
                collect_lists(item, lists);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if !COUNTED_LISTS.contains(&key.as_str()) {
                    collect_lists(field, lists);
                } else if let Value::Array(list) = field {
                    lists.push((key, list));
                }
            }
        }
        _ => {}
    }
}
