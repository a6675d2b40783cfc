//! What `search` and `compose` both do with a ranked passage: find its text in the live document.

use std::sync::Arc;

use sectio_parse::Span;

use crate::documents::excerpt::{MarkedText, Room};
use crate::documents::{Documents, Source};
use crate::rank::Ranked;

/// An excerpt has a window for each this many tokens of room. Narrower ones would be scraps.
const TOKENS_PER_WINDOW: usize = 130;

/// Where a hit lies in its document, and which lines of it match.
#[derive(Clone)]
pub struct HitPlace {
    path: String,
    /// The hash of the document as it was ranked.
    content: u128,
    /// Ranking has just seen that the file's stamp is the indexed one, which no write could keep.
    is_vouched_for: bool,
    /// Of the whole file.
    pub file_bytes: u64,
    /// In the source text.
    span: Span,
    /// Offsets in the passage's shown text, the best first.
    marks: Vec<usize>,
}

impl HitPlace {
    pub fn of(hit: &Ranked) -> Self {
        Self {
            path: hit.record.path.clone(),
            content: hit.record.content,
            is_vouched_for: !hit.record.racy && !hit.record.kind.is_stored(),
            file_bytes: hit.record.stamp.size,
            span: hit.passage.span.clone(),
            marks: hit.marks.clone(),
        }
    }

    /// Its document, if that takes no reading.
    pub fn at_hand(&self, documents: &Documents) -> Option<Arc<Source>> {
        if !self.is_vouched_for {
            return None;
        }
        documents.parsed_lately(&self.path, self.content)
    }

    /// `None` if the document has changed since it was ranked.
    pub fn load(&self, documents: &Documents) -> Option<Arc<Source>> {
        if let Some(source) = self.at_hand(documents) {
            return Some(source);
        }
        let source = documents.load(&self.path).ok()?;
        if source.content != self.content {
            return None;
        }
        Some(source)
    }

    /// The passage in the shown text.
    pub fn passage(&self, source: &Source) -> Span {
        source.document.shown_span(&self.span)
    }

    /// The passage and, where it is a piece of a long section, the other pieces and the heading.
    pub fn section(&self, source: &Source) -> Span {
        let document = &source.document;
        let own_spans = match document.section_at(self.span.start) {
            Some(index) => document.own_spans(index),
            None => Vec::new(),
        };
        let own = own_spans.iter().find(|own| own.contains(&self.span.start));
        match own {
            Some(own) => document.shown_span(&(own.start..own.end.max(self.span.end))),
            None => self.passage(source),
        }
    }

    /// As many marks as `room` has windows for, as offsets in the shown text.
    pub fn marks(&self, source: &Source, room: Room) -> Vec<usize> {
        let start = self.passage(source).start;
        let windows = (room.windows / TOKENS_PER_WINDOW).max(1);
        let marks = self.marks.iter().take(windows);
        marks.map(|mark| start + mark).collect()
    }

    /// `room`, with windows no larger than the passage is, since the rest of its section did not
    /// match.
    pub fn limit(&self, source: &Source, mut room: Room) -> Room {
        let passage = MarkedText::tokens_of(source, &self.passage(source));
        let with_heading = passage + TOKENS_PER_WINDOW / 2;
        room.windows = room.windows.min(with_heading);
        room.whole = room.whole.min(with_heading * 2);
        room
    }
}

/// A warning for each of these paths that the index leaves out, so that no ranking can find it.
pub fn unindexed_warnings(documents: &Documents, paths: &[String]) -> Vec<String> {
    let warning = |path: &String| {
        let skip = documents.files().locate(path).ok()?.skip?;
        if skip.yields_to_naming() {
            return None;
        }
        Some(format!(
            "{path} is not indexed ({skip}); grep and read still take it"
        ))
    };
    paths.iter().filter_map(warning).collect()
}
