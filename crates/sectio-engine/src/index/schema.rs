//! What tantivy holds for each passage. Text is analysed before it gets there.

use tantivy::schema::document::{DeserializeError, DocumentDeserialize, DocumentDeserializer};
use tantivy::schema::{
    FAST, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions,
};

/// Part of the index folder's name. Raise it when parsing, passages or terms change.
pub const FORMAT: u32 = 5;

/// The searchable fields of a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Its text.
    Body,
    /// Its section's own title, on the section's first passage. The document's first passage also
    /// has the title in its metadata.
    Title,
    /// The titles above it.
    Trail,
    /// The name that it defines, alone and after each of its owners: `take` and `Pool.take`. Each
    /// is there as written with `=` before it, and in the form that `words::joined` gives.
    Name,
    /// The file's name without its extension, on the file's first passage.
    FileName,
    /// The file's folders, extension and metadata title, on the file's first passage.
    Folders,
    /// Where its links lead: found, but no part of what it says.
    Targets,
}

/// The names of the fields, in the order of [`Field`].
const TEXT_FIELDS: [&str; 7] = [
    "body",
    "title",
    "trail",
    "name",
    "file_name",
    "folders",
    "targets",
];
/// Ties a passage to its record in the manifest.
pub const SLOT: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(TEXT_FIELDS.len() as u32);
pub const SLOT_NAME: &str = "slot";
/// A serialized [`super::Passage`].
pub const PASSAGE: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(TEXT_FIELDS.len() as u32 + 1);

/// On the first passage of a file of code, the three fields that `symbols` describes: its terms,
/// its imports, and the serialized symbols.
pub const SYMBOL_TERMS: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(TEXT_FIELDS.len() as u32 + 2);
pub const IMPORTS: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(TEXT_FIELDS.len() as u32 + 3);
pub const SYMBOLS: tantivy::schema::Field =
    tantivy::schema::Field::from_field_id(TEXT_FIELDS.len() as u32 + 4);

/// A stored entry read only as far as its [`PASSAGE`], since the symbols after that can be large.
pub struct PassageBytes(pub Vec<u8>);

impl DocumentDeserialize for PassageBytes {
    fn deserialize<'de, D: DocumentDeserializer<'de>>(
        mut entry: D,
    ) -> Result<Self, DeserializeError> {
        while let Some((field, bytes)) = entry.next_field()? {
            if field == PASSAGE {
                return Ok(Self(bytes));
            }
        }
        Err(DeserializeError::custom("an entry has no passage"))
    }
}

impl Field {
    pub(super) const COUNT: usize = TEXT_FIELDS.len();

    pub(super) fn id(self) -> tantivy::schema::Field {
        tantivy::schema::Field::from_field_id(self as u32)
    }
}

pub fn schema() -> Schema {
    let mut builder = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqs);
    for name in TEXT_FIELDS {
        builder.add_text_field(
            name,
            TextOptions::default().set_indexing_options(indexing.clone()),
        );
    }
    builder.add_u64_field(SLOT_NAME, INDEXED | FAST);
    builder.add_bytes_field("passage", STORED);
    for (name, tokenizer) in [("symbol_terms", "whitespace"), ("imports", "raw")] {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(tokenizer)
            .set_index_option(IndexRecordOption::Basic)
            .set_fieldnorms(false);
        builder.add_text_field(name, TextOptions::default().set_indexing_options(indexing));
    }
    builder.add_bytes_field("symbols", STORED);
    builder.build()
}
