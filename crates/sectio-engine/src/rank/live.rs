//! Checks an indexed passage against its document as it is now.

use xxhash_rust::xxh3::xxh3_64;

use crate::base::platform;
use crate::documents::Documents;
use crate::files::{self, Stamp};
use crate::index::{IndexRecord, Passage, RefreshedIndex};

/// The passage's text, unless its document is no longer the one that was indexed.
pub fn text(
    documents: &Documents,
    index: &RefreshedIndex,
    record: &IndexRecord,
    passage: &mut Passage,
) -> Option<String> {
    let id = record.id();
    let Some(path) = id.file_path() else {
        // A partial answer comes from an old commit, and a note may have changed or gone since.
        if index.pending > 0 && documents.load_id(&id)?.content != record.content {
            return None;
        }
        return passage.text.take();
    };
    let file = files::open(&documents.files().absolute(path)).ok()?;
    if Stamp::of(&file.metadata().ok()?) != record.stamp {
        return None;
    }
    if let Some(text) = passage.text.take() {
        return Some(text);
    }
    let mut bytes = vec![0; passage.bytes.len()];
    platform::read_exact_at(&file, &mut bytes, passage.bytes.start as u64).ok()?;
    if xxh3_64(&bytes) != passage.hash {
        return None;
    }
    String::from_utf8(bytes).ok()
}

/// Finds the same text in a file that has changed elsewhere, and updates the record and passage.
pub fn follow(
    documents: &Documents,
    record: &mut IndexRecord,
    passage: &mut Passage,
) -> Option<String> {
    let id = record.id();
    if id.is_stored() {
        return None;
    }
    let source = documents.load_id(&id)?;
    *passage = passage.found_again(&source)?;
    record.content = source.content;
    Some(source.document.shown_text(&passage.span).to_owned())
}
