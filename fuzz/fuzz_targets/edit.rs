//! Edits a section of each input, as a file named `$FUZZ_FILE`, with a stretch of its own text.

#![no_main]

use std::sync::{Arc, LazyLock};

use sectio_engine::ops::edit::{Edit, Mode};
use sectio_engine::short_hash;
use sectio_engine::{Source, Target};

static FILE: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_FILE").expect("set FUZZ_FILE to a name such as a.yaml"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(document) = sectio_parse::parse(&FILE, bytes) else {
        return;
    };
    let source = Arc::new(Source::of_file(&FILE, document, 0));
    let text = &source.document.text;
    let sections = source.document.sections.len();
    // The input picks the section and the text too, so a sample file is a complete seed.
    let mut state = usize::from_str_radix(&short_hash(text), 16).unwrap();
    let mut below = |limit: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 8) % limit
    };
    let target = match below(sections + 1) {
        index if index < sections => Target::of_section(Arc::clone(&source), index),
        _ => Target::of_document(Arc::clone(&source)),
    };
    let mut stretch = || {
        let start = text.floor_char_boundary(below(text.len() + 1));
        text[start..text.floor_char_boundary(start + below(120))].to_owned()
    };
    let read = &text[target.span.clone()];
    let old = stretch();
    let new = stretch();
    let change = |mode, new: &str| {
        let edit = Edit::new(target.reference(), mode, new);
        Edit {
            old: Some(old.clone()),
            hash: Some(short_hash(read)),
            ..edit
        }
        .change(&target, bytes)
    };
    if let Ok(written_back) = change(Mode::ReplaceAll, read) {
        assert!(
            written_back.bytes == bytes,
            "writing back {} changed it",
            target.reference()
        );
    }
    use Mode::*;
    for mode in [
        InsertBefore,
        InsertAfter,
        Prepend,
        Append,
        AppendSubtree,
        ReplaceBody,
        ReplaceSubtree,
        ReplaceAll,
        Delete,
        ReplaceText,
    ] {
        if let Ok(changed) = change(mode, &new) {
            assert!(
                changed
                    .target
                    .source
                    .document
                    .text
                    .get(changed.target.span.clone())
                    .is_some()
            );
        }
    }
});
