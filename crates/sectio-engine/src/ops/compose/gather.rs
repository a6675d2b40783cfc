//! What `compose` may show, the most wanted first.

use std::sync::Arc;

use sectio_parse::Span;

use super::Compose;
use crate::index::Record;
use crate::rank::{self, Filter, Ranked, WEIGHTS, Within};
use crate::{Call, Result, Source, Target, Workspace};

/// A hit weaker than this share of the best would be padding.
const WEAKEST: f32 = 0.45;
/// A passage is seldom smaller than this, which bounds how many could fit.
const SMALL_PASSAGE_TOKENS: usize = 100;
const MOST_HITS: usize = 128;
const MOST_NEIGHBOURS: usize = 200;

pub struct Candidate {
    pub path: String,
    pub reference: String,
    /// In the source text.
    pub span: Span,
    pub lines: (usize, usize),
    pub tokens: usize,
    pub trail: String,
    pub origin: Origin,
}

pub enum Origin {
    /// One of the refs given.
    Asked(Arc<Source>),
    Near(Arc<Source>),
    /// With the hash of the document as it was indexed, and the offset in its text that matches best.
    Hit {
        content: u128,
        focus: usize,
    },
}

pub fn candidates(
    request: &Compose,
    workspace: &Arc<Workspace>,
    call: &Call,
) -> Result<(Vec<Candidate>, Vec<String>)> {
    let filter = Filter::new(workspace, &request.path, &request.kind, None)?;
    let asked =
        request.refs.iter().map(|reference| workspace.resolve_text(reference)).collect::<Result<Vec<_>>>()?;
    let mut warnings: Vec<_> = asked.iter().flat_map(|target| target.source.warnings()).collect();
    let mut near = widen(&asked, request.depth);
    near.retain(|target| {
        filter.admits(&Record {
            path: target.source.path.clone(),
            kind: target.source.kind,
            ..Record::default()
        })
    });
    let mut all: Vec<_> = asked.iter().map(|target| Candidate::of_target(target, Origin::Asked)).collect();

    if let Some(query) = request.question().filter(|_| !near.is_empty()) {
        let texts: Vec<_> =
            near.iter().map(|target| target.source.document.shown_text(&target.span)).collect();
        let mut scored: Vec<_> =
            rank::relevance(workspace, query, &texts, call)?.into_iter().zip(near).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        near = scored.into_iter().map(|(_, target)| target).collect();
    } else if let Some(query) = request.question() {
        let count = (call.budget.tokens() / SMALL_PASSAGE_TOKENS).min(MOST_HITS);
        let request = rank::Request {
            query,
            filter,
            exact: false,
            within: Within::Everything,
            count,
            weights: &WEIGHTS,
        };
        let mut ranking = rank::search(workspace, &request, call)?;
        let best = ranking.hits.first().map_or(0.0, |hit| hit.signals.strength());
        ranking.hits.retain(|hit| hit.signals.strength() >= best * WEAKEST);
        all.extend(ranking.hits.into_iter().map(Candidate::of_hit));
        warnings.extend(ranking.warnings);
    }
    all.extend(near.iter().map(|target| Candidate::of_target(target, Origin::Near)));
    Ok((all, warnings))
}

/// What lies within `depth` steps of the targets, nearest first. A section stands for its opening text.
fn widen(asked: &[Target], depth: usize) -> Vec<Target> {
    let mut reached = asked.to_vec();
    let mut frontier = 0..reached.len();
    for _ in 0..depth.min(MOST_NEIGHBOURS) {
        for index in frontier.clone() {
            for next in neighbours(&reached[index].clone()) {
                let is_new =
                    reached.iter().all(|seen| seen.span != next.span || seen.source.path != next.source.path);
                if is_new && reached.len() < asked.len() + MOST_NEIGHBOURS {
                    reached.push(next);
                }
            }
        }
        frontier = frontier.end..reached.len();
    }
    let opening = |target: Target| {
        let document = &target.source.document;
        match target.section.and_then(|index| document.children(Some(index)).next()) {
            Some(child) => Target::of_span(
                Arc::clone(&target.source),
                target.span.start..document.sections[child].span.start,
            ),
            None => target,
        }
    };
    reached.split_off(asked.len()).into_iter().map(opening).filter(|target| !target.span.is_empty()).collect()
}

/// The parent, the children, and the siblings from the closest out.
fn neighbours(target: &Target) -> Vec<Target> {
    let document = &target.source.document;
    let Some(index) = target.section.or_else(|| document.section_at(target.span.start)) else {
        return Vec::new();
    };
    let parent = document.sections[index].parent;
    let mut siblings: Vec<_> = document.children(parent).collect();
    siblings.sort_by_key(|sibling| sibling.abs_diff(index));
    let all = parent.into_iter().chain(document.children(Some(index))).chain(siblings).take(MOST_NEIGHBOURS);
    all.map(|index| Target::of_section(Arc::clone(&target.source), index)).collect()
}

impl Candidate {
    fn of_target(target: &Target, origin: fn(Arc<Source>) -> Origin) -> Self {
        let (source, document) = (&target.source, &target.source.document);
        let lines = document.line_range(&target.span);
        let section = target.section.or_else(|| document.section_at(target.span.start));
        Self {
            path: source.path.clone(),
            reference: target.reference(),
            span: target.span.clone(),
            lines: (lines.first(), lines.last()),
            tokens: source.tokens(&target.span),
            trail: section.map(|index| source.trail(index).join(" > ")).unwrap_or_default(),
            origin: origin(Arc::clone(source)),
        }
    }

    fn of_hit(hit: Ranked) -> Self {
        Self {
            reference: hit.reference(),
            path: hit.record.path,
            span: hit.passage.span,
            lines: hit.passage.lines,
            tokens: hit.passage.tokens,
            trail: hit.passage.trail,
            origin: Origin::Hit { content: hit.record.content, focus: hit.focus },
        }
    }
}
