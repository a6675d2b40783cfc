//! Moving sections and renaming headings, with the links and notes that depend on them.

use expect_test::{Expect, expect};

use super::Mode::{self, *};
use super::{Edit, text, undo};
use crate::ops::note::Note;
use crate::testing::Scratch;

fn moving(reference: &str, mode: Mode, to: &str) -> Edit {
    Edit {
        to: Some(to.into()),
        ..Edit::new(reference, mode, "")
    }
}

/// Shows the reply and each changed file. Also checks that one undo restores them all, and that
/// CRLF makes no difference.
#[track_caller]
fn check(files: &[(&str, &str)], edit: Edit, expected: Expect) {
    let scratch = Scratch::new(files);
    let with_returns = Scratch::new(&[]);
    for (path, before) in files {
        with_returns.write(path, before.replace('\n', "\r\n"));
    }
    let mut shown = scratch.text(edit.clone(), 0);
    with_returns.text(edit, 0);
    let mut changed = None;
    for (path, before) in files {
        let after = text(&scratch, path);
        assert_eq!(text(&with_returns, path), after.replace('\n', "\r\n"));
        if after != *before {
            shown += &format!("== {path}\n{after}");
            changed = Some(path);
        }
    }
    expected.assert_eq(&shown);
    if let Some(path) = changed {
        undo(&scratch, path);
    }
    for (path, before) in files {
        assert_eq!(text(&scratch, path), *before);
    }
}

#[test]
fn a_rename_updates_every_form_of_link() {
    let files = [
        (
            "docs/a.md",
            "# A\n\n[Own](#old-name)\n\n## Old `name` ##\n\n`[code](#old-name)`\n",
        ),
        (
            "docs/b.md",
            "[x](a.html#old-name) [y](c.md#old-name) [[a#Old name|z]]\n\n[r]: ./a.md#old-name \"T\"\n",
        ),
        ("docs/c.md", "# Old name\n"),
        (
            "README.md",
            "<a href=\"docs/a.md#old-name\">x</a> [s](/a#old-name) [t](/docs/a#old-name)\n",
        ),
    ];
    check(
        &files,
        Edit::new("docs/a.md#old-name", Rename, "## Set up"),
        expect![[r#"
            edit 1: docs/a.md#set-up  5-7  hash 1ecc94ad
            +5 -5 lines in 3 files; 6 links updated
            docs/a.md +2 -2
            README.md +1 -1
            docs/b.md +2 -2
            == docs/a.md
            # A

            [Own](#set-up)

            ## Set up ##

            `[code](#old-name)`
            == docs/b.md
            [x](a.html#set-up) [y](c.md#old-name) [[a#Set up|z]]

            [r]: ./a.md#set-up "T"
            == README.md
            <a href="docs/a.md#set-up">x</a> [s](/a#old-name) [t](/docs/a#set-up)
        "#]],
    );
}

#[test]
fn a_rename_keeps_the_markup_and_renumbers_links_to_duplicates() {
    let duplicates = [("a.md", "[1](#use) [2](#use-1)\n\nUse\n---\n\n## Use\n")];
    check(
        &duplicates,
        Edit::new("a.md#use", Rename, "First"),
        expect![[r#"
            edit 1: a.md#first  3-5  hash 7295c88b
            +3 -3 lines; 2 links updated
            == a.md
            [1](#first) [2](#use)

            First
            -----

            ## Use
        "#]],
    );
    check(
        &[("a.md", "# A {#id}\n\n[a](#id)\n")],
        Edit::new("a.md#id", Rename, "B"),
        expect![[r#"
            edit 1: a.md#id  1-3  hash 6f9fba77
            +1 -1 lines; 0 links updated
            == a.md
            # B {#id}

            [a](#id)
        "#]],
    );
    check(
        &[("a.rst", "===\nOld\n===\n\nx\n")],
        Edit::new("a.rst#old", Rename, "Longer"),
        expect![[r#"
            edit 1: a.rst#longer  1-5  hash b3c50d29
            +3 -3 lines
            == a.rst
            ======
            Longer
            ======

            x
        "#]],
    );
    check(
        &[("a.py", "def f():\n    pass\n")],
        Edit::new("a.py#f", Rename, "g"),
        expect![[r#"
            error: rename cannot be used on a.py#f: it is not a heading in prose
            hint: use `old`, `text`, `all` and `word` on the files that have the name
        "#]],
    );
}

#[test]
fn a_move_within_a_file_changes_ranks() {
    let files = [(
        "a.md",
        "# A\n\n[c](#use-1)\n\nB\n-\n\n### Use\n\nb\n\n# C\n\n## Use\n\nc\n",
    )];
    check(
        &files,
        moving("a.md#b", MoveAfter, "a.md#c"),
        expect![[r#"
            edit 1: a.md#b  11-15  hash 2a5ffd39
            +6 -7 lines; its heading is now of rank 1
            == a.md
            # A

            [c](#use)

            # C

            ## Use

            c

            # B

            ## Use

            b
        "#]],
    );
    check(
        &files,
        moving("a.md#c", MoveInto, "a.md#b"),
        expect![[r#"
            edit 1: a.md#c  12-16  hash 14ffa74b
            +2 -2 lines; its heading is now of rank 3
            == a.md
            # A

            [c](#use-1)

            B
            -

            ### Use

            b

            ### C

            #### Use

            c
        "#]],
    );
    check(
        &files,
        moving("a.md#a", MoveInto, "a.md#b"),
        expect![[r#"
        error: move_into cannot be used on a.md#a: a.md#b is part of it
        hint: name a section outside it
    "#]],
    );
    let deep = [("a.md", "# A\n\n###### B\n\n# C\n")];
    check(
        &deep,
        moving("a.md#a", MoveInto, "a.md#c"),
        expect![[r#"
        error: move_into cannot be used on a.md#a: its headings cannot take the rank that they would have there
        hint: move it beside a heading of its own rank
    "#]],
    );
}

#[test]
fn a_move_between_files_takes_links_and_definitions_along() {
    let origin = "# A\n\n[Go](#linux), [shared]\n\n## Install\n\n[Up](#a) [In](#linux) [There](guide/b.md#b) \
        ![Logo](img/l.png) [Web](https://example.com/) [shared][^1]\n\n### Linux\n\napt\n\n\
        [shared]: c.md\n\n[^1]: Note.\n";
    let files = [
        ("a.md", origin),
        (
            "guide/b.md",
            "# B\n\n[Back](../a.md#install)\n\n## Linux\n\nrun\n",
        ),
        (
            "c.md",
            "[Site](a.html#linux) [File](a.md#install) [[a#Install]]\n",
        ),
    ];
    check(
        &files,
        moving("a.md#install", MoveInto, "guide/b.md"),
        expect![[r#"
            edit 1: guide/b.md#install  9-19  hash e6b9351d
            +15 -13 lines in 3 files
            a.md +1 -11
            guide/b.md +13 -1
            c.md +1 -1
            == a.md
            # A

            [Go](guide/b.md#linux-1), [shared]

            [shared]: c.md
            == guide/b.md
            # B

            [Back](#install)

            ## Linux

            run

            ## Install

            [Up](../a.md#a) [In](#linux-1) [There](#b) ![Logo](../img/l.png) [Web](https://example.com/) [shared][^1]

            ### Linux

            apt

            [shared]: ../c.md

            [^1]: Note.
            == c.md
            [Site](guide/b.html#linux-1) [File](guide/b.md#install) [[b#Install]]
        "#]],
    );
    let clash = [files[0], ("b.md", "# B\n\n[^1]\n\n[^1]: Other.\n")];
    check(
        &clash,
        moving("a.md#install", MoveAfter, "b.md#b"),
        expect![[r#"
            error: the section uses [^1], which means something else in b.md
            hint: give one of the two another label first, with `old`, `text` and `all`
        "#]],
    );
}

#[test]
fn code_and_keys_move_with_their_indentation_and_commas() {
    let code = "class A:\n    def f(self):\n        return '''a\n  b'''\n\n    def g(self):\n        pass\n";
    let files = [
        ("a.py", code),
        ("b.py", "import os\n\n\ndef h():\n    pass\n"),
    ];
    check(
        &files,
        moving("a.py#A.f", MoveAfter, "b.py#h"),
        expect![[r#"
            edit 1: b.py#f  8-10  hash 74d6a156
            +5 -4 lines in 2 files; imports and callers are not updated
            a.py +0 -4
            b.py +5 -0
            == a.py
            class A:
                def g(self):
                    pass
            == b.py
            import os


            def h():
                pass


            def f(self):
                return '''a
              b'''
        "#]],
    );
    check(
        &files,
        moving("a.py#A.f", MoveInto, "a.py#A"),
        expect![[r#"
            edit 1: a.py#A.f  5-7  hash 78d115b4
            +3 -3 lines
            == a.py
            class A:
                def g(self):
                    pass

                def f(self):
                    return '''a
              b'''
        "#]],
    );
    let object = [(
        "a.json",
        "{\n  \"a\": 1,\n  \"o\": {\n    \"x\": 2\n  }\n}\n",
    )];
    check(
        &object,
        moving("a.json#/a", MoveInto, "a.json#/o"),
        expect![[r#"
            edit 1: a.json#/o/a  4-4  hash 675f603f
            +2 -2 lines
            == a.json
            {
              "o": {
                "x": 2,
                "a": 1
              }
            }
        "#]],
    );
    check(
        &object,
        moving("a.json#/o", MoveBefore, "a.json#/a"),
        expect![[r#"
            edit 1: a.json#/o  2-4  hash 832d080e
            +2 -2 lines
            == a.json
            {
              "o": {
                "x": 2
              },
              "a": 1
            }
        "#]],
    );
}

#[test]
fn notes_follow_a_section_and_its_undo() {
    let scratch = Scratch::new(&[
        ("a.md", "# A\n\n## B\n\nb\n\n### C\n\nc\n"),
        ("z.md", "# Z\n"),
    ]);
    let note = Note {
        text: "Why".into(),
        title: None,
        refs: vec!["a.md#c".into()],
    };
    let name = scratch
        .text(note, 0)
        .split_whitespace()
        .next()
        .unwrap()
        .to_owned();
    let about = || {
        let subject = scratch
            .workspace
            .documents()
            .subjects(&name)
            .unwrap()
            .remove(0);
        subject.reference.clone() + &subject.remark()
    };
    scratch
        .run(moving("a.md#b", MoveAfter, "z.md#z"), 0)
        .unwrap();
    assert_eq!(about(), "z.md#c");
    scratch.run(Edit::new("z.md#c", Rename, "D"), 0).unwrap();
    assert_eq!(about(), "z.md#d");
    undo(&scratch, "z.md");
    undo(&scratch, "z.md");
    assert_eq!(about(), "a.md#c");

    scratch.run(Edit::new("a.md#c", Append, "more"), 0).unwrap();
    scratch.run(Edit::new("a.md#c", Rename, "E"), 0).unwrap();
    assert_eq!(about(), "a.md#e, changed since");
}

#[test]
fn a_move_into_a_block_that_the_outline_hides_draws_a_warning() {
    let code = "def f():\n    pass\n\nif a:\n    def g():\n        pass\n";
    let scratch = Scratch::new(&[("a.py", code)]);
    let reply = scratch
        .run(moving("a.py#f", MoveAfter, "a.py#g"), 0)
        .unwrap();
    assert_eq!(
        reply.warnings,
        ["#f has moved into or out of a block such as `if`"]
    );
}

fn renaming_file(path: &str, to: &str) -> Edit {
    Edit {
        text: None,
        ..moving(path, Rename, to)
    }
}

#[test]
fn a_renamed_file_keeps_its_bytes_links_and_notes_and_one_undo_brings_it_back() {
    let page = "\u{feff}# A\r\n\r\n[own](#a) [b](b.md#b) ![i](img/x.png) [top](/index.md) [up](../../x.ts)\r\n";
    let files = [
        ("docs/a.md", page),
        (
            "docs/b.md",
            "# B\n\n[x](a.md) [y](./a.html#a) [[a]] [z](/docs/a) `a.md` [w](aa.md)\n",
        ),
        ("docs/c.html", "<a href=\"a.md\">x</a>\n"),
    ];
    let scratch = Scratch::new(&files);
    let note = Note {
        text: "Checked.".into(),
        refs: vec!["docs/a.md#a".into()],
        ..Note::default()
    };
    scratch.run(note, 0).unwrap();
    let reply = scratch.text(renaming_file("docs/a.md", "docs/new/c d.md"), 0);
    let shown = reply + &text(&scratch, "docs/b.md") + &text(&scratch, "docs/new/c d.md");
    expect![[r#"
        warning: this edit breaks 1 link: docs/c.html:1 (a.md)
        edit 1: docs/new/c d.md  1-3  hash c03ca629
        +4 -4 lines in 3 files; 7 links updated; grep for its path in imports, URLs and other text
        docs/a.md +0 -3
        docs/new/c d.md +3 -0
        docs/b.md +1 -1
        # B

        [x](new/c%20d.md) [y](new/c%20d.html#a) [[docs/new/c d]] [z](/docs/new/c%20d) `a.md` [w](aa.md)
        <BOM># A<CR>
        <CR>
        [own](#a) [b](../b.md#b) ![i](../img/x.png) [top](/index.md) [up](../../../x.ts)<CR>
    "#]]
    .assert_eq(&shown.replace('\u{feff}', "<BOM>").replace('\r', "<CR>"));
    assert!(!scratch.path("docs/a.md").exists());
    let read = crate::ops::read::Read {
        refs: vec!["docs/new/c d.md#a".into()],
        ..Default::default()
    };
    assert!(scratch.text(read, 0).contains("Checked."));

    undo(&scratch, "docs/new/c d.md");
    assert!(!scratch.path("docs/new/c d.md").exists());
    for (path, before) in files {
        assert_eq!(text(&scratch, path), before);
    }
}

#[test]
fn a_file_is_not_renamed_over_another_or_out_of_bounds() {
    let files = [("a.md", "# A\n"), ("b.md", "# B\n"), (".aiignore", "hr/\n")];
    let scratch = Scratch::new(&files);
    for (path, to) in [
        ("a.md", "b.md"),
        ("a.md", "a.md"),
        ("a.md", "../c.md"),
        ("a.md", "hr/c.md"),
        ("a.md", ".git/c.md"),
        ("a.md", "New title"),
        ("a.md#a", "c.md"),
        ("a.md", "c#.md"),
        ("gone.md", "c.md"),
    ] {
        assert!(
            scratch.run(renaming_file(path, to), 0).is_err(),
            "{path} to {to}"
        );
    }
    for (path, before) in files {
        assert_eq!(text(&scratch, path), before);
    }
}

#[cfg(unix)]
#[test]
fn a_renamed_script_stays_executable_and_a_symlink_is_not_renamed() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new(&[("a.sh", "echo\n")]);
    fs::set_permissions(scratch.path("a.sh"), Permissions::from_mode(0o750)).unwrap();
    symlink("a.sh", scratch.path("link.sh")).unwrap();
    assert!(scratch.run(renaming_file("link.sh", "c.sh"), 0).is_err());
    scratch.run(renaming_file("a.sh", "bin/b.sh"), 0).unwrap();
    let mode = fs::metadata(scratch.path("bin/b.sh"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o750);
}

#[test]
fn a_renamed_file_says_what_it_cannot_keep() {
    let scratch = Scratch::new(&[("a.html", "<a href=\"b.md\">b</a>\n"), ("b.md", "# B\n")]);
    let items = r#"[{"ref": "b.md#b", "mode": "rename", "text": "C"},
        {"ref": "b.md", "mode": "rename", "to": "c.md"}]"#;
    let list = Edit {
        edits: Some(items.parse().unwrap()),
        ..Edit::default()
    };
    let shown = scratch.text(list, 0) + &scratch.text(renaming_file("a.html", "d/a.html"), 0);
    expect![[r#"
        error: a list that renames a file can have no other rename or move
        hint: make each of those an edit of its own
        warning: d/a.html: it has 1 relative link, written for its old folder and not updated
        edit 1: d/a.html  1-1  hash 35cc29ac
        +1 -1 lines in 2 files; 0 links updated; grep for its path in imports, URLs and other text
        a.html +0 -1
        d/a.html +1 -0
    "#]]
    .assert_eq(&shown);
}
