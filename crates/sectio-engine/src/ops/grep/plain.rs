//! Streams a file past the pattern, as long as it proves to be plain UTF-8 with line feeds.
//!
//! Nearly every file is, and for those this costs no more than ripgrep does.

use std::fs::File;
use std::io::{self, Read};

use crate::files::{MAX_FILE_BYTES, content_rule, may_make_secret};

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
}

impl<'a> PlainText<'a> {
    pub fn new(path: &'a str, file: File) -> Self {
        Self {
            path,
            file,
            bytes_read: 0,
        }
    }

    fn is_plain(&self, bytes: &[u8]) -> bool {
        // Escapes and NULs can mean ISO-2022-JP and UTF-16, which are valid UTF-8 as well.
        if memchr::memchr3(0, ESCAPE, b'\r', bytes).is_some() {
            return false;
        }
        if self.bytes_read > 0 {
            return is_utf8(without_continuation(bytes)) && !may_make_secret(self.path, bytes);
        }
        let has_bom = bytes.starts_with("\u{feff}".as_bytes());
        !has_bom && is_utf8(bytes) && content_rule(self.path, bytes).is_none()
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

/// A full read may end inside a character.
fn is_utf8(bytes: &[u8]) -> bool {
    if bytes.is_ascii() {
        return true;
    }
    match str::from_utf8(bytes) {
        Ok(_) => true,
        Err(error) => error.error_len().is_none() && bytes.len() > FULL_READ_BYTES,
    }
}
