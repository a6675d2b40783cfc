//! What each mode does to each kind of text.

use expect_test::expect;

use super::Mode::*;
use super::{Edit, change, check, refusal, replace};
use crate::base::Code;

const GUIDE: &str = "# A\n\nown\n\n## B\n\nsub\n\n# C\n\nend\n";
const POOL: &str = "class P:\n    a = 1\n\n    @cached\n    def f(self):\n        return 1\n\n    b = 2\n\ndef g(): pass\n";
const JSON: &str = "{\n  \"a\": 1,\n  \"o\": {\n    \"x\": true\n  }\n}\n";

#[test]
fn each_mode_has_its_own_boundary() {
    for (mode, text, after) in [
        (
            Prepend,
            "new",
            "# A\n\nnew\n\nown\n\n## B\n\nsub\n\n# C\n\nend\n",
        ),
        (
            Append,
            "new\n",
            "# A\n\nown\n\nnew\n\n## B\n\nsub\n\n# C\n\nend\n",
        ),
        (
            AppendSubtree,
            "\nnew\n\n",
            "# A\n\nown\n\n## B\n\nsub\n\nnew\n\n# C\n\nend\n",
        ),
        (
            ReplaceBody,
            "new",
            "# A\n\nnew\n\n## B\n\nsub\n\n# C\n\nend\n",
        ),
        (ReplaceBody, "", "# A\n\n## B\n\nsub\n\n# C\n\nend\n"),
        (ReplaceSubtree, "new", "# A\n\nnew\n\n# C\n\nend\n"),
        (ReplaceAll, "# N\nnew", "# N\nnew\n\n# C\n\nend\n"),
        (Delete, "", "# C\n\nend\n"),
    ] {
        check(GUIDE, Edit::new("a.md#a", mode, text), after);
    }
}

#[test]
fn blocks_stay_apart_and_rows_stay_together() {
    check(
        "# A\n# B\n",
        Edit::new("a.md#a", ReplaceBody, "x"),
        "# A\n\nx\n\n# B\n",
    );
    check(
        "# A\nx\n# B\n",
        Edit::new("a.md#a", ReplaceBody, "<hr>"),
        "# A\n<hr>\n\n# B\n",
    );
    check(
        "# A\nx\n# B\ny\n\nC\n=\n",
        Edit::new("a.md#b", Delete, ""),
        "# A\nx\n\nC\n=\n",
    );
    check(
        "# A\n\n- x\n\n# B\n",
        Edit::new("a.md#a", Append, "- y"),
        "# A\n\n- x\n- y\n\n# B\n",
    );
    check(
        "# A\n\n|k|\n|-|\n",
        Edit::new("a.md#a", Append, "|v|"),
        "# A\n\n|k|\n|-|\n|v|\n",
    );
    check(
        "a\nb\nc\n",
        Edit::new("a.md:2-2", Append, "x"),
        "a\nb\nx\nc\n",
    );
    check(
        "A\n=\n\nx\n\nB\n=\n",
        Edit::new("a.rst#a", Append, "y"),
        "A\n=\n\nx\n\ny\n\nB\n=\n",
    );
}

#[test]
fn lines_that_work_only_in_their_place_keep_it() {
    // `¦` is where the new line goes.
    for (reference, mode, marked) in [
        (
            "a.rs",
            Prepend,
            "// Mine.\n//! Docs.\n#![allow(\n  a)]\n¦\n/// F.\nfn f() {}\n",
        ),
        ("a.tsx", Prepend, "'use client';\n¦f();\n"),
        (
            "a.php",
            Prepend,
            "<?php\n\ndeclare(strict_types=1);\nnamespace A;\n¦f();\n",
        ),
        ("a.rb", Prepend, "# frozen_string_literal: true\n¦f\n"),
        ("a.php", Append, "<?php\nf();\n¦?>\n"),
        ("a.tex", Append, "\\begin{document}\nx\n¦\\end{document}\n"),
        ("a.tex#a", Append, "\\section{A}\nx\n¦\n\\bibliography{b}\n"),
        (
            "a.org#a",
            Prepend,
            "* A\nDEADLINE: <2030-01-01>\n:PROPERTIES:\n:K: v\n:END:\n¦x\n",
        ),
        ("a.rb#a", ReplaceBody, "def a(b)\n¦end\n"),
        ("a.lua#M.b", Append, "M.b = function()\n  -- To do.\n¦end\n"),
    ] {
        let new = if reference == "a.rs" {
            "use g;"
        } else {
            "g();"
        };
        check(
            &marked.replace('¦', ""),
            Edit::new(reference, mode, new),
            &marked.replace('¦', &format!("{new}\n")),
        );
    }
    check(
        "package p\n",
        Edit::new("a.go", Prepend, "// Mine."),
        "// Mine.\npackage p\n",
    );
    let manual =
        |text: &str| format!("= A\nAn Author\n:toc:\n\n{text}\n\nifdef::b[]\n== B\nendif::[]\n");
    check(
        &manual("x"),
        Edit::new("a.adoc#a", ReplaceBody, "y"),
        &manual("y"),
    );
    check(
        "k,v\n1,a\n",
        Edit::new("a.csv", ReplaceBody, "k,v\n2,b"),
        "k,v\n2,b\n",
    );
    assert!(refusal("k,v\n1,a\n", Edit::new("a.csv", ReplaceBody, "2,b")).contains("header row"));
    assert!(
        refusal("<script>\n</script>\n", Edit::new("a.vue", Append, "g();")).contains("outside")
    );
}

#[test]
fn a_new_comma_goes_before_a_comment() {
    let append = |reference| Edit::new(reference, Append, "2");
    check(
        "{\"a\": [\n  \"//\" // b\n]}",
        append("a.jsonc#/a"),
        "{\"a\": [\n  \"//\", // b\n  2\n]}",
    );
    check(
        "a = [\n  '#', # it's\n]\n",
        append("a.toml#/a"),
        "a = [\n  '#', # it's\n  2,\n]\n",
    );
    check(
        "a = [\n  # none\n]\n",
        append("a.toml#/a"),
        "a = [\n  # none\n  2\n]\n",
    );
    check(
        "a: [it's, b#c]\n",
        append("a.yml#/a"),
        "a: [it's, b#c, 2]\n",
    );
}

#[test]
fn the_final_newline_or_its_absence_stays() {
    check(
        "# A\n\nx",
        Edit::new("a.md#a", Append, "y\n"),
        "# A\n\nx\n\ny",
    );
    check(
        "# A\n\nx",
        Edit::new("a.md#a", ReplaceBody, "y\n"),
        "# A\n\ny",
    );
    check("# A", Edit::new("a.md#a", Prepend, "y\n"), "# A\n\ny");
    check("x\n", Edit::new("a.log", ReplaceAll, "y"), "y\n");
    check("", Edit::new("a.log", Append, "y"), "y\n");
}

#[test]
fn what_must_open_a_file_stays_first() {
    check(
        "---\na: 1\n---\n# A\n",
        Edit::new("a.md", Prepend, "x"),
        "---\na: 1\n---\n\nx\n\n# A\n",
    );
    check(
        "#!/bin/sh\nls\n",
        Edit::new("a.sh", Prepend, "set -e"),
        "#!/bin/sh\nset -e\nls\n",
    );
    check(
        "<?php\nf();\n",
        Edit::new("a.php", Prepend, "use A;"),
        "<?php\nuse A;\nf();\n",
    );
    let module = "# coding: utf-8\n'Doc.'\nfrom __future__ import annotations\ndef f():\n    'Doc.'\n    g()\n";
    check(
        module,
        Edit::new("a.py", Prepend, "import g"),
        &module.replace("def", "import g\ndef"),
    );
    check(
        module,
        Edit::new("a.py#f", Prepend, "h()"),
        &module.replace("g()", "h()\n    g()"),
    );
    check(
        "k,v\n1,2\n",
        Edit::new("a.csv", Prepend, "0,1"),
        "k,v\n0,1\n1,2\n",
    );
}

#[test]
fn a_repeated_heading_is_written_once() {
    for text in ["## B\n\nnew\n", "\n# b\n\nnew", "B\n---\nnew"] {
        check(
            GUIDE,
            Edit::new("a.md#b", ReplaceBody, text),
            &GUIDE.replace("sub", "new"),
        );
    }
    check(
        GUIDE,
        Edit::new("a.md#b", ReplaceBody, "### Bc"),
        &GUIDE.replace("sub", "### Bc"),
    );
    assert!(refusal(GUIDE, Edit::new("a.md#b", ReplaceBody, "## Bc")).contains("use replace_all"));
    check(
        "fn f() {\n    1\n}\n",
        Edit::new("a.rs#f", ReplaceBody, "fn f() {\n    2\n}"),
        "fn f() {\n    2\n}\n",
    );
    check(
        "a:\n  a: 1\n",
        Edit::new("a.yaml#/a", ReplaceSubtree, "  a: 2"),
        "a:\n  a: 2\n",
    );
}

#[test]
fn a_nested_signature_or_key_may_be_repeated_at_the_margin() {
    let spaced = "def f():\n\n    return 1\n";
    check(
        spaced,
        Edit::new("a.py#f", ReplaceBody, "  def f():\n\n      return 2"),
        &spaced.replace('1', "2"),
    );
    check(
        POOL,
        Edit::new("a.py#P.f", ReplaceBody, "def f(self):\n    return 2"),
        &POOL.replace("return 1", "return 2"),
    );
    for (before, reference, text) in [
        ("job:\n  env:\n    A: 1\n", "a.yml#/job/env", "env:\n  A: 2"),
        ("job:\n  tries: 1\n", "a.yml#/job/tries", "tries: 2"),
        (
            "job:\n  run: |\n    echo 1\n",
            "a.yml#/job/run",
            "run: |\n  echo 2",
        ),
        ("- env:\n    A: 1\n  b: c\n", "a.yml#/0/env", "env:\n  A: 2"),
        (JSON, "a.json#/a", "\"a\": 2"),
    ] {
        check(
            before,
            Edit::new(reference, ReplaceSubtree, text),
            &before.replace('1', "2"),
        );
    }
}

#[test]
fn indenting_changes_no_string_but_a_docstring() {
    let text = "\"\"\"A\nb\"\"\"\nreturn \"\"\"c\nd\"\"\"";
    let fitted = "\"\"\"A\n        b\"\"\"\n        return \"\"\"c\nd\"\"\"";
    check(
        POOL,
        Edit::new("a.py#P.f", ReplaceBody, text),
        &POOL.replace("return 1", fitted),
    );
}

#[test]
fn a_toml_key_goes_above_the_subtables() {
    let tables = "[t]\na = 1\n\n# Why\n[t.u]\nb = 2\n";
    check(
        tables,
        Edit::new("a.toml#/t", AppendSubtree, "c = 3"),
        &tables.replace("1\n", "1\nc = 3\n"),
    );
    check(
        tables,
        Edit::new("a.toml#/t", AppendSubtree, "[t.v]"),
        &format!("{tables}[t.v]\n"),
    );
}

#[test]
fn code_keeps_its_signature_and_its_indentation() {
    for text in ["        return 2\n", "return 2"] {
        check(
            POOL,
            Edit::new("a.py#P.f", ReplaceBody, text),
            &POOL.replace("return 1", "return 2"),
        );
    }
    check(
        POOL,
        Edit::new("a.py#P", AppendSubtree, "c = 3"),
        &POOL.replace("b = 2\n", "b = 2\n    c = 3\n"),
    );
    check(
        "fn f() {\n    a();\n}\n",
        Edit::new("a.rs#f", Append, "    b();"),
        "fn f() {\n    a();\n    b();\n}\n",
    );
}

#[test]
fn keys_keep_their_commas() {
    check(
        JSON,
        Edit::new("a.json#/a", ReplaceBody, "[2]\n"),
        &JSON.replace('1', "[2]"),
    );
    check(
        JSON,
        Edit::new("a.json#/a", ReplaceAll, "  \"b\": 1"),
        &JSON.replace("\"a\"", "\"b\""),
    );
    check(
        JSON,
        Edit::new("a.json#/o", AppendSubtree, "\"y\": 2"),
        &JSON.replace("true", "true,\n    \"y\": 2"),
    );
    check(
        JSON,
        Edit::new("a.json", Prepend, "\"z\": 0"),
        &JSON.replace("\"a\"", "\"z\": 0,\n  \"a\""),
    );
    let list = "[\n  {\"a\": 1},\n  2\n]\n";
    check(
        list,
        Edit::new("a.json#/0", ReplaceSubtree, "  {\"a\": 3},\n"),
        &list.replace('1', "3"),
    );
    check(
        "a: 1 # why\n",
        Edit::new("a.yaml#/a", ReplaceBody, "a: 2 # why\n"),
        "a: 2 # why\n",
    );
    check(
        JSON,
        Edit::new("a.json#/o", Delete, ""),
        "{\n  \"a\": 1\n}\n",
    );
    check(
        "{\"a\":1,\"b\":2}",
        Edit::new("a.json#/b", Delete, ""),
        "{\"a\":1}",
    );
    check(
        "l:\n- a: 1\n  b: 2\n",
        Edit::new("a.yaml#/l/0", AppendSubtree, "c: 3"),
        "l:\n- a: 1\n  b: 2\n  c: 3\n",
    );
    check(
        "l:\n- a: 1\n",
        Edit::new("a.yaml#/l", AppendSubtree, "- a: 2"),
        "l:\n- a: 1\n- a: 2\n",
    );
    check(
        "l:\n  - a: 1\n",
        Edit::new("a.yaml#/l", AppendSubtree, "- a: 2"),
        "l:\n  - a: 1\n  - a: 2\n",
    );
    check(
        "[t]\na = 1\n\n[u]\n",
        Edit::new("a.toml#/t", AppendSubtree, "b = 2"),
        "[t]\na = 1\nb = 2\n\n[u]\n",
    );
}

#[test]
fn html_is_edited_as_source_even_on_one_line() {
    let page = "<html><body><h1>A</h1><p>x</p><h1>B</h1><p>y</p></body></html>";
    check(
        page,
        Edit::new("a.html#a", ReplaceBody, "<p>z</p>\n"),
        &page.replace(">x<", ">z<"),
    );
    check(
        page,
        Edit::new("a.html#b", Append, "<hr>"),
        &page.replace("</body>", "<hr></body>"),
    );
}

#[test]
fn an_unsafe_mode_is_refused_and_a_safe_one_named() {
    let notebook = r##"{"cells":[{"cell_type":"markdown","source":["# A"]}],"nbformat":4}"##;
    let refusals = [
        refusal(POOL, Edit::new("a.py#g", ReplaceBody, "x")),
        refusal(POOL, Edit::new("a.py#P", ReplaceBody, "x")),
        refusal(
            POOL,
            Edit::new(
                "a.py#P.f",
                ReplaceBody,
                "@cached\ndef f(self, x):\n    pass",
            ),
        ),
        refusal(JSON, Edit::new("a.json#/o", Append, "x")),
        refusal(JSON, Edit::new("a.json#/a", Prepend, "x")),
        refusal(notebook, Edit::new("a.ipynb#a", Delete, "")),
        refusal(GUIDE, Edit::new("a.md", ReplaceBody, "x")),
        refusal(GUIDE, Edit::new("a.md", Delete, "")),
        refusal(GUIDE, Edit::new("a.md#a", Append, "\0")),
    ];
    expect![[r#"
        error: replace_body cannot be used on a.py#g: it has no body apart from its heading or signature
        hint: use replace_all, insert_after or replace_text
        error: replace_body cannot be used on a.py#P: its own text is scattered among its subsections
        hint: use replace_subtree or replace_text
        error: replace_body cannot be used on a.py#P.f: the text has a signature of its own
        hint: use replace_all, or give the body alone
        error: append cannot be used on a.json#/o: its value is made of keys, which are subsections
        hint: use prepend or append_subtree
        error: prepend cannot be used on a.json#/a: its value starts on the key's line
        hint: use replace_subtree, or insert_after to add a key beside it
        error: delete cannot be used on a.ipynb#a: a notebook's cells are JSON
        hint: use replace_text on its raw text
        error: replace_body cannot be used on a.md: it is a document with sections
        hint: use a section's ref, or replace_all
        error: delete cannot be used on a.md: it is a whole document
        hint: use a section's ref, replace_all to empty it, or your shell to remove a file
        error: this edit would make a.md a binary file
        hint: sectio writes text that it may show, with no NUL character, private key or credential
    "#]]
    .assert_eq(&refusals.concat());
}

#[test]
fn replace_text_is_exact_first_and_then_keeps_the_indentation() {
    check("a  b\na b\n", replace("a.txt", "a b", "c"), "a  b\nc\n");
    check(
        "a\r\nb\r\n",
        replace("a.txt", "a\nb", "a\nx\nb"),
        "a\r\nx\r\nb\r\n",
    );
    let tabbed = "{\n\tif a {\n\t\tb()\n\t}\n}\n";
    let nested = "if a {\n  if c {\n    b()\n  }\n}\n";
    let after = "{\n\tif a {\n\t\tif c {\n\t\t\tb()\n\t\t}\n\t}\n}\n";
    check(
        tabbed,
        replace("a.txt", "if a {\n  b()\n}\n", nested),
        after,
    );
    check(
        tabbed,
        replace("a.txt", "if a {\nb()\n}", "if z {\nb()\n}"),
        &tabbed.replace('a', "z"),
    );
    check(
        "x\n    y  = 1\nz\n",
        replace("a.txt", "y = 1\n", ""),
        "x\nz\n",
    );
    check(
        "one two\nthree four\n",
        replace("a.txt", "two three", "2 3"),
        "one 2 3 four\n",
    );
    assert_eq!(
        change(replace("a.txt", "aa", "b"), b"aaa")
            .err()
            .unwrap()
            .code,
        Code::Ambiguous
    );
}

#[test]
fn replace_text_lists_several_matches_and_shows_the_closest_to_none() {
    let text = "# A\nretry three times\n# B\nretry never\n";
    let refusals = [
        ("a.md", "retry"),
        ("a.md", "retry tree times"),
        ("a.md#a", "never"),
    ]
    .map(|(reference, old)| refusal(text, replace(reference, old, "x")));
    expect![[r#"
        error: `old` occurs 2 times in a.md:
        2 #a  retry three times
        4 #b  retry never
        hint: add neighbouring text to `old`, narrow the ref, or give `all`
        error: `old` is not in a.md; the closest text is at line 2:
        retry three times
        hint: copy `old` from the text as it is now
        error: `old` is not in a.md#a
        hint: it is outside that ref, at a.md:4
    "#]]
    .assert_eq(&refusals.concat());
}

#[test]
fn changes_to_the_structure_around_draw_a_warning() {
    let edits = [
        (GUIDE, Edit::new("a.md#b", Append, "```sh\nls")),
        (GUIDE, Edit::new("a.md#c", Append, "<!-- to do")),
        (GUIDE, Edit::new("a.md#a", Append, "# N")),
        (GUIDE, Edit::new("a.md#c", Prepend, "## N")),
        (GUIDE, Edit::new("a.md#b", AppendSubtree, "# C")),
        (
            POOL,
            Edit::new("a.py#P.f", ReplaceBody, "        return (1"),
        ),
        (GUIDE, Edit::new("a.md#b", ReplaceBody, "### B")),
        (
            GUIDE,
            Edit::new("a.md#a", ReplaceBody, "own\n\n## B\n\nsub"),
        ),
        (JSON, Edit::new("a.json", Append, "\"a\": 2")),
        (JSON, replace("a.json", "1,", "1")),
        (POOL, Edit::new("a.py#P.f", ReplaceBody, "")),
        (POOL, replace("a.py", "return 1", "y = 1\n      return y")),
        (
            POOL,
            Edit::new(
                "a.py#P.f",
                AppendSubtree,
                "        def h():\n            pass",
            ),
        ),
        (
            "fn f() {\n}\n",
            Edit::new("a.rs#f", ReplaceBody, "fn g() {\n}"),
        ),
        (
            "a:\n  b:\n    c: 1\n",
            Edit::new("a.yml#/a/b", AppendSubtree, "  d: 2"),
        ),
        (JSON, replace("a.json", "true", "true,")),
        (
            "#if A\nint f(int a) {\n#else\nint f() {\n#endif\n}\n",
            Edit::new("a.c#f", ReplaceBody, "g();"),
        ),
        (
            "it('a', () => {\n});\n",
            Edit::new("a.ts#a", AppendSubtree, "  it('b', () => {\n  });"),
        ),
        (
            "package p\nfunc f() {\n}\n",
            Edit::new("a.go#f", AppendSubtree, "\tfunc g() {\n\t}"),
        ),
    ];
    let warnings = edits
        .map(|(text, edit)| change(edit, text.as_bytes()).unwrap().warnings.join(" | ") + "\n");
    expect![[r#"
        this edit leaves a code fence or comment unclosed | no longer a section: #c
        this edit leaves a code fence or comment unclosed
        #b is now under #n
        the text after the edit is now part of #n
        renumbered: #c is now #c-1 | `C` is now there twice; see #c-1
        after this edit: syntax error at line 6, or syntax the parser does not know
        `B` is now there twice; see #b-1
        renumbered: #b is now #b-1 | `B` is now there twice; see #b-1
        `a` is now there twice; see #/a~2
        after this edit: invalid JSON on line 3 (expected `,` or `}`); keys follow the indentation
        this edit adds a syntax error
        this edit adds a syntax error
        `h` is now nested inside #P.f; if that was not meant, undo and use insert_after or replace_all
        `g` is now nested inside #f; if that was not meant, undo and use insert_after or replace_all
        by its indentation, the new text is outside #/a/b
        after this edit it is no longer strict JSON: key must be a string at line 5 column 3
        after this edit, `#if` and `#endif` no longer pair up
        `b` is now nested inside #a; if that was not meant, undo and use insert_after or replace_all
        after this edit: syntax error at line 3, or syntax the parser does not know | `g` is now nested inside #f; if that was not meant, undo and use insert_after or replace_all
    "#]]
    .assert_eq(&warnings.concat());
}

#[test]
fn the_new_ref_follows_the_section() {
    for (edit, reference) in [
        (
            Edit::new("a.md#b", ReplaceAll, "## New name\n"),
            "a.md#new-name",
        ),
        (Edit::new("a.md#b", Delete, ""), "a.md#a"),
        (Edit::new("a.md:3-3", ReplaceAll, "x\ny"), "a.md:3-4"),
        (replace("a.md#c", "end", "fin"), "a.md#c"),
    ] {
        assert_eq!(
            change(edit, GUIDE.as_bytes()).unwrap().target.reference(),
            reference
        );
    }
}

#[test]
fn a_file_that_would_not_come_back_byte_for_byte_is_refused() {
    let sentence = encoding_rs::SHIFT_JIS
        .encode("明日の天気はとても良いでしょう。\n")
        .0;
    // Shift_JIS has two spellings of `≒`, and its encoder picks the other.
    let respelled = [&sentence[..], b"\x87\x90\n"].concat();
    let invalid = b"\xef\xbb\xbfa\xff\n".to_vec();
    for before in [respelled, invalid] {
        let error = change(Edit::new("a.txt", Append, "x"), &before)
            .err()
            .unwrap();
        assert_eq!(error.code, Code::Unsupported);
    }
}

#[test]
fn new_text_takes_the_files_encoding_or_is_refused() {
    let appended = |before: &[u8], text| change(Edit::new("a.md", Append, text), before);
    let ascii = appended(b"# Encoding: ASCII\n", "Café").unwrap();
    assert!(ascii.bytes.ends_with("Café\n".as_bytes()));
    let legacy = b"Un caf\xe9 tr\xe8s chaud.\n";
    assert!(
        appended(legacy, "Café")
            .unwrap()
            .bytes
            .ends_with(b"Caf\xe9\n")
    );
    assert_eq!(
        appended(legacy, "天").err().unwrap().message,
        "a.md is in windows-1252, which cannot hold `天`"
    );
}
