//! `search`: ranked passages. Those that stand out come with their text, the others with a line.

mod render;
mod standouts;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::Serialize;

use super::hits::{self, HitPlace};
use crate::base::text::clip_around;
use crate::base::{Call, Kind, Result};
use crate::documents::Documents;
use crate::documents::excerpt::Excerpt;
use crate::ops::{Next, Omitted, Operation, Page, Reply, Rest};
use crate::rank::{self, Filter, Ranked, SNIPPET_BYTES, Signals, Within};
use crate::workspace::Workspace;

const DEFAULT_LIMIT: usize = 8;
/// No hit's row is smaller, which bounds how many are worth ranking.
const LEAST_ROW_TOKENS: usize = 8;
/// Unless the budget is generous, a snippet goes only to one of the first few hits that has this
/// share of the best score.
const WORTH_A_SNIPPET: f64 = 0.7;
const MOST_SNIPPETS: usize = 3;
/// Without a limit, a hit below this share is left to the next page, if there is one anyway, once
/// this many are listed.
const WORTH_A_ROW: f64 = 0.7;
const FEWEST_ROWS: usize = 4;

/// Find the passages that best match some words, a question or a symbol
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize)]
pub struct Search {
    /// Any text; it has no syntax
    #[arg(allow_hyphen_values = true)]
    pub query: String,
    /// Only in this file, folder or glob; may be repeated
    #[arg(long)]
    pub path: Vec<String>,
    /// Only in documents of this kind; may be repeated
    #[arg(long, value_delimiter = ',')]
    pub kind: Vec<Kind>,
    /// Only in documents whose front matter has this tag; may be repeated, and all must hold
    #[arg(long, value_delimiter = ',')]
    pub tag: Vec<String>,
    /// Only in documents whose front matter has this value; may be repeated, and all must hold
    #[arg(long = "where", id = "where", value_name = "KEY=VALUE")]
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// Only in documents changed since then: 2h, 3d, a date or epoch milliseconds
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Only passages that hold the query exactly as it is written
    #[arg(long)]
    pub exact: bool,
    /// Match headings and the names of definitions alone
    #[arg(long)]
    pub titles: bool,
    /// The most hits to show [default: 8]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Continue a list from here
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub offset: usize,
    /// Show each hit's score by signal
    #[arg(long)]
    #[serde(skip)]
    pub explain: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    #[serde(rename = "ref")]
    pub reference: String,
    pub path: String,
    pub kind: Kind,
    pub title: String,
    pub trail: String,
    pub start_line: usize,
    pub end_line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_page: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_page: Option<usize>,
    pub tokens: usize,
    pub score: f64,
    pub snippet: String,
    /// The header of the table whose row the snippet is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Its text, if it stands out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Refs of identical passages, which are not hits of their own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<Signals>,
    /// The whole passage.
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    shows_trail: bool,
    #[serde(skip)]
    shows_snippet: bool,
}

#[derive(Debug, Serialize)]
pub struct Hits {
    pub hits: Vec<Hit>,
    #[serde(flatten)]
    pub rest: Rest,
}

impl Operation for Search {
    const NAME: &'static str = "search";
    const DESCRIPTION: &'static str = "Cannot guess the code or text? Give a question, symptom or \
        keywords. Ranks functions and doc sections (PDFs, notes too) and returns the text of the \
        best, a line for the rest. path: folder or glob. exact: as written. titles: names and \
        headings only.";
    const CLI_ONLY: &'static [&'static str] = &["explain"];
    const UNLISTED: &'static [&'static str] = &["tag", "where"];

    type Data = Hits;

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Hits>> {
        let documents = workspace.documents();
        let limit = match self.limit {
            None | Some(0) => DEFAULT_LIMIT,
            Some(limit) => limit,
        };
        let wanted = limit.min(call.budget.tokens() / LEAST_ROW_TOKENS);
        let request = rank::Request {
            query: &self.query,
            filter: Filter::new(documents, &self.path, &self.kind, self.since.as_deref())?
                .with_front_matter(&self.tag, &self.conditions)?,
            exact: self.exact,
            within: if self.titles {
                Within::Titles
            } else {
                Within::Everything
            },
            // One more than is shown tells whether the list goes on.
            count: self.offset.saturating_add(wanted).saturating_add(1),
        };
        let index = workspace.index_over(request.filter.paths())?;
        let ranking = rank::search(&index, &request, call)?;
        let mut warnings = ranking.warnings;
        warnings.extend(hits::unindexed_warnings(documents, &self.path));
        let page = Page::new(call, warnings);

        let list = render::HitList {
            offset: self.offset,
            found: ranking.hits.len(),
            searched: ranking.searched,
        };
        let best = ranking.hits.first().map_or(0.0, score);
        let is_terse = self.offset == 0 && !page.is_generous();
        let width = SNIPPET_BYTES.min(call.budget.tokens() / 2);
        let mut hits = Vec::new();
        let mut places = Vec::new();
        let ranked = ranking.hits.into_iter().enumerate();
        for (position, ranked) in ranked.skip(self.offset).take(wanted) {
            let is_weak = position >= FEWEST_ROWS && score(&ranked) < best * WORTH_A_ROW;
            if is_terse && is_weak && self.limit.is_none() && list.found > wanted {
                break;
            }
            places.push(HitPlace::of(&ranked));
            let mut hit = Hit::new(documents, ranked, width);
            let is_close = position < MOST_SNIPPETS && hit.score >= best * WORTH_A_SNIPPET;
            hit.shows_snippet = !is_terse || is_close;
            if !self.explain {
                hit.explain = None;
            }
            hits.push(hit);
        }
        // Text such as base64 is short in bytes and long in tokens.
        if !hits.is_empty() && !page.holds(&list.render(&hits[..1])) {
            hits[0].shows_trail = false;
            hits[0].header = None;
            hits[0].snippet = call.budget.share(6).clip(&hits[0].snippet, "…");
        }

        let (count, _) = page.fit_list(hits.len(), |count| list.render(&hits[..count]))?;
        let omitted = hits.drain(count..).map(|hit| Omitted {
            reference: hit.reference,
            tokens: hit.tokens,
        });
        let rest = Rest {
            omitted: omitted.collect(),
            next: list.next(count).map(Next::Offset),
        };
        if self.offset == 0 {
            let standouts = standouts::choose(documents, &hits, &places, &page);
            standouts::add_excerpts(&mut hits, &standouts, &list, &page);
        }
        let text = list.render(&hits);
        Ok(page.reply(Hits { hits, rest }, text))
    }
}

fn score(hit: &Ranked) -> f64 {
    (f64::from(hit.signals.score()) * 1000.0).round() / 1000.0
}

impl Hit {
    fn new(documents: &Documents, ranked: Ranked, snippet_bytes: usize) -> Self {
        let line = &ranked.text[ranked.best_line.clone()];
        let content_start = ranked.best_line.end - line.trim_start().len();
        let focus = ranked.focus.saturating_sub(content_start);
        let snippet = clip_around(line.trim(), focus, snippet_bytes);
        let mut label = None;
        if ranked.record.kind.is_stored()
            && let Ok(Some(source)) = documents.load_stored(&ranked.record.path)
        {
            label.clone_from(&source.label);
        }
        let reference = ranked.reference();
        let score = score(&ranked);
        let passage = ranked.passage;
        let header = passage.tables.columns_at(content_start).map(str::to_owned);
        Self {
            reference,
            path: ranked.record.path,
            kind: ranked.record.kind,
            title: passage.title,
            shows_trail: !passage.self_evident,
            shows_snippet: true,
            trail: passage.trail,
            start_line: passage.lines.0,
            end_line: passage.lines.1,
            start_page: passage.pages.map(|(first, _)| first),
            end_page: passage.pages.map(|(_, last)| last),
            tokens: passage.tokens,
            score,
            snippet,
            header,
            excerpt: None,
            label,
            copies: ranked.copies,
            explain: Some(ranked.signals),
            text: ranked.text,
        }
    }
}
