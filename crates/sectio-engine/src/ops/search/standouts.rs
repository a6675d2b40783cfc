//! Which hits come with their text, and how much of it.
//!
//! Text pays only if it spares the reader a call. The best hit always has some. A window into
//! another function seldom ends a search, so a rival is shown whole or not at all. And where the
//! best hit calls another hit, the answer is often in that one, whatever its score.

use super::Hit;
use super::render::HitList;
use crate::base::budget::largest;
use crate::base::{Kind, parallel};
use crate::documents::Documents;
use crate::documents::excerpt::{self, Excerpt, MarkedText, Room};
use crate::ops::Page;
use crate::ops::hits::HitPlace;
use crate::ops::reply::Confidence;

/// For each place after the first, the share of the best score at which a hit is a rival.
const RIVAL_SHARES: [f64; 2] = [0.75, 0.85];
/// A hit in the first few places that is worth a snippet is shown whole if it is this small.
const SMALL_TOKENS: usize = 160;
const MOST_SMALL_PLACES: usize = 4;
/// A larger file of code is parsed for the best hit alone.
const QUICKLY_PARSED_BYTES: u64 = 256 << 10;
/// With less room than this, an excerpt says no more than a snippet.
const LEAST_EXCERPT_TOKENS: usize = 40;

/// The text of a hit that stands out.
pub struct Standout {
    /// In the list.
    position: usize,
    text: MarkedText,
    room: Room,
}

/// `places` has the place of each of `hits`. The best gets most room, and what one leaves goes to
/// the next.
pub fn choose(
    documents: &Documents,
    hits: &[Hit],
    places: &[HitPlace],
    page: &Page,
) -> Vec<Standout> {
    let Some(best) = hits.first() else {
        return Vec::new();
    };
    let mut positions = vec![0];
    for (position, share) in (1..hits.len()).zip(RIVAL_SHARES) {
        if hits[position].score >= best.score * share {
            positions.push(position);
        }
    }
    let confidence = match positions.len() {
        1 => Confidence::Sure,
        _ => Confidence::Unsure,
    };
    let rivals = positions.len();
    for (position, hit) in hits.iter().enumerate().take(MOST_SMALL_PLACES) {
        if hit.shows_snippet && hit.tokens <= SMALL_TOKENS && !positions.contains(&position) {
            positions.push(position);
        }
    }

    // Parsing a file costs more than all else in a search, so none is parsed in vain.
    let is_passed_over = |position: usize| {
        let hit = &hits[position];
        let is_costly =
            hit.tokens > page.aim() || places[position].file_bytes > QUICKLY_PARSED_BYTES;
        position > 0 && !page.is_generous() && hit.kind == Kind::Code && is_costly
    };
    let mut likely = positions.clone();
    likely.retain(|&position| {
        !is_passed_over(position) && places[position].at_hand(documents).is_none()
    });
    let sources = parallel::map(&likely, |&position| places[position].load(documents));
    let load = |position: usize| match likely.iter().position(|&other| other == position) {
        Some(index) => sources[index].clone(),
        None => places[position].load(documents),
    };

    let mut spare = page.aim() - page.aim() / 8;
    let mut standouts: Vec<Standout> = Vec::new();
    let mut callee = None;
    let mut turn = 0;
    while let Some(&position) = positions.get(turn) {
        let share = spare / (rivals.saturating_sub(turn).max(1) + 1) * 2;
        turn += 1;
        if is_passed_over(position) {
            continue;
        }
        let hit = &hits[position];
        let place = &places[position];
        let Some(source) = load(position) else {
            continue;
        };
        let mut room = page.room_for(&source, share, confidence);
        if !page.is_generous()
            && (position == 0 || callee == Some(position) || hit.tokens <= SMALL_TOKENS)
        {
            // These are the likeliest or the cheapest, and whole they spare a second call.
            room.whole = page.room_for(&source, spare, Confidence::Sure).whole;
        }
        if callee == Some(position) || (position == 0 && hit.kind == Kind::Code) {
            room.whole += page.overrun();
        }
        let room = place.limit(&source, room);
        let mut scope = place.section(&source);
        let is_shown =
            |other: &Standout| other.text.source().id == source.id && *other.text.scope() == scope;
        if standouts.iter().any(is_shown) {
            scope = place.passage(&source);
        }
        let text = MarkedText::new(&source, scope, place.marks(&source, room));
        let takes_windows = position == 0 || page.is_generous() || excerpt::is_prose(&source);
        if !takes_windows && !text.fits(room) {
            continue;
        }

        let excerpt = text.excerpt(room);
        if position == 0 {
            let is_called = |hit: &Hit| hit.title != best.title && calls(&excerpt, hit);
            callee = hits.iter().position(is_called);
            if let Some(callee) = callee {
                positions.retain(|&other| other != callee);
                positions.insert(turn, callee);
            }
        }
        spare = spare.saturating_sub(excerpt.tokens());
        standouts.push(Standout {
            position,
            text,
            room,
        });
    }
    standouts
}

/// Whether an excerpt seems to call the function that a hit is. A wrong guess only costs room.
fn calls(excerpt: &Excerpt, hit: &Hit) -> bool {
    if hit.kind != Kind::Code || hit.title.is_empty() {
        return false;
    }
    let call = format!("{}(", hit.title);
    let is_in_a_name = |character: char| character.is_alphanumeric() || character == '_';
    excerpt.lines.iter().any(|line| {
        let mut starts = line.text.match_indices(&call).map(|(at, _)| at);
        starts.any(|at| !line.text[..at].ends_with(is_in_a_name))
    })
}

/// Gives the hits the widest excerpts with which all of their rows still fit.
pub fn add_excerpts(hits: &mut [Hit], standouts: &[Standout], list: &HitList, page: &Page) {
    let set_width = |hits: &mut [Hit], percent: usize| {
        for standout in standouts {
            let room = standout.room.scaled(percent);
            let is_whole = standout.text.is_whole(room);
            hits[standout.position].excerpt = if is_whole || room.windows >= LEAST_EXCERPT_TOKENS {
                Some(standout.text.excerpt(room))
            } else {
                None
            };
        }
    };
    let percent = largest(100, |percent| {
        set_width(hits, percent);
        page.holds(&list.render(hits))
    });
    // The full width is tried first, and mostly fits.
    if percent != Some(100) {
        set_width(hits, percent.unwrap_or(0));
    }
}
