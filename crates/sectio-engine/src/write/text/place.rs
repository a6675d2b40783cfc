//! Where each mode puts its text, or why it has no safe meaning there.

use sectio_parse::{Document, Format, Section, SectionKind, Span};

use super::lines::{filled, first_mark, is_blank, line_start, past_line_end, starts_line};
use super::sibling::{Sibling, Side};
use super::splice::{Spacing, Splice};
use super::{definitions, frame, functions, heading, indent, members};
use crate::base::text::counted;
use crate::base::{Code, Error, Result};
use crate::documents::{Picked, Target};
use crate::write::{Findings, Mode};

const INDENTED: &str = "indented to fit";

/// A mode applied to a target. It serves every mode that inserts, overwrites or deletes.
pub struct Placement<'a> {
    pub target: &'a Target,
    /// The document's text at the same offsets, with no line ending in CR alone.
    pub text: &'a str,
    pub mode: Mode,
}

impl Placement<'_> {
    pub fn splice(&self, new: &str, findings: &mut Findings) -> Result<Splice> {
        let is_partial =
            self.target.section.is_some() || self.mode.inserts() || self.mode == Mode::Delete;
        if is_partial && self.format() == Format::Notebook {
            return Err(self.refuse(
                "a notebook's cells are JSON",
                "replace_text on its raw text",
            ));
        }
        let Some(index) = self.target.section else {
            if self.target.picked == Picked::Document {
                return self.in_document(new);
            }
            let old = &self.text[self.target.span.clone()];
            let was_indented = indent::opening(old).is_some_and(|margin| !margin.is_empty());
            if self.mode.overwrites()
                && indent::is_significant(self.format())
                && was_indented
                && indent::is_at_margin(new)
            {
                findings
                    .warn("the new lines are at the margin, and those they replace were indented");
            }
            return Ok(self.in_span(self.target.span.clone(), new, Spacing::AsGiven));
        };
        let mut splice = self.in_section(index, new, findings)?;
        let kept = definitions::keep(self.document(), self.text, &mut splice);
        if kept > 0 {
            let kept = counted(kept, "link definition");
            findings.remark(format!("kept {kept} still in use"));
        }
        Ok(splice)
    }

    fn document(&self) -> &Document {
        &self.target.source.document
    }

    fn format(&self) -> Format {
        self.document().format
    }

    fn spacing(&self) -> Spacing {
        Spacing::of(self.format())
    }

    fn refuse(&self, cause: &str, instead: &str) -> Error {
        let reference = self.target.reference();
        let message = format!("{} cannot be used on {reference}: {cause}", self.mode);
        Error::new(Code::Unsupported, message, format!("use {instead}"))
    }

    /// Edits text that has no heading or subsections.
    fn in_span(&self, span: Span, new: &str, spacing: Spacing) -> Splice {
        let content = match spacing {
            Spacing::BlankLine => filled(self.text, &span),
            Spacing::AsGiven => span.clone(),
        };
        match self.mode {
            Mode::Prepend | Mode::InsertBefore => {
                Splice::insert(self.text, content.start, new, spacing)
            }
            Mode::Append | Mode::AppendSubtree | Mode::InsertAfter => {
                Splice::insert(self.text, content.end, new, spacing)
            }
            _ => Splice::over(self.text, span, new),
        }
    }

    fn in_document(&self, new: &str) -> Result<Splice> {
        if self.mode.inserts_beside() {
            return Err(self.refuse("it is a whole document", "prepend or append"));
        }
        if self.mode.inserts() {
            return self.insert_into_document(new);
        }
        if self.mode == Mode::Delete {
            return Err(self.refuse(
                "it is a whole document",
                "a section's ref, replace_all to empty it, or your shell to remove a file",
            ));
        }
        let mut sections = self.document().sections.iter();
        if self.mode == Mode::ReplaceBody && sections.any(|section| !section.is_synthetic()) {
            return Err(self.refuse(
                "it is a document with sections",
                "a section's ref, or replace_all",
            ));
        }
        let opening = &self.text[..frame::opening_end(self.document(), self.text)];
        if self.mode != Mode::ReplaceAll
            && let Some(first_line) = opening.lines().next()
            && !new.starts_with(first_line)
        {
            return Err(self.refuse(
                "the text lacks its header row, front matter or first line",
                "replace_all, or start the text with that",
            ));
        }
        Ok(Splice::over(self.text, 0..self.text.len(), new))
    }

    fn insert_into_document(&self, new: &str) -> Result<Splice> {
        let text = self.text;
        let format = self.format();
        if format == Format::Html && text.to_ascii_lowercase().contains("</html>") {
            return Err(self.refuse(
                "the text would be outside the page",
                "a section's ref, or replace_text",
            ));
        }
        let has_only_blocks = format.language().is_some_and(|row| row.has_only_blocks);
        if has_only_blocks && !new.trim_start().starts_with('<') {
            return Err(self.refuse(
                "the text would be outside its blocks",
                "a section's ref, or replace_text",
            ));
        }
        let content = first_mark(text, &(0..text.len()))..text.trim_end().len();
        if format == Format::Json && members::is_bracketed(text, &content) {
            return Ok(members::insert(text, format, content, self.mode, new));
        }
        let span = if self.mode == Mode::Prepend {
            self.past_docstring(frame::top(self.document(), text, new)..text.len(), new)
        } else {
            0..frame::bottom(self.document(), text, new)
        };
        Ok(self.in_span(span, new, self.spacing()))
    }

    /// A docstring is one only while it comes first. A comment or another string may go above it.
    fn past_docstring(&self, mut span: Span, new: &str) -> Span {
        if let Some(language) = self.format().language()
            && !new.trim_start().starts_with(['#', '"', '\''])
            && let Some(length) = language.docstring_end(&self.text[span.clone()])
        {
            span.start += length;
        }
        span
    }

    fn in_section(&self, index: usize, new: &str, findings: &mut Findings) -> Result<Splice> {
        let section = &self.document().sections[index];
        // A made-up boundary may lie inside a block.
        let spacing = if section.is_synthetic() && !self.mode.inserts() {
            Spacing::AsGiven
        } else {
            self.spacing()
        };
        let sibling = Sibling::new(self.document(), self.text, index);
        match self.mode {
            Mode::InsertBefore => Ok(sibling.insert(Side::Before, new, spacing)),
            Mode::InsertAfter => Ok(sibling.insert(Side::After, new, spacing)),
            Mode::Delete => Ok(sibling.remove(spacing)),
            Mode::ReplaceAll if is_blank(new) => Ok(sibling.remove(spacing)),
            Mode::ReplaceAll => {
                let mut new = self.indented(new, &section.span, findings);
                if section.kind == SectionKind::Key {
                    new = members::with_comma_of(self.text, section, &new);
                }
                Ok(Splice::within(
                    self.text,
                    section.span.clone(),
                    &new,
                    spacing,
                ))
            }
            _ => self.in_body(index, new, spacing, findings),
        }
    }

    /// Serves the modes that keep a section's heading or signature.
    fn in_body(
        &self,
        index: usize,
        new: &str,
        spacing: Spacing,
        findings: &mut Findings,
    ) -> Result<Splice> {
        let text = self.text;
        let mode = self.mode;
        let section = &self.document().sections[index];
        let is_key = section.kind == SectionKind::Key;
        let body = self.body(section)?;
        let starts_on_own_line = starts_line(text, body.start);

        // Text that repeats the head at another indentation is fitted by aligning the two heads.
        let aligned = self.aligned_with_head(section, new);
        let fitted = aligned
            .as_deref()
            .and_then(|aligned| heading::strip(text, self.document(), section, &body, aligned));
        if fitted.is_some_and(|fitted| starts_on_own_line || fitted.trim_end().contains('\n')) {
            findings.remark(INDENTED);
        }
        let mut new = fitted
            .or_else(|| heading::strip(text, self.document(), section, &body, new))
            .unwrap_or(new);
        if is_key && mode.overwrites() && !starts_on_own_line {
            new = members::value(text, section, new);
        }
        self.check_is_body_text(section, &body, new)?;

        let region = match mode {
            Mode::Append | Mode::ReplaceBody => self.own_body(index, &body)?,
            Mode::AppendSubtree if self.format() == Format::Toml => {
                self.above_tables(index, &body, new)
            }
            _ => body.clone(),
        };
        if is_key && mode.inserts() {
            if members::is_bracketed(text, &body) {
                return Ok(members::insert(text, self.format(), body, mode, new));
            }
            let follows_children = mode == Mode::AppendSubtree && section.subtree_end > index + 1;
            if !starts_on_own_line && !follows_children {
                return Err(self.refuse(
                    "its value starts on the key's line",
                    "replace_subtree, or insert_after to add a key beside it",
                ));
            }
        }

        let new = match fitted {
            Some(_) => new.to_owned(),
            None => self.indented(new, &body, findings),
        };
        if mode == Mode::Prepend {
            let own = self.past_docstring(self.before_children(index, &body), &new);
            Ok(self.in_span(own, &new, spacing))
        } else if mode.inserts() && self.adds_method(section, &new) {
            Ok(self.append_method(index, &region, &new))
        } else if mode.inserts() {
            Ok(Splice::insert(
                text,
                filled(text, &region).end,
                &new,
                spacing,
            ))
        } else {
            Ok(Splice::within(text, region, &new, spacing))
        }
    }

    fn adds_method(&self, section: &Section, new: &str) -> bool {
        matches!(section.kind, SectionKind::Definition(_))
            && !functions::is_function(self.document(), section)
            && functions::opening_function(self.format(), new).is_some()
    }

    /// Adds a method at the end of `region`, set off by blank lines as the other members are.
    fn append_method(&self, index: usize, region: &Span, new: &str) -> Splice {
        let content = filled(self.text, region);
        for child in self.document().children(Some(index)) {
            let span = filled(self.text, &self.document().sections[child].span);
            let sibling = || Sibling::new(self.document(), self.text, child);
            if span.end == content.end {
                return sibling().insert(Side::After, new, Spacing::AsGiven);
            }
            if content.is_empty() {
                return sibling().insert(Side::Before, new, Spacing::AsGiven);
            }
        }
        let needs_gap = !content.is_empty() && !new.starts_with('\n');
        let gap = if needs_gap { "\n" } else { "" };
        Splice::insert(
            self.text,
            content.end,
            &format!("{gap}{new}"),
            Spacing::AsGiven,
        )
    }

    /// Refuses text that was plainly written to stand beside the section or in its place.
    fn check_is_body_text(&self, section: &Section, body: &Span, new: &str) -> Result<()> {
        if self.mode.overwrites() && heading::redefines(self.text, section, body, new) {
            return Err(self.refuse(
                "the text has a signature of its own",
                "replace_all, or give the body alone",
            ));
        }
        if self.mode.overwrites() && heading::displaces(self.document(), section, new) {
            return Err(self.refuse(
                "the text opens with a heading that would end the section",
                "replace_all",
            ));
        }
        let own_margin = indent::opening(&self.text[section.span.clone()]).unwrap_or_default();
        let is_nested = indent::opening(new).is_some_and(|margin| margin.len() > own_margin.len());
        if self.mode.inserts()
            && !is_nested
            && functions::is_function(self.document(), section)
            && let Some(name) = functions::opening_function(self.format(), new)
        {
            return Err(self.refuse(
                &format!("`{name}` would be inside it"),
                "insert_after or insert_before, or indent the text to nest it",
            ));
        }
        Ok(())
    }

    fn body(&self, section: &Section) -> Result<Span> {
        let Some(mut body) = section.body.clone() else {
            return Err(self.refuse(
                "it has no body apart from its heading or signature",
                "replace_all, insert_after or replace_text",
            ));
        };
        if section.kind == SectionKind::Heading {
            body.start = past_line_end(self.text, body.start).min(body.end);
        }
        Ok(body)
    }

    fn before_children(&self, index: usize, body: &Span) -> Span {
        let end = match self.document().children(Some(index)).next() {
            Some(first) => self.document().sections[first].span.start,
            None => body.end,
        };
        // The opening of a container, such as `<Tab>`, goes with the subsections in it.
        let mut containers = self.document().containers.iter();
        let opening = containers.find(|container| (body.start..end).contains(&container.start));
        let end = opening.map_or(end, |container| line_start(self.text, container.start));
        body.start..end.clamp(body.start, body.end)
    }

    /// In TOML, a key below a subtable's header would belong to that subtable.
    fn above_tables(&self, index: usize, body: &Span, new: &str) -> Span {
        let opens_table = |text: &str| {
            let mut lines = text.lines().map(str::trim);
            let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
            first.is_some_and(|line| line.starts_with('['))
        };
        if opens_table(new) {
            return body.clone();
        }
        for child in self.document().children(Some(index)) {
            let span = &self.document().sections[child].span;
            if opens_table(&self.text[span.clone()]) {
                return body.start..span.start.clamp(body.start, body.end);
            }
        }
        body.clone()
    }

    /// The section's own text, if all of it comes before its subsections.
    fn own_body(&self, index: usize, body: &Span) -> Result<Span> {
        let section = &self.document().sections[index];
        let instead = if self.mode.inserts() {
            "prepend or append_subtree"
        } else {
            "replace_subtree or replace_text"
        };
        if section.kind == SectionKind::Key && section.subtree_end > index + 1 {
            return Err(self.refuse("its value is made of keys, which are subsections", instead));
        }
        let own = self.before_children(index, body);
        let has_later_text = |span: &Span| {
            let later = span.start.max(own.end)..span.end.min(body.end);
            self.text.get(later).is_some_and(|text| !is_blank(text))
        };
        // In prose, such text is what closes a container around some subsections.
        let is_heading = section.kind == SectionKind::Heading;
        if !is_heading && self.document().own_spans(index).iter().any(has_later_text) {
            return Err(self.refuse("its own text is scattered among its subsections", instead));
        }
        Ok(own)
    }

    /// Where indentation is syntax, text at the margin would fall out of the section. So it gets
    /// the indentation of the text at `place`.
    fn indented(&self, new: &str, place: &Span, findings: &mut Findings) -> String {
        let replaces_inside_line = !self.mode.inserts() && !starts_line(self.text, place.start);
        let first = first_mark(self.text, place);
        if indent::is_significant(self.format())
            && indent::is_at_margin(new)
            && !replaces_inside_line
            && first < place.end
            && let Some(moved) = self.moved_to_column(first, new)
        {
            findings.remark(INDENTED);
            return moved;
        }
        new.to_owned()
    }

    /// The text as it would stand in the section's place, in case it repeats the signature or key.
    fn aligned_with_head(&self, section: &Section, new: &str) -> Option<String> {
        let applies = match self.format() {
            // An indented key of the same name may be a child.
            Format::Yaml | Format::Json => indent::is_at_margin(new),
            format => indent::is_significant(format),
        };
        if !applies {
            return None;
        }
        let moved = self.moved_to_column(first_mark(self.text, &section.span), new)?;
        if starts_line(self.text, section.span.start) {
            Some(moved)
        } else {
            Some(moved.trim_start().to_owned())
        }
    }

    /// `new` indented to the column of `offset`. `None` if it is there already, or cannot be.
    fn moved_to_column(&self, offset: usize, new: &str) -> Option<String> {
        let margin = indent::up_to(self.text, offset)?;
        if indent::opening(new)? == margin {
            return None;
        }
        Some(indent::to(&margin, new, self.format()))
    }
}
