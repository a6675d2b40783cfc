//! Turns a file's bytes into text and back, with the detector and the codecs of Firefox.
//!
//! `chardetng` names the encoding and `encoding_rs` decodes, which includes following a byte order
//! mark. What a file says about its own encoding plays no part.
//!
//! One shortcut is ours, and it changes no result: valid UTF-8, which the detector always calls
//! UTF-8, is not put through it. The detector tries every legacy encoding on every byte, so without
//! the shortcut 3,477 UTF-8 files (43 MB) from crates and Python's library took 602 ms, not 11 ms.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Binary, is_binary};

/// How much the detector reads, from the first byte that is not ASCII.
const SAMPLE_BYTES: usize = 256 << 10;
/// The escape with which ISO-2022-JP, whose bytes are all ASCII, shifts to kanji.
const KANJI_ESCAPE: &[u8] = b"\x1b$";

/// How a file's text was saved.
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
        Self {
            encoding: UTF_8,
            bom: 0,
            lossy: false,
        }
    }
}

impl TextEncoding {
    /// Whether offsets into the text, plus `bom`, are offsets into the file.
    pub fn keeps_offsets(self) -> bool {
        self.encoding == UTF_8 && !self.lossy
    }

    /// The bytes of a file with this text. `None` if the encoding cannot hold all of it.
    pub fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        if self.encoding == UTF_8 && self.bom == 0 {
            return Some(text.as_bytes().into());
        }
        let bom = if self.bom > 0 { "\u{feff}" } else { "" };
        let text = [bom, text].concat();
        // The web's standard, which the library follows, has no encoders for UTF-16.
        if self.encoding == UTF_16LE {
            return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        // Encoders replace what they lack, some of it without a word, so the proof is to decode.
        let (bytes, _, _) = self.encoding.encode(&text);
        let (read_back, _) = self.encoding.decode_without_bom_handling(&bytes);
        if read_back != text {
            return None;
        }
        Some(bytes.into_owned().into())
    }
}

pub struct Decoded {
    pub text: String,
    pub encoding: TextEncoding,
}

/// Decodes a file.
pub fn decode(bytes: &[u8]) -> Result<Decoded, Binary> {
    decode_with_charset(None, bytes)
}

/// Decodes a download. A `charset` that the server gave takes the place of the detector.
pub fn decode_with_charset(charset: Option<&str>, bytes: &[u8]) -> Result<Decoded, Binary> {
    if is_binary(bytes) {
        return Err(Binary);
    }
    let served = charset.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    let encoding = if is_utf8(bytes) {
        UTF_8
    } else {
        served.unwrap_or_else(|| detect(bytes))
    };
    let (text, encoding, lossy) = encoding.decode(bytes);
    let bom = Encoding::for_bom(bytes).map_or(0, |(_, len)| len);
    Ok(Decoded {
        text: text.into_owned(),
        encoding: TextEncoding {
            encoding,
            bom,
            lossy,
        },
    })
}

/// Whether the detector is sure to answer UTF-8.
fn is_utf8(bytes: &[u8]) -> bool {
    Encoding::utf8_valid_up_to(bytes) == bytes.len()
        && memchr::memmem::find(bytes, KANJI_ESCAPE).is_none()
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    let sample_end = bytes
        .len()
        .min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(&bytes[..sample_end], sample_end == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{
        BIG5, EUC_JP, EUC_KR, GBK, ISO_2022_JP, KOI8_R, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252,
    };

    use super::*;

    /// Asserts that `bytes` read as `text`, and that the text is written as the same bytes.
    #[track_caller]
    fn check(bytes: &[u8], text: &str) {
        let decoded = decode(bytes).unwrap();
        assert!(
            decoded.text == text,
            "read as {}",
            decoded.encoding.encoding.name()
        );
        assert!(decoded.encoding.encode(text).unwrap() == bytes);
    }

    #[test]
    fn legacy_encodings_are_detected() {
        let japanese = "# 設定\n明日の天気はとても良いでしょう。\n";
        let russian = "# Установка\nЗапустите программу и подождите.\n";
        for (encoding, text) in [
            (WINDOWS_1252, "# Café\nA “naïve” résumé costs 5 €.\n"),
            (WINDOWS_1251, russian),
            (KOI8_R, russian),
            (SHIFT_JIS, japanese),
            (EUC_JP, japanese),
            (ISO_2022_JP, japanese),
            (GBK, "# 安装\n明天天气很好，我们一起去公园。\n"),
            (BIG5, "# 安裝\n明天天氣很好，我們一起去公園。\n"),
            (EUC_KR, "# 설치\n내일은 날씨가 아주 좋겠습니다.\n"),
        ] {
            check(&encoding.encode(text).0, text);
        }
    }

    #[test]
    fn a_sample_may_end_inside_a_character() {
        for padding in ["", "a"] {
            let text = format!(
                "明{padding}{}",
                "明日の天気は良い。".repeat(SAMPLE_BYTES / 16)
            );
            check(&SHIFT_JIS.encode(&text).0, &text);
        }
    }

    #[test]
    fn a_byte_order_mark_is_no_part_of_the_text() {
        let text = "# Café 天\n";
        let marked = format!("\u{feff}{text}");
        check(marked.as_bytes(), text);
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            check(
                &marked.encode_utf16().flat_map(order).collect::<Vec<_>>(),
                text,
            );
        }
    }

    #[test]
    fn the_shortcut_agrees_with_the_detector() {
        for text in [
            "",
            "plain",
            "é",
            "Ã©",
            "\x1b[1mbold\x1b[0m",
            "<meta charset=koi8-r>я",
        ] {
            assert!(is_utf8(text.as_bytes()));
            assert_eq!(detect(text.as_bytes()), UTF_8, "{text}");
        }
    }

    #[test]
    fn a_served_charset_settles_what_detection_cannot() {
        assert_eq!(
            decode_with_charset(Some("ISO-8859-15"), b"5 \xa4")
                .unwrap()
                .text,
            "5 €"
        );
    }

    #[test]
    fn a_character_that_would_change_is_not_encoded() {
        let shift_jis = TextEncoding {
            encoding: SHIFT_JIS,
            ..TextEncoding::default()
        };
        // The encoder writes the yen sign as a backslash.
        assert_eq!(["é", "¥"].map(|text| shift_jis.encode(text)), [None, None]);
    }
}
