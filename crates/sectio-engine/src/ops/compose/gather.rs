//! What `compose` may show, the most wanted first.

use std::sync::Arc;

use foldhash::HashSet;
use sectio_parse::{SectionKind, Span};

use super::Compose;
use crate::base::{Call, Kind, Origin, Result, frames};
use crate::documents::{Documents, Picked, Source, Target};
use crate::graph::{Edge, Graph, Node, Route};
use crate::index::{Index, IndexRecord, Properties};
use crate::ops::Omitted;
use crate::ops::hits::{self, HitPlace};
use crate::rank::{self, Filter, Ranked, Within};
use crate::workspace::Workspace;

/// A hit weaker than this share of the best would be padding.
const WEAKEST: f32 = 0.45;
/// A passage is seldom smaller than this, which bounds how many could fit.
const SMALL_PASSAGE_TOKENS: usize = 100;
const MOST_HITS: usize = 128;
const MOST_NEIGHBOURS: usize = 200;
const OUTPUT_END_BYTES: usize = 2000;

pub struct Candidate {
    pub path: String,
    pub reference: String,
    /// In the source text.
    pub span: Span,
    pub lines: (usize, usize),
    pub tokens: usize,
    pub trail: String,
    pub reason: Reason,
}

/// Why some text is a candidate.
pub enum Reason {
    /// It is one of the refs given.
    Asked(Target),
    /// It lies within `depth` steps of those.
    Near(Target),
    /// It matches the query, with this share of the best score.
    Hit { place: HitPlace, share: f32 },
}

/// The candidates, and the warnings that finding them gave.
pub fn candidates(
    request: &Compose,
    workspace: &Arc<Workspace>,
    call: &Call,
) -> Result<(Vec<Candidate>, Vec<String>)> {
    let documents = workspace.documents();
    let filter = Filter::new(documents, &request.path, &request.kind, None)?
        .with_front_matter(&request.tag, &request.conditions)?;
    let mut asked = Vec::new();
    let mut warnings = Vec::new();
    for reference in &request.refs {
        let target = documents.resolve_text(reference)?.past_offset()?;
        warnings.extend(target.source.warnings());
        asked.push(target);
    }
    let around = workspace.index_around(asked.iter().map(|it| it.source.id.to_string()));
    let mut graph = Graph::new(&around, call);
    let mut near = neighbours(&mut graph, &asked, request.depth)?;
    warnings.extend(graph.into_warnings());
    near.retain(|target| filter.admits(&record_of(&target.source)));

    let mut hits = Vec::new();
    match query(request, &asked, documents)? {
        Some(query) if near.is_empty() => {
            let request = rank::Request {
                query: &query.text,
                filter,
                exact: false,
                within: Within::Everything,
                count: call
                    .budget
                    .tokens()
                    .div_ceil(SMALL_PASSAGE_TOKENS)
                    .min(MOST_HITS),
            };
            let index = workspace.index_over(request.filter.paths())?;
            let mut ranking = rank::search(&index, &request, call)?;
            if query.is_from_output {
                // Output matches itself best, but what is wanted is the code that it points to.
                ranking.hits.retain(|hit| hit.record.kind != Kind::Run);
            }
            hits = strong_hits(&ranking.hits);
            warnings.extend(ranking.warnings);
        }
        Some(query) => near = by_relevance(near, &query.text, &around, call)?,
        None => {}
    }
    warnings.extend(hits::unindexed_warnings(documents, &request.path));

    let mut all = Vec::new();
    all.extend(
        asked
            .iter()
            .map(|target| Candidate::of_target(target, Reason::Asked)),
    );
    all.extend(hits);
    all.extend(
        near.iter()
            .map(|target| Candidate::of_target(target, Reason::Near)),
    );
    Ok((all, warnings))
}

struct Query {
    text: String,
    is_from_output: bool,
}

/// What to search for. A command's output, as the query or as a ref without one, stands for the
/// failure that it reports.
fn query(request: &Compose, asked: &[Target], documents: &Documents) -> Result<Option<Query>> {
    let of_output = |target: &Target| Query {
        text: failure_in(target.source.document.shown_text(&target.span)),
        is_from_output: true,
    };
    let Some(question) = request.question().map(str::trim) else {
        let output = asked.iter().find(|target| target.source.kind == Kind::Run);
        return Ok(output
            .map(of_output)
            .filter(|query| !query.text.trim().is_empty()));
    };
    if Origin::of_ref(question) == Origin::Run && !question.contains(char::is_whitespace) {
        return Ok(Some(of_output(&documents.resolve_text(question)?)));
    }
    Ok(Some(Query {
        text: question.to_owned(),
        is_from_output: false,
    }))
}

/// The lines around the frames in some output, or else its last lines, where a failure is told.
fn failure_in(output: &str) -> String {
    let around_frames = frames::as_query(output);
    if !around_frames.is_empty() {
        return around_frames;
    }
    let start = output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_END_BYTES));
    output[start..].to_owned()
}

/// What a filter needs to know of a document.
fn record_of(source: &Source) -> IndexRecord {
    IndexRecord {
        path: source.id.to_string(),
        kind: source.kind,
        properties: Properties::of(&source.document),
        ..IndexRecord::default()
    }
}

fn strong_hits(hits: &[Ranked]) -> Vec<Candidate> {
    let Some(best) = hits.first() else {
        return Vec::new();
    };
    let weakest = best.signals.strength() * WEAKEST;
    hits.iter()
        .filter(|hit| hit.frame.is_some() || hit.signals.strength() >= weakest)
        .map(|hit| Candidate::of_hit(hit, best.signals.score()))
        .collect()
}

fn by_relevance(
    targets: Vec<Target>,
    query: &str,
    index: &Arc<Index>,
    call: &Call,
) -> Result<Vec<Target>> {
    let texts: Vec<_> = targets
        .iter()
        .map(|target| target.source.document.shown_text(&target.span))
        .collect();
    let scores = rank::relevance(index, query, &texts, call)?;
    let mut scored: Vec<_> = scores.into_iter().zip(targets).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().map(|(_, target)| target).collect())
}

/// The text within `depth` edges of the targets: the nearest first, and siblings from the closest
/// out.
fn neighbours(graph: &mut Graph, asked: &[Target], depth: usize) -> Result<Vec<Target>> {
    // Files that only share a folder or a session say nothing about each other.
    let enters = |edge, node: &Node| {
        matches!(
            (edge, node),
            (_, Node::Text(_) | Node::Indexed(_)) | (Edge::Import, Node::Unread(_))
        )
    };
    let route = Route {
        edges: Edge::all(),
        depth,
        takes_approximate: true,
        enters,
    };
    let starts: Vec<_> = asked.iter().cloned().map(Node::Text).collect();
    let mut steps = graph.walk(&starts, &route)?;
    steps.sort_by_cached_key(|step| match &step.to.node {
        Node::Text(to) if step.edge == Edge::Sibling => (step.depth, sections_between(asked, to)),
        _ => (step.depth, 0),
    });

    let place = |target: &Target| (target.source.id.clone(), target.span.clone());
    let mut seen: HashSet<_> = asked.iter().map(place).collect();
    let mut near = Vec::new();
    for step in steps {
        if near.len() == MOST_NEIGHBOURS {
            break;
        }
        if let Node::Text(target) = graph.open(step.to.node) {
            let target = opening(target);
            if !target.span.is_empty() && seen.insert(place(&target)) {
                near.push(target);
            }
        }
    }
    Ok(near)
}

/// How far a section is from the nearest one asked for in its document.
fn sections_between(asked: &[Target], to: &Target) -> usize {
    asked
        .iter()
        .filter(|target| target.source.id == to.source.id)
        .filter_map(|target| Some(target.section?.abs_diff(to.section?)))
        .min()
        .unwrap_or(usize::MAX)
}

/// What stands for a section or a file: its text up to the first subsection.
fn opening(target: Target) -> Target {
    let source = Arc::clone(&target.source);
    let document = &target.source.document;
    let is_short = matches!(source.kind, Kind::Note | Kind::Summary);
    let mut section = target.section;
    if target.picked == Picked::Document && !is_short {
        let mut sections = document.sections.iter();
        let heading = sections.position(|section| section.kind == SectionKind::Heading);
        section = heading.or(document.children(None).next());
    }
    let Some(index) = section else {
        return target;
    };
    let start = document.sections[index].span.start;
    match document.children(Some(index)).next() {
        Some(child) => Target::of_span(source, start..document.sections[child].span.start),
        None => Target::of_section(source, index),
    }
}

impl Candidate {
    pub fn omitted(&self) -> Omitted {
        Omitted {
            reference: self.reference.clone(),
            tokens: self.tokens,
        }
    }

    fn of_target(target: &Target, reason: fn(Target) -> Reason) -> Self {
        let source = &target.source;
        let lines = source.document.line_range(&target.span);
        let section = target
            .section
            .or_else(|| source.document.section_at(target.span.start));
        let titles = section.map(|index| source.trail(index)).unwrap_or_default();
        Self {
            path: source.id.to_string(),
            reference: target.reference(),
            span: target.span.clone(),
            lines: (lines.first(), lines.last()),
            tokens: source.tokens(&target.span),
            trail: titles.join(" > "),
            reason: reason(target.clone()),
        }
    }

    fn of_hit(hit: &Ranked, best_score: f32) -> Self {
        // A stack frame is no guess, so it counts as much as the best hit whatever its words score.
        let share = if best_score > 0.0 && hit.frame.is_none() {
            (hit.signals.score() / best_score).min(1.0)
        } else {
            1.0
        };
        Self {
            reference: hit.reference(),
            path: hit.record.path.clone(),
            span: hit.passage.span.clone(),
            lines: hit.passage.lines,
            tokens: hit.passage.tokens,
            trail: hit.passage.trail.clone(),
            reason: Reason::Hit {
                place: HitPlace::of(hit),
                share,
            },
        }
    }
}
