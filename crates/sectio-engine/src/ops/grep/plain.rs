//! Streams a file past the pattern, as long as it proves to be plain UTF-8 with line feeds.
//!
//! Nearly every file is, and for those this costs no more than ripgrep does.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read};

use crate::base::redact::private_keys;
use crate::files::{MAX_FILE_BYTES, content_rule, is_source_or_prose};

const ESCAPE: u8 = 0x1b;
/// A character has at most this many bytes after its first.
const CONTINUATION_BYTES: usize = 3;
/// A read this long was ended by the buffer rather than by the file.
const FULL_READ_BYTES: usize = 32 << 10;

/// A reader that fails at the first sign that the file must be read whole and decoded.
pub struct PlainText<'a> {
    path: &'a str,
    file: File,
    bytes_read: u64,
    /// Whether a key far down can make it secret. Found out only for a file of several reads.
    is_data: OnceCell<bool>,
}

impl<'a> PlainText<'a> {
    pub fn new(path: &'a str, file: File) -> Self {
        Self {
            path,
            file,
            bytes_read: 0,
            is_data: OnceCell::new(),
        }
    }

    fn is_plain(&self, bytes: &[u8]) -> bool {
        if bytes.is_empty() {
            return true;
        }
        let is_first_read = self.bytes_read == 0;
        if !is_simple_ascii(bytes) && !is_plain_utf8(bytes, is_first_read) {
            return false;
        }
        if is_first_read {
            return content_rule(self.path, bytes).is_none();
        }
        // Only all of such a file can tell whether it is secret.
        let is_data = *self.is_data.get_or_init(|| !is_source_or_prose(self.path));
        !(is_data && private_keys::may_be_in(bytes))
    }
}

impl Read for PlainText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let is_plain = self.is_plain(&buffer[..count]);
        self.bytes_read += count as u64;
        if is_plain && self.bytes_read <= MAX_FILE_BYTES {
            Ok(count)
        } else {
            Err(io::ErrorKind::InvalidData.into())
        }
    }
}

/// Drops the end of a character that the previous read began.
fn without_continuation(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().take(CONTINUATION_BYTES);
    &bytes[start.take_while(|&&byte| byte & 0xc0 == 0x80).count()..]
}

/// Whether the bytes are ASCII with no control character but tabs and line feeds, as most are.
///
/// It never stops early, so that the compiler makes one quick pass of it.
fn is_simple_ascii(bytes: &[u8]) -> bool {
    let is_unusual = |byte: u8| (byte.cast_signed() < 0x20) & (byte.wrapping_sub(b'\t') > 1);
    bytes
        .iter()
        .fold(0, |any, &byte| any | u8::from(is_unusual(byte)))
        == 0
}

fn is_plain_utf8(bytes: &[u8], is_first_read: bool) -> bool {
    // Escapes and NULs can mean ISO-2022-JP and UTF-16, which are valid UTF-8 as well.
    if memchr::memchr3(0, ESCAPE, b'\r', bytes).is_some() {
        return false;
    }
    if is_first_read {
        !bytes.starts_with("\u{feff}".as_bytes()) && is_utf8(bytes)
    } else {
        is_utf8(without_continuation(bytes))
    }
}

/// A full read may end inside a character.
fn is_utf8(bytes: &[u8]) -> bool {
    match str::from_utf8(bytes) {
        Ok(_) => true,
        Err(error) => error.error_len().is_none() && bytes.len() > FULL_READ_BYTES,
    }
}
