//! What a change touches: references to what it took away, the callers of the definitions that it
//! changed, and the tests that reach those.

use foldhash::HashSet;
use sectio_parse::SectionKind;
use serde::Serialize;

use super::call_site;
use super::matching::Difference;
use super::unit::Unit;
use crate::base::text::clip_around;
use crate::base::{Kind, Result};
use crate::documents::excerpt::Excerpt;
use crate::documents::{Documents, Target};
use crate::graph::{Edge, Graph, Neighbour, Node, Route};
use crate::index::Role;

/// A test counts if it is at most this many calls away.
const MOST_CALLS_TO_A_TEST: usize = 3;
/// How many definitions have their callers looked up at each distance.
const MOST_LOOKUPS: usize = 60;
/// Each caller's file is read, to check that it is still there.
const MOST_CALLERS: usize = 200;
const UNTRACED_NAMES_BYTES: usize = 120;

/// A section that refers to a changed definition, or leads to it through other calls.
#[derive(Clone, Debug, Serialize)]
pub struct Dependent {
    #[serde(rename = "ref")]
    pub reference: String,
    pub path: String,
    /// Those of its calls.
    pub lines: Vec<usize>,
    /// The ref of the changed definition.
    pub reaches: String,
    /// How many calls lie between the two.
    pub depth: usize,
    /// A call on the way was matched by its name alone.
    pub approximate: bool,
    /// What it refers to was removed, renamed or moved away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dangling: bool,
    /// Its first call, and the first uses of the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    #[serde(skip)]
    target: Target,
}

#[derive(Default)]
pub struct Impact {
    /// The dangling ones come first. The others did not change themselves.
    pub callers: Vec<Dependent>,
    pub tests: Vec<Dependent>,
    pub warnings: Vec<String>,
}

/// A definition whose callers are to be found, with the changed one that it leads to.
struct Lookup {
    target: Target,
    reaches: String,
}

impl Impact {
    pub fn of(documents: &Documents, mut graph: Graph, differences: &[Difference]) -> Result<Self> {
        let mut impact = Self::default();
        impact.add_dangling(&mut graph, differences)?;
        impact.add_dangling_variables(&mut graph, differences)?;
        impact.add_callers(documents, &mut graph, differences)?;
        // Otherwise they keep the order of `first_lookups`.
        for list in [&mut impact.callers, &mut impact.tests] {
            list.sort_by_key(|it| (!it.dangling, it.approximate, it.depth));
        }
        impact.warnings.extend(graph.into_warnings());
        Ok(impact)
    }

    pub fn dangling_count(&self) -> usize {
        self.callers.iter().filter(|caller| caller.dangling).count()
    }

    fn add_dangling(&mut self, graph: &mut Graph, differences: &[Difference]) -> Result<()> {
        let mut gone = Vec::new();
        for difference in differences {
            let Some(old) = &difference.old else {
                continue;
            };
            let is_where_it_was =
                |new: &Unit| new.title() == old.title() && new.path() == old.path();
            let has_references = old.index.is_none() || is_definition(old);
            if has_references && !difference.new.as_ref().is_some_and(is_where_it_was) {
                let keeps_its_name = difference
                    .new
                    .as_ref()
                    .is_some_and(|new| new.title() == old.title());
                gone.push((old, keeps_its_name));
            }
        }
        gone.sort_by_key(|(unit, _)| unit.index.is_some());
        self.limit_lookups(&mut gone, "references to what is gone");
        let mut untraced = Vec::new();
        for (old, keeps_its_name) in gone {
            let found = if old.index.is_some() {
                let name = graph.dangling_names(old.path(), old.title())?;
                if name.has_namesake && !keeps_its_name && !untraced.contains(&old.title()) {
                    untraced.push(old.title());
                }
                name.neighbours
            } else {
                graph.dangling_paths(old.path())?
            };
            // Another type, in the workspace or outside it, may have a member of the same name.
            let is_member = old.section().is_some_and(|section| section.depth > 1);
            self.push_dangling(graph, found, &old.target().reference(), is_member);
        }
        if !untraced.is_empty() {
            self.warnings.push(format!(
                "former callers are not listed where something else has the same name; grep for {}",
                clip_around(&untraced.join(", "), 0, UNTRACED_NAMES_BYTES)
            ));
        }
        Ok(())
    }

    /// A variable of one line may be no section, and is then a line of its file's own text.
    fn add_dangling_variables(
        &mut self,
        graph: &mut Graph,
        differences: &[Difference],
    ) -> Result<()> {
        let mut gone = Vec::new();
        for difference in differences {
            if let (Some(old), Some(_)) = (&difference.old, &difference.new)
                && old.index.is_none()
                && old.source.kind == Kind::Code
            {
                let (removed, added) = difference.lines.edited_texts();
                let kept: HashSet<&str> = added.into_iter().filter_map(top_level_name).collect();
                let names = removed.into_iter().filter_map(top_level_name);
                gone.extend(
                    names
                        .filter(|name| !kept.contains(name))
                        .map(|name| (old.path(), name)),
                );
            }
        }
        self.limit_lookups(&mut gone, "references to variables that are gone");
        for (path, name) in gone {
            let found = graph.dangling_names(path, name)?.neighbours;
            // The name was read off a line, not a syntax tree.
            let is_approximate = true;
            self.push_dangling(graph, found, &format!("{path}#{name}"), is_approximate);
        }
        Ok(())
    }

    /// Lists `found` as broken references to `gone`.
    fn push_dangling(
        &mut self,
        graph: &mut Graph,
        found: Vec<Neighbour>,
        gone: &str,
        is_approximate: bool,
    ) {
        for neighbour in found {
            if let Some(mut dependent) = Dependent::of(graph, neighbour, gone, 1) {
                dependent.dangling = true;
                dependent.approximate = is_approximate;
                self.callers.push(dependent);
            }
        }
    }

    fn add_callers(
        &mut self,
        documents: &Documents,
        graph: &mut Graph,
        differences: &[Difference],
    ) -> Result<()> {
        let units = differences.iter().filter_map(|it| it.new.as_ref());
        let changed: HashSet<String> = units.map(|unit| unit.target().reference()).collect();
        let mut lookups = first_lookups(documents, differences);
        self.limit_lookups(&mut lookups, "callers and tests");

        let mut seen = HashSet::default();
        for depth in 1..=MOST_CALLS_TO_A_TEST {
            lookups.truncate(MOST_LOOKUPS);
            for Lookup { target, reaches } in std::mem::take(&mut lookups) {
                let mut found = callers(graph, &target)?;
                if found.len() > MOST_CALLERS && depth == 1 {
                    self.warnings.push(format!(
                        "only {MOST_CALLERS} of the {} callers of {reaches} are counted; `related` lists all",
                        found.len()
                    ));
                }
                found.truncate(MOST_CALLERS);
                found.retain(|caller| depth == 1 || !caller.approximate);
                for neighbour in found {
                    let Some(dependent) = Dependent::of(graph, neighbour, &reaches, depth) else {
                        continue;
                    };
                    if !seen.insert(dependent.reference.clone()) {
                        continue;
                    }
                    let caller = dependent.target.clone();
                    if is_test(&caller) {
                        self.tests.push(dependent);
                        continue;
                    }
                    if !dependent.approximate && caller.section.is_some() {
                        lookups.push(Lookup {
                            target: caller,
                            reaches: reaches.clone(),
                        });
                    }
                    if depth == 1 && !changed.contains(&dependent.reference) {
                        self.callers.push(dependent);
                    }
                }
            }
        }
        Ok(())
    }

    fn limit_lookups<T>(&mut self, lookups: &mut Vec<T>, sought: &str) {
        if lookups.len() > MOST_LOOKUPS {
            self.warnings.push(format!(
                "{sought} were sought for the first {MOST_LOOKUPS} of {} changes; name a path",
                lookups.len()
            ));
            lookups.truncate(MOST_LOOKUPS);
        }
    }
}

impl Dependent {
    /// With its live text. `None` if its file has changed since it was indexed.
    fn of(graph: &mut Graph, neighbour: Neighbour, reaches: &str, depth: usize) -> Option<Self> {
        let Node::Text(target) = graph.open(neighbour.node) else {
            return None;
        };
        Some(Self {
            reference: target.reference(),
            path: target.source.id.to_string(),
            lines: neighbour.lines,
            reaches: reaches.to_owned(),
            depth,
            approximate: neighbour.approximate,
            dangling: false,
            excerpt: None,
            target,
        })
    }

    /// The text for [`Dependent::excerpt`], with `context` tokens of other lines.
    pub fn call_site(&self, context: usize) -> Option<Excerpt> {
        call_site::excerpt(&self.target, *self.lines.first()?, context)
    }
}

/// The changed definitions, those most likely to have broken their callers first: with another
/// signature, then by how much of the body differs, and last the new ones.
fn first_lookups(documents: &Documents, differences: &[Difference]) -> Vec<Lookup> {
    let mut ordered = Vec::new();
    for Difference {
        old, new, lines, ..
    } in differences
    {
        if let Some(new) = new
            && is_definition(new)
            && let Some(target) = on_disk(documents, new)
        {
            let has_same_signature = old.as_ref().and_then(head) == head(new);
            let bytes_per_edit = target.span.len() / (lines.added() + lines.removed()).max(1);
            let reaches = target.reference();
            ordered.push((
                (old.is_none(), has_same_signature, bytes_per_edit),
                Lookup { target, reaches },
            ));
        }
    }
    ordered.sort_by_key(|(order, _)| *order);
    ordered.into_iter().map(|(_, lookup)| lookup).collect()
}

/// The graph is that of the files on disk, which at the end of a range may be other versions.
fn on_disk(documents: &Documents, unit: &Unit) -> Option<Target> {
    let live = documents.load_path(unit.path())?;
    if live.content == unit.source.content {
        return Some(unit.target());
    }
    let anchor = &unit.section()?.anchor;
    let index = live
        .document
        .sections
        .iter()
        .position(|it| it.anchor == *anchor)?;
    Some(Target::of_section(live, index))
}

/// The name that an unindented line assigns to.
fn top_level_name(line: &str) -> Option<&str> {
    if line.starts_with(char::is_whitespace) {
        return None;
    }
    call_site::assigned_name(line)
}

fn head(unit: &Unit) -> Option<&str> {
    Some(&unit.source.document.text[unit.section()?.head.clone()])
}

/// A constant or a variable is not called but used, and a function may be passed on as a value.
fn callers(graph: &mut Graph, definition: &Target) -> Result<Vec<Neighbour>> {
    let sections = &definition.source.document.sections;
    let edges: &[Edge] = match definition.section.map(|index| sections[index].kind) {
        Some(SectionKind::Definition("constant" | "variable")) => &[Edge::Caller, Edge::Use],
        Some(kind) if kind.is_callable() => &[Edge::Caller, Edge::Use],
        _ => &[Edge::Caller],
    };
    let route = Route {
        edges,
        depth: 1,
        enters: |_, _| true,
    };
    let steps = graph.walk(&[Node::Text(definition.clone())], &route)?;
    Ok(steps.into_iter().map(|step| step.to).collect())
}

/// Nothing calls a test, so tests do not count.
fn is_definition(unit: &Unit) -> bool {
    matches!(unit.kind(), Some(SectionKind::Definition(_))) && !is_test(&unit.target())
}

fn is_test(target: &Target) -> bool {
    let source = &target.source;
    let in_test_section = |index: usize| Role::of_section(source, index) == Role::Test;
    Role::of(source.id.as_str(), source.kind, "") == Role::Test
        || target.section.is_some_and(in_test_section)
}
