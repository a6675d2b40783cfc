//! Everything that sectio does, as operations on a [`Workspace`]. Internal: this crate has no stable API.
//!
//! Start at [`ops`], which has one module for each operation. The engine knows no MCP type and prints nothing.

pub mod budget;
mod call;
pub mod config;
pub mod error;
pub mod files;
pub mod graph;
pub mod heap;
pub mod index;
pub mod memory;
pub mod model;
mod operation;
pub mod ops;
pub mod parallel;
pub mod part;
pub mod paths;
pub mod pdf;
pub mod rank;
pub mod redact;
pub mod refs;
pub mod reply;
pub mod since;
pub mod source;
pub mod state;
pub mod stored;
pub mod summary;
#[cfg(test)]
mod testing;
mod tls;
pub mod tokens;
mod words;
pub mod workspace;

pub use budget::Budget;
pub use call::{Call, Progress, ProgressSink};
pub use error::{Code, Error, Result};
pub use operation::{Effect, Json, Operation, Tool};
pub use refs::{Picked, Resolved, Target};
pub use reply::{Next, Omitted, Page, Reply, Rest};
pub use source::{Kind, Source};
pub use workspace::{Options, Workspace};
