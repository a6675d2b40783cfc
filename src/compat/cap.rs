//! A replaced tool's own size rules hold only up to this cap. Whoever cuts says so in the reply.

/// The most text in one reply. Clients refuse or cut much more than this.
pub const REPLY_BYTES: usize = 64 << 10;

/// The longest start of `text` within `bytes`. It ends with a line if one fits.
pub fn head(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    start.rfind('\n').map_or(start, |end| &start[..=end])
}

/// The most bytes that any one text may keep, so that all fit the cap and only the longest are cut.
pub fn share(sizes: impl IntoIterator<Item = usize>) -> usize {
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_unstable();
    let mut room = REPLY_BYTES;
    for (index, size) in sizes.iter().enumerate() {
        let even = room / (sizes.len() - index);
        if *size > even {
            return even;
        }
        room -= size;
    }
    REPLY_BYTES
}
