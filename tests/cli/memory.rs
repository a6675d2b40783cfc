//! Notes, `recent`, `forget`, and moving memory.

use std::fs;
use std::path::{Path, PathBuf};

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::Client;
use crate::project::{Project, Run};

const INSTALL: &str = "## Install\n\nRun the installer as an ordinary user.\n";
const USAGE: &str = "## Usage\n\nCall it with the name of a tide table.\n";

fn guide() -> Project {
    Project::new(&[("guide.md", &format!("# Guide\n\n{INSTALL}\n{USAGE}"))])
}

#[track_caller]
pub fn reference(reply: Value) -> String {
    reply["ref"]
        .as_str()
        .unwrap_or_else(|| panic!("{reply}"))
        .to_owned()
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

pub fn state_holds(project: &Project, text: &str) -> bool {
    files(&project.home())
        .iter()
        .any(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text))
}

fn label(project: &Project, note: &str) -> Value {
    project.json(&["read", note])["parts"][0]["label"].take()
}

#[test]
fn a_note_is_a_document_and_shows_with_its_section() {
    let project = guide();
    let note = reference(project.json(&[
        "note",
        "- needs glibc 2.31",
        "--title",
        "Old hosts",
        "--ref",
        "guide.md#Install",
    ]));
    let all = [
        &["read", "guide.md#install"][..],
        &["read", &format!("{note}#old-hosts")],
        &["grep", "glibc"],
        &["outline", &note],
    ]
    .map(|arguments| project.run(arguments).all().replace(&note, "note:ID"));
    expect![[r#"
        guide.md#install  3-6  hash 808cb688
        ## Install

        Run the installer as an ordinary user.

        [note:ID about guide.md#install] Old hosts: - needs glibc 2.31
        note:ID#old-hosts  1-3  hash 38d29588  (about guide.md#install)
        # Old hosts

        - needs glibc 2.31
        note:ID#old-hosts  (about guide.md#install)
        1  # Old hosts
        2 
        3: - needs glibc 2.31
        note:ID  ~13 tok  (about guide.md#install)
        #old-hosts  1-3  ~13
    "#]]
    .assert_eq(&all.concat());
    assert!(
        !project
            .run(&["read", "guide.md#usage"])
            .all()
            .contains("note")
    );
    let again = reference(project.json(&["note", "other", "--title", "Old hosts"]));
    assert!(again != note && project.run(&["read", &note]).stdout.contains("glibc"));
}

#[test]
fn a_note_takes_a_name_that_only_one_definition_has() {
    let project = Project::new(&[
        ("a.py", "def fill():\n    pass\n\ndef drain():\n    pass\n"),
        ("b.py", "def drain():\n    pass\n"),
    ]);
    let noted = project.json(&["note", "slow", "--ref", "fill"]);
    assert_eq!(noted["about"][0], "a.py#fill");
    let doubt = project.run(&["note", "slow", "--ref", "drain"]).all();
    assert!(doubt.contains("a.py#drain, b.py#drain"), "{doubt}");
}

#[test]
fn a_note_follows_its_section_and_says_what_became_of_it() {
    let project = guide();
    let note = reference(project.json(&["note", "slow", "--ref", "guide.md#install"]));
    let steps = [
        (
            "guide.md",
            format!("# Guide\n\nNew.\n\n{USAGE}\n{INSTALL}").replace('\n', "\r\n"),
            "guide.md#install",
        ),
        (
            "guide.md",
            format!("{INSTALL}More.\n"),
            "guide.md#install, changed since",
        ),
        (
            "guide.md",
            INSTALL.replace("Install", "Setup"),
            "guide.md#setup, moved from guide.md#install, changed since",
        ),
        (
            "docs/a.md",
            format!("{USAGE}\n{INSTALL}"),
            "docs/a.md#install, moved from guide.md#install",
        ),
        (
            "docs/a.md",
            "## Install\n\nRewritten.\n".into(),
            "docs/a.md#install, moved from guide.md#install, changed since",
        ),
        ("docs/a.md", USAGE.into(), "guide.md#install, now gone"),
        (
            "b.md",
            INSTALL.into(),
            "b.md#install, moved from guide.md#install",
        ),
    ];
    for (path, text, about) in steps {
        let _ = fs::remove_file(project.root().join("guide.md"));
        project.write(path, text);
        let shown = project.run(&["read", path]).stdout;
        assert_eq!(
            shown.contains(&format!("[{note} about {about}] slow\n")),
            !about.ends_with("gone"),
            "{shown}"
        );
        assert_eq!(label(&project, &note), format!("about {about}"));
    }
}

#[test]
fn a_note_follows_lines_and_numbered_duplicates_but_never_guesses() {
    let project = Project::new(&[
        ("a.md", "## Step\n\nfirst\n\n## Step\n\nsecond\n"),
        ("b.txt", "one\ntwo\nthree\n"),
    ]);
    let step = reference(project.json(&["note", "x", "--ref", "a.md#step-1"]));
    let lines = reference(project.json(&["note", "x", "--ref", "b.txt:2-3"]));
    project.write(
        "a.md",
        "## Step\n\nzeroth\n\n## Step\n\nfirst\n\n## Step\n\nsecond\n",
    );
    project.write("b.txt", "zero\none\ntwo\nthree\n");
    assert_eq!(
        label(&project, &step),
        "about a.md#step-2, moved from a.md#step-1"
    );
    assert_eq!(label(&project, &lines), "about b.txt:3-4");
    fs::rename(project.root().join("b.txt"), project.root().join("c.txt")).unwrap();
    project.write("d.txt", "two\nthree\n");
    assert_eq!(label(&project, &lines), "about b.txt:2-3, now gone");
}

#[test]
fn notes_that_do_not_fit_are_counted() {
    let project = guide();
    for number in 0..4 {
        project.run(&[
            "note",
            &format!("{number} {}", "明天 long ".repeat(90)),
            "--ref",
            "guide.md#install",
        ]);
    }
    let shown = project
        .run(&["read", "guide.md#install", "--budget", "100"])
        .all();
    assert!(
        shown.contains("ordinary user") && shown.contains("[4 notes not shown: note:"),
        "{shown}"
    );
    assert!(sectio_engine::tokens::count(&shown) <= 100);
}

#[test]
fn two_servers_lose_no_note() {
    let project = guide();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let mut server = Client::start(&mut project.command(&["serve"]));
                for _ in 0..25 {
                    assert!(
                        server
                            .text("note", json!({"text": "same", "title": "Same"}))
                            .ends_with("saved\n")
                    );
                }
            });
        }
    });
    assert_eq!(project.json(&["grep", "same"])["total"], 50);
}

#[test]
fn bad_notes_are_refused_and_piped_ones_taken() {
    let project = guide();
    assert_eq!(
        project.json(&["note", " "])["error"]["code"],
        "invalid_argument"
    );
    assert_eq!(
        project.json(&["note", "x", "--ref", "guide.md#nowhere"])["error"]["code"],
        "not_found"
    );
    assert!(!project.home().exists());
    let saved = Run::of(
        &mut project.command(&["note", "-", "--ref", "."]),
        "API_KEY=8f3kq0zpw1x\n",
    )
    .stdout;
    assert!(
        saved.ends_with("saved about ./  (1 secret redacted)\n"),
        "{saved}"
    );
    assert!(state_holds(&project, "API_KEY=[REDACTED]") && !state_holds(&project, "8f3kq0zpw1x"));
}

#[test]
fn a_note_is_searched_and_corrected_like_a_file() {
    let project = guide();
    let note = reference(project.json(&["note", "staging wants API_KEY=$KEY"]));
    let edit = project
        .run(&[
            "edit",
            &note,
            "--mode",
            "replace_text",
            "--old",
            "$KEY",
            "--text",
            "8f3kq0zpw1x",
        ])
        .all();
    assert!(
        edit.contains("1 secret redacted") && !state_holds(&project, "8f3kq0zpw1x"),
        "{edit}"
    );
    assert_eq!(
        project.json(&["search", "staging", "--since", "1h"])["hits"][0]["snippet"],
        "staging wants API_KEY=[REDACTED]"
    );
    assert_eq!(project.json(&["undo", &note])["error"], Value::Null);
    fs::remove_dir_all(project.home().join("index")).unwrap();
    assert_eq!(
        project.json(&["search", "staging"])["hits"][0]["snippet"],
        "staging wants API_KEY=$KEY"
    );
    assert_eq!(
        project.json(&["recent"])["items"][0]["actions"],
        json!(["edited", "noted"])
    );
}

#[test]
fn forgetting_leaves_no_byte_and_is_all_or_nothing() {
    let project = guide();
    let mut server = Client::start(&mut project.command(&["serve"]));
    let note = server.text("note", json!({"text": "the marmalade incident"}))[..11].to_owned();
    assert_eq!(
        project.json(&["forget", &note, "note:zzzzzz"])["error"]["code"],
        "not_found"
    );
    assert_eq!(
        project.json(&["forget", &format!("{note}:1")])["error"]["code"],
        "invalid_argument"
    );
    assert!(state_holds(&project, "marmalade"));
    assert_eq!(
        project.run(&["forget", &note]).all(),
        format!("forgot {note}\n")
    );
    assert!(!state_holds(&project, "marmalade"));
    assert!(
        server
            .text("read", json!({"refs": note}))
            .contains("not in memory")
    );
}

#[test]
fn recent_groups_by_session_without_repeats() {
    let project = guide();
    project.run(&["read", "guide.md#usage", "guide.md#install"]);
    let mut server = Client::start(&mut project.command(&["serve"]));
    server.text("read", json!({"refs": "guide.md#install"}));
    let note =
        server.text("note", json!({"text": "slow", "refs": "guide.md#install"}))[..11].to_owned();
    project.write("guide.md", format!("{INSTALL}More.\n"));
    let listed = server
        .text("recent", json!({"since": "2h"}))
        .replace(&note, "note:ID");
    expect![[r#"
        notes
          note:ID  noted just now  slow  (about guide.md#install, changed since)
        this session
          guide.md#install  read just now  (changed since)
        command line
          guide.md#usage  read just now  (gone)
    "#]]
    .assert_eq(&listed);
    let first = project.json(&["recent", "--limit", "2"]);
    assert_eq!((&first["total"], &first["next"]), (&json!(3), &json!(2)));
    assert_eq!(
        project.json(&["recent", "--offset", "2"])["items"][0]["ref"],
        "guide.md#usage"
    );
    assert_eq!(
        project.json(&["recent", "--since", "2999-01-01"])["total"],
        0
    );
}

#[test]
fn recent_leads_with_notes_and_folds_the_edits_of_a_file() {
    let parts: String = (1..=8)
        .map(|n| format!("# P{n}\n\nText {n}.\n\n"))
        .collect();
    let project = Project::new(&[("a.md", &parts), ("b.py", "def f():\n    pass\n")]);
    let note = reference(project.json(&["note", "kept"]));
    project.run(&["read", "b.py#f"]);
    for n in 1..=8 {
        let part = format!("a.md#p{n}");
        project.run(&["edit", &part, "--mode", "append", "--text", "More."]);
    }
    let text_without_ages = || {
        let text = project.run(&["recent"]).stdout.replace(&note, "note:ID");
        let age = regex::Regex::new(r" (just now|\w+ ago)").unwrap();
        age.replace_all(&text, "").into_owned()
    };
    let refs = |arguments: &[&str]| -> Vec<String> {
        let reply = project.json(&[&["recent"], arguments].concat());
        let items = reply["items"].as_array().unwrap().iter();
        items.map(|item| reference(item.clone())).collect()
    };
    expect![[r#"
        notes
          note:ID  noted  kept
        command line
          a.md  edited  #p8  #p7  #p6  #p5  #p4  #p3  #p2  #p1
          b.py#f  read
    "#]]
    .assert_eq(&text_without_ages());

    // More than a page of later activity does not hide the note.
    let lines: Vec<_> = (1..=25).map(|n| format!("a.md:{n}-{}", n + 1)).collect();
    let mut read = vec!["read"];
    read.extend(lines.iter().map(String::as_str));
    project.run(&read);
    assert!(!refs(&[]).contains(&note));
    assert!(text_without_ages().starts_with("notes\n  note:ID  noted  kept\n"));

    assert_eq!(refs(&["--kind", "edit"]).len(), 8);
    assert_eq!(refs(&["--kind", "note,code"]), ["b.py#f", &note]);
}

#[test]
fn files_are_read_although_memory_is_damaged_or_unwritable() {
    let project = guide();
    project.run(&["note", "x"]);
    let database = files(&project.home())
        .into_iter()
        .find(|file| file.ends_with("memory.db"))
        .unwrap();
    fs::write(&database, "not a database ".repeat(100)).unwrap();
    let read = project.run(&["read", "guide.md#install"]);
    assert!(
        read.stdout.contains("ordinary user") && read.stderr.contains("is damaged"),
        "{}",
        read.all()
    );
    for command in ["search", "grep"] {
        let found = project.run(&[command, "installer"]);
        assert!(
            found.stdout.contains("guide.md#install") && found.stderr.contains("is damaged"),
            "{}",
            found.all()
        );
    }
    assert_eq!(project.json(&["note", "y"])["error"]["code"], "state");

    fs::remove_dir_all(project.home()).unwrap();
    fs::write(project.home(), "a file in the folder's place").unwrap();
    let read = project.run(&["read", "guide.md#install"]);
    assert!(
        read.stdout.contains("ordinary user") && read.stderr.is_empty(),
        "{}",
        read.all()
    );
    assert!(project.run(&["note", "y"]).stderr.contains("SECTIO_HOME"));
}

#[test]
fn export_and_import_move_a_project() {
    let (old, new) = (guide(), guide());
    let note = reference(old.json(&["note", "line\u{2028}\"one\" 🦊", "--ref", "guide.md#usage"]));
    old.run(&["run", "echo built"]);
    old.run(&["read", "guide.md#install"]);
    let export = old.run(&["memory", "export", "--budget", "100"]).stdout;
    let import = |text: &str| Run::of(&mut new.command(&["memory", "import", "-"]), text).all();

    let cut = export.trim_end().rsplit_once('\n').unwrap().0;
    assert!(import(cut).contains("ends after 2 of 3 records"));
    assert!(import(&format!("{export}{{")).contains("nothing was imported: line 5"));
    assert!(import(&export.replace("\"format\":1", "\"format\":2")).contains("has format 2"));
    assert!(import(&export.replace(&note, "../x")).contains("does not suit"));
    assert_eq!(
        import(&export),
        "2 documents added, 0 updated, 0 already here\n"
    );
    assert_eq!(
        import(&export.replace('\n', "\r\n")),
        "0 documents added, 0 updated, 2 already here\n"
    );
    assert_eq!(new.run(&["memory", "export"]).stdout, export);
    assert!(new.run(&["read", "guide.md#usage"]).stdout.contains(&note));
}

#[test]
fn a_models_answers_move_too() {
    let project = guide();
    let header = json!({"type": "header", "format": 1, "records": 1});
    let answer = json!({"type": "answer", "key": "0f".repeat(16), "path": "a.md", "subject": "a.md#b", "text": "B.", "cut_off": false});
    let export = format!("{header}\n{answer}\n");
    for _ in 0..2 {
        Run::of(&mut project.command(&["memory", "import", "-"]), &export);
        assert_eq!(project.run(&["memory", "export"]).all(), export);
    }
}
