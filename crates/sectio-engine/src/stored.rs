//! Notes, pages, command output and summaries, as the operations on documents see them.

use std::sync::Arc;

use crate::files::Stamp;
use crate::{Kind, Result, Source, Workspace};

#[derive(Clone, Debug)]
pub struct StoredEntry {
    /// Its ref.
    pub name: String,
    pub kind: Kind,
    /// Differs whenever the text does. `modified` is what `--since` compares.
    pub stamp: Stamp,
}

pub fn is_url(name: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| name.starts_with(scheme))
}

/// Whether a ref has the form of a stored document's.
pub fn is_name(name: &str) -> bool {
    is_url(name) || ["note:", "run:", "summary:"].iter().any(|prefix| name.starts_with(prefix))
}

impl Workspace {
    /// Every stored document that may be shown now. It runs before each search, so it must be quick.
    pub fn list_stored(&self) -> Result<Vec<StoredEntry>> {
        Ok(Vec::new())
    }

    /// `name` has no suffix.
    pub fn load_stored(&self, _name: &str) -> Result<Option<Arc<Source>>> {
        Ok(None)
    }
}
