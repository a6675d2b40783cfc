//! Notes, pages, command output and summaries, as the operations on documents see them.

use std::sync::Arc;

use sectio_parse::{Format, parse_text};
use xxhash_rust::xxh3::xxh3_128;

use crate::files::Stamp;
use crate::memory::documents;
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
        let listed = self.memory().read(|connection| {
            let mut statement =
                connection.prepare_cached("SELECT name, kind, size, modified, hash FROM documents")?;
            let entries = statement.query_map([], |row| {
                let stamp = Stamp {
                    size: row.get::<_, i64>(2)?.cast_unsigned(),
                    modified: row.get::<_, i64>(3)?.saturating_mul(1_000_000),
                    changed: 0,
                    inode: row.get::<_, i64>(4)?.cast_unsigned(),
                };
                Ok(StoredEntry { name: row.get(0)?, kind: row.get(1)?, stamp })
            })?;
            Ok(entries.collect::<Result<_, _>>()?)
        })?;
        Ok(listed.unwrap_or_default())
    }

    /// `name` has no suffix.
    pub fn load_stored(&self, name: &str) -> Result<Option<Arc<Source>>> {
        let found = self.memory().read(|connection| {
            Ok(documents::record(connection, name)?.zip(documents::text(connection, name)?))
        })?;
        Ok(found.flatten().map(|(record, text)| {
            let content = xxh3_128(text.as_bytes());
            let document = parse_text(Format::detect(&format!("stored.{}", record.extension), ""), text);
            let label = record.detail("label").map(str::to_owned);
            Arc::new(Source { path: record.name, kind: record.kind, document, content, label })
        }))
    }
}
