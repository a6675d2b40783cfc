//! What sectio remembers: one SQLite database for each project, which all its worktrees share.
//!
//! Invariant: what [`Memory::write`] acknowledged survives a crash, and nothing here replaces a database.
//! `store` opens it, `schema` lists its tables, and each topic has its own queries.

pub mod activity;
pub mod documents;
pub mod edges;
mod folders;
mod freshness;
pub mod notes;
pub mod pages;
mod schema;
mod store;
#[cfg(test)]
mod tests;
mod whereabouts;

pub use activity::Action;
pub use documents::{Record, new_name};
pub use edges::{Edge, EdgeKind, Pin};
pub use store::{Abort, Memory, Outcome};
pub use whereabouts::{State, Subject};
