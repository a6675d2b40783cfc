//! Writes entries into new segments, on the threads that made them.
//!
//! tantivy's own writer hands entries to further threads, and gives each a term table of 4 MB. For
//! a small update, filling and scanning such a sparse table was a tenth of the work.

use std::sync::Mutex;

use tantivy::indexer::{AddOperation, SegmentWriter};
use tantivy::{IndexWriter, Segment, TantivyDocument};

use crate::base::parallel::{self, Pool};
use crate::base::sync::lock;

/// A segment is finished once it takes this much memory. With less, a small library is written as
/// many segments, and merging those holds up its first answer.
const SEGMENT_BYTES: usize = 48 << 20;
/// tantivy sizes a segment's first term table by this. The table grows as needed.
const INITIAL_BYTES: usize = 1 << 20;
const MAX_OPEN_SEGMENTS: usize = 4;
/// An update this small is not worth several segments.
const SMALL_UPDATE_BYTES: u64 = 256 << 10;

/// The segments that one batch of documents is being written to.
pub struct NewSegments<'a> {
    writer: &'a IndexWriter,
    /// A thread always takes the same one.
    open: Vec<Mutex<Option<OpenSegment>>>,
}

struct OpenSegment {
    segment: Segment,
    writer: SegmentWriter,
}

impl<'a> NewSegments<'a> {
    /// For about this many bytes of text.
    pub fn new(writer: &'a IndexWriter, bytes: u64) -> Self {
        let count = if bytes < SMALL_UPDATE_BYTES {
            1
        } else {
            parallel::threads().min(MAX_OPEN_SEGMENTS)
        };
        Self {
            writer,
            open: (0..count).map(|_| Mutex::default()).collect(),
        }
    }

    /// Adds the entries of one document, which stay together and in order.
    pub fn add(&self, entries: Vec<TantivyDocument>) -> tantivy::Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut place = lock(&self.open[parallel::thread_number() % self.open.len()]);
        let mut open = match place.take() {
            Some(open) => open,
            None => self.start()?,
        };
        for document in entries {
            // An opstamp orders entries against deletions, and none of those concerns a new slot.
            let opstamp = 0;
            open.writer
                .add_document(AddOperation { opstamp, document })?;
        }
        if open.writer.mem_usage() >= SEGMENT_BYTES {
            return self.finish(open);
        }
        *place = Some(open);
        Ok(())
    }

    /// Makes all that was added part of the writer's next commit.
    pub fn finish_all(self, pool: &Pool) -> tantivy::Result<()> {
        let outcomes = pool.map(&self.open, |place| match lock(place).take() {
            Some(open) => self.finish(open),
            None => Ok(()),
        });
        outcomes.into_iter().collect()
    }

    fn start(&self) -> tantivy::Result<OpenSegment> {
        let segment = self.writer.new_segment();
        let writer = SegmentWriter::for_segment(INITIAL_BYTES, segment.clone())?;
        Ok(OpenSegment { segment, writer })
    }

    fn finish(&self, open: OpenSegment) -> tantivy::Result<()> {
        let entries = open.writer.max_doc();
        open.writer.finalize()?;
        let meta = open.segment.with_max_doc(entries).meta().clone();
        meta.untrack_temp_docstore();
        self.writer.add_segment(meta)
    }
}
