//! Edits of many places at once: `all`, `word` and `edits`.

#[cfg(unix)]
use std::fs;

use expect_test::expect;
use serde_json::{Value, json};

use super::{Edit, Mode, replace, text, undo};
use crate::base::{Code, DocId};
use crate::documents::part::short_hash;
use crate::memory::backups::{self, NewBackup};
use crate::testing::Scratch;

fn everywhere(reference: &str, old: &str, new: &str) -> Edit {
    Edit {
        all: true,
        word: true,
        ..replace(reference, old, new)
    }
}

fn list(items: Value) -> Edit {
    Edit {
        edits: Some(serde_json::from_value(items).unwrap()),
        ..Edit::default()
    }
}

#[test]
fn a_word_is_replaced_in_a_glob_and_one_undo_restores_it() {
    let files = [
        (
            "a.py",
            "\u{feff}def old():\r\n    return older\nold(é_old, old)\r\n",
        ),
        ("b/c.py", "old()\n"),
        ("b/d.md", "old\n"),
        ("hidden.py", "old\n"),
        ("ignored.py", "old\n"),
        (".aiignore", "hidden.py\n"),
        (".gitignore", "ignored.py\n"),
    ];
    let scratch = Scratch::new(&files);
    let mut replies = scratch.text(everywhere("*.py", "old", "new"), 0);
    assert_eq!(
        text(&scratch, "a.py"),
        "\u{feff}def new():\r\n    return older\nnew(é_old, new)\r\n"
    );
    assert!(
        files[2..]
            .iter()
            .all(|(path, before)| text(&scratch, path) == *before)
    );
    replies += &undo(&scratch, "b/c.py");
    assert!(
        files
            .iter()
            .all(|(path, before)| text(&scratch, path) == *before)
    );
    replies += &undo(&scratch, "a.py");
    for reference in ["./*.py", "b", "b/*.md", "a.py#old", "*.rs"] {
        let dry_run = Edit {
            dry_run: true,
            ..everywhere(reference, "old", "new")
        };
        replies.extend(scratch.text(dry_run, 0).split_inclusive('\n').take(2));
    }
    replies += &scratch.text(replace("*.py", "old", "new"), 0);
    expect![[r#"
        edit 1: 4 replaced in 2 files
        a.py 3
        1: def new():
        3: new(é_old, new)
        b/c.py 1
        1: new()
        edit 3 undid edit 1: b/c.py  1-1  hash 27def3e1
        +3 -3 lines in 2 files
        a.py +2 -2
        b/c.py +1 -1
        error: a.py has no edit to undo
        hint: undo with --list shows its backups
        dry run: 3 replaced in 1 file
        a.py 3
        dry run: 2 replaced in 2 files
        b/c.py 1
        dry run: 1 replaced in 1 file
        b/d.md 1
        dry run: a.py#new  1-2  hash 7531644b
        1 replaced
        error: no file is in *.rs
        hint: outline the workspace to see its files
        error: no file or folder *.py
        hint: a glob needs `old` and `all`
    "#]]
    .assert_eq(&replies);
}

#[test]
fn a_refusal_anywhere_writes_nothing() {
    let scratch = Scratch::new(&[("a.md", "one\n"), ("b.md", "two\n")]);
    let edits = |second: &str| {
        list(json!([
            {"ref": "a.md", "old": "one", "text": "1"},
            {"ref": "new/c.md", "mode": "create", "text": "# C\n"},
            {"ref": "new/c.md#c", "mode": "append", "text": "3"},
            {"ref": "b.md", "old": second, "text": "2"},
        ]))
    };
    let mut replies = scratch.text(edits("absent"), 0);
    assert!(text(&scratch, "a.md") == "one\n" && !scratch.path("new").exists());
    replies += &scratch.text(edits("two"), 0);
    assert_eq!(
        ["a.md", "b.md", "new/c.md"].map(|path| text(&scratch, path)),
        ["1\n", "2\n", "# C\n\n3\n"]
    );

    scratch.run(replace("b.md", "2", "II"), 0).unwrap();
    replies += &undo(&scratch, "a.md");
    undo(&scratch, "b.md");
    undo(&scratch, "a.md");
    assert!(text(&scratch, "b.md") == "two\n" && !scratch.path("new/c.md").exists());
    expect![[r#"
        error: item 4 failed, so nothing was written: `old` is not in b.md
        hint: copy `old` from the text as it is now
        edit 1: +5 -2 lines in 3 files
        a.md +1 -1
        new/c.md +3 -0
        b.md +1 -1
        error: edit 1 also changed b.md, which has changed again since
        hint: undo b.md first, or force discards that change too, after a backup of it
    "#]]
    .assert_eq(&replies);
}

#[test]
fn only_the_end_of_a_list_has_to_be_well_formed() {
    let scratch = Scratch::new(&[("a.rs", "fn f() {\n    a();\n    b();\n}\n")]);
    let edits = list(json!([
        {"ref": "a.rs", "old": "a();", "text": "if c { a();"},
        {"ref": "a.rs", "old": "b();", "text": "b(); }"},
    ]));
    assert_eq!(scratch.run(edits, 0).unwrap().warnings, [""; 0]);
}

#[test]
fn numbered_lines_are_edited_with_the_hash_of_their_read() {
    let function = "def f():\n    a()\n    b()\n    c()\n";
    let file = format!("import a\n\n{function}");
    let scratch = Scratch::new(&[("a.py", &file)]);
    let hash = format!("{}L3", short_hash(function));
    let lines = |lines: &str, text: &str| json!({"ref": format!("a.py:{lines}"), "mode": "replace_all", "text": text, "hash": hash});

    // Every item's line numbers are those that were read.
    let edits = list(json!([
        lines("4-4", "    x()\n    y()"),
        lines("6-6", "    z()")
    ]));
    scratch.run(edits, 0).unwrap();
    assert_eq!(
        text(&scratch, "a.py"),
        "import a\n\ndef f():\n    x()\n    y()\n    b()\n    z()\n"
    );

    let code = |items: Value| scratch.run(list(items), 0).unwrap_err().code;
    scratch.write("a.py", &file);
    assert_eq!(
        code(json!([lines("4-5", "    x()"), lines("5-6", "    y()")])),
        Code::Conflict
    );
    assert_eq!(code(json!([lines("1-1", "import b")])), Code::Conflict);
    scratch.write("a.py", format!("import b\n{file}"));
    assert_eq!(code(json!([lines("5-5", "    x()")])), Code::Conflict);
    let by_name = Edit {
        hash: Some(hash.clone()),
        ..Edit::new("a.py#f", Mode::Delete, "")
    };
    scratch.run(by_name, 0).unwrap();
}

/// Windows locks no folders.
#[cfg(unix)]
#[test]
fn a_file_that_changes_between_two_renames_takes_the_others_back() {
    let scratch = Scratch::new(&[("a.txt", "old\n"), ("sub/b.txt", "old\n")]);
    // The edit renames a.txt, and then waits for its turn at the folder of b.txt.
    let turn = fs::File::open(scratch.path("sub")).unwrap();
    turn.lock().unwrap();
    std::thread::scope(|scope| {
        let edits = list(json!([
            {"ref": "a.txt", "old": "old", "text": "new"},
            {"ref": "sub/b.txt", "old": "old", "text": "new"},
        ]));
        let edit = scope.spawn(|| scratch.run(edits, 0).map(drop));
        // The edit gives up on the lock after a minute, which ends this wait.
        while text(&scratch, "a.txt") == "old\n" && !edit.is_finished() {
            std::thread::yield_now();
        }
        scratch.write("sub/b.txt", "theirs\n");
        drop(turn);
        assert_eq!(edit.join().unwrap().unwrap_err().code, Code::NotFound);
    });
    assert_eq!(
        ["a.txt", "sub/b.txt"].map(|path| text(&scratch, path)),
        ["old\n", "theirs\n"]
    );
    assert!(scratch.workspace.backups().unwrap().is_empty());
    assert_eq!(fs::read_dir(scratch.path("sub")).unwrap().count(), 1);
}

#[test]
fn an_interrupted_edit_is_undone_unless_every_file_was_written() {
    for (on_disk, wanted) in [
        (["new", "old"], ["old", "old"]),
        (["new", "new"], ["new", "new"]),
        (["theirs", "old"], ["theirs", "old"]),
        (["theirs", "new"], ["theirs", "new"]),
    ] {
        let scratch = Scratch::new(&[("a", on_disk[0]), ("b", on_disk[1])]);
        let ids = ["a", "b"].map(DocId::file);
        let rows = ids.each_ref().map(|document| NewBackup {
            document,
            reference: "*",
            mode: "replace_text",
            old: Some(b"old"),
            new: Some(b"new"),
            permissions: None,
        });
        let documents = scratch.workspace.documents();
        let root = documents.files().path();
        let begun = documents
            .memory()
            .write(|connection| backups::begin(connection, root, &rows, None, &[]));
        begun.unwrap();
        // Any undo settles unfinished edits first, even one that then finds nothing to undo.
        undo(&scratch, "absent");
        assert_eq!(["a", "b"].map(|path| text(&scratch, path)), wanted);
    }
}

#[test]
fn a_minified_file_that_keeps_the_old_text_is_named() {
    let minified = "old();".repeat(400);
    let scratch = Scratch::new(&[("a.js", "old();\n"), ("b.js", &minified)]);
    // The second time, it is the only one that has it.
    for _ in 0..2 {
        let reply = scratch.text(everywhere(".", "old", "new"), 0);
        assert!(reply.contains("b.js has `old` too"), "{reply}");
    }
    assert_eq!(text(&scratch, "b.js"), minified);
}
