//! Settles the text of a definition: all of it, its signature, and the lines of its body.

use tree_sitter::Node;

use super::path::{descendants, first, text_of};
use super::syntax::Unit;
use crate::Span;

const BLANKS: [char; 3] = [' ', '\t', '\r'];
const BRACKETS: [(&str, &str); 4] = [("{", "}"), ("(", ")"), ("[", "]"), ("do", "end")];

pub(super) struct Extent {
    pub span: Span,
    pub head: Span,
    pub body: Option<Span>,
}

/// A comment or an attribute, without the line end after it.
struct Remark {
    span: Span,
    is_attribute: bool,
}

/// Grammars hang comments on whichever node is open, so they are collected first and then joined to
/// definitions by their place in the text.
pub(super) struct Extents<'t> {
    unit: &'t Unit<'t>,
    text: &'t str,
    remarks: Vec<Remark>,
}

pub(super) fn is_comment(node: Node) -> bool {
    let kind = node.kind();
    kind.ends_with("comment") || kind == "marginalia"
}

impl<'t> Extents<'t> {
    pub fn new(unit: &'t Unit) -> Self {
        Self { unit, text: unit.text, remarks: Vec::new() }
    }

    /// Keeps a node if it is a comment or an attribute, and tells whether it was.
    pub fn note(&mut self, node: Node) -> bool {
        let is_attribute = self.is_attribute(node);
        let written = text_of(node, self.text).trim_end();
        let noted = is_attribute || is_comment(node);
        // These speak of the file, not of what comes next.
        if noted && !written.is_empty() && !["#!", "//!"].iter().any(|mark| written.starts_with(mark)) {
            let span = node.start_byte()..node.start_byte() + written.len();
            self.remarks.push(Remark { span, is_attribute });
        }
        noted
    }

    fn is_attribute(&self, node: Node) -> bool {
        let mut attributes = self.unit.language.attributes.iter();
        attributes.any(|&(kind, path)| kind == node.kind() && first(node, path, self.text).is_some())
    }

    /// The end of a node's last token. Comments after that are noted.
    pub fn end_of_code(&mut self, mut node: Node) -> usize {
        let mut cursor = node.walk();
        // A closing brace is the common case, and needs no search.
        while !text_of(node, self.text).ends_with("\n}") {
            let children: Vec<_> = node.children(&mut cursor).collect();
            let is_code = |child: &&Node| !child.byte_range().is_empty() && !is_comment(**child);
            let Some(&last) = children.iter().rfind(is_code) else { break };
            let after = children.iter().filter(|child| child.start_byte() >= last.end_byte());
            let noted = after.filter(|&&child| self.note(child)).count();
            // Tokens that the grammar hides may follow the last child.
            let rest = self.text.get(last.end_byte()..node.end_byte()).unwrap_or_default();
            if noted == 0 && !rest.trim().is_empty() {
                break;
            }
            node = last;
        }
        let end = self.text.floor_char_boundary(node.end_byte());
        self.text[..end].trim_end().len()
    }

    /// Call this between the last `note` and the first `of`.
    pub fn sort(&mut self) {
        self.remarks.sort_by_key(|remark| remark.span.start);
        self.remarks.dedup_by_key(|remark| remark.span.start);
    }

    pub fn of(&self, node: Node, end_of_code: usize, body: Option<Node>, name: &str) -> Extent {
        let start = self.text.floor_char_boundary(node.start_byte());
        let end_of_code = end_of_code.max(start);
        let mut end = self.with_rest_of_line(end_of_code);
        if self.unit.language.mask.is_some() {
            end = self.with_macros_naming(end, name);
        }
        let brackets = body.and_then(brackets);
        if brackets.is_none() {
            end = self.with_indented_comments(start, end);
        }
        let lines = match &brackets {
            Some(inside) => self.lines_within(inside),
            None => body.and_then(|body| self.lines_of(body, end)),
        };
        let is_remark = |node: Node| is_comment(node) || self.is_attribute(node);
        let mut tokens = descendants(node, |node| !is_remark(node));
        let signature = tokens.find(|&node| node.child_count() == 0 && !is_remark(node));
        let head_start = signature.map_or(start, |token| self.text.floor_char_boundary(token.start_byte()));
        let head_start = head_start.min(end_of_code);
        let head_end = lines.as_ref().map_or_else(
            || {
                let from = brackets.map_or(head_start, |inside| inside.start).clamp(head_start, end_of_code);
                let line = self.text.get(from..end_of_code).and_then(|rest| rest.find('\n'));
                line.map_or(end_of_code, |length| from + length)
            },
            |lines| lines.start,
        );
        let head = head_start..self.text[..head_end].trim_end().len().max(head_start);
        Extent { span: self.with_remarks_above(start)..end, head, body: lines }
    }

    fn remarks_before(&self, offset: usize) -> impl Iterator<Item = &Remark> {
        self.remarks[..self.remarks.partition_point(|remark| remark.span.start < offset)].iter().rev()
    }

    fn remarks_from(&self, offset: usize) -> impl Iterator<Item = &Remark> {
        self.remarks[self.remarks.partition_point(|remark| remark.span.start < offset)..].iter()
    }

    /// The number of line ends in a stretch of nothing but white space.
    fn gap(&self, span: Span) -> Option<usize> {
        let between = self.text.get(span)?;
        between.trim_start().is_empty().then(|| between.matches('\n').count())
    }

    /// The start of the line, if only its indentation comes before `offset`.
    fn line_start(&self, offset: usize) -> Option<usize> {
        let before = self.text.get(..offset)?.trim_end_matches(BLANKS);
        (before.is_empty() || before.ends_with('\n')).then_some(before.len())
    }

    /// The start of the next line, if only blanks are in the way.
    fn next_line(&self, offset: usize) -> Option<usize> {
        let rest = self.text.get(offset..)?.trim_start_matches(BLANKS);
        rest.strip_prefix('\n').or(rest.is_empty().then_some(rest)).map(|rest| self.text.len() - rest.len())
    }

    /// Takes in attributes, and comments that no blank line sets apart.
    fn with_remarks_above(&self, mut start: usize) -> usize {
        let mut reached = start;
        for remark in self.remarks_before(start) {
            match self.gap(remark.span.end..reached) {
                Some(line_ends) if line_ends <= 1 || remark.is_attribute => reached = remark.span.start,
                _ => break,
            }
            // A comment after other code is about that code.
            if remark.is_attribute || self.line_start(reached).is_some() {
                start = reached;
            }
        }
        start
    }

    /// Takes in a closing `;` or `,` and a comment on the same line.
    fn with_rest_of_line(&self, end: usize) -> usize {
        let rest = self.text[end..].trim_start_matches(BLANKS).strip_prefix([';', ',']);
        let end = rest.map_or(end, |rest| self.text.len() - rest.len());
        let comment = self.remarks_from(end).next().filter(|remark| {
            !remark.is_attribute
                && self.gap(end..remark.span.start) == Some(0)
                && self.next_line(remark.span.end).is_some()
        });
        comment.map_or(end, |comment| comment.span.end)
    }

    /// Takes in the comments that end a block set off by indentation.
    fn with_indented_comments(&self, start: usize, mut end: usize) -> usize {
        let indent = |offset: usize| self.line_start(offset).map(|line| offset - line);
        let Some(own) = indent(start) else { return end };
        for remark in self.remarks_from(end) {
            if remark.is_attribute
                || self.gap(end..remark.span.start).is_none()
                || indent(remark.span.start) <= Some(own)
            {
                break;
            }
            end = remark.span.end;
        }
        end
    }

    /// Takes in lines such as `EXPORT_SYMBOL(name);` right below a definition.
    fn with_macros_naming(&self, mut end: usize, name: &str) -> usize {
        while let Some(start) = self.next_line(end) {
            let line = self.text[start..].lines().next().unwrap_or_default().trim_end();
            let Some((callee, arguments)) = line.strip_suffix(");").and_then(|call| call.split_once('('))
            else {
                break;
            };
            let is_word = callee.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            if !is_word || !arguments.split(',').any(|argument| argument.trim() == name) {
                break;
            }
            end = start + line.len();
        }
        end
    }

    /// The lines between two brackets, if no code of the body shares a line with either.
    fn lines_within(&self, inside: &Span) -> Option<Span> {
        let end = self.line_start(inside.end)?;
        let opening = self.text.get(inside.start..end)?.split_inclusive('\n').next()?;
        let rest = opening.trim();
        let is_comment = rest.starts_with("//")
            || rest.starts_with("# ")
            || rest.starts_with("/*") && rest.find("*/") == Some(rest.len() - 2);
        (rest.is_empty() || is_comment).then_some(inside.start + opening.len()..end)
    }

    /// The lines of a body without brackets and the comments around it, if it has them to itself.
    fn lines_of(&self, body: Node, limit: usize) -> Option<Span> {
        let mut start = self.line_start(body.start_byte())?;
        for remark in self.remarks_before(start) {
            match self.gap(remark.span.end..start).and(self.line_start(remark.span.start)) {
                Some(line) => start = line,
                None => break,
            }
        }
        let mut end = self.text.get(..body.end_byte().min(limit))?.trim_end().len();
        for remark in self.remarks_from(end).take_while(|remark| remark.span.end <= limit) {
            if self.gap(end..remark.span.start).is_none() {
                break;
            }
            end = remark.span.end;
        }
        Some(start..self.next_line(end)?).filter(|lines| !lines.is_empty())
    }
}

/// What lies between the bracket that ends a node and the one that opens it.
fn brackets(node: Node) -> Option<Span> {
    let mut cursor = node.walk();
    let close = node.children(&mut cursor).filter(|child| child.kind() != ";" && !child.is_extra()).last()?;
    let (open, _) = BRACKETS.iter().find(|(_, kind)| *kind == close.kind() && !close.is_missing())?;
    let open = node.children(&mut cursor).find(|child| child.kind() == *open)?;
    Some(open.end_byte()..close.start_byte())
}
