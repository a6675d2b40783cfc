use expect_test::expect;

use super::*;
use crate::testing::Scratch;

fn grep(pattern: &str) -> Grep {
    Grep {
        pattern: pattern.into(),
        ..Grep::default()
    }
}

#[test]
fn matches_are_grouped_by_section() {
    let scratch = Scratch::new(&[
        ("a.md", "# One\ntide\nlow tide\n# Two\ntide()\n"),
        ("b.txt", "Tide\n"),
        (".env", "tide=1\n"),
        (".gitignore", "old.md\n"),
        ("old.md", "tide\n"),
    ]);
    let requests = [
        grep("tide"),
        Grep {
            ignore_case: true,
            glob: vec!["!*.md".into()],
            ..grep("tide")
        },
        Grep {
            fixed: true,
            path: vec!["a.md#two".into()],
            ..grep("tide(")
        },
        Grep {
            path: vec!["old.md".into()],
            ..grep("tide")
        },
        grep("tide("),
        grep("ebb"),
    ];
    expect![[r#"
        a.md#one
        1  # One
        2: tide
        3: low tide
        #two
        4  # Two
        5: tide()
        --
        b.txt:1-1
        1: Tide
        --
        a.md#two
        4  # Two
        5: tide()
        --
        old.md:1-1
        1: tide
        --
        error: bad pattern: unclosed group
        hint: it matches within one line; set fixed (-F) for a literal
        --
        no matches in 3 files
    "#]]
    .assert_eq(
        &requests
            .map(|request| scratch.text(request, 0))
            .join("--\n"),
    );
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_match() {
    let text = "# Menu\nun café très chaud, à côté de l'hôtel\nend\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let legacy = encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        utf16,
        legacy,
    ] {
        let scratch = Scratch::new(&[]);
        scratch.write("a.md", bytes);
        assert_eq!(
            scratch.text(grep("^un café.*tel$"), 0),
            "a.md#menu\n1  # Menu\n2: un café très chaud, à côté de l'hôtel\n3  end\n"
        );
    }
}

#[test]
fn pages_join_to_all_matches() {
    let scratch = Scratch::new(&[(
        "long.txt",
        &format!("{}tide{}", "🦊".repeat(50_000), "天".repeat(50_000)),
    )]);
    for n in 0..30 {
        scratch.write(&format!("f{n}.md"), "# A\ntide\n".repeat(n % 9));
    }
    let place = |found: Match| (found.path, found.line);
    let all: Vec<_> = scratch
        .run(grep("tide"), 0)
        .unwrap()
        .data
        .matches
        .into_iter()
        .map(place)
        .collect();
    let mut paged = Vec::new();
    for _ in 0..all.len() {
        let data = scratch
            .run(
                Grep {
                    offset: paged.len(),
                    ..grep("tide")
                },
                100,
            )
            .unwrap()
            .data;
        assert_eq!(data.total, all.len());
        assert!(data.matches.iter().all(|found| found.text.contains("tide")));
        paged.extend(data.matches.into_iter().map(place));
        if data.rest.next.is_none() {
            break;
        }
    }
    assert_eq!(paged, all);
}

/// A function that calls `write` between `padding` other lines on each side.
fn caller(number: usize, padding: usize) -> String {
    let other = "    step()\n".repeat(padding);
    format!("def send_{number}():\n{other}    write()\n{other}\n")
}

#[test]
fn the_more_sections_match_the_less_is_shown_of_each() {
    let lines_shown = |functions: usize| {
        let code: String = (0..functions).map(|n| caller(n, 20)).collect();
        let reply = Scratch::new(&[("a.py", &code)]).run_by_default(grep("write"));
        assert_eq!(reply.data.matches.len(), functions);
        let excerpt = reply.data.matches[0].excerpt.as_ref();
        excerpt.map_or(1, |excerpt| excerpt.lines.len())
    };
    assert_eq!(lines_shown(2), 42);
    assert!((4..20).contains(&lines_shown(6)));
    assert_eq!(lines_shown(30), 1);
}

#[test]
fn a_few_sections_overrun_their_room_rather_than_stop_just_short() {
    let is_whole = |functions: usize, padding: usize| {
        let code: String = (0..functions).map(|n| caller(n, padding)).collect();
        let reply = Scratch::new(&[("a.py", &code)]).run_by_default(grep("write"));
        assert_eq!(reply.data.matches.len(), functions);
        !reply.text.contains('…')
    };
    assert!(is_whole(1, 60));
    assert!(!is_whole(1, 100));
    assert!(is_whole(3, 20));
    assert!(!is_whole(3, 30));
}

#[test]
fn a_definition_comes_first_and_whole_and_tests_are_counted() {
    let scratch = Scratch::new(&[
        ("a/test_x.py", &"assert heron()\n".repeat(300)),
        ("b/test_y.py", "assert heron()\n"),
        ("b/use.py", &"def a():\n    heron()\n".repeat(9)),
        ("z/x.py", "def heron():\n    return 41\n"),
    ]);
    let reply = scratch.run_by_default(grep("heron"));
    assert!(
        reply
            .text
            .starts_with("z/x.py#heron\n1: def heron():\n2      return 41\nb/use.py#a\n")
    );
    let shown = reply.data.matches.len();
    assert!((10..40).contains(&shown), "{}", reply.text);
    let footer = format!(
        "… {} more of 311 in a/test_x.py ({}), b/test_y.py (1); continue with offset {shown}\n",
        311 - shown,
        310 - shown
    );
    assert!(reply.text.ends_with(&footer), "{}", reply.text);
}

#[test]
fn flags_mean_what_they_do_in_ripgrep() {
    let scratch = Scratch::new(&[
        (
            "a/x.txt",
            "one\ntide\nthree\ntide\nfive\nsix\nseven\ntide\nnine\n",
        ),
        ("b/y.txt", "tide\ntides\n"),
        ("c/z.txt", "tide\n"),
    ]);
    let within = |paths: &[&str]| Grep {
        path: paths.iter().map(|&path| path.into()).collect(),
        ..grep("tide")
    };
    let requests = [
        Grep {
            context: Some(1),
            ..within(&["a"])
        },
        Grep {
            before_context: Some(2),
            ..within(&["a"])
        },
        Grep {
            word: true,
            count: true,
            ..within(&["b", "a/x.txt", "a"])
        },
        Grep {
            files: true,
            ..within(&["[bc]/*"])
        },
    ];
    expect![[r#"
        a/x.txt:1-9
        1  one
        2: tide
        3  three
        4: tide
        5  five
        …
        7  seven
        8: tide
        9  nine
        --
        a/x.txt:1-9
        1  one
        2: tide
        3  three
        4: tide
        …
        6  six
        7  seven
        8: tide
        --
        a/x.txt:3
        b/y.txt:1
        --
        b/y.txt
        c/z.txt
    "#]]
    .assert_eq(&requests.map(|it| scratch.text(it, 0)).join("--\n"));
}

#[test]
fn every_match_is_marked_once_whatever_the_budget() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..150 {
        let (name, text) = crate::testing::random_document(&mut random);
        let scratch = Scratch::new(&[(&name, &text)]);
        let request = Grep {
            context: random.choice([None, None, Some(2), Some(500)]).unwrap(),
            ..grep(
                random
                    .choice(["Pool|get", "Usage", "return", "one|v", "天"])
                    .unwrap(),
            )
        };
        let reply = scratch.run(request, random.usize(100..700)).unwrap();
        let marked = reply
            .text
            .lines()
            .filter_map(|line| line.split_once(": ")?.0.parse().ok());
        let expected: Vec<_> = reply.data.matches.iter().map(|found| found.line).collect();
        let marked: Vec<usize> = marked.collect();
        assert_eq!(marked.len(), expected.len(), "{name}: {text:?}");
        // One extracted line can come from many, and an excerpt of its middle has a later number.
        let is_extracted = reply.data.matches.iter().any(|found| found.extracted);
        assert!(is_extracted || marked == expected, "{name}: {text:?}");
    }
}

#[test]
fn a_heading_that_is_the_match_brings_its_section_among_many_mentions() {
    let mention = |n| format!("## Part {n}\n\nSee bodyLimit.\n\nMore.\n\n");
    let mentions: String = (0..12).map(mention).collect();
    let text = format!("{mentions}## `bodyLimit`\n\nOne megabyte.\n");
    let reply = Scratch::new(&[("a.md", &text)]).run_by_default(grep("bodyLimit"));
    assert!(reply.text.contains("One megabyte.") && !reply.text.contains("More."));
}

#[test]
fn a_call_of_several_lines_is_shown_whole_and_so_is_a_small_caller() {
    let steps = "    prepare(the, next, part, of, the, work)\n".repeat(30);
    let arguments = "        some_argument_with_a_long_name,\n".repeat(6);
    let code = format!(
        "def fill(*all):\n    pass\n\n\ndef long():\n{steps}    fill(\n{arguments}    )\n{steps}\n\n\
         def short(size):\n    doubled = size * 2\n    halved = size / 2\n    fill(doubled, halved)\n    \
         return doubled\n"
    );
    let scratch = Scratch::new(&[("a.py", &code)]);
    expect![[r#"
        a.py#fill
        1: def fill(*all):
        2      pass
        #long
        …
        36:     fill(
        37          some_argument_with_a_long_name,
        38          some_argument_with_a_long_name,
        39          some_argument_with_a_long_name,
        40          some_argument_with_a_long_name,
        41          some_argument_with_a_long_name,
        42          some_argument_with_a_long_name,
        43      )
        … to 73
        #short
        76  def short(size):
        77      doubled = size * 2
        78      halved = size / 2
        79:     fill(doubled, halved)
        80      return doubled
    "#]]
    .assert_eq(&scratch.run_by_default(grep("fill")).text);
}

#[test]
fn a_lone_match_in_prose_comes_with_all_its_paragraph() {
    let filler = "Another paragraph, which says little and takes some room.\n\n".repeat(40);
    let paragraph = "and so the sentence goes on over several more lines of the file,\n".repeat(8);
    let text = format!("# A\n\n{filler}The quokka starts it,\n{paragraph}to end here.\n\n{filler}");
    let reply = Scratch::new(&[("a.md", &text)]).text(grep("quokka"), 2000);
    assert!(reply.contains("to end here."), "{reply}");
}

#[test]
fn a_match_among_imports_does_not_bring_them_all() {
    let imports: String = (0..25)
        .map(|number| format!("import module{number}\n"))
        .collect();
    let code = format!("{imports}import quokka\n\n\ndef use():\n    return quokka.count\n");
    let reply = Scratch::new(&[("a.py", &code)]).text(grep("quokka"), 2000);
    assert!(
        reply.contains("def use") && !reply.contains("module0"),
        "{reply}"
    );
}
