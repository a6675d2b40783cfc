//! Rules out indexed files by their bytes, which is much quicker than to parse them.

use super::IndexRecord;
use crate::base::parallel;
use crate::files::{MAX_FILE_BYTES, Root, read_bytes};

/// How many files one thread reads with one buffer.
const FILES_PER_TASK: usize = 16;

/// For each record, whether its text may pass a test of its file's bytes. It may if it is not those
/// bytes, as in a PDF or a note, or if they cannot be read.
pub fn sift(
    root: &Root,
    records: &[&IndexRecord],
    passes: impl Fn(&IndexRecord, &[u8]) -> bool + Sync,
) -> Vec<bool> {
    let tasks: Vec<_> = records.chunks(FILES_PER_TASK).collect();
    let verdicts = parallel::map(&tasks, |records| {
        let mut bytes = Vec::new();
        let may_pass = |record: &&IndexRecord| {
            record.keeps_text
                || read_bytes(&root.absolute(&record.path), MAX_FILE_BYTES, &mut bytes).is_err()
                || passes(record, &bytes)
        };
        records.iter().map(may_pass).collect::<Vec<_>>()
    });
    verdicts.concat()
}
