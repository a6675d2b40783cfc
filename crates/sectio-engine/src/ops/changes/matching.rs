//! Pairs the sections of old documents with those of new ones.
//!
//! Two trees are compared from the top, by title. What finds no partner there joins a pool that all
//! files share, in which it is paired by its text: that is a move or a rename. What the pool cannot
//! pair is taken apart, since a piece of it may have moved, and what is left was added or removed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sectio_parse::SectionKind;
use similar::DiffTag;

use super::Action;
use super::lines::{LineDiff, OwnText};
use super::unit::Unit;
use super::versions::FileVersions;
use crate::base::diff;
use crate::documents::Source;

/// The share of their text that two units must have in common to count as one that moved.
const LEAST_LIKENESS: f64 = 0.5;
/// Where there are more possible pairs than this, texts are not scored against each other.
const MOST_SCORED_PAIRS: usize = 10_000;

/// One unit whose own text or place differs. It has at least one side.
pub struct Difference {
    pub action: Action,
    pub old: Option<Unit>,
    pub new: Option<Unit>,
    pub lines: LineDiff,
}

impl Difference {
    /// The new side, or for a removal the old one.
    pub fn unit(&self) -> Option<&Unit> {
        self.new.as_ref().or(self.old.as_ref())
    }
}

pub fn differences(files: &[FileVersions<Arc<Source>>]) -> Vec<Difference> {
    let mut matcher = Matcher::default();
    for file in files {
        let old = file.old.as_ref().map(Unit::document);
        let new = file.new.as_ref().map(Unit::document);
        match (old, new) {
            (Some(old), Some(new)) => matcher.compare_files(old, new),
            (old, new) => {
                matcher.pool.old.extend(old);
                matcher.pool.new.extend(new);
            }
        }
    }
    loop {
        let progress_before = matcher.steps;
        matcher.pair_in_pool(|unit| unit.title().to_owned());
        // A section is renamed within its file, but a file may go anywhere.
        matcher.pair_in_pool(|unit| match unit.index {
            Some(_) => unit.path().to_owned(),
            None => String::new(),
        });
        if matcher.steps == progress_before {
            matcher.take_pool_apart();
        }
        if matcher.steps == progress_before {
            break;
        }
    }
    let pool = std::mem::take(&mut matcher.pool);
    for unit in pool.old {
        matcher.record_one_sided(Action::Removed, unit, &[]);
    }
    for unit in pool.new {
        matcher.record_one_sided(Action::Added, unit, &[]);
    }
    matcher.found
}

/// Units of both versions that have no partner yet.
#[derive(Default)]
struct Unpaired {
    old: Vec<Unit>,
    new: Vec<Unit>,
}

#[derive(Default)]
struct Matcher {
    found: Vec<Difference>,
    pool: Unpaired,
    /// How many units have left the pool.
    steps: usize,
}

impl Matcher {
    /// A file whose bytes differ is listed even if none of its sections do.
    fn compare_files(&mut self, old: Unit, new: Unit) {
        let size = |it: &Self| it.found.len() + it.pool.old.len() + it.pool.new.len();
        let size_before = size(self);
        self.compare(old.clone(), new.clone(), Action::Changed);
        if size(self) == size_before {
            self.found.push(Difference {
                action: Action::Changed,
                old: Some(old),
                new: Some(new),
                lines: LineDiff::default(),
            });
        }
    }

    /// `action` is `Moved` if that is known already, and else `Changed`.
    fn compare(&mut self, old: Unit, new: Unit, action: Action) {
        let mut lines = LineDiff::default();
        if old.text() != new.text() {
            let children = Unpaired {
                old: old.children(),
                new: new.children(),
            };
            lines = LineDiff::between(
                Some(OwnText::of(&old, &children.old)),
                Some(OwnText::of(&new, &children.new)),
            );
            self.compare_children(children);
        }
        if action == Action::Moved || !lines.is_empty() {
            self.found.push(Difference {
                action,
                old: Some(old),
                new: Some(new),
                lines,
            });
        }
    }

    fn compare_children(&mut self, children: Unpaired) {
        let mut pairs = Vec::new();
        for mut namesakes in children.grouped_by(|unit| unit.title().to_owned()) {
            pairs.extend(namesakes.take_identical());
            if namesakes.old.len() + namesakes.new.len() > 2 {
                pairs.extend(namesakes.take_alike());
            }
            pairs.extend(namesakes.take_in_order());
            self.pool.old.append(&mut namesakes.old);
            self.pool.new.append(&mut namesakes.new);
        }
        pairs.sort_by_key(|(_, new)| new.index);

        // The fewest pairs whose removal leaves the others in their old order are those that moved.
        let new_order: Vec<_> = pairs.iter().map(|(old, _)| old.index).collect();
        let mut old_order = new_order.clone();
        old_order.sort_unstable();
        let mut actions = vec![Action::Changed; pairs.len()];
        for step in diff::steps(&old_order, &new_order, None) {
            if step.tag() != DiffTag::Equal {
                actions[step.new_range()].fill(Action::Moved);
            }
        }
        for ((old, new), action) in pairs.into_iter().zip(actions) {
            self.compare(old, new, action);
        }
    }

    /// Pairs the units in the pool that have the same key and much the same text.
    fn pair_in_pool(&mut self, key: impl Fn(&Unit) -> String) {
        for mut group in std::mem::take(&mut self.pool).grouped_by(key) {
            let mut pairs = group.take_identical();
            pairs.extend(group.take_alike());
            self.pool.old.append(&mut group.old);
            self.pool.new.append(&mut group.new);
            for (old, new) in pairs {
                self.steps += 1;
                self.compare(old, new, Action::Moved);
            }
        }
    }

    /// Replaces each unit in the pool by its children, if it has any that are worth a row.
    fn take_pool_apart(&mut self) {
        let pool = std::mem::take(&mut self.pool);
        self.pool.old = self.take_apart(Action::Removed, pool.old);
        self.pool.new = self.take_apart(Action::Added, pool.new);
    }

    fn take_apart(&mut self, action: Action, units: Vec<Unit>) -> Vec<Unit> {
        let mut pieces = Vec::new();
        for unit in units {
            let children = unit.children();
            let is_data = |child: &Unit| child.kind() == Some(SectionKind::Key);
            if unit.is_binary_document() || children.iter().all(is_data) {
                pieces.push(unit);
                continue;
            }
            self.steps += 1;
            self.record_one_sided(action, unit, &children);
            pieces.extend(children);
        }
        pieces
    }

    /// Records an addition or a removal of the text of `unit` that is outside `children`.
    fn record_one_sided(&mut self, action: Action, unit: Unit, children: &[Unit]) {
        // Nobody reviews a manual that was dropped into the folder, and its text would bury the rest.
        let text = if unit.is_binary_document() {
            None
        } else {
            Some(OwnText::of(&unit, children))
        };
        self.found.push(match action {
            Action::Removed => Difference {
                action,
                old: Some(unit),
                new: None,
                lines: LineDiff::between(text, None),
            },
            _ => Difference {
                action,
                old: None,
                new: Some(unit),
                lines: LineDiff::between(None, text),
            },
        });
    }
}

impl Unpaired {
    fn grouped_by(self, key: impl Fn(&Unit) -> String) -> impl Iterator<Item = Self> {
        let mut groups: BTreeMap<(bool, String), Self> = BTreeMap::new();
        let full_key = |unit: &Unit| (unit.index.is_some(), key(unit));
        for unit in self.old {
            groups.entry(full_key(&unit)).or_default().old.push(unit);
        }
        for unit in self.new {
            groups.entry(full_key(&unit)).or_default().new.push(unit);
        }
        groups.into_values()
    }

    fn take_identical(&mut self) -> Vec<(Unit, Unit)> {
        let mut by_text: HashMap<&str, VecDeque<usize>> = HashMap::default();
        for (position, unit) in self.old.iter().enumerate() {
            by_text.entry(unit.text()).or_default().push_back(position);
        }
        let mut positions = Vec::new();
        for (new, unit) in self.new.iter().enumerate() {
            if let Some(old) = by_text.get_mut(unit.text()).and_then(VecDeque::pop_front) {
                positions.push((old, new));
            }
        }
        self.take(&positions)
    }

    /// The most alike go first.
    fn take_alike(&mut self) -> Vec<(Unit, Unit)> {
        let possible_pairs = self.old.len().saturating_mul(self.new.len());
        if possible_pairs == 0 || possible_pairs > MOST_SCORED_PAIRS {
            return Vec::new();
        }
        let old_lines: Vec<_> = self.old.iter().map(distinct_lines).collect();
        let mut scored = Vec::new();
        for (new, unit) in self.new.iter().enumerate() {
            let new_lines = distinct_lines(unit);
            for (old, old_lines) in old_lines.iter().enumerate() {
                let score = likeness(old_lines, &new_lines);
                if score >= LEAST_LIKENESS {
                    scored.push((score, (old, new)));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let positions: Vec<_> = scored.into_iter().map(|(_, pair)| pair).collect();
        self.take(&positions)
    }

    fn take_in_order(&mut self) -> Vec<(Unit, Unit)> {
        let count = self.old.len().min(self.new.len());
        self.old
            .drain(..count)
            .zip(self.new.drain(..count))
            .collect()
    }

    /// Takes out the pairs at these positions, but for those of which a unit is taken already.
    fn take(&mut self, positions: &[(usize, usize)]) -> Vec<(Unit, Unit)> {
        let mut old: Vec<_> = self.old.drain(..).map(Some).collect();
        let mut new: Vec<_> = self.new.drain(..).map(Some).collect();
        let mut pairs = Vec::new();
        for &(old_position, new_position) in positions {
            if old[old_position].is_some() && new[new_position].is_some() {
                pairs.extend(old[old_position].take().zip(new[new_position].take()));
            }
        }
        self.old.extend(old.into_iter().flatten());
        self.new.extend(new.into_iter().flatten());
        pairs
    }
}

fn distinct_lines(unit: &Unit) -> HashSet<&str> {
    unit.text().lines().map(str::trim).collect()
}

/// The Dice coefficient, with each line weighed by its length so that a lone `}` counts little.
fn likeness(old: &HashSet<&str>, new: &HashSet<&str>) -> f64 {
    let shared: usize = old.intersection(new).map(|line| line.len()).sum();
    let all: usize = old.iter().chain(new).map(|line| line.len()).sum();
    2.0 * shared as f64 / all.max(1) as f64
}
