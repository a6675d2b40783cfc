//! `edit` and `undo` on the command line and over MCP.

use std::fs;

use expect_test::expect;
use serde_json::json;

use crate::client::Client;
use crate::project::{Project, Run};

const GUIDE: &str = "# Setup\n\n## Linux\n\n- apt\n\n## Windows\n\nwinget\n";

fn text(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root().join(path)).unwrap()
}

#[test]
fn text_comes_as_a_flag_or_on_standard_input() {
    let project = Project::new(&[("a.md", GUIDE)]);
    let piped = |arguments: &[&str], stdin| Run::of(&mut project.command(arguments), stdin).all();
    let session = [
        piped(
            &["edit", "a.md#linux", "--mode", "append", "--text", "- dnf"],
            "",
        ),
        piped(
            &["edit", "a.md", "--mode", "replace_text", "--old", "- apt"],
            "- apk\n",
        ),
        piped(&["edit", "a.md#windows", "--mode", "replace_body"], ""),
        piped(
            &["edit", "a.md#windows", "--mode", "replace_body"],
            "```\nscoop\n",
        ),
        piped(&["undo", "a.md"], ""),
        piped(&["undo", "a.md", "--edit", "1"], ""),
        piped(&["undo", "a.md"], ""),
    ];
    expect![[r#"
        edit 1: a.md#linux  3-7  hash a4c1e18f
        +1 -0 lines
        edit 2: a.md  1-10  hash e307e2a1
        +1 -1 lines
        error: replace_body needs `text`
        hint: give the new text; "" is allowed
        [exit 2]
        warning: this edit leaves a code fence or comment unclosed
        edit 3: a.md#windows  8-11  hash d12357d6
        +2 -1 lines
        edit 4 undid edit 3: a.md  1-10  hash e307e2a1
        +1 -2 lines
        edit 5 undid edit 1: a.md  1-9  hash 3f4e5e19
        +1 -2 lines
        error: a.md has no edit to undo
        hint: undo with --list shows its backups
        [exit 2]
    "#]]
    .assert_eq(&session.concat());
    assert_eq!(text(&project, "a.md"), GUIDE);
}

#[test]
fn the_hash_of_one_edit_guards_the_next() {
    let project = Project::new(&[("a.md", GUIDE)]);
    let edit = |hash: &serde_json::Value, text| {
        project.json(&[
            "edit",
            "a.md:5-5",
            "--mode",
            "replace_all",
            "--text",
            text,
            "--hash",
            hash.as_str().unwrap(),
        ])
    };
    let read = &project.json(&["read", "a.md:5-5"])["parts"][0]["hash"];
    let first = edit(read, "- dnf");
    expect![[r#"{"ref":"a.md:5-5","hash":"5039560a","diff":"@@ -4,3 +4,3 @@\n \n-- apt\n+- dnf\n \n","edit":1,"omitted":[],"next":null,"warnings":[]}"#]].assert_eq(&first.to_string());
    assert_eq!(edit(read, "- apk")["error"]["code"], "conflict");
    assert_eq!(edit(&first["hash"], "- apk")["edit"], 2);
    assert_eq!(
        project.json(&["undo", "a.md", "--list"])["backups"][1]["ref"],
        "a.md:5-5"
    );
}

#[test]
fn two_servers_edit_two_sections_at_once_and_both_are_kept() {
    let project = Project::new(&[("a.md", GUIDE)]);
    std::thread::scope(|scope| {
        for section in ["linux", "windows"] {
            let mut client = Client::start(&mut project.command(&["serve"]));
            scope.spawn(move || {
                for number in 0..10 {
                    let text = format!("- {section} {number}");
                    let arguments =
                        json!({"ref": format!("a.md#{section}"), "mode": "append", "text": text});
                    assert!(client.text("edit", arguments).starts_with("edit "));
                }
            });
        }
    });
    let items = |section: &str| {
        (0..10)
            .map(|number| format!("- {section} {number}\n"))
            .collect::<String>()
    };
    let wanted =
        GUIDE.replace("- apt\n", &format!("- apt\n{}", items("linux"))) + "\n" + &items("windows");
    assert_eq!(text(&project, "a.md"), wanted);
}

#[test]
fn mcp_takes_empty_arguments_as_models_send_them() {
    let project = Project::new(&[("a.md", GUIDE)]);
    let mut client = Client::start(&mut project.command(&["serve"]));
    let arguments = json!({"ref": "a.md#linux", "mode": "delete", "text": "", "old": "", "hash": "", "dry_run": false});
    assert!(
        client
            .text("edit", arguments)
            .starts_with("edit 1: a.md#setup")
    );
    assert_eq!(
        client.call(
            "edit",
            json!({"ref": "a.md#windows", "mode": "replace_body"})
        )["isError"],
        true
    );
    assert!(
        client
            .text("undo", json!({"path": "a.md"}))
            .starts_with("edit 2 undid edit 1")
    );
    assert_eq!(text(&project, "a.md"), GUIDE);
}

#[test]
fn an_edit_in_a_worktree_lands_there_and_has_its_own_backups() {
    let project = Project::new(&[
        ("a.md", GUIDE),
        (".git/worktrees/tree/commondir", "../..\n"),
        ("../tree/.git", "gitdir: ../root/.git/worktrees/tree\n"),
        ("../tree/a.md", GUIDE),
    ]);
    let mut delete = project.command(&["edit", "a.md#windows", "--mode", "delete"]);
    assert_eq!(
        Run::of(delete.current_dir(project.root().join("../tree")), "").status,
        0
    );
    assert_eq!(
        project.json(&["undo", "a.md", "--force"])["error"]["code"],
        "not_found"
    );
    assert!(text(&project, "a.md") == GUIDE && !text(&project, "../tree/a.md").contains("winget"));
}

#[test]
fn the_next_search_from_any_process_sees_the_edit() {
    let project = Project::new(&[("a.md", GUIDE)]);
    let mut client = Client::start(&mut project.command(&["serve"]));
    let mut finds = |word: &str| {
        let served = client
            .text("search", json!({"query": word}))
            .contains("a.md#windows");
        [
            served,
            project
                .run(&["search", word])
                .stdout
                .contains("a.md#windows"),
        ]
    };
    assert_eq!(finds("winget"), [true; 2]);
    project.run(&[
        "edit",
        "a.md",
        "--mode",
        "replace_text",
        "--old",
        "winget",
        "--text",
        "pacman",
    ]);
    assert_eq!((finds("pacman"), finds("winget")), ([true; 2], [false; 2]));
    project.run(&["undo", "a.md"]);
    assert_eq!((finds("pacman"), finds("winget")), ([false; 2], [true; 2]));
}

#[test]
fn an_edited_note_is_redacted_and_recent() {
    let project = Project::new(&[]);
    let note = project.json(&["note", "Staging"])["ref"]
        .as_str()
        .unwrap()
        .to_owned();
    project.run(&[
        "edit",
        &note,
        "--mode",
        "append",
        "--text",
        "API_KEY=q7Zr2Lm9Xv4Tb8Kd1Wn6",
    ]);
    assert!(
        project
            .run(&["read", &note])
            .stdout
            .contains("API_KEY=[REDACTED]")
    );
    assert!(project.run(&["recent"]).stdout.contains("edited"));
}

#[test]
fn lines_are_edited_with_what_a_numbered_read_showed() {
    let project = Project::new(&[("a.py", "import a\n\ndef f():\n    a()\n    b()\n")]);
    let mut client = Client::start(&mut project.command(&["serve"]));
    let read = client.text("read", json!({"refs": ["a.py#f"], "numbers": true}));
    let after_hash = read.split_once("  hash ").unwrap().1;
    let hash = after_hash.split_whitespace().next().unwrap();
    let edit = |reference: &str| json!({"ref": reference, "mode": "replace_all", "text": "    c()", "hash": hash});

    let one_line_or_all = client.call("edit", edit("a.py:5"));
    assert!(
        one_line_or_all
            .to_string()
            .contains("give a.py:5-5 or a.py#f"),
        "{one_line_or_all}"
    );
    assert!(!client.text("edit", edit("a.py:5-5")).contains("c()"));
    assert_eq!(
        text(&project, "a.py"),
        "import a\n\ndef f():\n    a()\n    c()\n"
    );
}

#[test]
fn a_list_of_edits_comes_as_json_text_or_as_an_array() {
    let project = Project::new(&[("a.md", GUIDE), ("b.md", "[Linux](a.md#linux)\n")]);
    let edits = json!([
        {"ref": "a.md#linux", "mode": "rename", "text": "Debian"},
        {"ref": "b.md", "old": "Linux", "text": "Debian", "all": true},
    ]);
    let mut client = Client::start(&mut project.command(&["serve"]));
    let served = client.text("edit", json!({"edits": edits}));
    assert_eq!(
        served,
        "edit 1: +2 -2 lines in 2 files; `all` replaced 1; 1 link updated\na.md +1 -1\nb.md +1 -1\n"
    );
    assert_eq!(text(&project, "b.md"), "[Debian](a.md#debian)\n");

    project.run(&["undo", "b.md"]);
    assert_eq!(text(&project, "a.md"), GUIDE);
    let typed = project.json(&["edit", "--edits", &edits.to_string()]);
    assert_eq!(
        typed["files"][1],
        json!({"path": "b.md", "added": 1, "removed": 1, "replaced": 1})
    );
}
