//! Random edits of random documents.

use std::fs;

use encoding_rs::*;
use fastrand::Rng;

use super::{Edit, Mode, change, replace};
use crate::base::Code;

use crate::ops::undo::Undo;
use crate::testing::{Scratch, random_document};

const MODES: [Mode; 8] = {
    use Mode::*;
    [
        Prepend,
        Append,
        AppendSubtree,
        ReplaceBody,
        ReplaceSubtree,
        ReplaceAll,
        Delete,
        ReplaceText,
    ]
};

/// With a byte order mark or none, and words by which the encoding can be detected.
static ENCODINGS: [(&Encoding, &str, &str); 14] = [
    (UTF_8, "", "é🦊"),
    (UTF_8, "\u{feff}", "天気"),
    (UTF_16LE, "\u{feff}", "é🦊"),
    (UTF_16BE, "\u{feff}", "天気"),
    (WINDOWS_1252, "", "un café très chaud à 5 €"),
    (ISO_8859_2, "", "żółw śpi pod gałęzią"),
    (WINDOWS_1251, "", "завтра будет хорошая погода"),
    (KOI8_R, "", "завтра будет хорошая погода"),
    (SHIFT_JIS, "", "ソースを表示します"),
    (EUC_JP, "", "明日の天気は良いでしょう"),
    (ISO_2022_JP, "", "天気"),
    (GBK, "", "明天天气很好，我们去公园"),
    (BIG5, "", "明天天氣很好，我們做功課"),
    (EUC_KR, "", "내일은 날씨가 좋겠습니다"),
];

/// The bytes of a text that includes its byte order mark, if it has one.
fn encode(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    let encoding = sectio_parse::TextEncoding {
        encoding,
        ..Default::default()
    };
    encoding.encode(text).unwrap().into_owned()
}

/// A Markdown document as its blocks. A heading has its rank and a paragraph 0.
struct Model {
    blocks: Vec<(usize, String)>,
    word: &'static str,
    made: usize,
}

impl Model {
    fn block(&mut self, rank: usize) -> (usize, String) {
        self.made += 1;
        let (number, word) = (self.made, self.word);
        match rank {
            0 => (0, format!("{word} text{number}.\nits second line {word}")),
            _ => (rank, format!("{} h{number}", "#".repeat(rank))),
        }
    }

    fn text(blocks: &[(usize, String)]) -> String {
        blocks
            .iter()
            .map(|block| block.1.as_str())
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// Applies a random edit. Returns it with the number of blocks before and after it that stay.
    fn edit(&mut self, random: &mut Rng) -> Option<(Edit, usize, usize)> {
        let count = self.blocks.len();
        let at = random.choice(
            (0..count)
                .filter(|&at| self.blocks[at].0 > 0)
                .collect::<Vec<_>>(),
        )?;
        let (rank, heading) = self.blocks[at].clone();
        let next = |most: usize| {
            (at + 1..count)
                .find(|&at| (1..=most).contains(&self.blocks[at].0))
                .unwrap_or(count)
        };
        let (own_end, end, mode) = (next(6), next(rank), MODES[random.usize(..MODES.len())]);
        let mut new = vec![self.block(0)];
        let range = match mode {
            Mode::Prepend => at + 1..at + 1,
            Mode::Append => own_end..own_end,
            Mode::AppendSubtree => end..end,
            Mode::ReplaceBody => at + 1..own_end,
            Mode::ReplaceSubtree => at + 1..end,
            Mode::ReplaceText if own_end > at + 1 => at + 1..at + 2,
            Mode::ReplaceAll => {
                new.insert(0, self.block(rank));
                at..end
            }
            _ => {
                new.clear();
                at..end
            }
        };
        let (reference, text) = (
            format!("a.md#{}", heading.trim_start_matches(['#', ' '])),
            Self::text(&new),
        );
        let edit = match mode {
            _ if new.is_empty() => Edit::new(reference, Mode::Delete, ""),
            Mode::ReplaceText => replace(&reference, &self.blocks[at + 1].1, &text),
            _ => Edit::new(
                reference,
                mode,
                (text + ["", "\n"][random.usize(..2)])
                    .replace('\n', ["\n", "\r\n"][random.usize(..2)]),
            ),
        };
        self.blocks.splice(range.clone(), new);
        Some((edit, range.start, count - range.end))
    }
}

#[test]
fn edits_agree_with_a_model_and_undo_to_the_same_bytes() {
    let scratch = Scratch::new(&[]);
    let endings: [&[&str]; 4] = [&["\n"], &["\r\n"], &["\r"], &["\n", "\r\n"]];
    for (seed, (&(encoding, bom, word), endings)) in ENCODINGS
        .iter()
        .flat_map(|encoding| endings.map(|endings| (encoding, endings)))
        .enumerate()
    {
        let random = &mut Rng::with_seed(seed as u64);
        let opening = format!("Opening {word}");
        let mut model = Model {
            blocks: vec![(0, opening)],
            word,
            made: 0,
        };
        for place in 0..random.usize(6..14) {
            let block = model.block(if place == 0 {
                1
            } else {
                random.usize(..6).saturating_sub(2)
            });
            model.blocks.push(block);
        }
        let text = Model::text(&model.blocks) + ["", "\n"][random.usize(..2)];
        let mut end_line = |line: &str| line.replace('\n', endings[random.usize(..endings.len())]);
        let text: String = text.split_inclusive('\n').map(&mut end_line).collect();
        let mut states = vec![encode(encoding, &format!("{bom}{text}"))];
        scratch.write("a.md", &states[0]);
        let decode = |bytes: &[u8]| encoding.decode_without_bom_handling(bytes).0.into_owned();
        let plain = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
        for _ in 0..4 {
            let Some((edit, kept_before, kept_after)) = model.edit(random) else {
                break;
            };
            let context = format!("seed {seed}: {edit:?}");
            let mode = edit.mode;
            scratch.run(edit, 100).expect(&context);
            let (old, bytes) = (
                decode(states.last().unwrap()),
                fs::read(scratch.path("a.md")).unwrap(),
            );
            let new = decode(&bytes);
            assert_eq!(
                plain(&new).trim_end(),
                format!("{bom}{}", Model::text(&model.blocks)),
                "{context}"
            );
            assert_eq!(bytes, encode(encoding, &new), "{context}");
            if mode != Some(Mode::Delete) {
                assert_eq!(
                    plain(&old).ends_with('\n'),
                    plain(&new).ends_with('\n'),
                    "{context}"
                );
            }
            if let [only] = endings {
                assert_eq!(new, plain(&new).replace('\n', only), "{context}");
            }
            // The lines of the blocks that stay keep their own endings.
            let lines = |blocks: &[(usize, String)]| Model::text(blocks).lines().count();
            let before = lines(&model.blocks[..kept_before]) - 1;
            let after = lines(&model.blocks[model.blocks.len() - kept_after..]);
            let terminator = endings[0].chars().next_back().unwrap();
            let [old, new] =
                [&old, &new].map(|text| text.split_inclusive(terminator).collect::<Vec<_>>());
            assert_eq!(
                (&old[..before], &old[old.len() - after..]),
                (&new[..before], &new[new.len() - after..]),
                "{context}"
            );
            states.push(bytes);
        }
        states.pop();
        for state in states.iter().rev() {
            scratch
                .run(
                    Undo {
                        path: "a.md".into(),
                        ..Undo::default()
                    },
                    100,
                )
                .unwrap();
            assert_eq!(
                &fs::read(scratch.path("a.md")).unwrap(),
                state,
                "seed {seed}"
            );
        }
    }
}

/// The refs of some sections of a malformed document, each with its text.
fn some_sections(random: &mut Rng) -> (String, Vec<(String, String)>) {
    let (name, text) = random_document(random);
    let source =
        crate::write::draft::parse(&crate::base::DocId::file(&name), text.as_bytes()).unwrap();
    let count = source.document.sections.len();
    let pick = |index: usize| {
        (
            source.section_ref(index),
            text[source.document.sections[index].span.clone()].to_owned(),
        )
    };
    let picked = (0..count.min(3))
        .map(|_| pick(random.usize(..count)))
        .collect();
    (text, picked)
}

#[test]
fn writing_back_what_was_read_changes_nothing() {
    for seed in 0..150 {
        let (text, sections) = some_sections(&mut Rng::with_seed(seed));
        for (reference, read) in sections {
            let changed = change(
                Edit::new(&reference, Mode::ReplaceAll, read),
                text.as_bytes(),
            )
            .unwrap();
            assert_eq!(
                String::from_utf8(changed.bytes).unwrap(),
                text,
                "seed {seed}: {reference}"
            );
        }
    }
}

#[test]
fn in_any_format_an_edit_stays_within_its_section() {
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (text, sections) = some_sections(random);
        for (reference, read) in sections {
            let new: String = random_document(random)
                .1
                .chars()
                .take(random.usize(1..60))
                .collect();
            let old: String = read
                .chars()
                .skip(random.usize(..9))
                .take(random.usize(1..30))
                .collect();
            let mut modes = MODES.to_vec();
            modes.extend([Mode::InsertBefore, Mode::InsertAfter]);
            let edit = Edit {
                old: Some(old),
                ..Edit::new(&reference, modes[random.usize(..modes.len())], new)
            };
            let context = format!("seed {seed}: {edit:?}");
            match change(edit, text.as_bytes()) {
                Ok(changed) => {
                    let after = String::from_utf8(changed.bytes).unwrap();
                    let is_around = |(at, _): (usize, char)| {
                        let before = text[..at].trim_end_matches([',', ' ', '\r', '\n']);
                        text[at..].strip_prefix(&read).is_some_and(|rest| {
                            after.starts_with(before) && after.ends_with(rest.trim_start())
                        })
                    };
                    assert!(text.char_indices().any(is_around), "{context}");
                }
                Err(error) => assert!(
                    [Code::Unsupported, Code::Ambiguous, Code::NotFound].contains(&error.code),
                    "{context}"
                ),
            }
        }
    }
}
