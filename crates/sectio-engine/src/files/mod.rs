//! A root's files: which ones count, walking them, and the one door through which they are read.
//!
//! Start at [`Root`]. `guard` turns a typed path into one that may be shown, `rules` says why a
//! path is left out, `walk` lists folders and `load` reads bytes. `door` decides what is off limits,
//! with `secrets`. `ignore_files` reads `patterns`, and `checkout` adds what git knows.
//! `mounts` shows other folders under paths that start with `@`, and `packages` finds those of the
//! project's dependencies.

mod builtin;
mod checkout;
mod door;
pub mod extraction;
pub(crate) mod git;
mod git_answers;
mod guard;
pub(crate) mod gzip;
mod ignore_files;
mod load;
mod mounts;
mod packages;
mod patterns;
pub(crate) mod repository;
mod root;
mod rules;
mod secrets;
mod skip;
mod spelling;
mod stamp;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use crate::base::platform::{Opener, open};
pub use builtin::content_rule;
pub(crate) use builtin::{TEMPORARY_FILE, file_rule, is_vcs};
pub(crate) use door::{Door, PRIVATE_FILE};
pub use guard::Located;
pub use load::{MAX_FILE_BYTES, read_bytes};
pub use mounts::Mount;
pub use packages::{Ecosystem, PACKAGES_FOLDER, PackageRow};
pub use root::{Options, Root, project_around};
pub(crate) use rules::{EntryKind, OuterRules, Rules};
pub(crate) use secrets::may_make_secret;
pub use skip::{Skip, fault_warnings};
pub use stamp::Stamp;
pub use walk::{FileEntry, Listing};
pub(crate) use walk::{Found, walk};
