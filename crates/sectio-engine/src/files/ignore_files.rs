//! Reads ignore files, compiles each content once, and stacks them folder on folder.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf, is_separator};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::EntryKind;
use super::patterns::{Case, Patterns, Syntax};
use crate::base::sync::lock;
use crate::base::{config, platform};

/// Past this the cache starts afresh, so that deleted folders do not pile up in a server.
const MAX_ENTRIES: usize = 4096;

/// What a root keeps of its ignore files from one operation to the next.
#[derive(Default)]
pub struct IgnoreCache {
    compiled: Mutex<HashMap<(Syntax, Case, String), Arc<Patterns>>>,
    /// The files met that have a second name. A change through that name raises no event for them.
    linked: Mutex<BTreeSet<PathBuf>>,
}

/// What is found under an ignore file's name.
pub enum IgnoreFile {
    Absent,
    Text(String),
    /// It is not text, not a file, a broken symlink or not permitted.
    Unreadable,
}

impl IgnoreCache {
    /// The same text gives the same `Arc`, for as long as it is in the cache.
    pub fn compile(&self, text: &str, syntax: Syntax, case: Case) -> Arc<Patterns> {
        let key = (syntax, case, text.to_owned());
        if let Some(compiled) = lock(&self.compiled).get(&key) {
            return Arc::clone(compiled);
        }
        let compiled = Arc::new(Patterns::compile(text, syntax, case));
        let mut cache = lock(&self.compiled);
        if cache.len() >= MAX_ENTRIES {
            cache.clear();
        }
        Arc::clone(cache.entry(key).or_insert(compiled))
    }

    pub fn read(&self, file: &Path) -> IgnoreFile {
        let Ok(metadata) = file.symlink_metadata() else {
            return IgnoreFile::Absent;
        };
        if has_second_name(&metadata) {
            lock(&self.linked).insert(file.to_owned());
        }
        match config::read_file(file) {
            Ok(Some(text)) => IgnoreFile::Text(text),
            _ => IgnoreFile::Unreadable,
        }
    }

    /// The text now of each linked file that has been read.
    pub fn linked_texts(&self) -> Vec<Option<String>> {
        let text = |file: &PathBuf| config::read_file(file).ok().flatten();
        lock(&self.linked).iter().map(text).collect()
    }
}

/// Whether a file is a symlink, or one of several hard links.
fn has_second_name(metadata: &Metadata) -> bool {
    metadata.is_symlink() || platform::files::link_count(metadata) > 1
}

/// The ignore files of one kind that are in force in a folder, the nearest on top.
#[derive(Clone, Default)]
pub struct IgnoreStack(Option<Arc<IgnoreLayer>>);

struct IgnoreLayer {
    /// The file, as messages name it.
    name: String,
    /// How much of an absolute path is the folder at which the patterns start.
    folder_length: usize,
    patterns: Arc<Patterns>,
    below: IgnoreStack,
}

/// What the nearest line that mentions a path says of it.
pub enum Ruling {
    /// By this rule, worded for a message.
    LeftOut(String),
    BroughtBack,
}

impl IgnoreStack {
    /// Adds patterns that apply from `folder` down, and override those that are there.
    pub fn push(&mut self, name: String, folder: &Path, patterns: Arc<Patterns>) {
        let layer = IgnoreLayer {
            name,
            folder_length: folder.to_string_lossy().len(),
            patterns,
            below: std::mem::take(self),
        };
        self.0 = Some(Arc::new(layer));
    }

    /// `absolute` must lie below the folder of every file in the stack.
    pub fn ruling(&self, absolute: &Path, entry: EntryKind) -> Option<Ruling> {
        // Most stacks are empty, and every file of a walk comes here.
        self.0.as_ref()?;
        let absolute = absolute.to_string_lossy();
        for layer in self.layers() {
            let below_folder = absolute.get(layer.folder_length..).unwrap_or_default();
            let path = below_folder.trim_start_matches(is_separator);
            let Some(pattern) = layer.patterns.last_match(path, entry) else {
                continue;
            };
            if pattern.is_negated {
                return Some(Ruling::BroughtBack);
            }
            let rule = format!("`{}` in {}", pattern.line, layer.name);
            return Some(Ruling::LeftOut(rule));
        }
        None
    }

    /// The rule that leaves a path out, if one does.
    pub fn rule_against(&self, absolute: &Path, entry: EntryKind) -> Option<String> {
        match self.ruling(absolute, entry)? {
            Ruling::LeftOut(rule) => Some(rule),
            Ruling::BroughtBack => None,
        }
    }

    pub fn patterns(&self) -> impl Iterator<Item = Arc<Patterns>> {
        self.layers().map(|layer| Arc::clone(&layer.patterns))
    }

    fn layers(&self) -> impl Iterator<Item = &IgnoreLayer> {
        std::iter::successors(self.0.as_deref(), |layer| layer.below.0.as_deref())
    }
}

/// How messages name the file `name` in a folder that is above the root or below it.
pub fn name_from_root(root: &Path, folder: &Path, name: &str) -> String {
    let mut path = String::new();
    if let Ok(below) = folder.strip_prefix(root) {
        for step in below {
            path += &format!("{}/", step.to_string_lossy());
        }
    } else if let Ok(above) = root.strip_prefix(folder) {
        path = "../".repeat(above.iter().count());
    }
    path + name
}
