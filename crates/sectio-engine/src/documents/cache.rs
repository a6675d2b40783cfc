//! Keeps parsed documents, so that the same bytes are parsed once and held once.
//!
//! A document is found for as long as any call still uses it, whatever its size, and the last few
//! are kept beyond that, so that paging through one parses it once. Calls that want the same
//! document at the same time wait for the one that parses it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;

use super::Source;
use crate::base::sync::lock;
use crate::base::{DocId, Result};

/// How much text stays parsed once no call uses it.
const MAX_BYTES: usize = 4 << 20;
const MAX_SOURCES: usize = 64;
/// The latest document stays by itself up to this size, since the next call often reads on in it.
const MAX_LATEST_BYTES: usize = 32 << 20;

/// One version of a document. It is locked while it is being parsed.
type Slot = Arc<Mutex<Weak<Source>>>;

/// A hit needs the same content hash, so it cannot be stale.
#[derive(Default)]
pub struct SourceCache {
    slots: Mutex<Slots>,
    /// Newest first.
    kept: Mutex<VecDeque<Arc<Source>>>,
    #[cfg(test)]
    pub parses: std::sync::atomic::AtomicUsize,
}

#[derive(Default)]
struct Slots {
    by_version: HashMap<(DocId, u128), Slot>,
    /// With this many, those of dropped documents are removed.
    sweep_at: usize,
}

impl SourceCache {
    /// The document `id` whose bytes have the hash `content`. `parse` makes it if nobody has it.
    pub fn get_or_parse(
        &self,
        id: DocId,
        content: u128,
        parse: impl FnOnce() -> Result<Source>,
    ) -> Result<Arc<Source>> {
        let slot = self.slot(id, content);
        let mut known = lock(&slot);
        if let Some(source) = known.upgrade() {
            return Ok(source);
        }
        #[cfg(test)]
        self.parses
            .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let source = Arc::new(parse()?);
        *known = Arc::downgrade(&source);
        self.keep(&source);
        Ok(source)
    }

    /// That version of the document, if it is among those kept.
    pub fn kept(&self, name: &str, content: u128) -> Option<Arc<Source>> {
        let kept = lock(&self.kept);
        let is_wanted =
            |source: &&Arc<Source>| source.content == content && source.id.as_str() == name;
        kept.iter().find(is_wanted).cloned()
    }

    fn slot(&self, id: DocId, content: u128) -> Slot {
        let mut slots = lock(&self.slots);
        if slots.by_version.len() >= slots.sweep_at {
            // A slot that no other thread has cannot be locked, so this never waits.
            let is_in_use =
                |slot: &Slot| Arc::strong_count(slot) > 1 || lock(slot).strong_count() > 0;
            slots.by_version.retain(|_, slot| is_in_use(slot));
            slots.sweep_at = 2 * slots.by_version.len().max(MAX_SOURCES);
        }
        Arc::clone(slots.by_version.entry((id, content)).or_default())
    }

    /// Replaces any earlier version of the document, and drops the oldest that do not fit.
    fn keep(&self, source: &Arc<Source>) {
        let mut kept = lock(&self.kept);
        kept.retain(|older| older.id != source.id);
        kept.truncate(MAX_SOURCES - 1);
        let mut bytes = source.document.text.len();
        if bytes > MAX_LATEST_BYTES {
            return;
        }
        kept.retain(|older| {
            bytes += older.document.text.len();
            bytes <= MAX_BYTES
        });
        kept.push_front(Arc::clone(source));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::read::Read;
    use crate::testing::Scratch;

    #[test]
    fn a_large_file_is_parsed_once_for_many_refs_and_many_calls() {
        let filler = "word ".repeat(MAX_BYTES / 80);
        let section = |i| format!("# Part {i}\n\nText.\n\n# Filler {i}\n\n{filler}\n\n");
        let text: String = (0..20).map(section).collect();
        assert!(text.len() > MAX_BYTES);
        let scratch = Scratch::new(&[("m.md", &text)]);
        let read = Read {
            refs: (0..20).map(|i| format!("m.md#part-{i}")).collect(),
            ..Read::default()
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| scratch.run(read.clone(), 2000).unwrap());
            }
        });
        scratch.run(read, 2000).unwrap();
        assert_eq!(scratch.workspace.documents().parses(), 1);
    }

    #[test]
    fn a_document_is_found_for_as_long_as_it_is_in_use() {
        let scratch = Scratch::new(&[]);
        let documents = scratch.workspace.documents();
        let parse = |name: &str| documents.parse_cached(name, b"# A\n").unwrap();
        let held = parse("held.md");
        let dropped = Arc::downgrade(&parse("dropped.md"));
        for number in 0..10 * MAX_SOURCES {
            parse(&format!("{number}.md"));
        }
        assert!(Arc::ptr_eq(&held, &parse("held.md")));
        assert!(dropped.upgrade().is_none());
        assert!(lock(&documents.cache.slots).by_version.len() < 4 * MAX_SOURCES);
    }
}
