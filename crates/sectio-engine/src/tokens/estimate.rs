//! A token count from pairs of byte classes, about twenty times faster than the exact one.

const CLASSES: usize = 10;

const fn class(byte: u8) -> u8 {
    match byte {
        b'a'..=b'z' => 0,
        b'A'..=b'Z' => 1,
        b'0'..=b'9' => 2,
        b' ' | b'\t' => 3,
        b'\n' | b'\r' => 4,
        0x80..=0xbf => 6,
        0xc0..=0xcd => 7,
        0xce..=0xe1 => 8,
        0xe2.. => 9,
        _ => 5,
    }
}

static CLASS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = class(byte as u8);
        byte += 1;
    }
    table
};

/// Hundredths of a token for a byte (column) after a byte (row), fitted by least squares to prose
/// and code. Classes: lower, upper, digit, space, newline, symbol, then UTF-8's continuation bytes
/// and its leading bytes for accented Latin, other alphabets, and CJK and symbols.
#[rustfmt::skip]
static COST: [[u8; CLASSES]; CLASSES] = [
    [  3, 100, 100,  95, 100,  95, 0,  60, 100, 100],
    [  3,  20, 100,  95, 100,  95, 0,  60, 100, 100],
    [100, 100,  33, 100, 100, 100, 0, 100, 100, 100],
    [  0,   0, 100,  10,   0,   0, 0,  30,  20,  80],
    [100, 100, 100, 100,   0, 100, 0, 100, 100, 100],
    [ 40,  40, 100,  95,   0,  15, 0, 100, 100, 100],
    [ 20, 100, 100,  90,  50,  90, 0,  60,  18,  78],
    [0; CLASSES],
    [0; CLASSES],
    [0; CLASSES],
];

pub fn estimate(text: &str) -> usize {
    let mut previous = usize::from(class(b'\n'));
    let mut hundredths = 0;
    for &byte in text.as_bytes() {
        let current = usize::from(CLASS[usize::from(byte)]);
        hundredths += usize::from(COST[previous][current]);
        previous = current;
    }
    hundredths.div_ceil(100)
}
