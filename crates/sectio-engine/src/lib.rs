//! Everything that sectio does, as operations on a [`Workspace`]. Internal: this crate has no
//! stable API.
//!
//! Start at [`ops`], which has one module for each operation. The layers below it are private, and
//! this file lists all that other crates may use of them. Nothing here has a rusqlite, tantivy or
//! MCP type, and the engine prints nothing.

mod base;
mod documents;
mod facade;
mod files;
mod graph;
mod index;
#[cfg(test)]
mod layers;
mod memory;
mod model;
pub mod ops;
mod rank;
mod summary;
#[cfg(test)]
mod testing;
mod workspace;
mod write;

// Opening a workspace, and the three parts of it.
pub use base::config::{Author as ConfigAuthor, Config, KEYS as CONFIG_KEYS};
pub use documents::Documents;
pub use files::extraction::run_extraction_child;
pub use files::{Options, Root};
pub use index::Index;
pub use workspace::Workspace;

// Running an operation, and what it returns.
pub use base::{Budget, Call, Code, Error, Progress, ProgressSink, Result};
pub use ops::{Effect, Operation, Page, Reply, Tool};

// Files, and the rules that leave some out.
pub use documents::PathFilter;
pub use facade::read_listed;
pub use files::{FileEntry, Located, Skip, Stamp, fault_warnings};

// Documents, and the refs that name their parts.
pub use base::{DocId, Kind, Origin};
pub use documents::part::short_hash;
pub use documents::refs::suffix::split as split_ref;
pub use documents::source::{join_ref, show_pages};
pub use documents::{Resolved, Source, Target};

// Matching and ranking, for an adapter that has units of its own.
pub use facade::{FoldedText, IndexState, PassageScores, Phrase, SearchField};

// Memory, for an adapter that has tables of its own, and masking what goes into it.
pub use base::redact::{MASK, Redactor};
pub use facade::{MemoryTransaction, SqlRow, SqlValue};
pub use memory::StoredRecord;

// Plumbing that the other crates share with the engine.
pub use base::budget::largest;
pub use base::since::now as now_millis;
pub use base::suggest::nearest;
pub use base::sync::lock;
pub use base::text::counted;
pub use facade::{paths, sha256_hex};
pub use sectio_tokens as tokens;
pub use write::diff::Diff;

/// Writing a file whole or not at all.
pub mod atomic {
    pub use crate::base::atomic::replace;
}

/// Keeping the memory of a long-running process small.
pub mod heap {
    pub use crate::base::platform::heap::release;
}

/// The client for chat models.
pub mod chat {
    pub use crate::model::{Allowance, Client, Endpoint, Failure, Fault, Flags, Request, health};
}

/// Spreading work over the machine's cores.
pub mod parallel {
    pub use crate::base::parallel::{STACK_BYTES, map};
}
