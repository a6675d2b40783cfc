//! One commit of the index, ready to be queried.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::BlockSegmentPostings;
use tantivy::schema::document::DocumentDeserialize;
use tantivy::schema::{IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{
    InvertedIndexReader, SegmentMeta, SegmentReader, TantivyDocument, TantivyError, Term,
};
use xxhash_rust::xxh3::xxh3_128;

use super::directory::Place;
use super::manifest::Manifest;
use super::owners::Owners;
use super::schema::{Field, IMPORTS, PassageBytes, SLOT_NAME, SYMBOL_TERMS, SYMBOLS};
use super::{IndexRecord, IndexedSymbols, Passage, RecordSummary, SymbolTerm};
use crate::index::words::Language;

pub const MANIFEST_PREFIX: &str = "manifest-";
/// In [`Snapshot::owners`], a passage of a version that has been replaced.
const DEAD: u32 = u32::MAX;
/// How many decompressed blocks of stored passages the segments keep between them, and the fewest
/// for one.
const STORE_CACHE_BLOCKS: usize = 256;
const LEAST_STORE_CACHE_BLOCKS: usize = 8;

/// Numbers a passage among all those of a snapshot. A document's passages are consecutive.
pub type Address = u32;

/// Some of a snapshot's passages, as one bit for each.
pub struct AddressSet(Vec<u64>);

impl AddressSet {
    /// An empty set.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self(vec![0; snapshot.addresses().div_ceil(u64::BITS as usize)])
    }

    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        self.0[(address / u64::BITS) as usize] >> (address % u64::BITS) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, address: Address) {
        self.0[(address / u64::BITS) as usize] |= 1 << (address % u64::BITS);
    }
}

/// One of `count` stretches of a snapshot, of about equal size, for threads to read side by side.
/// No document lies in two.
#[derive(Clone, Copy)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self {
        number: 0,
        count: 1,
    };
}

/// One of tantivy's segments, which snapshots share for as long as it lasts.
struct Segment {
    reader: SegmentReader,
    store: StoreReader,
    /// Each run of passages from one document: its slot and its length.
    runs: Vec<(u64, u32)>,
    /// By [`Field`]. Asking tantivy for them at each lookup takes locks that the threads fight over.
    fields: [OnceLock<FieldReader>; Field::COUNT],
}

/// One field of one segment.
struct FieldReader {
    terms: Arc<InvertedIndexReader>,
    lengths: FieldNormReader,
}

/// A segment's place in one snapshot.
struct PlacedSegment {
    segment: Arc<Segment>,
    /// The address of its first passage.
    base: Address,
    /// Whether none of its passages has been replaced.
    is_all_live: bool,
}

#[derive(Default)]
pub struct Snapshot {
    pub(super) manifest: Manifest,
    /// The commit's payload, which is the name of its manifest.
    pub(super) commit: String,
    segments: Vec<PlacedSegment>,
    /// For each address, its record's position, or `DEAD`.
    owners: Owners,
    /// For each record, the address of its first passage.
    first_passages: Vec<Address>,
    /// One for each record.
    summaries: Vec<RecordSummary>,
    /// The positions of the records that are stored, racy or skipped.
    irregular: Vec<usize>,
    /// The natural languages of its documents.
    pub languages: Vec<Language>,
    /// How many documents have any passage, and how many passages and terms they have.
    pub documents: usize,
    pub passages: usize,
    pub terms: usize,
    /// The snapshots that it was joined from, if it was.
    pub(super) parts: Vec<Arc<Snapshot>>,
}

/// A manifest's name holds its checksum.
pub fn manifest_name(bytes: &[u8]) -> String {
    format!("{MANIFEST_PREFIX}{:032x}", xxh3_128(bytes))
}

fn damaged(what: &str) -> TantivyError {
    TantivyError::InternalError(format!("damaged index: {what}"))
}

impl Snapshot {
    /// It shares the segments that `previous` has open. Damage is an error, never a panic.
    pub(super) fn open(place: &Place, previous: Option<&Self>) -> tantivy::Result<Self> {
        let open = std::panic::AssertUnwindSafe(|| Self::open_unguarded(place, previous));
        std::panic::catch_unwind(open).unwrap_or_else(|_| Err(damaged("it cannot be decoded")))
    }

    fn open_unguarded(place: &Place, previous: Option<&Self>) -> tantivy::Result<Self> {
        let directory = place.open()?;
        let index = tantivy::Index::open(directory.clone())?;
        let meta = index.load_metas()?;
        let commit = meta.payload.ok_or_else(|| damaged("it has no manifest"))?;
        let bytes = directory.atomic_read(Path::new(&commit))?;
        if manifest_name(&bytes) != commit {
            return Err(damaged("its manifest is not the one committed"));
        }
        let manifest: Manifest =
            postcard::from_bytes(&bytes).map_err(|_| damaged("its manifest cannot be decoded"))?;

        let cache_blocks =
            (STORE_CACHE_BLOCKS / meta.segments.len().max(1)).max(LEAST_STORE_CACHE_BLOCKS);
        let mut segments = Vec::new();
        for segment in meta.segments {
            let mut already_open = previous.iter().flat_map(|previous| &previous.segments);
            match already_open.find(|open| open.segment.reader.segment_id() == segment.id()) {
                Some(open) => segments.push(Arc::clone(&open.segment)),
                None => segments.push(Arc::new(Segment::open(&index, segment, cache_blocks)?)),
            }
        }
        let mut snapshot = Self {
            manifest,
            commit,
            ..Self::default()
        };
        snapshot.count_records();
        if snapshot.place_segments(segments) != snapshot.passages {
            return Err(damaged("its postings and its manifest disagree"));
        }
        Ok(snapshot)
    }

    /// The same commit without some documents, as if they had never been indexed.
    pub(super) fn without(&self, mut is_dropped: impl FnMut(&IndexRecord) -> bool) -> Self {
        let mut manifest = self.manifest.clone();
        manifest.records.retain(|record| !is_dropped(record));
        let mut snapshot = Self {
            manifest,
            commit: self.commit.clone(),
            ..Self::default()
        };
        snapshot.count_records();
        let segments = self.segments.iter().map(|it| Arc::clone(&it.segment));
        snapshot.place_segments(segments.collect());
        snapshot
    }

    /// One snapshot with the passages of all `parts`, whose addresses follow one another.
    ///
    /// `translate` gets a part's position and one of its records, and gives the record to have
    /// instead, if any. Of two records with one path, the earlier part's stays.
    pub(super) fn joined(
        parts: Vec<Arc<Self>>,
        translate: impl Fn(usize, &IndexRecord) -> Option<IndexRecord>,
    ) -> Self {
        let mut records = Vec::new();
        for (part, snapshot) in parts.iter().enumerate() {
            for (position, record) in snapshot.records().iter().enumerate() {
                records.extend(translate(part, record).map(|record| (record, part, position)));
            }
        }
        records.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        records.dedup_by(|later, kept| later.0.path == kept.0.path);

        let mut joined = Self::default();
        let unowned = parts.iter().map(|part| vec![DEAD; part.records().len()]);
        let mut new_owners: Vec<Vec<u32>> = unowned.collect();
        for (owner, (record, part, position)) in (0..).zip(records) {
            new_owners[part][position] = owner;
            joined.manifest.records.push(record);
        }
        joined.first_passages = vec![0; joined.records().len()];
        for (part, new_owners) in parts.iter().zip(&new_owners) {
            joined.append_passages(part, new_owners);
        }
        joined.count_records();
        joined.parts = parts;
        joined
    }

    /// Adds the passages of `part`, given the position here of each of its records, or `DEAD`.
    fn append_passages(&mut self, part: &Self, new_owners: &[u32]) {
        let base = self.owners.addresses() as Address;
        for (old, length) in part.owners.runs() {
            let owner = new_owners.get(old as usize).copied().unwrap_or(DEAD);
            self.owners.push(owner, length);
        }
        for (&owner, first) in new_owners.iter().zip(&part.first_passages) {
            if owner != DEAD {
                self.first_passages[owner as usize] = base + first;
            }
        }
        let has_all_records = !new_owners.contains(&DEAD);
        for placed in &part.segments {
            self.segments.push(PlacedSegment {
                segment: Arc::clone(&placed.segment),
                base: base + placed.base,
                is_all_live: placed.is_all_live && has_all_records,
            });
        }
    }

    /// Sets all that follows from the manifest alone.
    fn count_records(&mut self) {
        for (position, record) in self.manifest.records.iter().enumerate() {
            self.summaries.push(RecordSummary::of(record));
            if record.kind.is_stored() || record.racy || record.skip.is_some() {
                self.irregular.push(position);
            }
            if record.passages == 0 {
                continue;
            }
            self.documents += 1;
            self.passages += record.passages as usize;
            self.terms += record.terms as usize;
            if !self.languages.contains(&record.language) {
                self.languages.push(record.language);
            }
        }
        self.languages.sort_unstable();
    }

    /// Gives each passage an address and an owner, and returns how many are live.
    fn place_segments(&mut self, segments: Vec<Arc<Segment>>) -> usize {
        let records = &self.manifest.records;
        let slots = records.iter().map(|record| record.slot);
        let owners_by_slot: HashMap<u64, u32> = slots.zip(0..).collect();
        self.first_passages = vec![0; records.len()];
        let mut live = 0;
        for segment in segments {
            let base = self.owners.addresses() as Address;
            let mut is_all_live = true;
            for &(slot, length) in &segment.runs {
                let owner = owners_by_slot.get(&slot).copied().unwrap_or(DEAD);
                if owner == DEAD {
                    is_all_live = false;
                } else {
                    live += length as usize;
                    self.first_passages[owner as usize] = self.owners.addresses() as Address;
                }
                self.owners.push(owner, length);
            }
            self.segments.push(PlacedSegment {
                segment,
                base,
                is_all_live,
            });
        }
        live
    }

    /// Whether it is a commit that no update had more to add to.
    pub(super) fn is_complete(&self) -> bool {
        !self.commit.is_empty() && self.manifest.pending == 0
    }

    /// Sorted by path.
    pub fn records(&self) -> &[IndexRecord] {
        &self.manifest.records
    }

    /// The summary of the record at this position.
    #[inline]
    pub fn summary(&self, owner: usize) -> RecordSummary {
        self.summaries[owner]
    }

    /// The few records that are stored, racy or skipped, with their positions. Every call needs
    /// them, and to look for them among all would be most of a quick call on a large workspace.
    pub fn irregular_records(&self) -> impl Iterator<Item = (usize, &IndexRecord)> {
        let positions = self.irregular.iter();
        positions.map(|&position| (position, &self.records()[position]))
    }

    pub fn record(&self, path: &str) -> Option<&IndexRecord> {
        self.manifest.get(path)
    }

    /// One past the last address.
    pub fn addresses(&self) -> usize {
        self.owners.addresses()
    }

    /// The position in [`Snapshot::records`] of a passage's document, unless that was replaced.
    #[inline]
    pub fn owner(&self, address: Address) -> Option<usize> {
        match self.owners.get(address)? {
            DEAD => None,
            owner => Some(owner as usize),
        }
    }

    /// Like [`Snapshot::owner`] for an address from postings or vectors, which have no replaced ones.
    #[inline]
    pub fn live_owner(&self, address: Address) -> usize {
        self.owner(address).unwrap_or_default()
    }

    /// The address of the first passage of the record at this position, which must have one.
    pub fn first_passage(&self, owner: usize) -> Address {
        self.first_passages[owner]
    }

    /// Calls `visit` with each live passage that has the term, how often it has it, and how many
    /// terms its field has.
    pub fn postings(
        &self,
        field: Field,
        term: &str,
        visit: impl FnMut(Address, u32, u32),
    ) -> tantivy::Result<()> {
        self.postings_among(field, term, Shard::WHOLE, None, visit)
    }

    /// Like [`Snapshot::postings`] within a shard, and for the `wanted` passages if given. The
    /// others cost next to nothing.
    pub fn postings_among(
        &self,
        field: Field,
        term: &str,
        shard: Shard,
        wanted: Option<&AddressSet>,
        mut visit: impl FnMut(Address, u32, u32),
    ) -> tantivy::Result<()> {
        let term = Term::from_field_text(field.id(), term);
        for placed in &self.segments {
            if placed.base as usize * shard.count / self.addresses().max(1) == shard.number {
                self.postings_in(placed, &term, wanted, &mut visit)?;
            }
        }
        Ok(())
    }

    fn postings_in(
        &self,
        placed: &PlacedSegment,
        term: &Term,
        wanted: Option<&AddressSet>,
        visit: &mut impl FnMut(Address, u32, u32),
    ) -> tantivy::Result<()> {
        let FieldReader { terms, lengths } = placed.segment.field(term)?;
        let Some(mut block) = terms.read_block_postings(term, IndexRecordOption::WithFreqs)? else {
            return Ok(());
        };
        let mut visit_if_live = |doc: u32, frequency: u32| {
            let address = placed.base + doc;
            if placed.is_all_live || self.owner(address).is_some() {
                visit(address, frequency, lengths.fieldnorm(doc));
            }
        };
        while !block.docs().is_empty() {
            let postings = block.docs().iter().zip(block.freqs());
            // Two loops, since the one that skips is the hottest of a search and must stay small.
            match wanted {
                Some(wanted) => postings
                    .filter(|&(doc, _)| wanted.contains(placed.base + doc))
                    .for_each(|(&doc, &frequency)| visit_if_live(doc, frequency)),
                None => postings.for_each(|(&doc, &frequency)| visit_if_live(doc, frequency)),
            }
            block.advance();
        }
        Ok(())
    }

    /// How many live passages have the term in the field.
    pub fn frequency(&self, field: Field, term: &str) -> tantivy::Result<usize> {
        let term = Term::from_field_text(field.id(), term);
        let segments = self.segments.iter();
        segments
            .map(|placed| self.frequency_in(placed, &term))
            .sum()
    }

    fn frequency_in(&self, placed: &PlacedSegment, term: &Term) -> tantivy::Result<usize> {
        if placed.is_all_live {
            return Ok(placed.segment.field(term)?.terms.doc_freq(term)? as usize);
        }
        let mut count = 0;
        self.postings_in(placed, term, None, &mut |_, _, _| count += 1)?;
        Ok(count)
    }

    /// The sum of the frequencies of a word's stems. A passage has the stem of only one language.
    pub fn frequency_of_any(&self, field: Field, stems: &[String]) -> tantivy::Result<usize> {
        stems.iter().map(|stem| self.frequency(field, stem)).sum()
    }

    /// Whether a live passage has any of the terms in any of the fields.
    pub fn has_any(&self, fields: &[Field], terms: &[String]) -> tantivy::Result<bool> {
        for &field in fields {
            for term in terms {
                let term = Term::from_field_text(field.id(), term);
                for placed in &self.segments {
                    if self.frequency_in(placed, &term)? > 0 {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// The positions of the records that have a term, in order.
    pub fn with_symbol(&self, term: SymbolTerm) -> tantivy::Result<Vec<usize>> {
        let term = Term::from_field_text(SYMBOL_TERMS, &term.text());
        let mut owners = Vec::new();
        for placed in &self.segments {
            let inverted = placed.segment.reader.inverted_index(SYMBOL_TERMS)?;
            if let Some(block) = inverted.read_block_postings(&term, IndexRecordOption::Basic)? {
                self.add_owners(placed, block, &mut owners);
            }
        }
        owners.sort_unstable();
        Ok(owners)
    }

    /// Calls `visit` with each import's term in each segment, and the positions of its records.
    pub fn imports(&self, mut visit: impl FnMut(&str, &[usize])) -> tantivy::Result<()> {
        let mut owners = Vec::new();
        for placed in &self.segments {
            let inverted = placed.segment.reader.inverted_index(IMPORTS)?;
            let mut terms = inverted.terms().stream()?;
            while let Some((term, info)) = terms.next() {
                let block =
                    inverted.read_block_postings_from_terminfo(info, IndexRecordOption::Basic)?;
                owners.clear();
                self.add_owners(placed, block, &mut owners);
                owners.sort_unstable();
                visit(&String::from_utf8_lossy(term), &owners);
            }
        }
        Ok(())
    }

    fn add_owners(
        &self,
        placed: &PlacedSegment,
        mut block: BlockSegmentPostings,
        owners: &mut Vec<usize>,
    ) {
        while !block.docs().is_empty() {
            owners.extend(
                block
                    .docs()
                    .iter()
                    .filter_map(|doc| self.owner(placed.base + doc)),
            );
            block.advance();
        }
    }

    /// The symbols of the record at this position, if it has any.
    pub fn symbols(&self, owner: usize) -> tantivy::Result<Option<IndexedSymbols>> {
        if self.records()[owner].passages == 0 {
            return Ok(None);
        }
        let stored: TantivyDocument = self.stored(self.first_passage(owner))?;
        let Some(bytes) = stored.get_first(SYMBOLS).and_then(|value| value.as_bytes()) else {
            return Ok(None);
        };
        let symbols =
            IndexedSymbols::decode(bytes).ok_or_else(|| damaged("symbols cannot be decoded"))?;
        Ok(Some(symbols))
    }

    fn stored<D: DocumentDeserialize>(&self, address: Address) -> tantivy::Result<D> {
        let after = self.segments.partition_point(|it| it.base <= address);
        let placed = &self.segments[after.saturating_sub(1)];
        placed.segment.store.get(address - placed.base)
    }

    pub fn passage(&self, address: Address) -> tantivy::Result<Passage> {
        let PassageBytes(bytes) = self.stored(address)?;
        postcard::from_bytes(&bytes).map_err(|_| damaged("a passage cannot be decoded"))
    }

    /// The first passage that has this line, of the record at this position.
    pub fn passage_at_line(
        &self,
        owner: usize,
        line: usize,
    ) -> tantivy::Result<Option<(Address, Passage)>> {
        // A binary search for the first passage that ends at or after the line.
        let mut low = self.first_passage(owner);
        let mut high = low + self.records()[owner].passages;
        let mut found = None;
        while low < high {
            let middle = low.midpoint(high);
            let passage = self.passage(middle)?;
            let (first_line, last_line) = passage.lines;
            if last_line < line {
                low = middle + 1;
                continue;
            }
            high = middle;
            if first_line <= line {
                found = Some((middle, passage));
            }
        }
        Ok(found)
    }
}

impl Segment {
    fn open(
        index: &tantivy::Index,
        meta: SegmentMeta,
        cache_blocks: usize,
    ) -> tantivy::Result<Self> {
        let reader = SegmentReader::open(&index.segment(meta))?;
        let column = reader.fast_fields().u64(SLOT_NAME)?;
        let mut slots = vec![0; reader.max_doc() as usize];
        column.values.get_range(0, &mut slots);
        let runs = slots
            .chunk_by(u64::eq)
            .map(|run| (run[0], run.len() as u32))
            .collect();
        Ok(Self {
            store: reader.get_store_reader(cache_blocks)?,
            reader,
            runs,
            fields: Default::default(),
        })
    }

    /// The reader of a term's field, which must be a [`Field`].
    fn field(&self, term: &Term) -> tantivy::Result<&FieldReader> {
        let cell = &self.fields[term.field().field_id() as usize];
        if let Some(reader) = cell.get() {
            return Ok(reader);
        }
        let reader = FieldReader {
            terms: self.reader.inverted_index(term.field())?,
            lengths: self.reader.get_fieldnorms_reader(term.field())?,
        };
        Ok(cell.get_or_init(|| reader))
    }
}
