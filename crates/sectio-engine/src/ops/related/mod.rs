//! `related`: what lies around a ref in the graph, as a list of refs.

mod render;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::text::{clip_around, counted};
use crate::base::{Call, Code, Result};
use crate::documents::Picked;
pub use crate::graph::Edge;
use crate::graph::{Graph, Node, Route, Step};
use crate::ops::read::names;
use crate::ops::{Next, Operation, Page, Reply, Rest};
use crate::workspace::Workspace;

const MAX_TITLE_BYTES: usize = 80;
/// No row is smaller, which bounds how many could fit in a budget.
const MIN_ROW_TOKENS: usize = 5;

/// List what is around a ref: ancestors, links, backlinks, imports, callers, notes
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
pub struct Related {
    /// A section, a name alone, a document, a folder or a session
    #[arg(id = "ref", value_name = "REF")]
    #[serde(rename = "ref")]
    pub reference: String,
    /// Follow edges this many steps [default: 1]
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Follow only edges of this kind; may be repeated
    #[arg(long, value_delimiter = ',')]
    pub edge: Vec<Edge>,
    /// Continue a cut list from here
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub offset: usize,
}

#[derive(Debug, Serialize)]
pub struct Relations {
    #[serde(rename = "ref")]
    pub reference: String,
    /// Those from the request's offset on that fit in the budget.
    pub related: Vec<Relation>,
    /// How many there are in all.
    pub total: usize,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Clone, Debug, Serialize)]
pub struct Relation {
    pub edge: Edge,
    #[serde(rename = "ref")]
    pub reference: String,
    pub title: String,
    /// How many edges away it is.
    pub depth: usize,
    pub tokens: usize,
    /// It was matched by a name alone.
    pub approximate: bool,
    /// The ref at the edge's other end.
    pub from: String,
    /// The lines of the links, imports or calls, in the document that makes them.
    pub lines: Vec<usize>,
    /// What a reader must know of it, such as `from the web` or `changed since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl Operation for Related {
    const NAME: &'static str = "related";
    const DESCRIPTION: &'static str =
        "A ref's callers, callees, links, backlinks, imports, notes and neighbours.";

    type Data = Relations;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Relations>> {
        let start = match Node::resolve(workspace.documents(), &self.reference) {
            Err(error) if error.code == Code::NotFound => {
                Node::Text(names::only_one(error, workspace, &self.reference, call)?)
            }
            resolved => resolved?,
        };
        let path = match &start {
            Node::Text(target) => target.source.id.to_string(),
            other => other.reference(),
        };
        let index = workspace.index_around([path]);
        self.reply(Graph::new(&index, call), &start, call)
    }
}

impl Related {
    fn reply(&self, mut graph: Graph, start: &Node, call: &Call) -> Result<Reply<Relations>> {
        // Checking or describing a step can take a read, so that is only for those that could fit.
        let max_rows = call.budget.tokens() / MIN_ROW_TOKENS;
        let mut steps = Vec::new();
        let mut changed = Vec::new();
        for step in self.steps(&mut graph, start)? {
            let could_fit = steps
                .len()
                .checked_sub(self.offset)
                .is_some_and(|row| row < max_rows);
            if could_fit && !graph.is_current(&step.to.node) {
                changed.push(step);
            } else {
                steps.push(step);
            }
        }
        let edges: Vec<_> = steps.iter().map(|step| step.edge).collect();
        let mut related = Vec::new();
        for step in steps.into_iter().skip(self.offset).take(max_rows) {
            related.push(Relation::of_step(&mut graph, step)?);
        }
        let mut warnings = graph.into_warnings();
        if !changed.is_empty() {
            let rows = counted(changed.len(), "row");
            warnings.push(format!(
                "left out {rows} in files that have just changed; ask again"
            ));
        }
        if let Node::Text(target) = start {
            warnings.extend(target.source.warnings());
        }

        let reference = start.reference();
        let page = Page::new(call, warnings);
        let (count, text) = page.fit_list(related.len(), |count| {
            self.text(&reference, &related[..count], &edges)
        })?;
        related.truncate(count);
        let relations = Relations {
            reference,
            related,
            total: edges.len(),
            rest: Rest {
                omitted: Vec::new(),
                next: self.next_offset(count, edges.len()).map(Next::Offset),
            },
        };
        Ok(page.reply(relations, text))
    }

    /// The whole list. All the ancestors come first, whatever the depth.
    fn steps(&self, graph: &mut Graph, start: &Node) -> Result<Vec<Step>> {
        let mut edges = self.edge.clone();
        if edges.is_empty() {
            edges = Edge::all().to_vec();
            // The files that import a definition are those of its callers and uses over again.
            if matches!(start, Node::Text(target) if target.picked != Picked::Document) {
                edges.retain(|&edge| edge != Edge::Importer);
            }
        }
        let route = Route {
            edges: &edges,
            depth: self.depth.unwrap_or(1).max(1),
            takes_approximate: true,
            enters: |_, _| true,
        };
        let mut walked = graph.walk(std::slice::from_ref(start), &route)?;
        if !edges.contains(&Edge::Parent) {
            return Ok(walked);
        }
        let mut steps = graph.ancestors(start)?;
        let ancestors: Vec<_> = steps.iter().map(|step| step.to.node.reference()).collect();
        walked.retain(|step| {
            step.edge != Edge::Parent || !ancestors.contains(&step.to.node.reference())
        });
        steps.append(&mut walked);
        Ok(steps)
    }

    /// The text for the rows `shown`. `all_edges` has the edge of every row in the whole list.
    fn text(&self, start: &str, shown: &[Relation], all_edges: &[Edge]) -> String {
        let total = all_edges.len();
        if total == 0 {
            return render::nothing(start, &self.edge);
        }
        if self.offset >= total {
            return format!("nothing at offset {}; there are {total}\n", self.offset);
        }
        let mut text = render::list(shown, start);
        if let Some(next) = self.next_offset(shown.len(), total) {
            text += &render::continuation(&all_edges[next..], next);
        }
        text
    }

    /// Where the list goes on after `shown` rows, if it does.
    fn next_offset(&self, shown: usize, total: usize) -> Option<usize> {
        let next = self.offset.saturating_add(shown);
        if next < total { Some(next) } else { None }
    }
}

impl Relation {
    fn of_step(graph: &mut Graph, step: Step) -> Result<Self> {
        let mut node = step.to.node;
        // A stored document's name says nothing, so it is read for its title and its label.
        if matches!(&node, Node::Unread(id) if id.is_stored()) {
            node = graph.open(node);
        }
        let mut labels = Vec::from_iter(step.to.remark);
        // That a note is about the near end is what the edge says already.
        if let Node::Text(target) = &node
            && let Some(label) = &target.source.label
            && *label != format!("about {}", step.from)
        {
            labels.push(label.clone());
        }
        let label = if labels.is_empty() {
            None
        } else {
            Some(labels.join("; "))
        };
        Ok(Self {
            edge: step.edge,
            reference: node.reference(),
            title: clip_around(node.title(), 0, MAX_TITLE_BYTES),
            depth: step.depth,
            tokens: graph.tokens(&node)?,
            approximate: step.to.approximate,
            from: step.from,
            lines: step.to.lines,
            label,
        })
    }
}
