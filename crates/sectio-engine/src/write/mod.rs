//! Changes files and notes, and takes changes back.
//!
//! An edit is a list of [`Step`]s. `plan` works them all out in memory, on a [`Draft`] of each
//! document: `resolve` finds what a ref names, `text` makes the splices, `hash` checks them against
//! what the caller read, `encode` turns them into bytes, and `check` warns of what got worse. Only
//! then does `disk` write the drafts, as one transaction. `history` undoes such a transaction.
//!
//! Invariant: a refusal of any step writes nothing, and only `disk` changes a file.

mod check;
pub mod diff;
mod disk;
pub mod draft;
mod encode;
mod findings;
mod hash;
pub mod history;
mod links;
mod mode;
mod notes;
mod offsets;
mod plan;
pub mod resolve;
mod settings;
mod step;
mod text;
mod writable;

pub use diff::Diff;
pub use disk::recover;
pub use draft::Draft;
pub use findings::Findings;
pub use links::{Backlink, Backlinks, FindBacklinks};
pub use mode::Mode;
pub use step::Step;
pub use writable::Writable;

use std::sync::Arc;

use crate::base::{Call, DocId, Result};
use crate::documents::{Documents, Source, Target};
use disk::{CommitError, FolderLock};
use plan::Plan;

/// An edit is worked out again if another program changes a file under it, this often in all.
const ATTEMPTS: usize = 3;

/// What an edit or an undo did, or in a dry run would do.
pub struct Written {
    /// The number of its backups. `None` if nothing was written.
    pub edit: Option<i64>,
    /// The documents whose bytes change.
    pub changes: Vec<DocumentChange>,
    /// What was edited, as it is now. `None` if it is gone, or if there is no one such thing.
    pub target: Option<Target>,
    pub findings: Findings,
}

pub struct DocumentChange {
    pub id: DocId,
    /// As it is now. `None` once the file is gone.
    pub source: Option<Arc<Source>>,
    pub diff: Diff,
    /// How many occurrences `all` replaced.
    pub replaced: usize,
}

/// Works out the steps, and writes nothing.
pub fn preview(
    documents: &Documents,
    steps: &[Step],
    find_backlinks: FindBacklinks,
    call: &Call,
) -> Result<Written> {
    let plan = Plan::of(documents, steps, find_backlinks, call)?;
    plan.transaction().check(documents, call)?;
    Ok(plan.into_written(None))
}

/// Applies the steps in order, all of them or none.
pub fn edit(
    documents: &Documents,
    steps: &[Step],
    find_backlinks: FindBacklinks,
    call: &Call,
) -> Result<Written> {
    let lock = FolderLock::acquire(documents.memory(), documents.files().path(), call)?;
    let mut findings = Findings::default();
    // The process whose turn it was may have been killed while this one waited.
    if disk::has_journal(documents) {
        findings.warn_all(disk::settle(documents, &lock)?);
    }
    let mut attempt = 1;
    loop {
        let mut plan = Plan::of(documents, steps, find_backlinks, call)?;
        let transaction = plan.transaction();
        transaction.check(documents, call)?;
        call.check_cancelled()?;
        let mut edit = None;
        if !transaction.versions.is_empty() {
            match transaction.commit(documents, &lock, &mut findings) {
                Ok(number) => edit = Some(number),
                Err(CommitError::Raced(_)) if attempt < ATTEMPTS => {
                    attempt += 1;
                    continue;
                }
                Err(error) => return Err(error.into()),
            }
        }
        plan.findings.warn_all(findings.warnings);
        return Ok(plan.into_written(edit));
    }
}
