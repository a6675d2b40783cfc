//! Turns a file's bytes into text, whatever encoding it was saved in.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How many leading bytes decide whether a file is text.
const SNIFF_BYTES: usize = 8192;

#[derive(Debug, thiserror::Error)]
#[error("binary file")]
pub struct Binary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextEncoding {
    pub encoding: &'static Encoding,
    /// The length of the byte order mark, which is not part of the text.
    pub bom: usize,
    /// Some bytes were invalid and show as U+FFFD.
    pub lossy: bool,
}

impl Default for TextEncoding {
    fn default() -> Self {
        Self { encoding: UTF_8, bom: 0, lossy: false }
    }
}

impl TextEncoding {
    /// Whether offsets into the text, plus `bom`, are offsets into the file.
    pub fn keeps_offsets(self) -> bool {
        self.encoding == UTF_8 && !self.lossy
    }
}

pub struct Decoded {
    pub text: String,
    pub encoding: TextEncoding,
}

/// Judges by the first bytes only, so a prefix of the file is enough.
pub fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(SNIFF_BYTES)];
    memchr::memchr(0, head).is_some() && Encoding::for_bom(head).is_none() && unmarked_utf16(head).is_none()
}

pub fn decode(_name: &str, bytes: &[u8]) -> Result<Decoded, Binary> {
    if is_binary(bytes) {
        return Err(Binary);
    }
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
    let (text, lossy) = encoding.decode_without_bom_handling(&bytes[bom..]);
    Ok(Decoded { text: text.into_owned(), encoding: TextEncoding { encoding, bom, lossy } })
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    if let Some(encoding) = unmarked_utf16(&bytes[..bytes.len().min(SNIFF_BYTES)]) {
        return encoding;
    }
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() || is_damaged_utf8(bytes) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}

/// A few stray bytes among many valid multi-byte characters do not make a legacy encoding.
fn is_damaged_utf8(bytes: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    valid > 2 * invalid
}

/// Mostly-Latin UTF-16 has a zero in every other byte and next to none in the rest.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    memchr::memchr(0, head)?;
    let units = head.len() / 2;
    let printable = |byte: u8| byte >= b' ' || byte.is_ascii_whitespace();
    let latin = |high: usize| head.chunks_exact(2).filter(|u| u[high] == 0 && printable(u[1 - high])).count();
    if head.chunks_exact(2).any(|unit| unit == [0, 0]) {
        return None;
    }
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|&(high, _)| latin(high) * 2 > units)
        .map(|(_, found)| found)
}
