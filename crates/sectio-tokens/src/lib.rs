//! Sizes in o200k_base tokens: [`count`] is exact and guards budgets, [`estimate`] is for sizes shown.
//!
//! Every reply is counted, so this is on the path of each one-off command. tiktoken-rs builds its
//! tables at run time, which takes 246 ms where a whole search takes 15. So the build script lays
//! its vocabulary out as a table in the binary, and a test checks our counts against its own.

mod estimate;
mod merge;
mod pieces;
mod slot;

pub use estimate::estimate;

/// The exact number of tokens in the text.
pub fn count(text: &str) -> usize {
    pieces::split(text)
        .map(|piece| merge::count(piece.as_bytes()))
        .sum()
}

/// Whether the text has at most `limit` tokens. It stops counting as soon as it knows.
pub fn at_most(text: &str, limit: usize) -> bool {
    // A token has at least one byte, and at most `LONGEST_TOKEN`.
    if text.len() / merge::LONGEST_TOKEN > limit {
        return false;
    }
    let mut counted = 0;
    let mut uncounted_bytes = text.len();
    for piece in pieces::split(text) {
        if counted > limit || counted + uncounted_bytes <= limit {
            break;
        }
        counted += merge::count(piece.as_bytes());
        uncounted_bytes -= piece.len();
    }
    counted + uncounted_bytes <= limit
}

/// A size as replies print it: `~210`, `~12k`, `~3.4M`.
pub fn show(tokens: usize) -> String {
    match tokens {
        0..10_000 => format!("~{tokens}"),
        10_000..1_000_000 => format!("~{}k", (tokens + 500) / 1000),
        _ => format!("~{:.1}M", tokens as f64 / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn count_agrees_with_tiktoken() {
        let reference = tiktoken_rs::o200k_base_singleton();
        let atoms = [
            " ",
            "  ",
            "\n",
            "\r\n",
            "\t",
            "\u{a0}",
            "\u{2028}",
            "a",
            "the",
            "HTTP",
            "Request",
            "'s",
            "'LL",
            "'ſ",
            "'",
            "/",
            "//",
            ".",
            "==",
            "_",
            "1",
            "2024",
            "½",
            "é",
            "É",
            "e\u{301}",
            "\u{301}",
            "ǅ",
            "ʰ",
            "天气",
            "の",
            "🦊",
            "Привет",
            "हिन्दी",
            "\0",
            "\u{1c}",
            "\u{85}",
            "<|endoftext|>",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..14))
                .map(|_| atoms[random.usize(..atoms.len())])
                .collect();
            assert_eq!(count(&text), reference.count_ordinary(&text), "{text:?}");
        }
        for text in [
            include_str!("pieces.rs"),
            &"a".repeat(3000),
            &" ".repeat(3000),
        ] {
            let exact = reference.count_ordinary(text);
            assert_eq!(count(text), exact);
            assert!(at_most(text, exact) && !at_most(text, exact - 1));
        }
    }

    #[test]
    fn estimates_are_near_the_count() {
        let prose = "The pool hands out connections in the order they were asked for, and closes idle ones.\n";
        for text in [
            include_str!("merge.rs"),
            include_str!("../../sectio-engine/Cargo.toml"),
            &prose.repeat(20),
        ] {
            let ratio = estimate(text) as f64 / count(text) as f64;
            assert!((0.85..1.15).contains(&ratio), "{ratio} for {text}");
        }
    }
}
