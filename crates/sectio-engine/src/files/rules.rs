//! Decides for each path whether it is indexed, only readable by name, or forbidden.
//!
//! The walk, the guard and `status` all ask [`Rules::verdict`], so they cannot disagree. What is
//! forbidden is up to `door`. Of the rest, git's rules leave out what git itself would.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::Checkout;
use super::door::{PRIVATE_FILE, PrivateRules};
use super::ignore_files::{IgnoreFile, IgnoreStack, Ruling, name_from_root};
use super::patterns::{Case, Patterns, Syntax};
use super::{Root, Skip, builtin};
use crate::base::config::{Config, PROJECT_FILE};
use crate::base::paths::{file_name, parent};
use crate::base::{Code, Error, Result, state};

const GIT_IGNORE_FILE: &str = ".gitignore";
/// The file that ripgrep and its like read. It overrides git's rules, also for tracked files.
const SEARCH_IGNORE_FILE: &str = ".ignore";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
}

impl EntryKind {
    /// A folder's path ends in `/`.
    pub fn of_path(path: &str) -> Self {
        if path.ends_with('/') {
            Self::Folder
        } else {
            Self::File
        }
    }
}

/// The rules in force inside one folder.
#[derive(Clone, Default)]
pub struct FolderRules {
    pub(super) private: PrivateRules,
    ignores: Ignores,
    /// The nearest one at or above the folder.
    checkout: Option<Arc<Checkout>>,
    /// Why the folder itself is left out. It is entered only for what `include` brings back.
    pub skipped: Option<Skip>,
    /// `include` names this folder or one above.
    included: bool,
}

/// What ignore files say of a folder's entries.
#[derive(Clone, Default)]
struct Ignores {
    /// The checkout's excludes, and the `.gitignore` files from its top down.
    git: IgnoreStack,
    search: IgnoreStack,
    /// The rule by which git ignores the folder itself, so that only what it tracks there counts.
    whole_folder: Option<String>,
}

impl Ignores {
    /// The rule by which git ignores an entry, unless it is tracked.
    fn git_rule(&self, absolute: &Path, entry: EntryKind) -> Option<String> {
        let inherited = self.whole_folder.clone();
        inherited.or_else(|| self.git.rule_against(absolute, entry))
    }
}

/// All that the rules depend on and that no watch on the root's folders covers. Two are equal if
/// none of it has changed.
pub struct OuterRules {
    /// The ignore files above the root, and each checkout's excludes.
    patterns: Vec<Arc<Patterns>>,
    is_root_closed: bool,
    linked_texts: Vec<Option<String>>,
    checkouts: Vec<(u64, Case)>,
}

impl PartialEq for OuterRules {
    fn eq(&self, other: &Self) -> bool {
        let patterns = self.patterns.iter().map(Arc::as_ptr);
        patterns.eq(other.patterns.iter().map(Arc::as_ptr))
            && self.is_root_closed == other.is_root_closed
            && self.linked_texts == other.linked_texts
            && self.checkouts == other.checkouts
    }
}

/// A root's rules as its config and ignore files stand now. Make new ones for each operation.
pub struct Rules<'a> {
    root: &'a Root,
    exclude: Arc<Patterns>,
    include: Arc<Patterns>,
    include_globs: Vec<String>,
}

/// Refuses an `exclude` or `include` that is not a glob.
pub(super) fn check_globs(config: &Config) -> Result<()> {
    for glob in config.exclude.iter().chain(&config.include) {
        if let Err(error) = globset::Glob::new(glob) {
            let hint = format!("fix `exclude` or `include` in {PROJECT_FILE}");
            return Err(Error::new(Code::Config, error.to_string(), hint));
        }
    }
    Ok(())
}

impl<'a> Rules<'a> {
    pub fn new(root: &'a Root) -> Result<Self> {
        let config = root.config()?;
        check_globs(&config)?;
        Ok(Self {
            root,
            exclude: compile_globs(root, &config.exclude),
            include: compile_globs(root, &config.include),
            include_globs: config.include,
        })
    }

    pub fn root(&self) -> &'a Path {
        self.root.path()
    }

    /// Whether a change to a file of this name can change what else is indexed.
    pub fn depend_on(name: &str) -> bool {
        const NAMES: &[&str] = &[
            GIT_IGNORE_FILE,
            SEARCH_IGNORE_FILE,
            PRIVATE_FILE,
            PROJECT_FILE,
            "CACHEDIR.TAG",
            "pyvenv.cfg",
            "conda-meta",
            ".git",
        ];
        NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// Take it after a walk, which finds the checkouts and the linked files below the root.
    pub fn outer(&self) -> OuterRules {
        let around = self.around_root();
        let mut stacks = vec![
            around.private.exact,
            around.ignores.git,
            around.ignores.search,
        ];
        let mut checkouts = Vec::new();
        for checkout in Checkout::all_known(self.root) {
            stacks.push(checkout.excludes(self.root));
            checkouts.push(checkout.digest(self.root));
        }
        OuterRules {
            patterns: stacks.iter().flat_map(IgnoreStack::patterns).collect(),
            is_root_closed: around.private.closed.is_some(),
            linked_texts: self.root.ignore_files.linked_texts(),
            checkouts,
        }
    }

    /// The rules that the root starts with: those of the folders above it.
    fn around_root(&self) -> FolderRules {
        let root = self.root();
        let private = PrivateRules::around(self.root, root);
        let mut scope = FolderRules {
            skipped: private.closed.clone(),
            private,
            ..FolderRules::default()
        };
        // A home folder under version control does not make one project of everything in it.
        let Some(top) = state::git_top(root).filter(|top| !state::is_too_wide(top)) else {
            return scope;
        };
        let mut folder = top.to_owned();
        for step in root.strip_prefix(top).into_iter().flatten() {
            self.add_ignore_files(&mut scope, &folder, &|name| folder.join(name).exists());
            folder.push(step);
            // The user chose this root, so rules that would leave all of it out do not count.
            if scope.ignores.git_rule(&folder, EntryKind::Folder).is_some() {
                scope.ignores = Ignores::default();
            }
        }
        scope
    }

    /// Adds the ignore files of `folder`, given the names that it `has`.
    fn add_ignore_files(&self, scope: &mut FolderRules, folder: &Path, has: &dyn Fn(&str) -> bool) {
        // Git's rules stop at a submodule or another repository.
        if has(".git") {
            let checkout = Checkout::at(self.root, folder);
            scope.ignores.git = checkout.excludes(self.root);
            scope.ignores.whole_folder = None;
            scope.checkout = Some(Arc::new(checkout));
        }
        let cache = &self.root.ignore_files;
        let case = scope.checkout.as_ref().map_or(Case::Exact, |it| it.case());
        let add = |stack: &mut IgnoreStack, name: &str, syntax: Syntax| {
            if let IgnoreFile::Text(text) = cache.read(&folder.join(name)) {
                let name = name_from_root(self.root(), folder, name);
                stack.push(name, folder, cache.compile(&text, syntax, case));
            }
        };
        // Git follows no symlink to a `.gitignore`.
        if has(GIT_IGNORE_FILE) && !folder.join(GIT_IGNORE_FILE).is_symlink() {
            add(&mut scope.ignores.git, GIT_IGNORE_FILE, Syntax::Git);
        }
        if has(SEARCH_IGNORE_FILE) {
            add(&mut scope.ignores.search, SEARCH_IGNORE_FILE, Syntax::Glob);
        }
    }

    /// Adds what the folder `path` itself says, given the names that it `has`.
    pub fn enter(
        &self,
        mut scope: FolderRules,
        path: &str,
        has: impl Fn(&str) -> bool,
    ) -> FolderRules {
        let folder = self.root().join(path);
        if has(PRIVATE_FILE) {
            scope.private.enter(self.root, &folder);
        }
        if scope.private.closed.is_some() {
            scope.skipped = scope.private.closed.clone();
            return scope;
        }
        let is_root = path.is_empty();
        if !is_root && scope.skipped.is_none() && !self.is_included(path, EntryKind::Folder) {
            scope.skipped = builtin::folder_rule(&folder, &has);
        }
        self.add_ignore_files(&mut scope, &folder, &has);
        scope
    }

    fn is_included(&self, path: &str, entry: EntryKind) -> bool {
        let pattern = self.include.last_match(path, entry);
        pattern.is_some_and(|pattern| !pattern.is_negated)
    }

    /// The rules that the subfolder `path` starts with, before it is entered.
    pub fn descend(&self, scope: &FolderRules, path: &str) -> FolderRules {
        let folder = self.root().join(path);
        let private = scope.private.descend(self.root, &folder);
        let skipped = match &private.closed {
            Some(skip) => Some(skip.clone()),
            None => self.reason_not_to_index(scope, path, &folder, EntryKind::Folder),
        };
        let mut ignores = scope.ignores.clone();
        ignores.whole_folder = match ignores.search.ruling(&folder, EntryKind::Folder) {
            Some(Ruling::BroughtBack) => None,
            _ => ignores.git_rule(&folder, EntryKind::Folder),
        };
        FolderRules {
            private,
            ignores,
            checkout: scope.checkout.clone(),
            skipped,
            included: scope.included || self.is_included(path, EntryKind::Folder),
        }
    }

    /// The rules that the folder `path` starts with, found from the root down.
    pub fn before_entering(&self, path: &str) -> FolderRules {
        match path {
            "" => self.around_root(),
            _ => self.descend(&self.inside(parent(path)), path),
        }
    }

    /// The rules inside the folder `path`, found from the root down.
    fn inside(&self, path: &str) -> FolderRules {
        let folder = self.root().join(path);
        self.enter(self.before_entering(path), path, |name| {
            folder.join(name).symlink_metadata().is_ok()
        })
    }

    /// Why `path` is left out, by its name and the folders above it.
    pub fn explain(&self, path: &str, entry: EntryKind) -> Option<Skip> {
        match entry {
            EntryKind::Folder => self.inside(path).skipped,
            EntryKind::File => self.verdict(&self.inside(parent(path)), path, entry),
        }
    }

    /// Why `path`, which lies directly in the folder of `scope`, is left out.
    pub fn verdict(&self, scope: &FolderRules, path: &str, entry: EntryKind) -> Option<Skip> {
        // `join` would allocate twice, for every file of a walk.
        let mut absolute = PathBuf::with_capacity(self.root().as_os_str().len() + 1 + path.len());
        absolute.extend([self.root(), Path::new(path)]);
        let forbidden = scope.private.verdict(self.root, &absolute, entry);
        forbidden.or_else(|| self.reason_not_to_index(scope, path, &absolute, entry))
    }

    /// The verdict on a path that is not forbidden.
    fn reason_not_to_index(
        &self,
        scope: &FolderRules,
        path: &str,
        absolute: &Path,
        entry: EntryKind,
    ) -> Option<Skip> {
        let name = file_name(path);
        if builtin::is_vcs(name) || scope.skipped == Some(Skip::Vcs) {
            return Some(Skip::Vcs);
        }
        if self.is_included(path, entry) {
            return None;
        }
        if let Some(pattern) = self.exclude.last_match(path, entry)
            && !pattern.is_negated
        {
            return Some(Skip::Ignored(format!("`{}` in `exclude`", pattern.line)));
        }
        if scope.skipped.is_some() {
            return scope.skipped.clone();
        }
        if !scope.included
            && let Some(rule) = self.ignoring_rule(scope, absolute, entry)
        {
            return Some(Skip::Ignored(rule));
        }
        match entry {
            EntryKind::File if self.root.has_converter(path) => None,
            EntryKind::File => builtin::file_rule(&name.to_ascii_lowercase()),
            EntryKind::Folder => builtin::folder_name_rule(name),
        }
    }

    /// The line of an ignore file that leaves an entry out.
    fn ignoring_rule(
        &self,
        scope: &FolderRules,
        absolute: &Path,
        entry: EntryKind,
    ) -> Option<String> {
        match scope.ignores.search.ruling(absolute, entry) {
            Some(Ruling::LeftOut(rule)) => return Some(rule),
            Some(Ruling::BroughtBack) => return None,
            None => {}
        }
        let rule = scope.ignores.git_rule(absolute, entry)?;
        match &scope.checkout {
            Some(checkout) if checkout.tracks(self.root, absolute, entry) => None,
            _ => Some(rule),
        }
    }

    /// Why a walk stays out of the folder `path`. It enters one that is left out only if
    /// `include` could bring back something in it.
    pub fn reason_not_to_enter(&self, path: &str, scope: &FolderRules) -> Option<Skip> {
        let skip = scope.skipped.as_ref()?;
        let can_be_included = !skip.forbids() && *skip != Skip::Vcs;
        let reaches = |glob: &String| may_match_under(glob, path, skip);
        if can_be_included && self.include_globs.iter().any(reaches) {
            return None;
        }
        Some(skip.clone())
    }
}

/// Whether a glob of `include` could match something in a folder that `skip` leaves out.
fn may_match_under(glob: &str, folder: &str, skip: &Skip) -> bool {
    let is_anchored = glob.trim_end_matches('/').contains('/') && !glob.starts_with("**");
    if !is_anchored {
        // `*.md` reaches into ignored folders, but not into every `node_modules`.
        return matches!(skip, Skip::Ignored(_));
    }
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let literal = glob.split(['*', '?', '[', '{']).next().unwrap_or(glob);
    let folder = format!("{folder}/");
    literal.starts_with(&folder) || folder.starts_with(literal)
}

/// Compiles the globs of `exclude` or `include` as the lines of an ignore file at the root.
fn compile_globs(root: &Root, globs: &[String]) -> Arc<Patterns> {
    let mut lines = Vec::new();
    for glob in globs {
        // People write `./docs` for what `.gitignore` spells `/docs`.
        match glob.strip_prefix("./") {
            Some(rest) => lines.push(format!("/{rest}")),
            None => lines.push(glob.clone()),
        }
    }
    let text = lines.join("\n");
    root.ignore_files.compile(&text, Syntax::Glob, Case::Exact)
}

impl FolderRules {
    /// The rules for a folder that the user asked for by name: what left it out no longer counts.
    pub fn by_name(self) -> Self {
        let is_left_out = self.skipped.is_some() || self.ignores.whole_folder.is_some();
        if !is_left_out || self.private.closed.is_some() {
            return self;
        }
        Self {
            skipped: None,
            ignores: Ignores::default(),
            ..self
        }
    }
}
