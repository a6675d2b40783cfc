//! Finds the references to what a target defines.
//!
//! The index says which files mention one of its names. Each mention is then resolved, and counts
//! if it leads to the target. A file that gives the target another name adds that to the search.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use sectio_parse::code::{BindingKind, Expr, FILE_SCOPE, Reference, ReferenceKind, ScopeKind};

use super::{FoundEdges, MAX_GUESSES, is_definition, is_inside, may_mean};
use crate::base::text::counted;
use crate::base::{Call, Result};
use crate::documents::{Picked, Target};
use crate::graph::Neighbour;
use crate::graph::catalog::distance;
use crate::graph::resolve::{CodeFile, FileId, Resolution, Resolver, ScopeRef, Symbol};
use crate::index::SymbolTerm;

/// How a reference leads to the target. The surest sorts first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Traced,
    /// It calls this method of a supertype, which the target overrides.
    Through(String),
    NameAlone,
}

/// What is sought under one name.
#[derive(Default)]
struct SoughtName {
    /// A definition that a reference may mean by the name alone.
    untraced: Option<Symbol>,
    /// The types that have the target as a method of this name.
    owners: Vec<ScopeRef>,
    /// The target adds a method of this name to a type from outside the workspace.
    extends_outside: bool,
    /// If many types have a method of this name, the names of the target's type and its supertypes.
    /// A file that has none of those is unlikely to mean the target.
    telling_names: Vec<String>,
}

struct ReferenceSearch<'a> {
    target: &'a Target,
    own_file: Rc<CodeFile>,
    kind: ReferenceKind,
    symbols: HashSet<Symbol>,
    names: HashMap<String, SoughtName>,
    /// The names whose files have yet to be looked through.
    new_names: Vec<String>,
    /// The file and line of each call that matches by a common name alone.
    unlikely: HashSet<(FileId, u32)>,
    /// By file and section.
    found: BTreeMap<(FileId, u32), (Evidence, Neighbour)>,
}

/// The sections outside a target with a reference of this kind to it: the surest first, and of
/// those the nearest. For imports, they are whole files.
pub fn incoming(
    resolver: &mut Resolver,
    target: &Target,
    kind: ReferenceKind,
    call: &Call,
) -> Result<FoundEdges> {
    let Some(own_file) = resolver.file_of(&target.source) else {
        return Ok(FoundEdges::default());
    };
    let mut search = ReferenceSearch {
        target,
        own_file,
        kind,
        symbols: HashSet::default(),
        names: HashMap::default(),
        new_names: Vec::new(),
        unlikely: HashSet::default(),
        found: BTreeMap::new(),
    };
    search.seek_definitions(resolver);
    while !search.new_names.is_empty() {
        let mut files = BTreeSet::from([search.own_file.id]);
        for name in std::mem::take(&mut search.new_names) {
            files.extend(resolver.files_with(SymbolTerm::Mentions(&name)).iter());
        }
        for id in files {
            call.check_cancelled()?;
            resolver.with_file(id, |resolver, file| search.look_through(resolver, file));
        }
    }

    let own = &search.own_file;
    let records = resolver.catalog.records();
    let mut found: Vec<_> = search.found.into_iter().collect();
    found.sort_by_cached_key(|((id, _), (evidence, _))| {
        let distance = records.get(*id).map(|record| distance(&own.path, record));
        (evidence.clone(), *id != own.id, distance)
    });
    let mut edges = FoundEdges {
        neighbours: found.into_iter().map(|(_, (_, found))| found).collect(),
        warning: None,
    };
    if !search.unlikely.is_empty() {
        edges.warning = Some(format!(
            "left out {} of {} on unknown receivers in files that never name this type, since many \
            types have such a method; grep finds them",
            counted(search.unlikely.len(), "call"),
            target.reference()
        ));
    }
    Ok(edges)
}

impl ReferenceSearch<'_> {
    fn seek(&mut self, name: &str) -> &mut SoughtName {
        if !self.names.contains_key(name) {
            self.new_names.push(name.to_owned());
        }
        self.names.entry(name.to_owned()).or_default()
    }

    fn seek_definitions(&mut self, resolver: &mut Resolver) {
        let file = Rc::clone(&self.own_file);
        for (symbol, binding) in file.bindings() {
            let is_wanted =
                self.kind != ReferenceKind::Supertype || binding.kind == BindingKind::Type;
            // A variable that is no section can still be asked about by its line.
            let is_variable_in_lines = binding.kind == BindingKind::Variable
                && binding.scope == FILE_SCOPE
                && self.target.section.is_none()
                && self.target.picked != Picked::Document;
            if !is_wanted
                || !(is_definition(&file, binding) || is_variable_in_lines)
                || !is_inside(self.target, binding.position)
            {
                continue;
            }
            // What a function defines for itself is no part of what it offers.
            let is_own_section = self.target.section == Some(binding.position.section as usize)
                && file.has_own_section(binding);
            let mut scopes = file.symbols.scopes_from(binding.scope);
            let is_local = scopes.any(|it| file.symbols.scope(it).kind == ScopeKind::Function);
            if is_local && !file.has_own_section(binding) {
                continue;
            }
            let name = file.name_of(binding);
            self.symbols.insert(symbol);
            self.seek(name);
            // For all that a file or a class defines, a `get` on some unknown object is no evidence.
            let is_member = file.is_member(binding);
            if !is_member || is_own_section || resolver.namesakes(&file, name).members.len() == 1 {
                self.seek(name).untraced.get_or_insert(symbol);
            }
            if is_member && is_own_section && self.kind == ReferenceKind::Call {
                self.seek_as_method(resolver, symbol);
            }
        }
    }

    /// A method is also reached by calling its supertype's, and a constructor by calling its type.
    fn seek_as_method(&mut self, resolver: &mut Resolver, method: Symbol) {
        let file = Rc::clone(&self.own_file);
        let binding = file.binding(method);
        let name = file.name_of(binding);
        let scope = file.symbols.scope(binding.scope);
        let owners = resolver.types_of(&file, binding.scope);
        let type_name = scope.name.map(|it| file.symbols.name(it));
        if let Some(type_name) = type_name
            && (type_name == name || file.family.constructors.contains(&name))
        {
            self.seek(type_name);
            for owner in owners {
                self.symbols.extend(resolver.definition_of(owner));
            }
            return;
        }
        let namesakes = resolver.namesakes(&file, name).members.len();
        if let [only] = owners[..]
            && resolver.kind_of(only) == Some(ScopeKind::Extension)
        {
            // A value from outside has no known type, so only a rare name can point here. That of
            // a method of the library's own traits is never rare.
            let declarations = resolver.lineage(only).len();
            let is_ours = declarations > 1 || !file.family.is_statically_typed;
            self.seek(name).extends_outside = is_ours && namesakes <= declarations.max(2);
        }
        if namesakes > MAX_GUESSES {
            for &owner in &owners {
                for ancestor in resolver.lineage(owner) {
                    self.seek(name)
                        .telling_names
                        .extend(resolver.name_of(ancestor));
                }
            }
        }
        self.seek(name).owners = owners;
    }

    fn look_through(&mut self, resolver: &mut Resolver, file: &Rc<CodeFile>) {
        if file.family != self.own_file.family {
            return;
        }
        let symbols = &file.symbols;
        let mut is_sought: Vec<_> = symbols
            .names()
            .map(|it| self.names.contains_key(it))
            .collect();
        for binding in &symbols.bindings {
            let Some(aliased) = symbols.last_name(binding.value) else {
                continue;
            };
            if is_sought[aliased as usize]
                && !is_sought[binding.name as usize]
                && let Resolution::Found(found) =
                    resolver.resolve_expression(file, binding.value, self.kind)
                && found.iter().any(|it| self.symbols.contains(&it.symbol))
            {
                is_sought[binding.name as usize] = true;
                self.seek(file.name_of(binding));
            }
        }
        let mut names_type = None;
        for reference in &symbols.references {
            if reference.kind != self.kind {
                continue;
            }
            let Some(name) = symbols.last_name(reference.target) else {
                continue;
            };
            let is_own = file.id == self.own_file.id && is_inside(self.target, reference.position);
            if is_sought[name as usize]
                && !is_own
                && let Some(evidence) = self.evidence(resolver, file, reference, symbols.name(name))
            {
                let telling = &self.names[symbols.name(name)].telling_names;
                let is_unlikely = evidence == Evidence::NameAlone
                    && !telling.is_empty()
                    && !*names_type.get_or_insert_with(|| {
                        symbols
                            .names()
                            .any(|it| telling.iter().any(|name| name == it))
                    });
                if is_unlikely {
                    self.unlikely.insert((file.id, reference.position.line));
                } else {
                    self.record(file, reference, evidence);
                }
            }
        }
    }

    fn evidence(
        &self,
        resolver: &mut Resolver,
        file: &Rc<CodeFile>,
        reference: &Reference,
        name: &str,
    ) -> Option<Evidence> {
        resolver.steps += 1;
        let sought = self.names.get(name)?;
        let own = &self.own_file;
        let may_be_meant = sought
            .untraced
            .is_some_and(|symbol| may_mean(file, reference, own, own.binding(symbol)));
        let found = match resolver.resolve(file, reference) {
            Resolution::Found(found) => found,
            Resolution::Unknown if may_be_meant => return Some(Evidence::NameAlone),
            Resolution::Outside
                if may_be_meant
                    && sought.extends_outside
                    && resolver.receivers(file, reference.target).is_empty() =>
            {
                return Some(Evidence::NameAlone);
            }
            Resolution::Unknown | Resolution::Outside => return None,
        };
        let to_target = found.iter().filter(|it| self.symbols.contains(&it.symbol));
        match to_target.map(|it| it.is_guess).min() {
            Some(false) => Some(Evidence::Traced),
            Some(true) => Some(Evidence::NameAlone),
            None => dispatch(resolver, file, reference, &sought.owners),
        }
    }

    fn record(&mut self, file: &CodeFile, reference: &Reference, evidence: Evidence) {
        let line = reference.position.line as usize;
        let is_import = self.kind == ReferenceKind::Import;
        let key = (
            file.id,
            if is_import {
                0
            } else {
                reference.position.section
            },
        );
        let mut lines = vec![line];
        if let Some((best, known)) = self.found.get_mut(&key) {
            // A row's label must be true of its lines.
            let is_through = |it: &Evidence| matches!(it, Evidence::Through(_));
            let is_alike = is_through(best) == is_through(&evidence);
            if *best <= evidence {
                if is_alike {
                    known.lines.push(line);
                }
                return;
            }
            if is_alike {
                lines.append(&mut known.lines);
            }
        }
        let neighbour = Neighbour {
            node: if is_import {
                file.node()
            } else {
                file.node_at(reference.position)
            },
            lines,
            remark: match &evidence {
                Evidence::Through(method) => Some(format!("through {method}")),
                _ => None,
            },
            approximate: evidence == Evidence::NameAlone,
        };
        self.found.insert(key, (evidence, neighbour));
    }
}

/// Whether a call of another type's method may run that of one of the `owners` instead.
fn dispatch(
    resolver: &mut Resolver,
    file: &Rc<CodeFile>,
    reference: &Reference,
    owners: &[ScopeRef],
) -> Option<Evidence> {
    let (Expr::Member(_, method) | Expr::Name(_, method)) =
        *file.symbols.expression(reference.target)
    else {
        return None;
    };
    for &owner in owners {
        for receiver in resolver.receivers(file, reference.target) {
            let is_supertype = if file.family.has_implicit_interfaces {
                resolver.has_methods_of(owner, receiver)
            } else {
                resolver.lineage(owner)[1..].contains(&receiver)
            };
            if is_supertype {
                let type_name = resolver.name_of(receiver)?;
                let method = file.symbols.name(method);
                return Some(Evidence::Through(format!("{type_name}.{method}")));
            }
        }
    }
    None
}
