//! Loads a document by its identity, rather than by a ref that someone typed.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::{Documents, Source};
use crate::base::{DocId, Result};
use crate::files::Located;

impl Documents {
    /// The document as it is now. `None` if it is gone or may not be shown.
    pub(crate) fn load_id(&self, id: &DocId) -> Option<Arc<Source>> {
        match id.file_path() {
            Some(path) => self.load_path(path),
            None => self.load_stored(id.as_str()).ok()?,
        }
    }

    /// Reads a file now, and parses it unless these very bytes were parsed lately.
    pub(crate) fn load_file(&self, file: &Located) -> Result<Arc<Source>> {
        let (bytes, _) = self.files.read_file(file)?;
        self.parse_cached(&file.path, &bytes)
    }

    /// The file at exactly this path from the root, with none of a typed ref's other readings.
    pub(crate) fn load_path(&self, path: &str) -> Option<Arc<Source>> {
        let file = self.files.locate(path).ok()?;
        if file.path != path {
            return None;
        }
        self.load_file(&file).ok()
    }

    /// A file's version with the hash `content`, if that was parsed lately. It reads nothing, so the
    /// caller must know that the file has that content and may be shown.
    pub(crate) fn parsed_lately(&self, path: &str, content: u128) -> Option<Arc<Source>> {
        self.cache.kept(path, content)
    }

    /// Parses `bytes` as the content of the file at `path`.
    pub fn parse_cached(&self, path: &str, bytes: &[u8]) -> Result<Arc<Source>> {
        let content = xxh3_128(bytes);
        self.cache.get_or_parse(DocId::file(path), content, || {
            let document = self.files.parse(path, bytes)?;
            Ok(Source::of_file(path, document, content))
        })
    }
}
