//! Parses each input as a file named `$FUZZ_FILE` and asserts the tree's invariants.

#![no_main]

#[path = "../../crates/sectio-parse/src/invariants.rs"]
mod invariants;

use std::sync::LazyLock;

use sectio_parse::{Document, Span};

static FILE: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_FILE").expect("set FUZZ_FILE to a name such as a.yaml"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(document) = sectio_parse::parse(&FILE, bytes) {
        invariants::assert_invariants(&document);
    }
});
