use expect_test::expect;

use super::*;
use crate::base::Code;
use crate::ops::Next;
use crate::testing::{Scratch, random_document};

const GUIDE: &str = "# Guide\n\nIntro.\n\n## Install\n\nSteps.\n\n### Linux\n\napt.\n\n## Usage\n\nOne.\n\n## Usage\n\nTwo.";

const MOST_PAGES: usize = 1000;

fn read(refs: &[&str]) -> Read {
    Read {
        refs: refs.iter().map(|&reference| reference.into()).collect(),
        ..Read::default()
    }
}

fn joined(parts: &[Part]) -> String {
    parts.iter().map(|part| part.text.as_str()).collect()
}

#[test]
fn forgiving_refs_all_find_the_section() {
    let scratch = Scratch::new(&[("docs/guide.md", GUIDE)]);
    let absolute = format!("{}#linux", scratch.path("docs/guide.md").display());
    let refs = [
        "docs/guide.md#linux",
        "./docs/guide.md#Linux",
        "docs\\guide.md#Install/Linux",
        "guide.md:11",
        &absolute,
    ];
    for reference in refs {
        let part = &scratch.run(read(&[reference]), 0).unwrap().data.parts[0];
        assert_eq!(
            (part.reference.as_str(), part.text.as_str()),
            ("docs/guide.md#linux", "### Linux\n\napt.\n\n")
        );
    }
}

#[test]
fn doubtful_refs_name_the_candidates() {
    let scratch = Scratch::new(&[("guide.md", GUIDE)]);
    let errors = [
        "guide.md#Usage",
        "guide.md#instal",
        "gide.md",
        "guide.md:99",
        "guide.md#linux@999",
    ];
    expect![[r#"
        error: #Usage matches 2 sections of guide.md
        hint: pick one: guide.md#usage (Guide > Usage), guide.md#usage-1 (Guide > Usage)
        error: no section #instal in guide.md
        hint: nearest: guide.md#install
        error: no file or folder gide.md
        hint: nearest: guide.md
        error: guide.md:99 is out of range: it has 19 lines
        hint: outline guide.md to see what is there now
        error: guide.md#linux@999 is past the end of its text
        hint: it may have changed; read it from the start
    "#]]
    .assert_eq(
        &errors
            .map(|reference| scratch.text(read(&[reference]), 0))
            .concat(),
    );
}

#[test]
fn odd_names_are_accepted_back() {
    for name in ["Plan #2 [old].md", "🦊.md", "résumé.MD", "a:1-2", "v@2.md"] {
        if cfg!(windows) && name.contains(':') {
            continue;
        }
        let scratch = Scratch::new(&[(name, "# A\ntext\n")]);
        for reference in [name.to_owned(), format!("{name}:1-2")] {
            assert_eq!(
                scratch.run(read(&[&reference]), 0).unwrap().data.parts[0].path,
                name
            );
        }
    }
}

#[test]
fn nothing_outside_the_root_or_private_is_read() {
    let scratch = Scratch::new(&[
        ("../other.md", "x"),
        (".env", "K=1"),
        (".aiignore", "hr/\n"),
        ("hr/pay.md", "x"),
    ]);
    let code = |reference: &str| scratch.run(read(&[reference]), 0).unwrap_err().code;
    assert_eq!(
        [code("../other.md"), code(".env"), code("hr/pay.md")],
        [Code::OutsideRoot, Code::Forbidden, Code::Forbidden]
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../other.md", scratch.path("out.md")).unwrap();
        std::os::unix::fs::symlink("hr/pay.md", scratch.path("in.md")).unwrap();
        assert_eq!(
            [code("out.md"), code("in.md")],
            [Code::OutsideRoot, Code::Forbidden]
        );
    }
}

#[test]
fn context_comes_once() {
    let scratch = Scratch::new(&[("guide.md", GUIDE)]);
    let reply = scratch
        .run(
            Read {
                context: true,
                ..read(&["guide.md#linux", "guide.md#usage-1"])
            },
            0,
        )
        .unwrap();
    assert_eq!(
        joined(&reply.data.parts),
        GUIDE.replace("## Usage\n\nOne.\n\n", "")
    );
}

#[test]
fn a_large_section_gives_its_own_text_and_lists_the_rest() {
    let text = GUIDE.replace("apt.", &"Run the installer.\n".repeat(60));
    expect![[r#"
        guide.md#guide  1-4  hash e3305c7c
        # Guide

        Intro.

        … ~291 tok left out; continue: guide.md:5-79 or pick:
        #install  ~279
        #usage  ~7
        #usage-1  ~6
    "#]]
    .assert_eq(&Scratch::new(&[("guide.md", &text)]).text(read(&["guide.md#guide"]), 100));
}

#[test]
fn one_enormous_line_is_paged() {
    let text = "天气🦊 QUJD+/9x".repeat(900);
    let scratch = Scratch::new(&[("line.txt", &text)]);
    assert_eq!(follow_next(&scratch, read(&["line.txt"]), 500), text);
}

fn follow_next(scratch: &Scratch, request: Read, budget: usize) -> String {
    let (mut text, mut request) = (String::new(), request);
    for _ in 0..MOST_PAGES {
        let data = scratch.run(request.clone(), budget).unwrap().data;
        text += &joined(&data.parts);
        let Some(Next::Ref(next)) = data.rest.next else {
            return text;
        };
        assert_ne!(request.refs[0], next);
        request.refs = vec![next];
    }
    panic!("{request:?} never ends");
}

fn follow_omitted(scratch: &Scratch, request: Read, budget: usize) -> String {
    let data = scratch.run(request.clone(), budget).unwrap().data;
    assert!(
        data.rest
            .omitted
            .iter()
            .all(|left| left.reference != request.refs[0])
    );
    let rest = data.rest.omitted.into_iter().map(|left| Read {
        refs: vec![left.reference],
        ..request.clone()
    });
    joined(&data.parts)
        + &rest
            .map(|request| follow_omitted(scratch, request, budget))
            .collect::<String>()
}

#[test]
fn following_next_or_omitted_yields_every_byte_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let scratch = Scratch::new(&[]);
    for _ in 0..120 {
        let (name, text) = random_document(&mut random);
        scratch.write(&name, &text);
        assert_eq!(
            joined(
                &scratch
                    .run(
                        Read {
                            raw: true,
                            ..read(&[&name])
                        },
                        0
                    )
                    .unwrap()
                    .data
                    .parts
            ),
            text
        );
        let source = scratch.workspace.documents().load(&name).unwrap();
        let largest = (0..source.document.sections.len())
            .max_by_key(|&index| source.document.sections[index].span.len());
        for reference in [name.clone()]
            .into_iter()
            .chain(largest.map(|index| source.section_ref(index)))
        {
            let request = Read {
                raw: random.bool(),
                own: random.u8(..4) == 0,
                ..read(&[&reference])
            };
            let whole = joined(&scratch.run(request.clone(), 0).unwrap().data.parts);
            let budget = random.usize(100..400);
            assert_eq!(
                follow_next(&scratch, request.clone(), budget),
                whole,
                "{request:?} of {text:?}"
            );
            assert_eq!(
                follow_omitted(&scratch, request.clone(), budget),
                whole,
                "{request:?} of {text:?}"
            );
        }
    }
}

const POOL: &str = "class Pool:\n    def fill(self):\n        return 41\n";

/// The refs of the parts that each of these gives, or its error's code.
fn resolved(scratch: &Scratch, refs: &[&str]) -> String {
    let line = |&reference: &&str| {
        let found = match scratch.run(read(&[reference]), 0) {
            Ok(reply) => {
                let shown = reply.data.parts.into_iter().map(|part| part.reference);
                let others = reply.data.namesakes.iter();
                let listed = others.map(|others| format!("(+{})", others.count));
                shown.chain(listed).collect::<Vec<_>>().join(" ")
            }
            Err(error) => format!("{:?}", error.code),
        };
        format!("{reference} -> {found}\n")
    };
    refs.iter().map(line).collect()
}

#[test]
fn a_name_alone_is_a_ref() {
    let scratch = Scratch::new(&[
        ("pkg/pool.py", &format!("{POOL}\ndef fill():\n    pass\n")),
        ("a/test_pool.py", "def fill():\n    pass\n"),
        (
            "m.go",
            "package m\n\nfunc (m *Manager) Load() int {\n\treturn 41\n}\n",
        ),
        ("a.h", "int dial(void);\n"),
        ("z.c", "int dial(void) {\n    return 1;\n}\n"),
        ("Tank.java", "class Tank {\n    Tank() {\n    }\n}\n"),
        (
            "guide.md",
            "# Guide\n\n## Fill the pool\n\nSlowly.\n\n## Load\n",
        ),
        ("drain", "A file.\n"),
        ("drain.py", "def drain():\n    pass\n"),
        ("many.py", &"def close():\n    pass\n".repeat(5)),
    ]);
    let names = [
        "Pool.fill",
        "Pool::fill",
        "Pool#fill",
        "fill",
        "fill()",
        "pool.fill",
        "pkg.pool.Pool.fill",
        "pkg.pool",
        "m.(*Manager).Load",
        "Load",
        "dial",
        "Tank",
        "fill the pool",
        "drain",
        "close",
        "Tank.fill",
        "empty",
    ];
    expect![[r#"
        Pool.fill -> pkg/pool.py#Pool.fill
        Pool::fill -> pkg/pool.py#Pool.fill
        Pool#fill -> pkg/pool.py#Pool.fill
        fill -> pkg/pool.py#Pool.fill pkg/pool.py#fill a/test_pool.py#fill
        fill() -> pkg/pool.py#Pool.fill pkg/pool.py#fill a/test_pool.py#fill
        pool.fill -> pkg/pool.py#fill
        pkg.pool.Pool.fill -> pkg/pool.py#Pool.fill
        pkg.pool -> pkg/pool.py
        m.(*Manager).Load -> m.go#Manager.Load
        Load -> m.go#Manager.Load
        dial -> z.c#dial a.h#dial
        Tank -> Tank.java#Tank
        fill the pool -> guide.md#fill-the-pool
        drain -> drain
        close -> (+5)
        Tank.fill -> NotFound
        empty -> NotFound
    "#]]
    .assert_eq(&resolved(&scratch, &names));
}

#[test]
fn an_open_index_changes_no_reading_of_a_name() {
    let files = [
        ("pkg/pool.py", POOL),
        ("pkg/Makefile", "all:\n"),
        (
            "make.py",
            "def Makefile():\n    pass\n\ndef key():\n    pass\n",
        ),
    ];
    let names = [
        "fill",
        "Makefile",
        "pool.py",
        "pool.py::Pool::fill",
        "pol.py",
        "pkg",
        "make.key",
        "absent",
    ];
    let indexed = Scratch::new(&files);
    indexed.run(read(&["Pool"]), 0).unwrap();
    assert!(indexed.workspace.index().is_built());
    for name in names {
        let expected = Scratch::new(&files).text(read(&[name]), 0);
        assert_eq!(indexed.text(read(&[name]), 0), expected);
    }

    indexed.write("new/fill", "A file wins.\n");
    assert_eq!(resolved(&indexed, &["fill"]), "fill -> new/fill\n");
}

#[test]
fn refs_are_read_as_other_tools_print_them() {
    let scratch = Scratch::new(&[
        ("pkg/pool.py", POOL),
        ("old/pool.py", "def drain():\n    pass\n"),
        (
            "m.go",
            "package m\n\nfunc (m *Manager) Load() int {\n\treturn 41\n}\n",
        ),
        (
            "spec.md",
            "# 14 Locks\n\n## 14.1 Shared\n\n## 14.10 Other\n",
        ),
        ("../elsewhere/pkg/pool.py", POOL),
    ]);
    let refs = [
        "pkg/pool.py(3,9)",
        "pkg/pool.py:3:9:",
        "pkg/pool.py::Pool::fill[a-1]",
        "pkg/pool.py:Pool.fill",
        "/builds/ci/app/pkg/pool.py:3",
        "C:\\work\\app\\pkg\\pool.py:3",
        "file:///builds/my%20app/pkg/pool.py#L3",
        "File \"/srv/app/pkg/pool.py\", line 3, in fill",
        "at Pool.fill (/srv/app/pkg/pool.py:3:9)",
        "m.go#(*Manager).Load",
        "spec.md#14.1",
        "pool.py#drain",
        "pool.py:1",
        "/usr/nowhere/lib/pool.py:3",
    ];
    expect![[r#"
        pkg/pool.py(3,9) -> pkg/pool.py#Pool.fill
        pkg/pool.py:3:9: -> pkg/pool.py#Pool.fill
        pkg/pool.py::Pool::fill[a-1] -> pkg/pool.py#Pool.fill
        pkg/pool.py:Pool.fill -> pkg/pool.py#Pool.fill
        /builds/ci/app/pkg/pool.py:3 -> pkg/pool.py#Pool.fill
        C:\work\app\pkg\pool.py:3 -> pkg/pool.py#Pool.fill
        file:///builds/my%20app/pkg/pool.py#L3 -> pkg/pool.py#Pool.fill
        File "/srv/app/pkg/pool.py", line 3, in fill -> pkg/pool.py#Pool.fill
        at Pool.fill (/srv/app/pkg/pool.py:3:9) -> pkg/pool.py#Pool.fill
        m.go#(*Manager).Load -> m.go#Manager.Load
        spec.md#14.1 -> spec.md#141-shared
        pool.py#drain -> old/pool.py#drain
        pool.py:1 -> Ambiguous
        /usr/nowhere/lib/pool.py:3 -> OutsideRoot
    "#]]
    .assert_eq(&resolved(&scratch, &refs));

    let url = format!("file://{}:3", scratch.path("pkg/pool.py").display());
    assert!(scratch.text(read(&[&url]), 0).contains("return 41"));
    let outside = scratch
        .path("../elsewhere/pkg/pool.py")
        .canonicalize()
        .unwrap();
    let error = scratch
        .run(read(&[outside.to_str().unwrap()]), 0)
        .unwrap_err();
    assert_eq!(error.code, Code::OutsideRoot);
}

#[test]
fn one_bad_ref_spoils_no_other() {
    let scratch = Scratch::new(&[("guide.md", GUIDE)]);
    let refs = ["guide.md#linx", "guide.md#linux", "guide.md#usage@999"];
    let reply = scratch.run(read(&refs), 0).unwrap();
    assert_eq!(joined(&reply.data.parts), "### Linux\n\napt.\n\n");
    assert_eq!((reply.status, reply.data.errors.len()), (2, 2));
    assert_eq!(
        reply.warnings[0],
        "no section #linx in guide.md; nearest: guide.md#linux"
    );
}

#[test]
fn the_line_asked_for_is_shown_and_the_rest_is_named() {
    let body: String = (0..2000)
        .map(|n| format!("    level_{n} = measure({n})\n"))
        .collect();
    let code = format!("def tide():\n{body}");
    let scratch = Scratch::new(&[("a.py", &code)]);
    for budget in [100, 400, 2000] {
        let data = scratch.run(read(&["a.py:1502"]), budget).unwrap().data;
        assert!(joined(&data.parts).contains("level_1500 "), "{data:?}");

        let gaps: Vec<_> = data
            .rest
            .omitted
            .iter()
            .map(|gap| &*gap.reference)
            .collect();
        let mut parts = scratch.run(read(&gaps), 0).unwrap().data.parts;
        parts.extend(data.parts);
        parts.sort_by_key(|part| part.start_line);
        assert_eq!(joined(&parts), code);
    }
}

#[test]
fn lines_are_numbered_on_request_and_picked_by_offset_and_limit() {
    let scratch = Scratch::new(&[("pool.py", POOL)]);
    let numbered = Read {
        numbers: true,
        ..read(&["pool.py:3"])
    };
    let range = Read {
        offset: Some(2),
        limit: Some(1),
        ..read(&["pool.py"])
    };
    expect![[r#"
        pool.py#Pool.fill  2-3  hash 340bf0cdL2
        2      def fill(self):
        3:         return 41
        pool.py:2-2  hash b1a740c1
            def fill(self):
    "#]]
    .assert_eq(&[numbered, range].map(|it| scratch.text(it, 0)).concat());
}

#[test]
fn a_constant_or_field_of_one_line_is_read_by_name() {
    let scratch = Scratch::new(&[
        (
            "a.py",
            "import os\n# Seconds.\nPATIENCE = 5\n\nclass Pool:\n    size = 3\n",
        ),
        (
            "b.py",
            "from a import PATIENCE\nwait(PATIENCE=1)\n\ndef f():\n    size = 4\n",
        ),
        ("c.rs", "struct Tank {\n    pub(crate) size: u8,\n}\n"),
    ]);
    assert_eq!(
        resolved(&scratch, &["PATIENCE", "Pool.size", "size", "os"]),
        "PATIENCE -> a.py:2-3\nPool.size -> a.py:6-6\nsize -> a.py:6-6 c.rs:2-2\nos -> NotFound\n"
    );
}

#[test]
fn a_page_is_read_by_the_label_printed_on_it() {
    let mut document = sectio_parse::parse("a.txt", b"one\ntwo\nthree\n").unwrap();
    document.pages = vec![0, 4, 8];
    document.page_labels = ["i", "ii", "A-1"].map(String::from).to_vec();
    let source = Arc::new(crate::documents::Source::of_file("a.pdf", document, 0));
    let span = |suffix| Some(Target::select(Arc::clone(&source), suffix).ok()?.span);
    assert_eq!(
        [
            "#page=II",
            "#page=A-1",
            "#page=ii-A-1",
            "#page=1",
            "#page=iv"
        ]
        .map(span),
        [Some(4..8), Some(8..14), Some(4..14), Some(0..4), None]
    );
}

#[test]
fn lines_of_a_table_in_a_page_have_its_header_in_their_address() {
    let scratch = Scratch::new(&[("a.md", "| k |\n|---|\n| one |\n| two |\n")]);
    let text = scratch.text(read(&["a.md:4-4"]), 0);
    let (address, lines) = text.split_once('\n').unwrap();
    assert!(address.ends_with("  (columns: | k |)"), "{address}");
    assert_eq!(lines, "| two |\n");
}

#[test]
fn a_batch_of_an_html_table_comes_with_its_header() {
    let rows: String = (0..900)
        .map(|row| format!("<tr><td>k{row}</td><td>some value</td></tr>\n"))
        .collect();
    let page = format!("<table><tr><th>Key</th><th>Value</th></tr>\n{rows}</table>\n");
    let scratch = Scratch::new(&[("a.html", &page)]);
    let parts = scratch.run(read(&["a.html:500"]), 0).unwrap().data.parts;
    assert_eq!(
        parts[0].header.as_deref(),
        Some("| Key | Value |\n|---|---|\n")
    );
}

#[test]
fn a_number_a_version_or_a_block_is_a_ref() {
    let scratch = Scratch::new(&[(
        "a.md",
        "# Chapter 14 Locks\n## 14.1. Rows\nA fact. ^rows\n# Appendix B Tables\n# IV. Use\n# Version [1.2.0] (2024)\n",
    )]);
    for (name, expected) in [
        ("14", "a.md#chapter-14-locks"),
        ("14.1", "a.md#141-rows"),
        ("B", "a.md#appendix-b-tables"),
        ("IV", "a.md#iv-use"),
        ("v1.2.0", "a.md#version-120-2024"),
        ("^rows", "a.md:3-3"),
    ] {
        let parts = scratch
            .run(read(&[&format!("a.md#{name}")]), 0)
            .unwrap()
            .data
            .parts;
        assert_eq!(parts[0].reference, expected);
    }
}
