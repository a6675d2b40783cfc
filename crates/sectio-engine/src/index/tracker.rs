//! Decides how much must be looked at to find what has changed: every file, or only the paths
//! that a watcher reported.

use std::sync::Arc;

use super::Snapshot;
use super::changes::{Changes, Extent, MAX_PATHS};
use super::watch::Watcher;
use crate::base::Result;
use crate::documents::Documents;
use crate::files::{OuterRules, Root, Rules, Skip};

/// What one refresh leaves for the next.
#[derive(Default)]
pub struct ChangeTracker {
    watching: Watching,
    /// The commit that the watcher's events start from.
    baseline: Arc<Snapshot>,
    /// What the last full walk could not take in.
    faults: Vec<(String, Skip)>,
}

#[derive(Default)]
enum Watching {
    #[default]
    NotTried,
    Active {
        watcher: Box<Watcher>,
        /// The ignore files above the root, which no watch covers, as of the last scan.
        outer_rules: OuterRules,
    },
    /// The system has no watcher for this folder, or ran out of watches.
    Unavailable,
}

impl ChangeTracker {
    pub fn is_watching(&self) -> bool {
        matches!(self.watching, Watching::Active { .. })
    }

    pub fn faults(&self) -> Vec<(String, Skip)> {
        self.faults.clone()
    }

    /// Records that `snapshot` has every change that was reported so far.
    pub fn set_baseline(&mut self, snapshot: Arc<Snapshot>) {
        self.baseline = snapshot;
    }

    /// Starts a watcher, unless that was tried before. `true` means that one has just started, and
    /// that a walk of everything must follow to set its watches.
    pub fn start_watching(&mut self, root: &Root) -> Result<bool> {
        if !matches!(self.watching, Watching::NotTried) {
            return Ok(false);
        }
        let outer_rules = Rules::new(root)?.outer();
        self.watching = match Watcher::new(root.path()) {
            Some(watcher) => Watching::Active {
                watcher: Box::new(watcher),
                outer_rules,
            },
            None => Watching::Unavailable,
        };
        Ok(self.is_watching())
    }

    /// What may have changed since the last call. The watcher's events are used up.
    pub fn take_extent(&mut self, root: &Root) -> Result<Extent> {
        let Watching::Active {
            watcher,
            outer_rules,
        } = &mut self.watching
        else {
            return Ok(Extent::Everything);
        };
        let reported = watcher.take();
        let rules_now = Rules::new(root)?.outer();
        if *outer_rules != rules_now {
            *outer_rules = rules_now;
            return Ok(Extent::Everything);
        }
        Ok(reported)
    }

    /// Compares `snapshot` with the documents within `extent`, which it widens where it must.
    pub fn find_changes(
        &mut self,
        documents: &Documents,
        snapshot: &Snapshot,
        extent: &mut Extent,
    ) -> Result<Changes> {
        if !snapshot.is_complete() {
            *extent = Extent::Everything;
        }
        // Another process may have committed an older view of the files, or one under other rules.
        if let Extent::Paths(paths) = extent
            && snapshot.commit != self.baseline.commit
        {
            let differing = snapshot.manifest.differences(&self.baseline.manifest);
            paths.extend(differing.cloned());
            if paths.len() > MAX_PATHS {
                *extent = Extent::Everything;
            }
        }
        let watcher = match &self.watching {
            Watching::Active { watcher, .. } => Some(&**watcher),
            _ => None,
        };
        let mut changes = Changes::scan(documents, snapshot, extent, watcher)?;
        if watcher.is_some_and(Watcher::is_exhausted) {
            self.watching = Watching::Unavailable;
        }
        if matches!(extent, Extent::Everything) {
            self.faults = std::mem::take(&mut changes.faults);
        }
        Ok(changes)
    }
}
