//! The edges between sections, documents, folders and sessions, and a walk along them.
//!
//! Each kind of edge has a module that finds a node's neighbours: `hierarchy`, `links`, `imports`,
//! `references` and `remembered`. They read documents through `loader`, which bounds the work of
//! one call and reports where it stopped, and they ask `catalog` which files are worth reading.
//!
//! Links come from the live text. Edges in code come from the symbols in the index, which `resolve`
//! follows from file to file without parsing any, so they end at a [`Node::Indexed`].
//!
//! Invariant: such a node is shown only after [`Graph::open`] or [`Graph::is_current`].

mod catalog;
mod dangling;
mod hierarchy;
mod imports;
mod links;
mod loader;
mod node;
mod references;
mod remembered;
mod resolve;

use std::sync::Arc;

use clap::ValueEnum;
use foldhash::{HashMap, HashSet};
use sectio_parse::code::ReferenceKind;
use serde::{Deserialize, Serialize};

pub(crate) use catalog::letters;
use dangling::DanglingName;
use loader::DocumentLoader;
use node::IndexedNode;
pub use node::Node;
use references::FoundEdges;

use crate::base::{Call, Kind, Result};
use crate::documents::{Picked, Target};
use crate::index::{Index, SymbolTerm};

/// A walk that has found this many neighbours goes no further.
const MAX_STEPS: usize = 5000;
/// How many bytes of code one call may parse, which takes a core about three seconds. Work is
/// counted rather than timed, so that a list which continues by offset is the same list.
const DEFAULT_ALLOWANCE: u64 = 8 << 20;

/// Replies list them in this order, which puts the few and telling before the many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Edge {
    Parent,
    Note,
    Summary,
    DerivedFrom,
    Link,
    Import,
    Supertype,
    Callee,
    Backlink,
    Subtype,
    Caller,
    Importer,
    Use,
    Child,
    Sibling,
}

impl Edge {
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }

    /// As `--edge` spells it.
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }
}

/// The far end of an edge.
#[derive(Clone, Debug)]
pub struct Neighbour {
    pub node: Node,
    /// The lines of the links, imports or calls, in the document that makes them.
    pub lines: Vec<usize>,
    /// What a reader must know about this edge, such as that a note's text has changed.
    pub remark: Option<String>,
    /// It was matched by a name alone.
    pub approximate: bool,
}

impl From<Node> for Neighbour {
    fn from(node: Node) -> Self {
        Self {
            node,
            lines: Vec::new(),
            remark: None,
            approximate: false,
        }
    }
}

impl Neighbour {
    fn at_line(node: Node, line: usize) -> Self {
        Self {
            lines: vec![line],
            ..Self::from(node)
        }
    }
}

/// One edge that a walk took.
#[derive(Clone, Debug)]
pub struct Step {
    pub edge: Edge,
    /// The ref of the near end.
    pub from: String,
    /// How many edges lie between the start and the far end.
    pub depth: usize,
    pub to: Neighbour,
}

/// Where a walk may go.
pub struct Route<'a> {
    pub edges: &'a [Edge],
    pub depth: usize,
    /// Whether it takes edges that were matched by a name alone, and warns of any too unlikely for that.
    pub takes_approximate: bool,
    /// Whether the walk takes an edge to this node.
    pub enters: fn(Edge, &Node) -> bool,
}

/// The graph as one call sees it.
pub struct Graph<'a> {
    loader: DocumentLoader<'a>,
}

impl<'a> Graph<'a> {
    /// The index is refreshed only if an edge needs it.
    pub fn new(index: &'a Arc<Index>, call: &'a Call) -> Self {
        Self::with_allowance(index, call, DEFAULT_ALLOWANCE)
    }

    /// A graph that stops early, with a warning, once it has parsed about `bytes` of code.
    pub fn with_allowance(index: &'a Arc<Index>, call: &'a Call, bytes: u64) -> Self {
        Self {
            loader: DocumentLoader::new(index, call, bytes),
        }
    }

    /// A breadth-first walk. A node comes at its least depth, once for each kind of edge that
    /// reaches it there.
    pub fn walk(&mut self, starts: &[Node], route: &Route) -> Result<Vec<Step>> {
        let mut least_depths: HashMap<_, _> =
            starts.iter().map(|node| (node.reference(), 0)).collect();
        let mut listed = HashSet::default();
        let mut steps = Vec::new();
        let mut frontier = starts.to_vec();
        for depth in 1..=route.depth.min(MAX_STEPS) {
            for node in std::mem::take(&mut frontier) {
                self.loader.call.check_cancelled()?;
                if steps.len() >= MAX_STEPS || (depth > 1 && self.loader.is_exhausted()) {
                    self.loader.warn(format!(
                        "stopped early at depth {depth}; name fewer edges or a lower depth"
                    ));
                    return Ok(steps);
                }
                for step in self.steps_from(node, depth, route)? {
                    let reference = step.to.node.reference();
                    if !least_depths.contains_key(&reference) {
                        least_depths.insert(reference.clone(), depth);
                        frontier.push(step.to.node.clone());
                    }
                    if least_depths[&reference] == depth && listed.insert((step.edge, reference)) {
                        steps.push(step);
                    }
                }
            }
        }
        Ok(steps)
    }

    /// Every edge from one node that the route allows.
    fn steps_from(&mut self, node: Node, depth: usize, route: &Route) -> Result<Vec<Step>> {
        let from = node.reference();
        let node = self.loader.open(node);
        let mut steps = Vec::new();
        for &edge in Edge::all() {
            if !route.edges.contains(&edge) {
                continue;
            }
            let mut neighbours = self.neighbours(&node, edge)?;
            if let Node::Text(target) = &node
                && target.source.kind == Kind::Code
            {
                let mut found = self.edges_in_code(target, edge)?;
                neighbours.append(&mut found.neighbours);
                if route.takes_approximate
                    && let Some(warning) = found.warning
                {
                    self.loader.warn(warning);
                }
            }
            neighbours.retain(|neighbour| route.takes_approximate || !neighbour.approximate);
            neighbours.sort_by_key(|neighbour| neighbour.approximate);
            for to in merge_duplicates(neighbours) {
                if (route.enters)(edge, &to.node) {
                    steps.push(Step {
                        edge,
                        from: from.clone(),
                        depth,
                        to,
                    });
                }
            }
        }
        Ok(steps)
    }

    fn neighbours(&mut self, node: &Node, edge: Edge) -> Result<Vec<Neighbour>> {
        let loader = &mut self.loader;
        let nodes = match (edge, node) {
            (Edge::Importer, Node::Folder(path)) if !path.is_empty() => {
                let call = loader.call;
                return imports::importers(loader.resolver()?, path, call);
            }
            (Edge::Note, _) => return remembered::notes(loader, node),
            (Edge::Link, Node::Text(target)) => return links::outgoing(loader, target),
            (Edge::Backlink, Node::Text(target)) => return links::incoming(loader, target),
            // The other edges have no lines and no remarks.
            (Edge::Parent, _) => Vec::from_iter(hierarchy::parent(loader, node)?),
            (Edge::Child, _) => hierarchy::children(loader, node)?,
            (Edge::Sibling, _) => hierarchy::siblings(loader, node)?,
            (Edge::Summary, _) => remembered::summaries(loader, node)?,
            (Edge::DerivedFrom, Node::Text(target)) => remembered::origins(loader, target)?,
            _ => Vec::new(),
        };
        Ok(nodes.into_iter().map(Neighbour::from).collect())
    }

    fn edges_in_code(&mut self, target: &Target, edge: Edge) -> Result<FoundEdges> {
        let needs_symbols = match edge {
            Edge::Import | Edge::Importer | Edge::Callee | Edge::Caller => true,
            Edge::Use | Edge::Supertype | Edge::Subtype => true,
            Edge::Child => target.section.is_some(),
            _ => false,
        };
        if !needs_symbols {
            return Ok(FoundEdges::default());
        }
        let call = self.loader.call;
        let resolver = self.loader.resolver()?;
        let mut found = match edge {
            Edge::Callee => references::outgoing(resolver, target, ReferenceKind::Call),
            Edge::Supertype => references::outgoing(resolver, target, ReferenceKind::Supertype),
            Edge::Caller => references::incoming(resolver, target, ReferenceKind::Call, call)?,
            Edge::Use => references::incoming(resolver, target, ReferenceKind::Use, call)?,
            Edge::Subtype => {
                references::incoming(resolver, target, ReferenceKind::Supertype, call)?
            }
            Edge::Importer if target.picked != Picked::Document => {
                references::incoming(resolver, target, ReferenceKind::Import, call)?
            }
            _ => FoundEdges::default(),
        };
        // These edges are made by no single reference.
        found.neighbours.extend(match edge {
            Edge::Import => imports::outgoing(resolver, target),
            Edge::Importer if target.picked == Picked::Document => {
                imports::importers(resolver, target.source.id.as_str(), call)?
            }
            Edge::Subtype => references::implicit_subtypes(resolver, target),
            Edge::Supertype => references::indirect_supertypes(resolver, target),
            Edge::Child => references::extension_members(resolver, target),
            _ => Vec::new(),
        });
        resolver.check()?;
        Ok(found)
    }

    /// For each file under a folder that other files import, how many do. The importers of a Go
    /// package count for each of its files. It parses nothing.
    pub fn dependents(&mut self, folder: &str) -> Result<HashMap<String, usize>> {
        imports::dependents(self.loader.resolver()?, folder)
    }

    /// The sections that still use a name which the file at `path` has lost.
    pub fn dangling_names(&mut self, path: &str, name: &str) -> Result<DanglingName> {
        dangling::of_name(&mut self.loader, path, name)
    }

    /// The files and sections that still import or link to a file that is gone.
    pub fn dangling_paths(&mut self, path: &str) -> Result<Vec<Neighbour>> {
        dangling::of_path(&mut self.loader, path)
    }

    /// For each name, how many files of code refer to something so called.
    pub fn mentions(&mut self, names: &[&str]) -> Result<Vec<usize>> {
        let catalog = self.loader.catalog()?;
        let count = |name| Ok(catalog.with_symbol(SymbolTerm::Mentions(name))?.len());
        names.iter().copied().map(count).collect()
    }

    /// Whether what a node says of its file is true now. It reads the file, but does not parse it.
    pub fn is_current(&mut self, node: &Node) -> bool {
        match node {
            Node::Indexed(indexed) => self.loader.is_current(indexed),
            _ => true,
        }
    }

    /// How many expressions, definitions and references have been looked at.
    #[cfg(test)]
    pub fn steps_taken(&mut self) -> usize {
        self.loader.resolver().map_or(0, |resolver| resolver.steps)
    }

    /// The parent, its parent, and so on up to the root or the session.
    pub fn ancestors(&mut self, node: &Node) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        let mut node = node.clone();
        while let Some(parent) = hierarchy::parent(&self.loader, &node)? {
            steps.push(Step {
                edge: Edge::Parent,
                from: node.reference(),
                depth: steps.len() + 1,
                to: Neighbour::from(parent.clone()),
            });
            node = parent;
        }
        Ok(steps)
    }

    /// The estimated size of what a node holds.
    pub fn tokens(&mut self, node: &Node) -> Result<usize> {
        match node {
            Node::Text(target) => Ok(target.source.tokens(&target.span)),
            Node::Indexed(IndexedNode {
                section: Some((_, section)),
                ..
            }) => Ok(section.tokens),
            Node::Unread(id) | Node::Indexed(IndexedNode { id, .. }) => {
                let catalog = self.loader.catalog()?;
                let record = catalog.record(id.as_str());
                Ok(record.map_or(0, |record| record.tokens as usize))
            }
            Node::Folder(path) => {
                let catalog = self.loader.catalog()?;
                Ok(catalog
                    .under(path)
                    .map(|record| record.tokens as usize)
                    .sum())
            }
            Node::Session(_) => {
                let children = hierarchy::children(&mut self.loader, node)?;
                children.iter().map(|child| self.tokens(child)).sum()
            }
            Node::Absent(_) => Ok(0),
        }
    }

    /// The same node with its document read, if it has one.
    pub fn open(&mut self, node: Node) -> Node {
        self.loader.open(node)
    }

    /// What was left undone, and the index's own warnings.
    pub fn into_warnings(self) -> Vec<String> {
        self.loader.into_warnings()
    }
}

/// Each node once, where it first came, with all its lines.
fn merge_duplicates(neighbours: Vec<Neighbour>) -> Vec<Neighbour> {
    let mut merged: Vec<Neighbour> = Vec::new();
    let mut positions = HashMap::default();
    for neighbour in neighbours {
        let position = *positions
            .entry(neighbour.node.reference())
            .or_insert(merged.len());
        match merged.get_mut(position) {
            Some(first) => {
                first.lines.extend(neighbour.lines);
                if first.remark.is_none() {
                    first.remark = neighbour.remark;
                }
            }
            None => merged.push(neighbour),
        }
    }
    for neighbour in &mut merged {
        neighbour.lines.sort_unstable();
        neighbour.lines.dedup();
    }
    merged
}
