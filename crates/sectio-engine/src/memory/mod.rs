//! What sectio remembers: one SQLite database for each project, which all its worktrees share.
//!
//! Invariant: what [`Memory::write`] acknowledged survives a crash, and nothing here replaces a database.
//! `store` opens it, `schema` lists its tables, and each topic has its own queries.

pub mod documents;
pub mod edges;
mod schema;
mod store;
#[cfg(test)]
mod tests;

pub use documents::{Record, new_name};
pub use edges::{Edge, EdgeKind, Pin};
pub use store::{Abort, Memory, Outcome};
