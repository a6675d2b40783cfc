//! `read` and `grep`. They return the file's own text, and keep a redacted copy as nodes.

use std::cell::LazyCell;
use std::collections::HashMap;

use sectio_engine::files::{Located, Skip};
use sectio_engine::memory::Outcome;
use sectio_engine::ops::grep::{Grep, Match};
use sectio_engine::redact::Redactor;
use sectio_engine::source::join_ref;
use sectio_engine::{Budget, Call, Code, Error, Operation, Result, Source, stored};
use sectio_parse::{LineRange, Lines};
use serde_json::{Value, json};

use super::chunks::{self, Chunk};
use super::secrets::{Secrets, redact};
use super::store::{self, LIVE, Node, Tables};
use super::{CtxTree, with_trailer, within};
use crate::compat::cap::REPLY_BYTES;
use crate::compat::params::Given;
use crate::digest::sha256;

/// Of a larger file only the chunks that were returned become nodes.
const WHOLE_FILE_BYTES: usize = 1 << 20;
/// With a path before each line, this is about what clients show whole.
const GREP_TOKENS: usize = 8000;

fn denied(path: &str) -> Error {
    Error::new(Code::Forbidden, format!("Path rejected by denylist: {path}"), "")
}

/// Reading needs no memory, so a reply says that nothing was stored instead of failing.
fn with_ids(mut trailer: Value, ids: Result<Vec<String>>) -> Value {
    match ids {
        Ok(ids) => trailer["nodeIds"] = ids.into(),
        Err(error) => trailer["warning"] = format!("no nodes were stored: {error}; {}", error.hint).into(),
    }
    trailer
}

impl CtxTree {
    /// An existing path that neither the engine's rules nor ctx-tree's refuse, under its real name.
    pub fn locate(&self, path: &str) -> Result<Located> {
        let refusal = |error: Error| if error.code == Code::Forbidden { denied(path) } else { error };
        let located = self.workspace.locate(path).map_err(refusal)?;
        let real = located.real.strip_prefix(self.workspace.root()).unwrap_or(&located.real);
        if self.config.denies(&located.path) || self.config.denies(&crate::paths::show(real)) {
            return Err(denied(path));
        } else if !located.real.exists() {
            return Err(Error::new(Code::NotFound, format!("File not found or inaccessible: {path}"), ""));
        }
        Ok(located)
    }

    fn is_stored(&self, path: &str) -> bool {
        stored::is_name(path) && !self.workspace.root().join(path).exists()
    }

    pub fn read(&self, given: &Given, _: &Call) -> Result<String> {
        let path = given.text("path").unwrap_or_default();
        if self.is_stored(path) {
            let source = self.workspace.load(path)?;
            let (text, _, trailer) = excerpt(&source.path, source.document.shown(), given)?;
            let nodes = store::read(&self.workspace, |tables| tables.of_document(&source.path));
            let ids = nodes.map(|nodes| nodes.into_iter().map(|node| node.id).collect());
            return Ok(with_trailer(text, &with_ids(trailer, ids)));
        }
        let file = self.locate(path)?;
        let (bytes, stamp) = self.workspace.read_file(&file)?;
        let source = self.workspace.parse_cached(&file.path, &bytes)?;
        let name =
            format!("{}{}", if source.document.extract.is_some() { "--raw " } else { "" }, source.path);
        let (text, shown, mut trailer) = excerpt(&name, &source.document.text, given)?;
        if !source.document.pages.is_empty() {
            trailer["extracted"] = true.into();
        }
        if let [warning, ..] = source.warnings().as_slice()
            && (source.document.encoding.lossy || !source.document.pages.is_empty())
        {
            trailer["warning"] = warning.as_str().into();
        }
        let mut metadata = json!({ "filePath": file.path, "is_file_root": true });
        if matches!(file.skip, Some(Skip::Ignored(_))) {
            metadata["gitignored"] = true.into();
        }
        let top =
            Node { mtime: stamp.modified_millis(), ..self.file_node(&file.path, sha256(&bytes), metadata) };
        let ids = store::write(&self.workspace, |tables| self.keep_file(&tables, top, &source, shown));
        Ok(with_trailer(text, &with_ids(trailer, ids)))
    }

    fn file_node(&self, path: &str, version: String, metadata: Value) -> Node {
        let node = Node::new("file_chunk", format!("file://{path}"), metadata);
        Node { root: Some(self.root_key()), file: Some(path.to_owned()), version, ..node }
    }

    /// Returns the ids of the chunks that `shown` touches.
    fn keep_file(
        &self,
        tables: &Tables,
        top: Node,
        source: &Source,
        shown: LineRange,
    ) -> Outcome<Vec<String>> {
        let (top, known, outdated) = match tables.previous(&top)? {
            Some(same) if same.status == LIVE && same.version == top.version => {
                let known = tables.children(&same)?;
                (same, known, Vec::new())
            }
            previous => {
                tables.insert(&top, "", 0)?;
                previous.iter().try_for_each(|old| tables.supersede(&top, old))?;
                let outdated = previous.map(|old| tables.children(&old)).transpose()?.unwrap_or_default();
                (top, Vec::new(), outdated)
            }
        };
        let by_uri = |nodes: Vec<Node>| -> HashMap<_, _> {
            nodes.into_iter().map(|node| (node.source_uri.clone(), node)).collect()
        };
        let (known, outdated, document) = (by_uri(known), by_uri(outdated), &source.document);
        let secrets = LazyCell::new(|| Secrets::find(&document.text, &mut Redactor::default()));
        let mut ids = Vec::new();
        for Chunk { lines, symbol, fragment } in chunks::of(&source.path, document) {
            let is_shown = lines.first() <= shown.last() && shown.first() <= lines.last();
            let uri = format!("{}#{fragment}", top.source_uri);
            if let Some(node) = known.get(&uri) {
                ids.extend(is_shown.then(|| node.id.clone()));
            } else if is_shown || document.text.len() <= WHOLE_FILE_BYTES {
                let chunking = if symbol.is_some() { "treesitter" } else { "window" };
                let mut metadata =
                    json!({ "filePath": source.path, "chunking": chunking, "symbolName": symbol });
                if let Some(gitignored) = top.metadata.get("gitignored") {
                    metadata["gitignored"] = gitignored.clone();
                }
                let node = Node {
                    parent_id: Some(top.id.clone()),
                    source_uri: uri,
                    mtime: top.mtime,
                    lines: Some(lines),
                    ..self.file_node(&source.path, top.version.clone(), metadata)
                };
                // Equal times keep a file's chunks in order when they are ranked by age.
                let node = Node { created_at: top.created_at, updated_at: top.updated_at, ..node };
                let content = secrets.masked(document.lines.span(lines));
                tables.insert(&node, without_line_end(&content), self.config.max_bytes)?;
                outdated
                    .get(&node.source_uri)
                    .into_iter()
                    .try_for_each(|old| tables.supersede(&node, old))?;
                ids.extend(is_shown.then_some(node.id));
            }
        }
        Ok(ids)
    }

    pub fn grep(&self, given: &Given, call: &Call) -> Result<String> {
        let typed = given.text("path").filter(|path| !path.is_empty()).unwrap_or(".");
        let located = (!self.is_stored(typed)).then(|| self.locate(typed)).transpose()?;
        let grep = Grep {
            pattern: given.text("pattern").unwrap_or_default().to_owned(),
            path: Some(
                located.as_ref().map_or(typed.to_owned(), |it| it.real.to_string_lossy().into_owned()),
            ),
            ignore_case: given.is_on("case_insensitive"),
            glob: given
                .text("file_glob")
                .filter(|glob| !glob.is_empty())
                .map(str::to_owned)
                .into_iter()
                .collect(),
            ..Grep::default()
        };
        let uri = format!("tool:Grep#{}", &sha256(format!("{grep:?}"))[..8]);
        let metadata = json!({ "tool": "Grep", "pattern": redact(&grep.pattern), "path": typed });
        let reply = grep.run(&self.workspace, &Call { budget: Budget::new(GREP_TOKENS)?, ..call.clone() });
        // The engine's hints name flags that this tool lacks.
        let reply = reply.map_err(|error| Error { hint: String::new(), ..error })?;
        let (mut matches, mut left) = (reply.data.matches, reply.data.total);
        left = left.saturating_sub(matches.len());
        matches.retain(|found| !self.config.denies(&found.path));

        // As ripgrep does, paths start with the folder as it was typed.
        let folder = located.as_ref().filter(|located| located.real.is_dir());
        let line = |found: &Match| {
            let below = |folder: &Located| {
                found.path.strip_prefix(&folder.path).unwrap_or(&found.path).trim_start_matches('/')
            };
            let path = folder.map(|folder| format!("{}/{}:", typed.trim_end_matches('/'), below(folder)));
            format!("{}{}:{}", path.unwrap_or_default(), found.line, found.text)
        };
        let mut bytes = 0;
        let fitting = matches.iter().take_while(|found| {
            bytes += line(found).len() + 1;
            bytes <= REPLY_BYTES
        });
        let fitting = fitting.count();
        left += matches.drain(fitting..).count();
        let lines = |matches: &[Match]| matches.iter().map(line).collect::<Vec<_>>().join("\n");
        let text = lines(&matches);

        let mut trailer = json!({ "nodeIds": [] });
        if left > 0 || matches.iter().any(|found| found.cut) {
            trailer["truncated"] = true.into();
            trailer["hint"] = match left {
                0 => "long lines are cut at …; ctx_tree_read has them whole".into(),
                _ => format!("{left} more matches; narrow the pattern, path or file_glob").into(),
            };
        }
        if matches.iter().any(|found| found.extracted) {
            trailer["extracted"] = true.into();
        }
        if !reply.warnings.is_empty() {
            trailer["warning"] = reply.warnings.join("; ").into();
        }
        if text.is_empty() && left == 0 && reply.warnings.is_empty() {
            return Ok(text);
        } else if located.is_none() || text.is_empty() {
            return Ok(with_trailer(&text, &trailer));
        }
        let top = Node {
            root: Some(self.root_key()),
            truncated: left > 0,
            ..Node::new("tool_output", uri, metadata)
        };
        let child = |matches: &[Match]| {
            let (path, first, last) = (&matches[0].path, matches[0].line, matches[matches.len() - 1].line);
            let version = sha256(self.workspace.read_file(&self.workspace.locate(path)?)?.0);
            let node = self.file_node(path, version, json!({ "filePath": path }));
            let node = Node { parent_id: Some(top.id.clone()), lines: LineRange::new(first, last), ..node };
            Ok((node, redact(&lines(matches))))
        };
        let children: Result<Vec<_>> = matches.chunk_by(|a, b| a.path == b.path).map(child).collect();
        let ids = children.and_then(|children| {
            store::write(&self.workspace, |tables| self.keep_grep(&tables, &top, &children))
        });
        Ok(with_trailer(&text, &with_ids(trailer, ids)))
    }

    /// Returns the id of the whole output, which leads to those of its files.
    fn keep_grep(&self, tables: &Tables, top: &Node, children: &[(Node, String)]) -> Outcome<Vec<String>> {
        let content = children.iter().map(|(_, lines)| lines.as_str()).collect::<Vec<_>>().join("\n");
        let previous = tables.previous(top)?;
        if let Some(old) =
            previous.as_ref().filter(|old| old.status == LIVE && old.content_hash == sha256(&content))
            && tables
                .children(old)?
                .iter()
                .map(|node| &node.version)
                .eq(children.iter().map(|(node, _)| &node.version))
        {
            return Ok(vec![old.id.clone()]);
        }
        tables.insert(top, &content, self.config.max_bytes)?;
        previous.iter().try_for_each(|old| tables.supersede(top, old))?;
        children.iter().try_for_each(|(node, lines)| tables.insert(node, lines, self.config.max_bytes))?;
        Ok(vec![top.id.clone()])
    }
}

fn without_line_end(text: &str) -> &str {
    let text = text.strip_suffix('\n').unwrap_or(text);
    text.strip_suffix('\r').unwrap_or(text)
}

/// The lines of `text` that were asked for as far as they fit, which lines those are, and what to say about them.
/// `name` is what `sectio read` takes for the same text.
fn excerpt<'a>(name: &str, text: &'a str, given: &Given) -> Result<(&'a str, LineRange, Value)> {
    let all = Lines::new(text);
    let from_one = |line: &Value| usize::try_from(line.as_u64()?).ok()?.checked_add(1);
    let (first, last) = match given.list("lines") {
        None => (Some(1), Some(usize::MAX)),
        Some([start, end]) => (from_one(start), from_one(end)),
        Some(_) => (None, None),
    };
    let lines = first.zip(last).and_then(|(first, last)| LineRange::new(first, last.min(all.count())));
    let lines = lines.ok_or_else(|| {
        let hint = format!("its lines are 0 to {}", all.count() - 1);
        Error::invalid("`lines` is not [start, end] within the file", hint)
    })?;
    let span = all.span(lines);
    let wanted = without_line_end(&text[span.clone()]);
    let kept = within(wanted, given.count("budget_tokens").unwrap_or(0).max(1), REPLY_BYTES);
    let (end, mut trailer) = (span.start + kept.len(), json!({ "nodeIds": [] }));
    let shown = all.range(&(span.start..end));
    if kept.len() == wanted.len() {
        return Ok((kept, shown, trailer));
    }
    let (next, last) = (shown.last(), lines.last() - 1);
    let mut hints = vec![format!("{} bytes left out", wanted.len() - kept.len())];
    if !without_line_end(&text[end..all.end(next)]).is_empty() {
        let rest = join_ref(name, &format!("@{end}"));
        hints.push(format!("line {} is cut: raise budget_tokens, or `sectio read {rest}`", next - 1));
    }
    hints.extend((next <= last).then(|| format!("go on with lines [{next},{last}]")));
    trailer["truncated"] = true.into();
    trailer["hint"] = hints.join("; ").into();
    Ok((without_line_end(kept), shown, trailer))
}
