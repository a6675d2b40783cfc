//! The bottom layer: types and helpers that every other layer uses, and that know nothing of documents.

pub mod atomic;
pub mod budget;
pub mod call;
pub mod config;
pub mod converters;
pub mod diff;
mod doc_id;
pub mod error;
pub mod frames;
pub mod parallel;
pub mod paths;
pub mod platform;
pub mod proxy;
pub mod redact;
pub mod since;
pub mod state;
pub mod suggest;
pub mod sync;
pub mod text;
pub mod tls;

pub use budget::Budget;
pub use call::{Call, Progress, ProgressSink};
pub use doc_id::{DocId, Kind, Origin};
pub use error::{Code, Error, Result};
