//! Checks an indexed passage against its document as it is now.

use std::fs::File;

use xxhash_rust::xxh3::xxh3_64;

use crate::base::platform;
use crate::documents::Documents;
use crate::files::{self, Stamp};
use crate::index::{IndexRecord, Passage, RefreshedIndex};

/// Reads passages as they are now. Those of one file, read in a row, share its opening.
pub struct LiveReader<'a> {
    documents: &'a Documents,
    index: &'a RefreshedIndex,
    /// The path of the last file, which had the indexed stamp.
    open: Option<(String, File)>,
}

impl<'a> LiveReader<'a> {
    pub fn new(documents: &'a Documents, index: &'a RefreshedIndex) -> Self {
        Self {
            documents,
            index,
            open: None,
        }
    }

    /// The passage's text, unless its document is no longer the one that was indexed.
    pub fn text(&mut self, record: &IndexRecord, passage: &mut Passage) -> Option<String> {
        let id = record.id();
        let Some(path) = id.file_path() else {
            // A partial answer comes from an old commit, and a note may have changed or gone since.
            if self.index.pending > 0 && self.documents.load_id(&id)?.content != record.content {
                return None;
            }
            return passage.text.take();
        };
        if let Some(text) = self.text_at_hand(record, passage) {
            return Some(text);
        }
        let file = self.open_unchanged(path, record.stamp)?;
        if let Some(text) = passage.text.take() {
            return Some(text);
        }
        let mut bytes = vec![0; passage.bytes.len()];
        platform::read_exact_at(file, &mut bytes, passage.bytes.start as u64).ok()?;
        if xxh3_64(&bytes) != passage.hash {
            return None;
        }
        String::from_utf8(bytes).ok()
    }

    /// The text from a document that is still parsed, if a scan is checking its file meanwhile.
    fn text_at_hand(&self, record: &IndexRecord, passage: &Passage) -> Option<String> {
        if !self.index.is_being_confirmed || record.racy || record.keeps_text {
            return None;
        }
        let source = self.documents.parsed_lately(&record.path, record.content)?;
        let text = source.document.text.get(passage.span.clone())?;
        if xxh3_64(text.as_bytes()) != passage.hash {
            return None;
        }
        Some(text.to_owned())
    }

    fn open_unchanged(&mut self, path: &str, stamp: Stamp) -> Option<&File> {
        if self.open.as_ref().is_none_or(|(open, _)| open != path) {
            let file = files::open(&self.documents.files().absolute(path)).ok()?;
            if Stamp::of(&file.metadata().ok()?) != stamp {
                return None;
            }
            self.open = Some((path.to_owned(), file));
        }
        self.open.as_ref().map(|(_, file)| file)
    }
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
