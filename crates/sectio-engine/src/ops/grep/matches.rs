//! The matching lines of a parsed document, each placed in its section.

use std::collections::HashSet;
use std::sync::Arc;

use sectio_parse::{Format, Section, SectionKind, Span};
use sectio_tokens as tokens;
use serde::Serialize;

use super::pattern::Pattern;
use super::tally::{Count, Priority, Tally};
use super::{LINE_BYTES, render};
use crate::base::text::clip_around;
use crate::base::{Budget, parallel};
use crate::documents::excerpt::Excerpt;
use crate::documents::part::column_names;
use crate::documents::{Documents, Source, Target};
use crate::index::Role;

/// Where no more source files match than this, all are parsed, so that definitions can come first.
const FEW_FILES: usize = 16;

#[derive(Clone, Debug, Serialize)]
pub struct Match {
    #[serde(rename = "ref")]
    pub reference: String,
    pub path: String,
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    pub text: String,
    /// The line was too long to show whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// The line is extracted text, not the file's own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub extracted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The header of the table whose row the line is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<RowHeader>,
    /// The text around it, and around any later matches that it marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// Its own excerpt, or that of an earlier match, shows it.
    #[serde(skip)]
    pub is_in_excerpt: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RowHeader {
    pub line: usize,
    /// On one line, however many it has in the document.
    pub text: String,
}

/// A match, with what the layout needs to know about it.
pub struct Found {
    pub line: Match,
    pub source: Arc<Source>,
    pub priority: Priority,
    /// Where it starts in the shown text. `None` for a match in the markup of a page or notebook.
    pub mark: Option<usize>,
    /// It is most of a heading, so that section is about what was searched for.
    pub is_title: bool,
    /// It is the name in the signature of a definition that has a body.
    pub is_definition: bool,
    pub is_in_test: bool,
}

/// A matching line.
pub struct MatchingLine<'a> {
    /// Where it lies in the source.
    origin: Span,
    /// Where it starts in the shown text, if it is there.
    shown_start: Option<usize>,
    text: &'a str,
    extracted: bool,
}

/// The matches from `offset` on, until they come to more than `wanted_tokens`. It corrects the
/// counts of the files that it loads, since a file can change between the two passes.
pub fn collect(
    documents: &Documents,
    tally: &mut Tally,
    pattern: &Pattern,
    offset: usize,
    budget: Budget,
    wanted_tokens: usize,
) -> Vec<Found> {
    let reader = MatchReader {
        documents,
        pattern,
        budget,
    };
    put_definitions_first(&mut tally.counts, &reader);

    let mut skip = offset;
    let mut first = 0;
    while let Some(count) = tally.counts.get(first)
        && count.lines <= skip
    {
        skip -= count.lines;
        first += 1;
    }
    let batch_size = if budget == Budget::UNLIMITED {
        256
    } else {
        parallel::threads() * 2
    };
    let mut found = Vec::new();
    let mut size = 0;
    for batch in tally.counts[first..].chunks_mut(batch_size) {
        let mut jobs: Vec<(&Count, usize)> = batch.iter().map(|count| (count, 0)).collect();
        jobs[0].1 = std::mem::take(&mut skip);
        let results = parallel::map(&jobs, |&(count, skip)| reader.read(count, skip));
        for (count, (lines, in_file)) in batch.iter_mut().zip(results) {
            count.lines = lines;
            size += tokens::estimate(&render::matches(in_file.iter().map(|found| &found.line)));
            found.extend(in_file);
        }
        if size > wanted_tokens {
            break;
        }
    }
    found
}

/// Moves the files that define a matching name to the front, if few files of code lead the list.
fn put_definitions_first(counts: &mut [Count], reader: &MatchReader) {
    let is_leading = |count: &&Count| count.is_code && count.priority == counts[0].priority;
    let leading = counts.iter().take_while(is_leading).count();
    if !(2..=FEW_FILES).contains(&leading) {
        return;
    }
    let defines = parallel::map(&counts[..leading], |count| reader.has_definition(count));
    let mut front = 0;
    for (position, defines) in defines.into_iter().enumerate() {
        if defines {
            counts[front..=position].rotate_right(1);
            front += 1;
        }
    }
}

struct MatchReader<'a> {
    documents: &'a Documents,
    pattern: &'a Pattern,
    budget: Budget,
}

impl MatchReader<'_> {
    fn load(&self, count: &Count) -> Option<Target> {
        if let Some(named) = &count.named {
            return Some(named.clone());
        }
        self.documents
            .load(&count.path)
            .ok()
            .map(Target::of_document)
    }

    fn has_definition(&self, count: &Count) -> bool {
        self.load(count).is_some_and(|target| {
            let mut lines = lines(&target, self.pattern).into_iter();
            lines.any(|line| line.is_definition(&target.source, self.pattern))
        })
    }

    /// How many lines of a file match now, and those after the first `skip` that could fit.
    fn read(&self, count: &Count, skip: usize) -> (usize, Vec<Found>) {
        let Some(target) = self.load(count) else {
            return (0, Vec::new());
        };
        let width = if self.budget == Budget::UNLIMITED {
            usize::MAX
        } else {
            LINE_BYTES.min(self.budget.tokens() / 3)
        };
        let lines = lines(&target, self.pattern);
        // No line costs fewer than two tokens.
        let wanted = lines.iter().skip(skip).take(self.budget.tokens() / 2);
        let found = wanted
            .map(|line| line.describe(&target.source, count.priority, self.pattern, width))
            .collect();
        (lines.len(), found)
    }
}

/// HTML and notebooks are searched as a reader sees them, and then as they are written.
pub fn lines<'a>(target: &'a Target, pattern: &Pattern) -> Vec<MatchingLine<'a>> {
    let document = &target.source.document;
    let has_extract = document.extract.is_some();
    let mut lines = Vec::new();
    if has_extract {
        let shown = document.shown_span(&target.span);
        pattern.each_line(&document.shown()[shown.clone()], |line| {
            let start = shown.start + line.start;
            let text = &document.shown()[start..shown.start + line.end];
            lines.push(MatchingLine {
                origin: document.source_span(&(start..start + text.trim_end().len())),
                shown_start: Some(start),
                text,
                extracted: true,
            });
        });
    }

    let seen: Vec<Span> = lines.iter().map(|line| line.origin.clone()).collect();
    // A notebook's output is shown after its code but saved before it, so its lines do not
    // correspond. A cell that matched as shown is not searched again.
    let mut seen_cells = HashSet::new();
    if document.format == Format::Notebook {
        seen_cells.extend(
            seen.iter()
                .filter_map(|span| document.section_at(span.start)),
        );
    }
    pattern.each_line(&document.text[target.span.clone()], |line| {
        let origin = target.span.start + line.start..target.span.start + line.end;
        let before = seen.partition_point(|span| span.start < origin.end);
        let is_seen = before > 0 && seen[before - 1].end > origin.start;
        let is_in_seen_cell = !seen_cells.is_empty()
            && document
                .section_at(origin.start)
                .is_some_and(|cell| seen_cells.contains(&cell));
        if is_seen || is_in_seen_cell {
            return;
        }
        lines.push(MatchingLine {
            shown_start: if has_extract {
                None
            } else {
                Some(origin.start)
            },
            text: &document.text[origin.clone()],
            origin,
            extracted: !has_extract && document.format.is_extracted(),
        });
    });
    lines.sort_by_key(|line| line.origin.start);
    lines
}

impl MatchingLine<'_> {
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    fn content(&self) -> &str {
        self.text.trim_end_matches(['\n', '\r'])
    }

    /// Where a place in the line lies in the source. Extracted text goes by its line's start.
    fn source_offset(&self, source: &Source, column: usize) -> usize {
        if self.extracted && source.document.extract.is_some() {
            self.origin.start
        } else {
            self.origin.start + column
        }
    }

    /// Whether this is a signature's line, and a match touches the name that it defines.
    fn is_definition(&self, source: &Source, pattern: &Pattern) -> bool {
        let document = &source.document;
        let matched = pattern.first_match(self.content());
        let at = self.source_offset(source, matched.start);
        let Some(index) = document.section_at(at) else {
            return false;
        };
        let section = &document.sections[index];
        let is_signature = matches!(section.kind, SectionKind::Definition(_))
            && self.origin.start < section.head.end
            && section.head.start < self.origin.end;
        if !is_signature || Role::of_section(source, index) != Role::Main {
            return false;
        }
        let name = section.title.rsplit(['.', ':']).next().unwrap_or_default();
        let mut names = self.content().match_indices(name);
        names.any(|(start, _)| start < matched.end && matched.start < start + name.len())
    }

    fn row_header(&self, source: &Source, at: usize, width: usize) -> Option<RowHeader> {
        let document = &source.document;
        self.shown_start?;
        let header = &document.table_at(at)?.header;
        Some(RowHeader {
            line: document.lines.at(header.start),
            text: clip_around(&column_names(document.shown_text(header)), 0, width),
        })
    }

    fn describe(
        &self,
        source: &Arc<Source>,
        priority: Priority,
        pattern: &Pattern,
        width: usize,
    ) -> Found {
        let document = &source.document;
        let text = self.content();
        let matched = pattern.first_match(text);
        let column = text.floor_char_boundary(matched.start);
        let at = self.source_offset(source, column);
        let line = document.lines.at(at);
        let section = document.section_at(at);
        let reference = match section {
            Some(index) => source.section_ref(index),
            None => source.span_ref(&(document.lines.start(line)..document.lines.end(line))),
        };
        Found {
            line: Match {
                reference,
                path: source.id.to_string(),
                line,
                page: document.pages_of(&(at..at)).map(|(first, _)| first),
                text: clip_around(text, column, width),
                cut: text.len() > width,
                extracted: self.extracted,
                label: source.label.clone(),
                header: self.row_header(source, at, width),
                excerpt: None,
                is_in_excerpt: false,
            },
            source: Arc::clone(source),
            priority,
            mark: self.shown_start.map(|start| start + column),
            is_title: section
                .is_some_and(|index| is_title(&document.sections[index], at, &matched)),
            is_definition: self.is_definition(source, pattern),
            is_in_test: section.is_some_and(|index| Role::of_section(source, index) == Role::Test),
        }
    }
}

/// Whether a match at the source offset `at` makes up half of a section's heading or more.
fn is_title(section: &Section, at: usize, matched: &Span) -> bool {
    let name = section.title.split('(').next().unwrap_or_default();
    section.kind == SectionKind::Heading
        && section.head.contains(&at)
        && matched.len() * 2 >= name.len()
}
