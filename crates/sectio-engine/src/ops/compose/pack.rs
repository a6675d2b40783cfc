//! Chooses among the candidates, best first, and gives each its share of the room.
//!
//! Invariant: no two chosen passages overlap. A candidate that would overlap one widens it.

use std::sync::Arc;

use sectio_parse::Span;
use sectio_tokens as tokens;

use super::gather::{Candidate, Reason};
use super::passage::ComposedPassage;
use super::render;
use crate::base::Budget;
use crate::base::Kind;
use crate::base::budget::largest;
use crate::documents::excerpt::Room;
use crate::documents::{Documents, Source, Target};
use crate::ops::read::Parts;
use crate::ops::reply::Confidence;
use crate::ops::{Next, Omitted, Page, Rest};

/// How many of the hits that are not shown are named.
const RUNNERS_UP: usize = 3;
/// Without a budget to fill, a hit with less than this share of the best score is only named.
const WORTH_SHOWING: f32 = 0.7;
/// A hit shares the room that is left with this many of those after it.
const RIVALS: usize = 3;
/// With less room than this, part of a passage says too little to be worth its header.
const LEAST_EXCERPT_TOKENS: usize = 100;

#[derive(Clone, Default)]
pub struct Packed {
    /// The most wanted first.
    passages: Vec<ComposedPassage>,
    /// The first of the candidates that are not shown. The data names one even where the text has
    /// room only to count.
    left_out: Vec<Omitted>,
    /// How many of those the text names.
    named: usize,
    /// How many others are not shown.
    pub unnamed: usize,
}

pub fn fit(documents: &Documents, candidates: &[Candidate], page: &Page) -> Packed {
    let mut packer = Packer {
        documents,
        page,
        packed: Packed::default(),
        spent: 0,
    };
    let mut not_shown: Vec<&Candidate> = Vec::new();
    let runners_up = (page.budget().tokens() / 500).min(RUNNERS_UP);
    for (position, candidate) in candidates.iter().enumerate() {
        let later = &candidates[position + 1..];
        // Room is kept for the last line, as it would be if no later candidate were shown.
        let others: Vec<_> = not_shown.iter().copied().chain(later).collect();
        packer.packed.leave_out(&others, runners_up);
        if !packer.add(candidate, later) {
            not_shown.push(candidate);
        }
    }

    let mut packed = packer.packed;
    let is_asked = |candidate: &&&Candidate| matches!(candidate.reason, Reason::Asked(_));
    let most = not_shown.iter().filter(is_asked).count() + RUNNERS_UP;
    let named = largest(most, |named| {
        packed.leave_out(&not_shown, named);
        page.holds(&render::text(&packed))
    });
    packed.leave_out(&not_shown, named.unwrap_or(0));
    packed
}

impl Packed {
    fn leave_out(&mut self, candidates: &[&Candidate], named: usize) {
        let first = candidates.iter().take(named.max(1));
        self.left_out = first.map(|candidate| candidate.omitted()).collect();
        self.named = named.min(candidates.len());
        self.unnamed = candidates.len() - self.named;
    }

    pub fn named(&self) -> &[Omitted] {
        &self.left_out[..self.named]
    }

    /// By document, the most wanted first, and within one from the top down.
    pub fn in_reading_order(&self) -> Vec<&ComposedPassage> {
        let mut ordered: Vec<_> = self.passages.iter().collect();
        ordered.sort_by_cached_key(|passage| {
            let id = &passage.target.source.id;
            let mut all = self.passages.iter();
            let document = all.position(|first| first.target.source.id == *id);
            (document, passage.scope.start)
        });
        ordered
    }

    /// What the reply has text of.
    pub fn targets(&self) -> Vec<Target> {
        let passages = self.in_reading_order().into_iter();
        passages.map(|passage| passage.target.clone()).collect()
    }

    pub fn parts(&self) -> Parts {
        let mut omitted = Vec::new();
        for ComposedPassage { target, .. } in self.passages.iter().filter(|it| !it.is_whole) {
            omitted.push(Omitted {
                reference: target.reference(),
                tokens: target.source.tokens(&target.span),
            });
        }
        omitted.extend(self.left_out.iter().cloned());
        let next = omitted
            .first()
            .map(|first| Next::Ref(first.reference.clone()));
        let passages = self.in_reading_order().into_iter();
        Parts {
            parts: passages.flat_map(ComposedPassage::parts).collect(),
            rest: Rest { omitted, next },
            ..Parts::default()
        }
    }
}

struct Packer<'a> {
    documents: &'a Documents,
    page: &'a Page,
    packed: Packed,
    /// The tokens of the passages so far.
    spent: usize,
}

/// Text that is to be added, and how much of it.
struct Wanted {
    source: Arc<Source>,
    scope: Span,
    marks: Vec<usize>,
    room: Room,
    /// If it does not fit whole, part of it is still worth showing.
    may_be_cut: bool,
}

impl Packer<'_> {
    /// Returns whether the reply now shows the candidate, whole or in part.
    fn add(&mut self, candidate: &Candidate, later: &[Candidate]) -> bool {
        if self.shows(candidate) {
            return true;
        }
        let Some(wanted) = self.wanted(candidate, later) else {
            return false;
        };
        let mut fitted = None;
        largest(100, |percent| {
            let Some(packed) = self.with(&wanted, percent) else {
                return false;
            };
            let fits =
                self.page.budget() == Budget::UNLIMITED || self.page.holds(&render::text(&packed));
            if fits {
                fitted = Some(packed);
            }
            fits
        });
        let Some(packed) = fitted else {
            return false;
        };
        self.packed = packed;
        if self.page.budget() != Budget::UNLIMITED {
            let mut text = String::new();
            for passage in &self.packed.passages {
                render::write_passage(&mut text, passage);
            }
            self.spent = tokens::count(&text);
        }
        true
    }

    fn shows(&self, candidate: &Candidate) -> bool {
        self.packed.passages.iter().any(|passage| {
            let source = &passage.target.source;
            let span = source.document.shown_span(&candidate.span);
            source.id.as_str() == candidate.path
                && source.document.shown().get(span.clone()).is_some()
                && passage.shows(&span)
        })
    }

    fn wanted(&self, candidate: &Candidate, later: &[Candidate]) -> Option<Wanted> {
        let is_first = self.packed.passages.is_empty();
        match &candidate.reason {
            Reason::Asked(target) | Reason::Near(target) => {
                let mut left = self.page.budget().tokens().saturating_sub(self.spent);
                // Output is asked for with the code that it points to, which needs room too.
                if target.source.kind == Kind::Run && !later.is_empty() {
                    left /= 3;
                }
                let is_asked = matches!(candidate.reason, Reason::Asked(_));
                let may_be_cut = is_first || (is_asked && left >= LEAST_EXCERPT_TOKENS);
                if candidate.tokens > left && !may_be_cut {
                    return None;
                }
                let document = &target.source.document;
                let line = target.line.map(|line| document.lines.start(line));
                let mark = line.map(|start| document.shown_span(&(start..start)).start);
                Some(Wanted {
                    source: Arc::clone(&target.source),
                    scope: document.shown_span(&target.span),
                    marks: Vec::from_iter(mark),
                    room: Room::of(left),
                    may_be_cut,
                })
            }
            Reason::Hit { place, share } => {
                let tokens = self.tokens_for_hit(*share, later)?;
                let may_be_cut = is_first || tokens >= LEAST_EXCERPT_TOKENS;
                if candidate.tokens > tokens && !may_be_cut {
                    return None;
                }
                let source = place.load(self.documents)?;
                let confidence = if is_first {
                    Confidence::Sure
                } else {
                    Confidence::Unsure
                };
                let mut room = self.page.room_for(&source, tokens, confidence);
                // What is wrong with a function is seldom on its best-matching lines, so a budget
                // that was given goes to whole functions first.
                if self.page.is_generous() && source.kind == Kind::Code {
                    let left = self.page.aim().saturating_sub(self.spent);
                    room.whole = room.whole.max(left.min(self.page.aim() / 2));
                }
                let room = place.limit(&source, room);
                Some(Wanted {
                    scope: place.section(&source),
                    marks: place.marks(&source, room),
                    source,
                    room,
                    may_be_cut,
                })
            }
        }
    }

    /// A hit's part of the room that is left. The further ahead of the next hits, the larger.
    fn tokens_for_hit(&self, share: f32, later: &[Candidate]) -> Option<usize> {
        let is_worth_showing = |share: f32| self.page.is_generous() || share >= WORTH_SHOWING;
        if !is_worth_showing(share) {
            return None;
        }
        let weight = |share: f32| f64::from(share).powi(4);
        let mut total = weight(share);
        for rival in later.iter().take(RIVALS) {
            if let Reason::Hit { share, .. } = rival.reason
                && is_worth_showing(share)
            {
                total += weight(share) / 2.0;
            }
        }
        // Refs may use all of the budget. The best hit still has its say if they leave room.
        let has_hit = self.packed.passages.iter().any(|it| !it.marks.is_empty());
        let left = if has_hit {
            self.page.aim().saturating_sub(self.spent)
        } else {
            let left = self.page.budget().tokens().saturating_sub(self.spent);
            left.min(self.page.aim())
        };
        let part = (left as f64 * weight(share) / total) as usize;
        Some(part.max(LEAST_EXCERPT_TOKENS).min(left))
    }

    /// The passages so far and `wanted`, with `percent` of its room. `None` if that is too little.
    fn with(&self, wanted: &Wanted, percent: usize) -> Option<Packed> {
        let mut room = wanted.room.scaled(percent);
        let mut scope = wanted.scope.clone();
        let mut marks = Vec::new();
        let mut packed = self.packed.clone();
        let mut position = packed.passages.len();
        let overlaps = |passage: &ComposedPassage| {
            passage.target.source.id == wanted.source.id
                && passage.scope.start < wanted.scope.end
                && wanted.scope.start < passage.scope.end
        };
        while let Some(at) = packed.passages.iter().position(overlaps) {
            let other = packed.passages.remove(at);
            // Offsets in two versions of a file do not correspond.
            if other.target.source.content != wanted.source.content {
                return None;
            }
            position = position.min(at);
            scope = scope.start.min(other.scope.start)..scope.end.max(other.scope.end);
            marks.extend(other.marks);
            let had = other.excerpt.tokens();
            room.whole = room.whole.saturating_add(had);
            room.windows = room.windows.saturating_add(had);
        }
        marks.extend(&wanted.marks);
        let passage = ComposedPassage::new(&wanted.source, scope, marks, room);
        if !passage.is_whole && !wanted.may_be_cut {
            return None;
        }
        packed
            .passages
            .insert(position.min(packed.passages.len()), passage);
        Some(packed)
    }
}
