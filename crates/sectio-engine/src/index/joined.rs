//! Several indexes as one: the project's, and those of mounts.
//!
//! Each mount has an index of its own, with the paths of its own root, so that all projects that
//! mount it share it under any name. A query sees one [`Snapshot`] of them all, so a term's rarity
//! is counted over all of them and their scores compare.

use std::sync::{Arc, Mutex};

use super::{Address, Index, IndexRecord, RefreshedIndex, Similarities, Snapshot};
use crate::base::sync::lock;
use crate::base::{Call, Code, Result};
use crate::documents::Documents;
use crate::files::Mount;

/// How many indexes of mounts a server keeps open, besides those that a kept join uses.
const MAX_OPEN_INDEXES: usize = 16;
/// How many joins it keeps. Each holds a record of every file.
const MAX_JOINS: usize = 4;

/// The indexes of a workspace's mounts, opened when they are first needed.
#[derive(Default)]
pub struct MountedIndexes {
    /// The last used is last, here and in `joins`.
    open: Mutex<Vec<(Mount, Arc<Index>)>>,
    joins: Mutex<Vec<Arc<Index>>>,
}

/// One of the indexes that are joined.
struct JoinedPart {
    /// `None` for the project.
    mount: Option<Mount>,
    index: Arc<Index>,
}

/// What an [`Index`] has in place of commits of its own, if it only joins others.
pub(super) struct Join {
    parts: Vec<JoinedPart>,
    /// The last snapshot made, which serves until one of its parts changes.
    last: Mutex<Arc<Snapshot>>,
}

impl MountedIndexes {
    /// An index of `documents` that joins those of `mounts`, after the project's if that is given.
    pub fn join(
        &self,
        documents: &Arc<Documents>,
        project: Option<&Arc<Index>>,
        mounts: Vec<Mount>,
    ) -> Arc<Index> {
        let mut parts = Vec::new();
        if let Some(index) = project {
            let index = Arc::clone(index);
            parts.push(JoinedPart { mount: None, index });
        }
        for mount in mounts {
            let part = JoinedPart {
                index: self.index_of(&mount),
                mount: Some(mount),
            };
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        let is_same = |index: &Arc<Index>| index.join.as_ref().is_some_and(|it| it.parts == parts);
        let mut joins = lock(&self.joins);
        let joined = match joins.iter().position(is_same) {
            Some(position) => joins.remove(position),
            None => {
                let mut index = Index::new(Arc::clone(documents));
                let last = Mutex::default();
                index.join = Some(Join { parts, last });
                Arc::new(index)
            }
        };
        if joins.len() == MAX_JOINS {
            joins.remove(0);
        }
        joins.push(Arc::clone(&joined));
        joined
    }

    /// The index of one mount, with the paths of its own root.
    pub fn index_of(&self, mount: &Mount) -> Arc<Index> {
        let mut open = lock(&self.open);
        let index = match open.iter().position(|(it, _)| it.has_files_of(mount)) {
            Some(position) => open.remove(position).1,
            None => {
                let documents = Documents::without_memory(mount.root_to_index());
                let mut index = Index::new(Arc::new(documents));
                if !mount.is_whole_root() {
                    // A watcher goes by the rules of the whole root, which leave this part out.
                    index.max_unwatched_files = usize::MAX.into();
                }
                Arc::new(index)
            }
        };
        let is_unused = |(_, index): &(Mount, Arc<Index>)| Arc::strong_count(index) == 1;
        if open.len() >= MAX_OPEN_INDEXES
            && let Some(oldest) = open.iter().position(is_unused)
        {
            open.remove(oldest);
        }
        open.push((mount.clone(), Arc::clone(&index)));
        index
    }
}

impl PartialEq for JoinedPart {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.index, &other.index)
            && self.mount.as_ref().map(Mount::point) == other.mount.as_ref().map(Mount::point)
    }
}

impl JoinedPart {
    /// Its paths are the workspace's, but for those in the snapshot.
    fn refresh(&self, call: &Call) -> Result<RefreshedIndex> {
        let Some(mount) = &self.mount else {
            return self.index.refresh(call);
        };
        mount.check_present()?;
        let mut refreshed = self.index.refresh(call)?;
        for (path, _) in &mut refreshed.faults {
            *path = mount.outer_path(path).unwrap_or_default();
        }
        for warning in &mut refreshed.warnings {
            *warning = format!("{warning} (in {})", mount.point());
        }
        Ok(refreshed)
    }
}

impl Join {
    pub fn indexes(&self) -> impl Iterator<Item = &Arc<Index>> {
        self.parts.iter().map(|part| &part.index)
    }

    /// Refreshes every part. A mount that fails is left out with a warning, unless it is all
    /// that was asked for.
    pub fn refresh(&self, documents: &Documents, call: &Call) -> Result<RefreshedIndex> {
        let mut all = RefreshedIndex {
            snapshot: Arc::default(),
            pending: 0,
            faults: Vec::new(),
            warnings: Vec::new(),
            in_memory: None,
            watched: false,
            is_being_confirmed: false,
        };
        let mut snapshots = Vec::new();
        for part in &self.parts {
            match (part.refresh(call), &part.mount) {
                (Ok(refreshed), _) => {
                    snapshots.push(refreshed.snapshot);
                    all.pending += refreshed.pending;
                    all.faults.extend(refreshed.faults);
                    all.warnings.extend(refreshed.warnings);
                    all.in_memory = all.in_memory.or(refreshed.in_memory);
                    all.watched |= refreshed.watched;
                }
                (Err(error), Some(mount))
                    if self.parts.len() > 1 && error.code != Code::Cancelled =>
                {
                    snapshots.push(Arc::default());
                    let warning = format!("{} was not searched: {error}", mount.point());
                    all.warnings.push(warning);
                }
                (Err(error), _) => return Err(error),
            }
        }
        all.snapshot = self.snapshot_of(documents, snapshots);
        Ok(all)
    }

    /// Joins one snapshot of each part.
    pub fn snapshot_of(&self, documents: &Documents, parts: Vec<Arc<Snapshot>>) -> Arc<Snapshot> {
        let last = Arc::clone(&lock(&self.last));
        let known = last.parts.iter().map(Arc::as_ptr);
        if known.eq(parts.iter().map(Arc::as_ptr)) {
            return last;
        }
        let root = documents.files();
        let mounts: Vec<_> = self.parts.iter().map(|part| part.mount.as_ref()).collect();
        let is_hidden = |path: &str| path.starts_with('@') && root.has_own(path);
        let may_be_hidden = mounts.iter().flatten().any(|it| is_hidden(it.point()));
        let translate = |part: usize, record: &IndexRecord| {
            let Some(mount) = mounts[part] else {
                return Some(record.clone());
            };
            let path = mount.outer_path(&record.path)?;
            if may_be_hidden && is_hidden(&path) {
                return None;
            }
            Some(IndexRecord {
                path,
                is_mounted: true,
                ..record.clone()
            })
        };
        let joined = Arc::new(Snapshot::joined(parts, translate));
        *lock(&self.last) = Arc::clone(&joined);
        joined
    }

    /// Each root has its own vectors. A package or an ignored folder has none, since it is
    /// searched once or twice, and embedding it would take minutes.
    pub fn similarities(&self, joined: &Snapshot, query: &str, call: &Call) -> Similarities {
        let mut all = Similarities::default();
        let mut first_address = 0;
        for (part, snapshot) in self.parts.iter().zip(&joined.parts) {
            if part.mount.as_ref().is_none_or(Mount::is_whole_root) {
                let similar = part.index.similarities(snapshot, query, call);
                for (address, cosine) in similar.cosines {
                    if joined.owner(first_address + address).is_some() {
                        all.cosines.push((first_address + address, cosine));
                    }
                }
                all.warning = all.warning.or(similar.warning);
            }
            first_address += snapshot.addresses() as Address;
        }
        all
    }
}
