//! Asks the link graph which documents link to one that is being edited, and by what address.

use std::sync::Arc;

use foldhash::HashSet;

use crate::base::{Call, Origin, Result};
use crate::documents::{Source, Target};
use crate::graph::{Edge, Graph, Node, Route, Step};
use crate::workspace::Workspace;
use crate::write::{Backlink, Backlinks};

/// A graph that cannot be read does not hold up the edit. It becomes a warning.
pub fn find(workspace: &Workspace, page: &Arc<Source>, call: &Call) -> Backlinks {
    let mut graph = Graph::new(workspace.index(), call);
    let found = backlinks(&mut graph, page);
    let mut causes = graph.into_warnings();
    let links = found.unwrap_or_else(|error| {
        causes.push(error.message);
        Vec::new()
    });
    let warning = |cause| format!("links to {} may have been missed: {cause}", page.id);
    Backlinks {
        links,
        warnings: causes.iter().map(warning).collect(),
    }
}

fn backlinks(graph: &mut Graph, page: &Arc<Source>) -> Result<Vec<Backlink>> {
    let mut tried = HashSet::default();
    let mut backlinks = Vec::new();
    for step in neighbours(graph, Target::of_document(Arc::clone(page)), Edge::Backlink)? {
        let Node::Text(section) = &step.to.node else {
            continue;
        };
        let source = &section.source;
        // Fetched pages and command output are records, whose links stay as they were.
        if !matches!(source.id.origin(), Origin::File | Origin::Note) {
            continue;
        }
        // The graph names lines, and a line can also hold links to other pages.
        for link in &source.document.links {
            let line = source.document.lines.at(link.offset);
            if step.to.lines.binary_search(&line).is_err() {
                continue;
            }
            let address = link.target.split('#').next().unwrap_or_default();
            let backlink = Backlink {
                from: source.id.clone(),
                address: address.to_owned(),
            };
            if tried.insert(backlink.clone()) && leads_to(graph, source, link.offset, page)? {
                backlinks.push(backlink);
            }
        }
    }
    Ok(backlinks)
}

/// Whether the link at `offset` of `source` leads into `page`.
fn leads_to(graph: &mut Graph, source: &Arc<Source>, offset: usize, page: &Source) -> Result<bool> {
    let link = Target::of_span(Arc::clone(source), offset..offset + 1);
    let is_in_page =
        |step: &Step| matches!(&step.to.node, Node::Text(to) if to.source.id == page.id);
    Ok(neighbours(graph, link, Edge::Link)?.iter().any(is_in_page))
}

fn neighbours(graph: &mut Graph, from: Target, edge: Edge) -> Result<Vec<Step>> {
    let route = Route {
        edges: &[edge],
        depth: 1,
        takes_approximate: true,
        enters: |_, _| true,
    };
    graph.walk(&[Node::Text(from)], &route)
}
