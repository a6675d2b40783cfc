//! Walks folders in parallel under the rules.
//!
//! The walk follows no symlink, and opens no file but ignore files. It goes level by level: all
//! the folders at one depth are listed in parallel, and their subfolders make the next level.

use std::fs::{self, DirEntry};
use std::io::ErrorKind;
use std::sync::Mutex;

use super::rules::{EntryKind, FolderRules};
use super::{PRIVATE_FILE, Root, Rules, Skip, Stamp};
use crate::base::state::real_path;
use crate::base::sync::lock;
use crate::base::{Result, parallel};

/// A walk that has seen fewer entries than this is quicker on the caller's thread.
const ENTRIES_BEFORE_THREADS: usize = 256;

/// What a walk shows its visitor. Paths start at the root.
pub enum Found<'a> {
    /// Comes before the folder is listed, so that a watch set now misses nothing.
    Folder(&'a str),
    File(String, &'a DirEntry),
    /// A folder's path ends in `/`.
    Skipped(String, Skip),
}

#[derive(Clone, Debug)]
pub struct FileEntry {
    pub path: String,
    pub stamp: Stamp,
}

/// The files that a walk found and the paths that it left out, in no particular order.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<FileEntry>,
    pub skipped: Vec<(String, Skip)>,
}

impl Listing {
    pub(crate) fn add(&mut self, found: Found) {
        match found {
            Found::Folder(_) => {}
            Found::Skipped(path, skip) => self.skipped.push((path, skip)),
            Found::File(path, entry) => match entry.metadata() {
                Ok(metadata) => self.files.push(FileEntry {
                    path,
                    stamp: Stamp::of(&metadata),
                }),
                // It was deleted after its folder was listed.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => self
                    .skipped
                    .push((path, Skip::Unreadable(error.to_string()))),
            },
        }
    }

    pub(crate) fn joined(parts: Vec<Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut all = parts.next().unwrap_or_default();
        for part in parts {
            all.files.extend(part.files);
            all.skipped.extend(part.skipped);
        }
        all
    }
}

impl Root {
    /// The files under a folder (`""` is the root). Naming an ignored folder lists it all the same.
    pub fn list(&self, folder: &str) -> Result<Listing> {
        self.walk_by_name(folder, Listing::add).map(Listing::joined)
    }

    /// Like [`walk`], for a folder that the user named: what left it out no longer counts.
    pub(crate) fn walk_by_name<S: Default + Send>(
        &self,
        folder: &str,
        visit: impl Fn(&mut S, Found) + Sync,
    ) -> Result<Vec<S>> {
        if let Some(walked) = self.walk_mounted(folder, &visit) {
            return walked;
        }
        if folder.is_empty() {
            self.check_walkable()?;
        }
        let rules = Rules::new(self)?;
        let start = PendingFolder {
            path: folder.to_owned(),
            rules: rules.before_entering(folder).by_name(),
            is_named: true,
        };
        let absolute = self.path().join(folder);
        if real_path(&absolute) == absolute {
            return Ok(walk_from(&rules, start, &visit));
        }
        // Through a symlink, the rules see other names than those by which entries are private.
        let door = Mutex::new(self.door());
        let visit_if_shown = |state: &mut S, found: Found| {
            let is_hidden = match &found {
                Found::Folder(path) => lock(&door).hides(&format!("{path}/")),
                Found::File(path, _) | Found::Skipped(path, _) => lock(&door).hides(path),
            };
            if !is_hidden {
                visit(state, found);
            }
        };
        Ok(walk_from(&rules, start, &visit_if_shown))
    }
}

/// Visits what the index should hold under `folder`.
///
/// The visitor gathers into a state `S`, of which there is about one for each thread.
pub fn walk<S: Default + Send>(
    rules: &Rules,
    folder: &str,
    visit: impl Fn(&mut S, Found) + Sync,
) -> Vec<S> {
    let start = PendingFolder {
        path: folder.to_owned(),
        rules: rules.before_entering(folder),
        is_named: false,
    };
    walk_from(rules, start, &visit)
}

/// A folder that has yet to be listed.
struct PendingFolder {
    path: String,
    /// What it inherits, before its own ignore files are read.
    rules: FolderRules,
    /// The user asked for this very folder.
    is_named: bool,
}

fn walk_from<S: Default + Send>(
    rules: &Rules,
    start: PendingFolder,
    visit: &(dyn Fn(&mut S, Found) + Sync),
) -> Vec<S> {
    let mut first_state = S::default();
    let mut level = vec![start];
    let mut entries_seen = 0;
    while entries_seen < ENTRIES_BEFORE_THREADS
        && let Some(folder) = level.pop()
    {
        let subfolders = list_folder(rules, &folder, &mut |found| {
            entries_seen += 1;
            visit(&mut first_state, found);
        });
        level.extend(subfolders);
    }

    let idle_states = Mutex::new(vec![first_state]);
    while !level.is_empty() {
        let subfolders = parallel::map(&level, |folder| {
            let mut state = lock(&idle_states).pop().unwrap_or_default();
            let subfolders = list_folder(rules, folder, &mut |found| visit(&mut state, found));
            lock(&idle_states).push(state);
            subfolders
        });
        level = subfolders.into_iter().flatten().collect();
    }
    std::mem::take(&mut *lock(&idle_states))
}

/// Visits one folder and its files, and returns its subfolders.
fn list_folder(
    rules: &Rules,
    pending: &PendingFolder,
    visit: &mut dyn FnMut(Found),
) -> Vec<PendingFolder> {
    let folder = pending.path.as_str();
    let skipped = |skip: Skip| Found::Skipped(format!("{folder}/"), skip);
    if let Some(skip) = rules.reason_not_to_enter(folder, &pending.rules) {
        visit(skipped(skip));
        return Vec::new();
    }
    visit(Found::Folder(folder));
    let entries: Vec<_> = match fs::read_dir(rules.root().join(folder)) {
        Ok(entries) => entries
            .flatten()
            .map(|entry| (entry.file_name(), entry))
            .collect(),
        Err(error) => {
            if error.kind() != ErrorKind::NotFound {
                visit(skipped(Skip::Unreadable(error.to_string())));
            }
            return Vec::new();
        }
    };

    // The folder's own entries can leave it out too, as a `CACHEDIR.TAG` does.
    let has = |wanted: &str| {
        // Where the file system ignores case, `.AIignore` counts too.
        let has_any_case = wanted == PRIVATE_FILE;
        let mut names = entries.iter().map(|(name, _)| name);
        names.any(|name| name == wanted || (has_any_case && name.eq_ignore_ascii_case(wanted)))
    };
    let mut inside = rules.enter(pending.rules.clone(), folder, has);
    if let Some(fault) = &inside.private.fault {
        let skip = Skip::Unreadable(format!("it {fault}, so all of its folder is hidden"));
        visit(Found::Skipped(child_path(folder, PRIVATE_FILE), skip));
    }
    if pending.is_named {
        inside = inside.by_name();
    }
    if let Some(skip) = rules.reason_not_to_enter(folder, &inside) {
        visit(skipped(skip));
        return Vec::new();
    }

    let mut subfolders = Vec::new();
    for (name, entry) in &entries {
        let Ok(kind) = entry.file_type() else {
            continue;
        };
        let path = match name.to_str() {
            Some(name) if !name.contains(char::is_control) => child_path(folder, name),
            _ => {
                let escaped = name.to_string_lossy().escape_debug().to_string();
                visit(Found::Skipped(child_path(folder, &escaped), Skip::BadName));
                continue;
            }
        };
        if kind.is_dir() {
            subfolders.push(PendingFolder {
                rules: rules.descend(&inside, &path),
                path,
                is_named: false,
            });
            continue;
        }
        visit(match rules.verdict(&inside, &path, EntryKind::File) {
            Some(skip) => Found::Skipped(path, skip),
            None if kind.is_file() => Found::File(path, entry),
            None if kind.is_symlink() => Found::Skipped(path, Skip::Symlink),
            None => Found::Skipped(path, Skip::Special),
        });
    }
    subfolders
}

fn child_path(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        [folder, "/", name].concat()
    }
}
