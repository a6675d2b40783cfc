//! Finds what a name alone means: `Pool.acquire`, `acquire`, a module path or a heading.
//!
//! A file of that name wins. Then come definitions in code, modules, headings, one-line
//! declarations and keys, and the first of those kinds that has the name decides. The index says
//! where to look, and the text comes from the live file.

use std::sync::Arc;

use sectio_parse::slug;
use serde::Serialize;

use super::declarations;
use crate::base::text::clip_around;
use crate::base::{Call, Code, Error, Kind, Origin, Result, paths};
use crate::documents::refs::{MAX_CANDIDATES, name_steps, suffix};
use crate::documents::source::join_ref;
use crate::documents::{Documents, Target};
use crate::index::words::split;
use crate::index::{Field, Index, IndexRecord, Passage, RefreshedIndex, Role, Snapshot};
use crate::ops::hits::HitPlace;
use crate::rank::{self, Filter, Ranked, Within};
use crate::workspace::Workspace;

/// Up to this many things of one name are all shown.
const MOST_SHOWN: usize = 3;
/// Headings and declarations are looked for among this many of the best-matching passages.
const PASSAGES_RANKED: usize = 64;
/// A longer declaration, such as a class in a stub file, is only listed beside its definition.
const SHORT_DECLARATION_TOKENS: usize = 100;
const SUGGESTIONS: usize = 4;
/// Longer text is no name, and is not worth bringing the index up to date for.
const LONGEST_NAME_BYTES: usize = 300;
/// Steps that say where a path starts, and name no module.
const PATH_ROOTS: [&str; 4] = ["crate", "self", "super", "this"];

/// What some refs lead to.
#[derive(Default)]
pub struct Lookup {
    pub targets: Vec<Target>,
    pub namesakes: Vec<Namesakes>,
    pub warnings: Vec<String>,
}

/// Things that have a name which was asked for, and are not shown.
#[derive(Debug, Serialize)]
pub struct Namesakes {
    pub name: String,
    /// The first of them, source before tests.
    pub refs: Vec<String>,
    pub count: usize,
}

impl Lookup {
    pub fn extend(&mut self, other: Self) {
        self.targets.extend(other.targets);
        self.namesakes.extend(other.namesakes);
        self.warnings.extend(other.warnings);
    }
}

pub fn look_up(workspace: &Arc<Workspace>, reference: &str, call: &Call) -> Result<Lookup> {
    let documents = workspace.documents();
    // A row of a list, taken without the path above it, is a name.
    let mut reference = reference;
    if !documents.files().exists(reference) {
        reference = reference.strip_prefix('#').unwrap_or(reference);
    }
    // To look for a file by its name takes a walk, unless the index is at hand and rules it out.
    if workspace.index().is_built() && is_dotted_name(documents, reference) {
        let index = workspace.index_over(&[])?;
        let fresh = index.refresh(call)?;
        if fresh.pending == 0 && !starts_with_file_name(&fresh.snapshot, reference) {
            let everywhere = Filter::new(documents, &[], &[], None)?;
            return look_up_name(&index, &fresh, everywhere, reference, None, call);
        }
    }
    match documents.resolve_text(reference) {
        Ok(target) => Ok(Lookup {
            targets: vec![target],
            ..Lookup::default()
        }),
        Err(path_error) => look_up_after(path_error, workspace, reference, call),
    }
}

/// Takes for a name a ref that gave `path_error` as a path.
fn look_up_after(
    path_error: Error,
    workspace: &Arc<Workspace>,
    mut reference: &str,
    call: &Call,
) -> Result<Lookup> {
    let documents = workspace.documents();
    let mut within = Vec::new();
    if let Some((folder, name)) = name_in_mount(documents, reference) {
        within.push(folder);
        reference = name;
    } else if !may_be_name(documents, reference, &path_error) {
        return Err(path_error);
    }
    let filter = Filter::new(documents, &within, &[], None)?;
    let index = workspace.index_over(filter.paths())?;
    let fresh = index.refresh(call)?;
    look_up_name(&index, &fresh, filter, reference, Some(path_error), call)
}

/// The one definition or heading that has a name which gave `path_error` as a path. Several are an
/// error that lists them.
pub fn only_one(
    path_error: Error,
    workspace: &Arc<Workspace>,
    name: &str,
    call: &Call,
) -> Result<Target> {
    let name = name.strip_prefix('#').unwrap_or(name);
    let Ok(mut found) = look_up_after(path_error.clone(), workspace, name, call) else {
        return Err(path_error);
    };
    let mut refs: Vec<String> = found.targets.iter().map(Target::reference).collect();
    if refs.len() == 1 {
        return Ok(found.targets.remove(0));
    }
    refs.extend(found.namesakes.into_iter().flat_map(|others| others.refs));
    refs.truncate(MAX_CANDIDATES);
    Err(Error::new(
        Code::Ambiguous,
        format!("several things are named {name}"),
        format!("pick one, such as: {}", refs.join(", ")),
    ))
}

/// Whether a ref is only identifiers and dots, and is neither a path from the root nor forbidden
/// as one.
fn is_dotted_name(documents: &Documents, reference: &str) -> bool {
    let is_identifier = |step: &str| {
        step.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
            && step
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    reference.len() <= LONGEST_NAME_BYTES
        && reference.replace("::", ".").split('.').all(is_identifier)
        && !Origin::of_ref(reference).is_stored()
        && documents.split_file_ref(reference).is_none()
        && documents.files().locate(reference).is_ok()
}

/// Whether some file has the name `a.py` that a ref such as `a.py` or `a.py::test` starts with.
fn starts_with_file_name(snapshot: &Snapshot, reference: &str) -> bool {
    let name = reference.split(':').next().unwrap_or(reference);
    let has_name = |record: &IndexRecord| {
        let folder = record.path.strip_suffix(name);
        folder.is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    };
    snapshot.records().iter().any(has_name)
}

/// Looks for a name in the documents that `filter` admits. `path_error` is what came of
/// reading it as a path, if that was tried.
fn look_up_name(
    index: &Arc<Index>,
    fresh: &RefreshedIndex,
    filter: Filter,
    reference: &str,
    path_error: Option<Error>,
    call: &Call,
) -> Result<Lookup> {
    let documents = index.documents();
    let snapshot = &fresh.snapshot;
    let steps = name_steps(reference);
    let named = named(documents, snapshot, &filter, &steps)?;
    let (definitions, keys): (Vec<_>, Vec<_>) = named
        .iter()
        .cloned()
        .partition(|found| found.kind == Kind::Code);

    let mut found = best_qualified(definitions, &steps);
    if found.is_empty() {
        found = modules(snapshot, &filter, &steps);
    }
    let mut titles = Vec::new();
    if found.is_empty() {
        titles = similar_titles(index, filter.clone(), reference, call)?;
        found = headings(documents, &titles, reference);
    }
    if found.is_empty() {
        found = best_qualified(declared(index, filter, &steps, call)?, &steps);
    }
    if found.is_empty() {
        found = best_qualified(keys, &steps);
    }
    if found.is_empty() {
        let mut error = match path_error {
            Some(error) if error.code != Code::NotFound => error,
            _ if !has_known_extension(snapshot, reference) => unknown(reference, named, &titles),
            Some(error) => error,
            None => documents.no_such_path(reference),
        };
        if fresh.pending > 0 {
            error.hint = format!(
                "the index is not complete yet, so try again; {}",
                error.hint
            );
        }
        return Err(error);
    }
    let mut lookup = choose(documents, reference, found)?;
    lookup.warnings = fresh.warnings.clone();
    Ok(lookup)
}

/// The two halves of `@dep/requests#Session.send`, which asks for a name anywhere in a mounted
/// folder.
fn name_in_mount<'a>(documents: &Documents, reference: &'a str) -> Option<(String, &'a str)> {
    let (path, suffix) = documents.split_file_ref(reference)?;
    let name = suffix.strip_prefix('#')?;
    let root = documents.files();
    if !root.is_mounted(path) {
        return None;
    }
    let folder = root.locate(path).ok()?;
    if !folder.real.is_dir() {
        return None;
    }
    Some((root.real_name(&folder), name))
}

/// Whether a ref that could not be read as a path is worth looking for as a name.
fn may_be_name(documents: &Documents, reference: &str, error: &Error) -> bool {
    if Origin::of_ref(reference).is_stored()
        || reference.len() > LONGEST_NAME_BYTES
        || !reference.contains(char::is_alphanumeric)
        || (reference.contains('/') && !reference.contains(' '))
    {
        return false;
    }
    match documents.split_file_ref(reference) {
        // A folder has no text to read, so it gives way.
        Some((name, _)) => {
            let located = documents.files().locate(name);
            located.is_ok_and(|located| located.real.is_dir())
        }
        None => error.code == Code::NotFound,
    }
}

/// A section or a document that may be what a name means.
#[derive(Clone)]
struct Named {
    path: String,
    /// Its ref without the path. Empty for a whole document.
    suffix: String,
    /// The names of what it is in, outermost first, and then its own.
    steps: Vec<String>,
    kind: Kind,
    standing: Standing,
}

/// Which of several things of one name come first: the project's own, and then by purpose.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    is_mounted: bool,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Source,
    /// Examples, changelogs, and generated or vendored code.
    Secondary,
    Declaration,
    Test,
    Memory,
}

impl Standing {
    fn of(record: &IndexRecord, role_in_file: Role) -> Self {
        Self {
            is_mounted: record.is_mounted,
            purpose: Purpose::of(record, role_in_file),
        }
    }
}

impl Purpose {
    fn of(record: &IndexRecord, role_in_file: Role) -> Self {
        let of_role = |role| match role {
            Role::Main => Self::Source,
            Role::Declaration => Self::Declaration,
            Role::Test => Self::Test,
            _ => Self::Secondary,
        };
        if record.kind.is_stored() {
            return Self::Memory;
        }
        of_role(record.role).max(of_role(role_in_file))
    }
}

impl Named {
    /// The section that a passage opens. `None` if it opens none that has a name.
    fn of_passage(documents: &Documents, record: &IndexRecord, passage: &Passage) -> Option<Self> {
        let mut suffix = passage.suffix.clone();
        // The first piece of a long section goes by its lines.
        if !suffix.starts_with('#') {
            let source = documents.load(&record.path).ok()?;
            let index = source.document.section_at(passage.span.start)?;
            let section = &source.document.sections[index];
            if section.span.start != passage.span.start || section.anchor.is_none() {
                return None;
            }
            suffix = source.section_suffix(index);
        }
        Some(Self {
            path: record.path.clone(),
            steps: anchor_steps(&suffix),
            suffix,
            kind: record.kind,
            standing: Standing::of(record, passage.role),
        })
    }

    fn reference(&self) -> String {
        join_ref(&self.path, &self.suffix)
    }

    /// How well the steps before the last of a name agree with where this lies: first by the types
    /// around it, then by its path. `None` if the nearest step does not agree.
    fn agreement(&self, qualifiers: &[String]) -> Option<(usize, usize)> {
        let mut wanted = qualifiers.iter().rev().peekable();
        let mut owners = self.steps.iter().rev().skip(1);
        let mut in_owners = 0;
        while wanted
            .next_if(|step| owners.any(|owner| owner == *step))
            .is_some()
        {
            in_owners += 1;
        }
        let mut folders = paths::without_extension(&self.path).rsplit('/');
        let mut in_path = 0;
        while wanted
            .next_if(|step| folders.any(|folder| is_same_module(folder, step)))
            .is_some()
        {
            in_path += 1;
        }
        if in_owners + in_path == 0 && !qualifiers.is_empty() {
            return None;
        }
        // `pool.get` is the module's own function rather than a method that lies in that module.
        let is_complete = in_owners + 1 == self.steps.len() && !qualifiers.is_empty();
        Some((in_owners + in_path, usize::from(is_complete)))
    }
}

/// The names in the anchor of a definition or a key, without the numbers of duplicates.
fn anchor_steps(anchor: &str) -> Vec<String> {
    let steps = anchor.trim_start_matches('#').split(['.', '/']);
    steps
        .filter(|step| !step.is_empty())
        .map(|step| step.split('~').next().unwrap_or(step).to_owned())
        .collect()
}

/// Module names are spelled with `_` where folders may have `-`.
fn is_same_module(folder: &str, step: &str) -> bool {
    folder.replace('-', "_") == step.replace('-', "_")
}

/// The definitions and keys whose own name is the last of these steps.
fn named(
    documents: &Documents,
    snapshot: &Snapshot,
    filter: &Filter,
    steps: &[String],
) -> Result<Vec<Named>> {
    let Some(name) = steps.last() else {
        return Ok(Vec::new());
    };
    let Some((_, word, _)) = split::words(name).last() else {
        return Ok(Vec::new());
    };
    let mut addresses = Vec::new();
    snapshot
        .postings(Field::Name, &format!("={word}"), |address, _, _| {
            addresses.push(address);
        })
        .map_err(Error::internal)?;

    let mut all = Vec::new();
    for address in addresses {
        let Some(owner) = snapshot.owner(address) else {
            continue;
        };
        let record = &snapshot.records()[owner];
        if !matches!(record.kind, Kind::Code | Kind::Config) || !filter.admits(record) {
            continue;
        }
        let passage = snapshot.passage(address).map_err(Error::internal)?;
        if let Some(found) = Named::of_passage(documents, record, &passage)
            && found.steps.last() == Some(name)
        {
            all.push(found);
        }
    }
    Ok(all)
}

/// Those that agree best with the steps that qualify the name.
fn best_qualified(mut found: Vec<Named>, steps: &[String]) -> Vec<Named> {
    let mut qualifiers = steps[..steps.len().saturating_sub(1)].to_vec();
    qualifiers.retain(|step| !PATH_ROOTS.contains(&step.as_str()));
    let best = found
        .iter()
        .filter_map(|it| it.agreement(&qualifiers))
        .max();
    found.retain(|it| best.is_some() && it.agreement(&qualifiers) == best);
    // A class shows its constructor, which in many languages has the same name.
    let references: foldhash::HashSet<String> = found.iter().map(Named::reference).collect();
    found.retain(|it| match it.reference().rsplit_once('.') {
        Some((owner, _)) => !references.contains(owner),
        None => true,
    });
    found
}

/// The source files that a dotted path such as `pkg.pool` names.
fn modules(snapshot: &Snapshot, filter: &Filter, steps: &[String]) -> Vec<Named> {
    let mut steps: Vec<&str> = steps.iter().map(String::as_str).collect();
    steps.retain(|step| !PATH_ROOTS.contains(step));
    if steps.len() < 2 {
        return Vec::new();
    }
    let is_named = |record: &&IndexRecord| {
        let mut path = paths::without_extension(&record.path).rsplit('/');
        let mut wanted = steps.iter().rev();
        wanted.all(|step| {
            path.next()
                .is_some_and(|folder| is_same_module(folder, step))
        })
    };
    let records = snapshot.records().iter();
    records
        .filter(|record| record.kind == Kind::Code && record.skip.is_none())
        .filter(|record| is_named(record) && filter.admits(record))
        .map(|record| Named {
            path: record.path.clone(),
            suffix: String::new(),
            steps: Vec::new(),
            kind: record.kind,
            standing: Standing::of(record, Role::Main),
        })
        .collect()
}

/// The constants, variables and fields of one line whose own name is the last of these steps.
fn declared(
    index: &Arc<Index>,
    filter: Filter,
    steps: &[String],
    call: &Call,
) -> Result<Vec<Named>> {
    let documents = index.documents();
    let Some(name) = steps.last().filter(|name| !name.contains(' ')) else {
        return Ok(Vec::new());
    };
    let request = rank::Request {
        query: &steps.join(" "),
        filter: filter.of_kind(Kind::Code),
        exact: false,
        within: Within::Everything,
        count: PASSAGES_RANKED,
    };
    let mut all = Vec::new();
    for hit in rank::search(index, &request, call)?.hits {
        if hit.passage.is_in_function || !hit.text.contains(name) {
            continue;
        }
        let Some(source) = HitPlace::of(&hit).load(documents) else {
            continue;
        };
        let document = &source.document;
        let owner = document.section_at(hit.passage.span.start);
        let anchor = owner.and_then(|index| document.sections[index].anchor.as_deref());
        let mut steps = anchor_steps(anchor.unwrap_or_default());
        steps.push(name.clone());
        for lines in declarations::find(document, &hit.passage.span, name) {
            all.push(Named {
                path: hit.record.path.clone(),
                suffix: format!(":{lines}"),
                steps: steps.clone(),
                kind: Kind::Code,
                standing: Standing::of(&hit.record, hit.passage.role),
            });
        }
    }
    Ok(all)
}

fn similar_titles(
    index: &Arc<Index>,
    filter: Filter,
    name: &str,
    call: &Call,
) -> Result<Vec<Ranked>> {
    let request = rank::Request {
        query: name,
        filter,
        exact: false,
        within: Within::Titles,
        count: PASSAGES_RANKED,
    };
    Ok(rank::search(index, &request, call)?.hits)
}

/// The headings that have this title, in any case and punctuation, or that document a call of it.
fn headings(documents: &Documents, titles: &[Ranked], name: &str) -> Vec<Named> {
    let wanted = slug(name.trim_start_matches('#').trim());
    let is_wanted = |hit: &&Ranked| {
        let title = &hit.passage.title;
        let called = title.split('(').next().unwrap_or(title).trim();
        let is_documented =
            hit.passage.self_evident && hit.passage.suffix.strip_prefix('#') == Some(name);
        !matches!(hit.record.kind, Kind::Code | Kind::Config)
            && (slug(title) == wanted || slug(called) == wanted || is_documented)
    };
    titles
        .iter()
        .filter(is_wanted)
        .filter_map(|hit| Named::of_passage(documents, &hit.record, &hit.passage))
        .collect()
}

/// Shows all of a few, or else the few that stand first. The others are listed.
fn choose(documents: &Documents, name: &str, mut found: Vec<Named>) -> Result<Lookup> {
    found.sort_by(|a, b| (a.standing, &a.path).cmp(&(b.standing, &b.path)));
    let mut shown = found.len();
    if shown > MOST_SHOWN {
        shown = found.partition_point(|it| it.standing == found[0].standing);
    }
    if shown > MOST_SHOWN {
        shown = 0;
    }
    let mut lookup = Lookup::default();
    let mut others = Vec::new();
    for (position, named) in found.iter().enumerate() {
        if position < shown {
            let target = Target::select(documents.load(&named.path)?, &named.suffix)?;
            let repeats_body = named.standing.purpose == Purpose::Declaration
                && found[0].standing.purpose < Purpose::Declaration
                && target.source.tokens(&target.span) > SHORT_DECLARATION_TOKENS;
            if !repeats_body {
                lookup.targets.push(target);
                continue;
            }
        }
        others.push(named.reference());
    }
    if !others.is_empty() {
        lookup.namesakes.push(Namesakes {
            name: name.to_owned(),
            count: others.len(),
            refs: others,
        });
    }
    Ok(lookup)
}

/// Whether a name looks like that of one of the workspace's files.
fn has_known_extension(snapshot: &Snapshot, name: &str) -> bool {
    let (path, _) = suffix::split(name);
    let extension = paths::extension(path);
    let mut records = snapshot.records().iter();
    !extension.is_empty() && records.any(|record| paths::extension(&record.path) == extension)
}

/// The error for a name that nothing has.
fn unknown(name: &str, mut named: Vec<Named>, titles: &[Ranked]) -> Error {
    named.sort_by_key(|it| it.standing);
    let mut near: Vec<_> = named.iter().map(Named::reference).collect();
    for reference in titles.iter().map(Ranked::reference) {
        if near.len() < SUGGESTIONS && !near.contains(&reference) {
            near.push(reference);
        }
    }
    near.truncate(SUGGESTIONS);
    let hint = if near.is_empty() {
        "grep or search for it".to_owned()
    } else {
        format!("nearest: {}", near.join(", "))
    };
    let name = clip_around(name, 0, LONGEST_NAME_BYTES);
    let message = format!("no file, definition or heading is named {name}");
    Error::new(Code::NotFound, message, hint)
}
