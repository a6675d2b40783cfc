use std::process::Command;

use expect_test::{Expect, expect};

use super::*;
use crate::testing::{Scratch, random_document};

fn git(scratch: &Scratch, arguments: &[&str]) {
    let output = Command::new("git")
        .current_dir(scratch.path(""))
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments)
        .env("GIT_CONFIG_GLOBAL", scratch.path("../no-config"))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn commit(scratch: &Scratch) {
    git(scratch, &["add", "--all"]);
    git(scratch, &["commit", "--allow-empty", "-m", "next"]);
}

fn repository(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new(files);
    git(&scratch, &["init", "--initial-branch=main"]);
    commit(&scratch);
    scratch
}

fn since(base: &str) -> Changes {
    Changes {
        base: Some(base.into()),
        ..Changes::default()
    }
}

/// An empty text in `after` removes the file.
#[track_caller]
fn check(before: &[(&str, &str)], after: &[(&str, &str)], expected: Expect) {
    let scratch = repository(before);
    for (path, text) in after {
        if text.is_empty() {
            std::fs::remove_file(scratch.path(path)).unwrap();
        } else {
            scratch.write(path, text);
        }
    }
    expected.assert_eq(&scratch.text(Changes::default(), 0));
}

const SCALE: &str = "def scale(size):\n    doubled = size * 2\n    return doubled + MARGIN\n";

#[test]
fn a_small_change_has_its_whole_function_and_the_uses_of_its_result() {
    let steps: String = (0..7)
        .map(|step| format!("    size = grow(size, {step})\n"))
        .collect();
    let function = |result: &str| format!("def f(size):\n{steps}    return {result}\n");
    let waits = "    wait(\"for a long time, and then for a good while longer\")\n".repeat(20);
    let caller = format!(
        "from a import f\n\n\ndef use():\n    found = f(1)\n{waits}    print(found.real)\n"
    );
    check(
        &[("a.py", &function("size")), ("b.py", &caller)],
        &[("a.py", &function("[size]"))],
        expect![[r#"
            HEAD to the files on disk: 1 change in 1 file, +1 -1
            a.py#f  1-9
            1  def f(size):
            2      size = grow(size, 0)
            3      size = grow(size, 1)
            4      size = grow(size, 2)
            5      size = grow(size, 3)
            6      size = grow(size, 4)
            7      size = grow(size, 5)
            8      size = grow(size, 6)
            -     return size
            9:     return [size]
            callers
             b.py#use  uses f
            5:     found = f(1)
            …
            26:     print(found.real)
        "#]],
    );
}

#[test]
fn a_function_that_is_only_passed_on_has_its_user_listed() {
    let user = "from a import scale\n\n\ndef use(sizes):\n    return map(scale, sizes)\n";
    let scratch = repository(&[("a.py", SCALE), ("b.py", user)]);
    scratch.write("a.py", SCALE.replace("* 2", "* 3"));
    let text = scratch.text(Changes::default(), 0);
    assert!(text.contains("b.py#use  line 5  uses scale\n"), "{text}");
}

#[test]
fn a_renamed_constant_dangles_where_it_is_imported() {
    check_dangling(
        &[
            ("a.py", "LIMIT = 20\nOTHER = 1\n"),
            ("b.py", "from a import LIMIT, OTHER\n"),
        ],
        |scratch| scratch.write("a.py", "MOST = 20\nOTHER = 2\n"),
        expect![[r#"
            callers
             b.py:1-1  still names LIMIT, which is gone
            1: from a import LIMIT, OTHER
        "#]],
    );
}

#[test]
fn a_constant_with_a_new_value_has_its_users_listed() {
    let user = "from a import LIMIT, OTHER\n\n\ndef one():\n    return LIMIT\n\n\n\
        def two():\n    return OTHER\n";
    check_dangling(
        &[("a.py", "LIMIT = 20\nOTHER = 1\n"), ("b.py", user)],
        |scratch| scratch.write("a.py", "LIMIT = 21\nOTHER = 1\n"),
        expect![[r#"
            callers
             b.py#one  uses LIMIT
            5:     return LIMIT
        "#]],
    );
}

#[test]
fn a_caller_has_its_text_only_if_what_it_gives_or_gets_has_changed() {
    let python = "def f(size):\n    log(1)\n    if size:\n        return {\n            2: size,\n        \
        }\n    log(3)\n\n\ndef use():\n    return f(0)\n";
    let class = "class Box:\n    size = 1\n\n\ndef use():\n    return Box()\n";
    let rust = "fn f() -> u8 {\n    log(1);\n    match x {\n        _ => 2,\n    }\n}\n\n\
        fn user() {\n    f();\n}\n";
    let cases = [
        ("a.py", python, "(size)", "(size, more)", true),
        ("a.py", python, "log(1)", "log(9)", false),
        ("a.py", python, "2: size", "9: size", true),
        ("a.py", python, "log(3)", "log(9)", false),
        ("a.py", python, "log(3)", "raise Full", false),
        ("a.py", python, "2: size,", "2: size,  # in bytes", false),
        ("a.py", class, "size = 1", "size = 1\n    weight = 2", false),
        ("a.py", class, "size = 1", "weight = 2", true),
        ("a.rs", rust, "log(1)", "log(9)", false),
        ("a.rs", rust, "=> 2", "=> 9", true),
    ];
    for (path, code, old, new, has_text) in cases {
        let scratch = repository(&[(path, code)]);
        scratch.write(path, code.replace(old, new));
        let callers = scratch.run(Changes::default(), 0).unwrap().data.callers;
        assert_eq!(callers[0].excerpt.is_some(), has_text, "{path}: {new}");
    }
}

#[test]
fn callers_through_a_supertype_say_so_and_many_get_no_text() {
    let types = "class Shape:\n    def area(self):\n        return 0\n\n\n\
        class Square(Shape):\n    def area(self):\n        return 1\n";
    let caller = |number| format!("\n\ndef use_{number}(shape: Shape):\n    shape.area()\n");
    for (count, has_text) in [(1, true), (5, false)] {
        let code = types.to_owned() + &(0..count).map(caller).collect::<String>();
        let scratch = repository(&[("a.py", &code)]);
        scratch.write("a.py", code.replace("return 1", "return 2"));
        let reply = scratch.run(Changes::default(), 0).unwrap();
        assert!(
            reply
                .text
                .contains("uses Square.area  (through Shape.area)"),
            "{}",
            reply.text
        );
        assert_eq!(reply.data.callers[0].excerpt.is_some(), has_text);
    }
}

#[test]
fn unlikely_calls_are_warned_of_only_for_what_changed() {
    let model =
        |number| format!("class Model{number}:\n    def save(self):\n        log({number})\n\n\n");
    let models = (0..6).map(model).collect::<String>();
    let code = models.replacen("log(0)", "store()", 1) + "def store():\n    log(9)\n";
    let user = "def keep(thing):\n    thing.save()\n";
    for (old, is_warned_of) in [("log(1)", true), ("log(9)", false)] {
        let scratch = repository(&[("a.py", &code), ("b.py", user)]);
        scratch.write("a.py", code.replace(old, "log(10)"));
        let warnings = scratch.run(Changes::default(), 0).unwrap().warnings;
        assert_eq!(!warnings.is_empty(), is_warned_of, "{warnings:?}");
    }
}

#[test]
fn a_removed_line_leaves_out_what_its_replacement_repeats_but_not_in_the_data() {
    let line = |word: &str| {
        format!("Für die Überfahrt ist {word} Fähre nötig, außer bei Ebbe und bei Eisgang.")
    };
    let scratch = repository(&[("a.md", &format!("# A\n\n{}\n", line("eine")))]);
    scratch.write("a.md", format!("# A\n\n{}\n", line("keine")));
    let reply = scratch.run(Changes::default(), 0).unwrap();
    expect![[r#"
        HEAD to the files on disk: 1 change in 1 file, +1 -1
        a.md#a  1-3
        1  # A
        2 
        - Für die Überfahrt ist eine Fähre nötig…
        3: Für die Überfahrt ist keine Fähre nötig, außer bei Ebbe und bei Eisgang.
    "#]]
    .assert_eq(&reply.text);
    let lines = &reply.data.changes[0].excerpt.as_ref().unwrap().lines;
    let removed = lines.iter().find(|shown| shown.removed).unwrap();
    assert_eq!(removed.line.text, line("eine"));
}

#[test]
fn a_long_function_shows_the_lines_that_still_have_a_replaced_name() {
    let steps = "    wait(\"for a long time, and then for a good while longer\")\n".repeat(20);
    let code = |first: &str| {
        format!("def f(folder):\n    enter({first})\n{steps}    leave(DEFAULT_FOLDER)\n{steps}")
    };
    check(
        &[("a.py", &code("DEFAULT_FOLDER"))],
        &[("a.py", &code("folder"))],
        expect![[r#"
            HEAD to the files on disk: 1 change in 1 file, +1 -1
            a.py#f  1-43
            1  def f(folder):
            -     enter(DEFAULT_FOLDER)
            2:     enter(folder)
            3      wait("for a long time, and then for a good while longer")
            …
            23      leave(DEFAULT_FOLDER)
            …
        "#]],
    );
}

#[test]
fn a_caller_shows_each_different_call_as_a_whole_statement() {
    let callee = |parameter: &str| format!("def f({parameter}):\n    pass\n");
    let steps = "    wait(\"for a long time, and then for a good while longer\")\n".repeat(20);
    let caller = format!(
        "from a import f\n\n\ndef use():\n    f(0)\n{steps}    f(0)\n{steps}    f(\n        -1,\n    )\n{steps}"
    );
    let scratch = repository(&[("a.py", &callee("size")), ("b.py", &caller)]);
    scratch.write("a.py", callee("count"));
    let text = scratch.text(Changes::default(), 0);
    assert_eq!(text.matches("f(0)").count(), 1, "{text}");
    assert!(
        text.contains("47:     f(\n48          -1,\n49      )\n"),
        "{text}"
    );
}

#[test]
fn a_removal_takes_no_room_from_an_added_line() {
    let kept = "from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator\n";
    let added = "__all__ = [\"USE_CLIENT_DEFAULT\", \"AsyncClient\", \"Client\"]\n";
    let scratch = repository(&[("a.py", &format!("import os\n{kept}import re\n{SCALE}"))]);
    scratch.write("a.py", format!("{kept}import re\n{added}{SCALE}"));
    let text = scratch.text(Changes::default(), 0);
    assert!(text.contains(kept) && text.contains(added), "{text}");
}

#[test]
fn a_named_path_gets_all_its_callers() {
    let caller = |number| format!("def use_{number}():\n    return scale(1)\n\n\n");
    let callers: String = (0..60).map(caller).collect();
    let user = format!("from a import scale\n\n\n{callers}");
    let scratch = repository(&[("a.py", SCALE), ("b.py", &user)]);
    scratch.write("a.py", SCALE.replace("* 2", "* 3"));
    assert!(
        scratch
            .text(Changes::default(), 0)
            .contains("more; name a path")
    );
    let narrowed = Changes {
        path: vec!["a.py".into()],
        ..Changes::default()
    };
    assert_eq!(scratch.text(narrowed, 0).matches("uses scale").count(), 60);
}

#[test]
fn an_edit_comes_with_its_callers_and_the_tests_that_reach_it() {
    check(
        &[
            (
                "a.py",
                "def f():\n    return 1\n\n\ndef g():\n    return 2\n",
            ),
            ("b.py", "from a import f\n\n\ndef use():\n    return f()\n"),
            (
                "test_b.py",
                "from b import use\n\n\ndef test_use():\n    assert use()\n",
            ),
        ],
        &[(
            "a.py",
            "def f():\n    return 41\n\n\ndef g():\n    return 2\n",
        )],
        expect![[r#"
            HEAD to the files on disk: 1 change in 1 file, +1 -1
            a.py#f  1-2
            1  def f():
            -     return 1
            2:     return 41
            callers
             b.py#use  uses f
            5:     return f()
            tests
             test_b.py#test_use  line 5  reaches f
        "#]],
    );
}

#[test]
fn sections_are_added_removed_renamed_and_moved() {
    check(
        &[
            ("a.py", &format!("{SCALE}\ndef gone():\n    return None\n")),
            (
                "b.py",
                "def old_name(x):\n    y = x + 1\n    return y * y\n",
            ),
            (
                "c.py",
                "def one():\n    pass\n\ndef two():\n    pass\n\ndef three():\n    pass\n",
            ),
        ],
        &[
            ("a.py", "import os\n"),
            (
                "b.py",
                &format!("def new_name(x):\n    y = x + 1\n    return y * y\n\n{SCALE}"),
            ),
            (
                "c.py",
                "def two():\n    pass\n\ndef three():\n    pass\n\ndef one():\n    pass\n",
            ),
            (
                "d.py",
                "class Fresh:\n    def start(self):\n        return 3\n",
            ),
        ],
        expect![[r#"
            HEAD to the files on disk: 8 changes in 4 files, +5 -3
            a.py
            1: import os
            #gone  removed
            - def gone():
            -     return None
            b.py#new_name  1-3  moved from #old_name
            - def old_name(x):
            1: def new_name(x):
            2      y = x + 1
            3      return y * y
            #scale  5-7  moved from a.py#scale
            c.py#one  7-8  moved
            d.py  added
            #Fresh  1-3  added
            1: class Fresh:
            #Fresh.start  2-3  added
            2:     def start(self):
            3:         return 3
        "#]],
    );
}

/// Checks the rows below `callers`.
#[track_caller]
fn check_dangling(files: &[(&str, &str)], change: impl Fn(&Scratch), expected: Expect) {
    let scratch = repository(files);
    change(&scratch);
    let text = scratch.text(Changes::default(), 0);
    expected.assert_eq(text.find("callers\n").map_or("", |start| &text[start..]));
}

#[test]
fn callers_of_a_renamed_function_are_dangling_in_any_package() {
    let util = |name: &str| {
        format!(
            "package util\n\nfunc {name}(v string) string {{\n\treturn v + v + \"a long enough body\"\n}}\n"
        )
    };
    check_dangling(
        &[
            ("go.mod", "module example.com/m\n"),
            ("util/util.go", &util("Twice")),
            (
                "main.go",
                "package main\n\nimport \"example.com/m/util\"\n\nfunc main() {\n\tutil.Twice(\"a\")\n}\n",
            ),
        ],
        |scratch| scratch.write("util/util.go", util("Double")),
        expect![[r#"
            callers
             main.go#main  still names Twice, which is gone
            6: 	util.Twice("a")
            7  }
        "#]],
    );
}

#[test]
fn a_renamed_method_dangles_at_its_calls_or_else_gets_a_warning() {
    let code = |method: &str| {
        format!(
            "class Pool:\n    def {method}(self):\n        return self.connections.pop() or None\n\n    \
             def fill(self):\n        \"\"\"Unlike drain, this adds.\"\"\"\n        self.drain()\n"
        )
    };
    let scratch = repository(&[("a.py", &code("drain"))]);
    scratch.write("a.py", code("empty"));
    let text = scratch.text(Changes::default(), 0);
    assert!(
        text.contains("a.py#Pool.fill  still names Pool.drain") && text.contains("\n7: "),
        "{text}"
    );

    scratch.write("b.py", "class Sink:\n    def drain(self):\n        pass\n");
    let text = scratch.text(Changes::default(), 0);
    assert!(text.contains("same name; grep for drain"), "{text}");
}

#[test]
fn an_import_from_a_functions_old_home_is_dangling() {
    check_dangling(
        &[
            ("a.py", SCALE),
            ("b.py", "import os\n"),
            ("stale.py", "from a import scale\n"),
            ("mended.py", "from a import scale\n"),
        ],
        |scratch| {
            scratch.write("a.py", "import os\n");
            scratch.write("b.py", SCALE);
            scratch.write("mended.py", "from b import scale\n");
        },
        expect![[r#"
            callers
             stale.py:1-1  still names scale, which is gone
            1: from a import scale
        "#]],
    );
}

#[test]
fn imports_and_links_to_a_file_that_is_gone_are_dangling() {
    check_dangling(
        &[
            ("pkg/__init__.py", "\n"),
            ("pkg/logging.py", SCALE),
            ("pkg/app.py", "import logging\nfrom .logging import scale\n"),
            ("pkg/other.py", "import logging\n"),
            ("lib/noop.js", "module.exports = 1\n"),
            ("main.js", "const noop = require('./lib/noop')\n"),
            ("docs/old.md", "# Old\n"),
            ("README.md", "# Top\n\nSee [this](docs/old.md#old).\n"),
        ],
        |scratch| {
            git(scratch, &["mv", "pkg/logging.py", "pkg/logs.py"]);
            git(scratch, &["rm", "lib/noop.js", "docs/old.md"]);
        },
        expect![[r#"
            callers
             main.js  still names lib/noop.js, which is gone
            1: const noop = require('./lib/noop')
             pkg/app.py  still names pkg/logging.py, which is gone
            2: from .logging import scale
             README.md#top  still names docs/old.md, which is gone
            3: See [this](docs/old.md#old).
        "#]],
    );
}

#[test]
fn a_renamed_file_is_one_row() {
    check(
        &[("a.py", SCALE)],
        &[("a.py", ""), ("lib/b.py", SCALE)],
        expect![[r#"
            HEAD to the files on disk: 1 change in 1 file, +0 -0
            lib/b.py  moved from a.py
        "#]],
    );
}

#[test]
fn documents_and_settings_change_by_section() {
    let rows = "| a | 1 |\n".repeat(30);
    let guide = |limit: &str| {
        format!(
            "# Guide\n\n## Limits\n\n| Name | Limit |\n|---|---|\n{rows}| z | {limit} |\n\n## Other\n\nText.\n"
        )
    };
    check(
        &[("guide.md", &guide("5")), ("a.json", "{\n  \"a\": 1\n}\n")],
        &[
            ("guide.md", &guide("6")),
            ("a.json", "{\n  \"a\": 1,\n  \"b\": 2\n}\n"),
        ],
        expect![[r#"
            HEAD to the files on disk: 3 changes in 2 files, +3 -2
            a.json#/a  2-2
            -   "a": 1
            2:   "a": 1,
            #/b  3-3  added
            3:   "b": 2
            guide.md#limits  3-38
            3  ## Limits
            4 
            5  | Name | Limit |
            6  |---|---|
            …
            - | z | 5 |
            37: | z | 6 |
        "#]],
    );
}

#[test]
fn a_file_without_lines_to_compare_says_why() {
    check(
        &[
            ("Cargo.lock", "a\n"),
            ("blob.dat", "\0\0\u{1}"),
            ("dos.py", "x = 1\n"),
        ],
        &[
            ("Cargo.lock", "b\n"),
            ("blob.dat", "\0\0\u{2}"),
            ("dos.py", "x = 1\r\n"),
        ],
        expect![[r#"
            HEAD to the files on disk: 3 changes in 3 files, +0 -0
            dos.py  (differs only in blank lines, line endings or markup)
            Cargo.lock  (a lock file)
            blob.dat  (a binary file)
        "#]],
    );
}

#[test]
fn private_files_are_left_out_whether_changed_or_removed() {
    check(
        &[
            (".aiignore", "hr/\n"),
            ("hr/pay.md", "1\n"),
            ("hr/old.md", "1\n"),
            (".env", "A=1\n"),
        ],
        &[("hr/pay.md", "2\n"), ("hr/old.md", ""), (".env", "A=2\n")],
        expect![[r#"
            no changes from HEAD to the files on disk
        "#]],
    );
}

#[test]
fn a_range_compares_commits_and_warns_of_later_edits() {
    let scratch = repository(&[("a.md", "# A\n\none\n"), ("b.md", "# B\n")]);
    git(&scratch, &["switch", "-c", "topic"]);
    scratch.write("a.md", "# A\n\ntwo\n");
    commit(&scratch);
    git(&scratch, &["switch", "main"]);
    scratch.write("b.md", "# B\n\nlater\n");
    commit(&scratch);
    expect![[r#"
        warning: lines are as of the range's end, and 1 file changed on disk since, a.md among them
        the fork from main to topic: 1 change in 1 file, +1 -1
        a.md#a  1-3
        1  # A
        2 
        - one
        3: two
    "#]]
    .assert_eq(&scratch.text(since("main...topic"), 0));
    assert!(scratch.text(since("main..topic"), 0).contains("b.md#b"));
}

#[test]
fn it_says_what_is_wrong_with_a_folder_or_a_revision() {
    let scratch = repository(&[("hr/a.md", "# A\n")]);
    for base in ["nope", "--output=x", "HEAD:hr", "main..nope", "hr"] {
        let error = scratch.run(since(base), 0).err().unwrap();
        assert!(
            error.message.starts_with("unknown revision"),
            "{base}: {error}"
        );
    }
    let plain = Scratch::new(&[("a.md", "# A\n")]);
    assert!(
        plain
            .text(Changes::default(), 0)
            .contains("is not in a git repository")
    );
    git(&plain, &["init"]);
    assert!(plain.text(Changes::default(), 0).contains("a.md  added"));
}

#[test]
fn a_path_may_be_gone_from_the_disk() {
    let scratch = repository(&[("old/a.md", "# A\n"), ("b.md", "# B\n")]);
    std::fs::remove_dir_all(scratch.path("old")).unwrap();
    scratch.write("b.md", "# B\n\nmore\n");
    let request = Changes {
        path: vec!["old".into()],
        ..Changes::default()
    };
    let text = scratch.text(request, 0);
    assert!(
        text.contains("old/a.md  removed") && !text.contains("b.md"),
        "{text}"
    );
}

#[cfg(unix)]
#[test]
fn no_program_that_the_repository_names_is_run() {
    let attributes = "* filter=trap diff=trap\n";
    let scratch = repository(&[(".gitattributes", attributes), ("a.md", "# A\n\none\n")]);
    let proof = scratch.path("../ran");
    let command = format!("touch '{}'; cat", proof.display());
    for key in [
        "core.fsmonitor",
        "core.pager",
        "filter.trap.clean",
        "filter.trap.smudge",
        "diff.trap.textconv",
        "diff.external",
    ] {
        git(&scratch, &["config", key, &command]);
    }
    scratch.write("a.md", "# A\n\ntwo\n");
    assert!(scratch.text(Changes::default(), 0).contains("two"));
    assert!(!proof.exists());
}

#[test]
fn pages_name_every_change_within_the_budget() {
    let code = |value: usize| -> String {
        let function = |n: usize| format!("def f{n}():\n    return {value}\n\n");
        (0..60).map(function).collect()
    };
    let scratch = repository(&[("a.py", &code(1))]);
    scratch.write("a.py", code(2));
    let mut named = Vec::new();
    let mut offset = Some(0);
    while let Some(start) = offset {
        let request = Changes {
            offset: start,
            ..Changes::default()
        };
        let list = scratch.run(request, 200).unwrap().data;
        named.extend(list.changes.into_iter().map(|change| change.reference));
        offset = match list.rest.next {
            Some(Next::Offset(next)) => Some(next),
            _ => None,
        };
    }
    assert_eq!(
        named,
        (0..60).map(|n| format!("a.py#f{n}")).collect::<Vec<_>>()
    );
}

#[test]
fn every_line_shown_is_the_line_of_that_number() {
    let mut random = fastrand::Rng::with_seed(19);
    let scratch = repository(&[("keep.md", "x\n")]);
    let mut versions = std::collections::HashMap::new();
    for round in 0..40 {
        let (name, old) = random_document(&mut random);
        let (_, other) = random_document(&mut random);
        let mut lines: Vec<&str> = old.split_inclusive('\n').collect();
        lines.retain(|_| random.u8(..10) > 0);
        for line in other.split_inclusive('\n').take(4) {
            lines.insert(random.usize(..=lines.len()), line);
        }
        scratch.write(&format!("{round}/{name}"), &old);
        versions.insert(format!("{round}/{name}"), lines.concat());
    }
    commit(&scratch);
    for (path, new) in &versions {
        scratch.write(path, new);
    }
    let mut checked = 0;
    for change in scratch.run(Changes::default(), 0).unwrap().data.changes {
        let source = scratch.workspace.documents().load(&change.path).unwrap();
        let document = &source.document;
        let lines = change.excerpt.unwrap_or_default().lines;
        for shown in lines
            .iter()
            .filter(|it| !it.removed && document.extract.is_none())
        {
            let number = shown.line.line;
            let line = &document.text[document.lines.start(number)..document.lines.end(number)];
            assert!(
                line.contains(shown.line.text.trim_matches('…')),
                "{}",
                change.reference
            );
            checked += 1;
        }
    }
    assert!(checked > 100);
}
