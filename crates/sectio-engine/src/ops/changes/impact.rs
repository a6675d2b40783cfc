//! What a change touches: references to what it took away, the callers of the definitions that it
//! changed, and the tests that reach those.

use std::cell::LazyCell;

use foldhash::HashSet;
use sectio_parse::SectionKind;
use serde::Serialize;

use super::matching::Difference;
use super::unit::Unit;
use super::variables::EditedVariables;
use super::{call_site, interface};
use crate::base::Result;
use crate::base::text::clip_around;
use crate::documents::excerpt::Excerpt;
use crate::documents::{Documents, Target};
use crate::graph::{Edge, Graph, Neighbour, Node, Route, Step};
use crate::index::Role;

/// A test counts if it is at most this many calls away.
const MOST_CALLS_TO_A_TEST: usize = 3;
/// How many definitions have their callers looked up at each distance.
const MOST_LOOKUPS: usize = 60;
/// Each caller's file is read, to check that it is still there.
const MOST_CALLERS: usize = 200;
/// More callers than this of a supertype's method mostly mean its other implementations.
const FEW_THROUGH_SUPERTYPES: usize = 3;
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
    /// The supertype's method that it calls, which may or may not run the changed one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What it refers to was removed, renamed or moved away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dangling: bool,
    /// Its first calls, and the first uses of the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// What it gives or gets may have changed, so that its text is worth showing.
    #[serde(skip)]
    pub is_exposed: bool,
    /// It exports the changed function or passes it on, and so does nothing with its result.
    #[serde(skip)]
    only_names_it: bool,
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
    has_new_interface: bool,
}

/// A definition or a file that is no longer where it was.
struct Gone<'a> {
    path: &'a str,
    /// `None` for a file.
    name: Option<&'a str>,
    reference: String,
    /// It moved under the same name.
    keeps_its_name: bool,
    /// Another type, in the workspace or outside it, may have a member of the same name.
    is_member: bool,
}

impl Impact {
    pub fn of(documents: &Documents, mut graph: Graph, differences: &[Difference]) -> Result<Self> {
        let mut impact = Self::default();
        let variables: Vec<_> = differences.iter().map(EditedVariables::of).collect();
        impact.add_dangling(&mut graph, gone(differences, &variables))?;
        let lookups = first_lookups(documents, differences, &variables);
        impact.add_callers(&mut graph, differences, lookups)?;
        sort_by_urgency(&mut impact.callers);
        sort_by_urgency(&mut impact.tests);
        impact.warnings.extend(graph.into_warnings());
        Ok(impact)
    }

    pub fn dangling_count(&self) -> usize {
        self.callers.iter().filter(|caller| caller.dangling).count()
    }

    fn add_dangling(&mut self, graph: &mut Graph, mut gone: Vec<Gone>) -> Result<()> {
        self.limit_lookups(&mut gone, "references to what is gone");
        let mut untraced = Vec::new();
        let mut listed = HashSet::default();
        for old in gone {
            let found = match old.name {
                Some(name) => {
                    let found = graph.dangling_names(old.path, name)?;
                    if found.has_namesake && !old.keeps_its_name && !untraced.contains(&name) {
                        untraced.push(name);
                    }
                    found.neighbours
                }
                None => graph.dangling_paths(old.path)?,
            };
            for neighbour in found {
                // Several types may have lost a method of one name.
                if let Some(mut dependent) = Dependent::of(graph, neighbour, &old.reference, 1)
                    && listed.insert((
                        old.name,
                        dependent.reference.clone(),
                        dependent.lines.clone(),
                    ))
                {
                    dependent.dangling = true;
                    dependent.is_exposed = true;
                    dependent.approximate = old.is_member;
                    self.callers.push(dependent);
                }
            }
        }
        if !untraced.is_empty() {
            self.warnings.push(format!(
                "former callers are not listed where something else has the same name; grep for {}",
                clip_around(&untraced.join(", "), 0, UNTRACED_NAMES_BYTES)
            ));
        }
        Ok(())
    }

    fn add_callers(
        &mut self,
        graph: &mut Graph,
        differences: &[Difference],
        mut lookups: Vec<Lookup>,
    ) -> Result<()> {
        let units = differences.iter().filter_map(|it| it.new.as_ref());
        let changed: HashSet<String> = units.map(|unit| unit.target().reference()).collect();
        self.limit_lookups(&mut lookups, "callers and tests");

        let mut seen = HashSet::default();
        for depth in 1..=MOST_CALLS_TO_A_TEST {
            lookups.truncate(MOST_LOOKUPS);
            for Lookup {
                target,
                reaches,
                has_new_interface,
            } in std::mem::take(&mut lookups)
            {
                let mut found = callers(graph, &target, depth == 1)?;
                if found.len() > MOST_CALLERS && depth == 1 {
                    self.warnings.push(format!(
                        "only {MOST_CALLERS} of the {} callers of {reaches} are counted; `related` lists all",
                        found.len()
                    ));
                }
                found.truncate(MOST_CALLERS);
                let indirect = found.iter().filter(|step| step.to.remark.is_some()).count();
                for step in found {
                    let Some(mut dependent) = Dependent::of(graph, step.to, &reaches, depth) else {
                        continue;
                    };
                    dependent.only_names_it = step.edge == Edge::Use && is_function(&target);
                    let is_one_of_many =
                        dependent.label.is_some() && indirect > FEW_THROUGH_SUPERTYPES;
                    dependent.is_exposed =
                        has_new_interface && !dependent.only_names_it && !is_one_of_many;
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
                            has_new_interface: false,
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
            label: neighbour.remark,
            dangling: false,
            excerpt: None,
            is_exposed: false,
            only_names_it: false,
            target,
        })
    }

    /// The text for [`Dependent::excerpt`].
    pub fn call_site(&self) -> Option<Excerpt> {
        call_site::excerpt(&self.target, &self.lines)
    }
}

/// Each definition has one dependent before any has two, so that one with many hides no other.
/// Otherwise they keep the order of [`first_lookups`].
fn sort_by_urgency(dependents: &mut [Dependent]) {
    let urgency = |it: &Dependent| {
        (
            !it.dangling,
            !it.is_exposed,
            it.only_names_it,
            it.approximate,
            it.label.is_some(),
            it.depth,
        )
    };
    dependents.sort_by_key(urgency);
    let mut seen = HashSet::default();
    dependents.sort_by_cached_key(|it| (urgency(it), !seen.insert(it.reaches.clone())));
}

/// Files come first.
fn gone<'a>(differences: &'a [Difference], variables: &'a [EditedVariables]) -> Vec<Gone<'a>> {
    let mut gone = Vec::new();
    for (Difference { old, new, .. }, variables) in differences.iter().zip(variables) {
        let Some(old) = old else {
            continue;
        };
        let path = old.path();
        let keeps_its_name = new.as_ref().is_some_and(|new| new.title() == old.title());
        let is_where_it_was = keeps_its_name && new.as_ref().is_some_and(|new| new.path() == path);
        if !is_where_it_was && (old.index.is_none() || is_definition(old)) {
            gone.push(Gone {
                path,
                name: old.section().map(|section| section.title.as_str()),
                reference: old.target().reference(),
                keeps_its_name,
                is_member: old.section().is_some_and(|section| section.depth > 1),
            });
        }
        gone.extend(variables.gone.iter().map(|name| Gone {
            path,
            name: Some(name),
            reference: format!("{path}#{name}"),
            keeps_its_name: false,
            is_member: false,
        }));
    }
    gone.sort_by_key(|gone| gone.name.is_some());
    gone
}

/// The changed definitions, those most likely to have broken their callers first: with another
/// signature, then with another result, then by how much of the body differs, and last the new ones.
fn first_lookups(
    documents: &Documents,
    differences: &[Difference],
    variables: &[EditedVariables],
) -> Vec<Lookup> {
    let mut ordered = Vec::new();
    for (difference, variables) in differences.iter().zip(variables) {
        let Some(new) = &difference.new else {
            continue;
        };
        // It reads every edited line, and a file's own text may have many variables or none.
        let has_new_interface = LazyCell::new(|| interface::is_changed(difference));
        let mut add = |target: Target, reaches: String| {
            let has_new_interface = *has_new_interface;
            let edits = difference.lines.added() + difference.lines.removed();
            let order = (
                difference.old.is_none(),
                interface::has_same_signature(difference),
                !has_new_interface,
                target.span.len() / edits.max(1),
            );
            ordered.push((
                order,
                Lookup {
                    target,
                    reaches,
                    has_new_interface,
                },
            ));
        };
        if is_definition(new)
            && let Some(target) = on_disk(documents, new)
        {
            let reaches = target.reference();
            add(target, reaches);
        }
        // A variable is known by its line, which holds only for this very version.
        if !variables.changed.is_empty() && on_disk(documents, new).is_some() {
            for (name, line) in &variables.changed {
                add(line.clone(), format!("{}#{name}", new.path()));
            }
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

/// A constant or a variable is not called but used, and a function may be passed on as a value.
fn callers(graph: &mut Graph, definition: &Target, takes_approximate: bool) -> Result<Vec<Step>> {
    let sections = &definition.source.document.sections;
    let edges: &[Edge] = match definition.section.map(|index| sections[index].kind) {
        None | Some(SectionKind::Definition("constant" | "variable")) => &[Edge::Caller, Edge::Use],
        Some(kind) if kind.is_callable() => &[Edge::Caller, Edge::Use],
        _ => &[Edge::Caller],
    };
    let route = Route {
        edges,
        depth: 1,
        takes_approximate,
        enters: |_, _| true,
    };
    graph.walk(&[Node::Text(definition.clone())], &route)
}

fn is_function(target: &Target) -> bool {
    let sections = &target.source.document.sections;
    target
        .section
        .is_some_and(|index| sections[index].kind.is_callable())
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
