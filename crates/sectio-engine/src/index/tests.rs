use std::fs;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::changes::{Changes, Extent};
use super::directory::Place;
use super::integrity::VERIFIED_FILE;
use super::{Field, RefreshedIndex, Shard, Snapshot, update};
use crate::base::Call;
use crate::files::Options;
use crate::files::Stamp;
use crate::ops::Operation;
use crate::ops::search::Search;
use crate::ops::status::Status;
use crate::testing::{Scratch, random_document};
use crate::workspace::Workspace;

fn server() -> Call {
    Call {
        timeout: Some(Duration::from_secs(60)),
        ..Call::unlimited()
    }
}

fn watch_at_any_size(workspace: &Workspace) {
    workspace
        .index()
        .max_unwatched_files
        .store(0, Ordering::Relaxed);
}

/// Calls `is_done` until it agrees, and fails rather than wait for ever.
#[track_caller]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if is_done() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the condition never held");
}

fn search(workspace: &Arc<Workspace>, query: &str, call: &Call) -> String {
    let request = Search {
        query: query.into(),
        limit: Some(40),
        explain: true,
        ..Search::default()
    };
    // A slow machine may get a partial answer first.
    let replies =
        std::iter::repeat_with(|| request.clone().run(workspace, call).unwrap().whole_text());
    replies
        .take(100)
        .find(|text| !text.starts_with("warning: partial"))
        .unwrap()
}

fn find(workspace: &Arc<Workspace>, query: &str) -> Vec<String> {
    let hits = Search {
        query: query.into(),
        limit: Some(40),
        ..Search::default()
    }
    .run(workspace, &Call::default())
    .unwrap()
    .data
    .hits;
    hits.into_iter().map(|hit| hit.path).collect()
}

#[test]
fn the_incremental_index_equals_a_fresh_one() {
    let mut random = fastrand::Rng::with_seed(4);
    let scratch = Scratch::new(&[]);
    for number in 0..25 {
        scratch.write(&format!("keep/{number}.txt"), "plain");
    }
    let watching = scratch.reopen("watching");
    watch_at_any_size(&watching);
    let mut paths: Vec<String> = Vec::new();
    for round in 0..12 {
        for _ in 0..random.usize(1..6) {
            let (name, text) = random_document(&mut random);
            let fresh_path = format!(
                "d{}/e{}/{}{name}",
                random.u8(..3),
                random.u8(..2),
                random.u8(..)
            );
            paths.retain(|path| scratch.path(path).exists());
            let old = random.choice(paths.clone()).map(|path| scratch.path(&path));
            match (random.u8(..9), old) {
                (0, Some(old)) => fs::remove_file(old).unwrap(),
                (1, Some(old)) => {
                    fs::rename(&old, old.with_file_name(format!("moved{round}{name}"))).unwrap()
                }
                (2, Some(old)) => fs::write(old, text).unwrap(),
                // Only Unix keeps a time that a program cannot set back.
                (3, Some(old)) if cfg!(unix) => {
                    let modified = old.metadata().unwrap().modified().unwrap();
                    fs::write(
                        &old,
                        fs::read_to_string(&old).unwrap().replace("plain", "usage"),
                    )
                    .unwrap();
                    fs::File::options()
                        .write(true)
                        .open(old)
                        .unwrap()
                        .set_modified(modified)
                        .unwrap();
                }
                (4, Some(old)) => {
                    _ = fs::rename(
                        old.parent().unwrap(),
                        scratch.path(&format!("folder{round}")),
                    )
                }
                (5, _) => {
                    scratch.write("d1/.gitignore", ["e0/\n", "*.md\n", ""][random.usize(..3)])
                }
                _ => scratch.write(&fresh_path, text),
            }
            paths.push(fresh_path);
        }
        let fresh = scratch.reopen(&format!("fresh{round}"));
        for query in ["plain words usage", "Pool 天气"] {
            let expected = search(&fresh, query, &Call::unlimited());
            assert_eq!(
                search(&scratch.workspace, query, &Call::unlimited()),
                expected
            );
            assert_eq!(search(&watching, query, &server()), expected);
        }
    }
    assert_eq!(
        watching.index().refresh(&server()).unwrap().watched,
        cfg!(any(target_os = "linux", target_os = "macos", windows))
    );
}

/// A workspace in `project/app` that is watched, with no write too recent to be trusted.
fn watched(scratch: &Scratch) -> (Arc<Workspace>, Options) {
    for number in 0..25 {
        scratch.write(&format!("project/app/{number}.txt"), "plain");
    }
    let variables = vec![(
        "SECTIO_HOME".into(),
        scratch.path("../home").to_string_lossy().into_owned(),
    )];
    let options = Options {
        root: Some(scratch.path("project/app")),
        variables,
        ..Options::default()
    };
    let workspace = Workspace::open(options.clone()).unwrap();
    watch_at_any_size(&workspace);
    wait_until(|| {
        let refreshed = workspace.index().refresh(&server()).unwrap();
        refreshed
            .snapshot
            .records()
            .iter()
            .all(|record| !record.racy)
    });
    (workspace, options)
}

#[test]
fn a_watching_server_does_not_take_over_what_another_process_left_out() {
    let scratch = Scratch::new(&[("project/app/a.md", "moon\n")]);
    let (watching, mut options) = watched(&scratch);
    options
        .variables
        .push(("SECTIO_EXCLUDE".into(), r#"["a.md"]"#.into()));
    assert!(find(&Workspace::open(options).unwrap(), "moon").is_empty());
    assert!(search(&watching, "moon", &server()).starts_with("a.md"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_watching_server_sees_a_write_through_a_hard_link_outside_its_root() {
    let scratch = Scratch::new(&[("outside.md", "moon\n"), ("project/app/other.md", "sun\n")]);
    std::fs::hard_link(scratch.path("outside.md"), scratch.path("project/app/a.md")).unwrap();
    let (watching, _) = watched(&scratch);
    scratch.write("outside.md", "heron\n");
    assert!(search(&watching, "heron", &server()).starts_with("a.md"));
}

#[test]
fn a_watching_server_sees_a_folder_above_its_root_replaced() {
    let scratch = Scratch::new(&[]);
    let (watching, _) = watched(&scratch);
    fs::rename(scratch.path("project"), scratch.path("old")).unwrap();
    scratch.write("project/app/a.md", "moon\n");
    assert!(search(&watching, "moon", &server()).starts_with("a.md"));
}

#[test]
fn a_file_that_was_out_of_reach_for_a_moment_is_indexed_later() {
    let scratch = Scratch::new(&[("docs/a.md", "moon\n")]);
    let (workspace, place) = (
        &scratch.workspace,
        Place::Disk(scratch.workspace.index().folder().unwrap()),
    );
    let stamp = Stamp::of(&scratch.path("docs/a.md").metadata().unwrap());
    wait_until(|| !stamp.is_racy(SystemTime::now()));
    let empty = Snapshot::default();
    let changes = Changes::scan(workspace.documents(), &empty, &Extent::Everything, None).unwrap();
    fs::rename(scratch.path("docs"), scratch.path("away")).unwrap();
    fs::create_dir_all(workspace.index().folder().unwrap()).unwrap();
    update::create(&place).unwrap();
    let observer = update::UpdateObserver {
        progress: &|_, _| {},
        committed: &|| {},
    };
    update::apply(
        workspace.documents(),
        &place,
        &empty.manifest,
        changes,
        &observer,
    )
    .unwrap();
    fs::rename(scratch.path("away"), scratch.path("docs")).unwrap();
    assert_eq!(find(workspace, "moon"), ["docs/a.md"]);
}

#[test]
fn a_change_of_the_same_size_at_once_is_found() {
    let scratch = Scratch::new(&[]);
    for colour in ["red", "tan", "sky", "ash"] {
        scratch.write("a.md", format!("# Paint\n{colour}\n"));
        assert_eq!(find(&scratch.workspace, colour), ["a.md"]);
    }
    assert!(find(&scratch.workspace, "red").is_empty());
}

#[test]
fn any_damaged_file_of_the_index_is_repaired() {
    let scratch = Scratch::new(&[("a.md", "# Tides\nThe moon pulls the sea.\n")]);
    let folder = scratch.workspace.index().folder().unwrap();
    for ending in [
        "meta.json",
        "managed.json",
        "idx",
        "term",
        "store",
        "fast",
        "fieldnorm",
        "manifest",
    ] {
        for flip in [true, false] {
            assert_eq!(
                find(&scratch.reopen("home"), "moon"),
                ["a.md"],
                "before {ending}"
            );
            for file in super::directory::files(&folder)
                .filter(|file| file.file_name().to_string_lossy().contains(ending))
            {
                let mut bytes = fs::read(file.path()).unwrap();
                if flip {
                    bytes[1] ^= 0x55
                } else {
                    bytes.truncate(bytes.len() / 2)
                }
                fs::write(file.path(), bytes).unwrap();
            }
        }
    }
    assert_eq!(find(&scratch.reopen("home"), "moon"), ["a.md"]);
}

/// Flips bits all through the postings, which leaves them decodable but wrong.
fn damage_postings(workspace: &Workspace) {
    for file in super::directory::files(&workspace.index().folder().unwrap()) {
        if file.path().extension().is_some_and(|end| end == "idx") {
            let mut bytes = fs::read(file.path()).unwrap();
            let half = bytes.len() / 2;
            for byte in &mut bytes[..half] {
                *byte ^= 1;
            }
            fs::write(file.path(), bytes).unwrap();
        }
    }
}

#[test]
fn damage_is_noticed_after_the_index_was_found_intact() {
    let scratch = Scratch::new(&[("a.md", "moon\n"), ("b.md", "sun\n"), ("c.md", "rain\n")]);
    let verified = scratch
        .workspace
        .index()
        .folder()
        .unwrap()
        .join(VERIFIED_FILE);
    for is_same_process in [true, false] {
        wait_until(|| {
            assert_eq!(find(&scratch.reopen("home"), "moon"), ["a.md"]);
            fs::read_to_string(&verified).is_ok_and(|json| json.contains(".idx"))
        });
        assert_eq!(find(&scratch.workspace, "sun"), ["b.md"]);
        damage_postings(&scratch.workspace);
        let workspace = if is_same_process {
            Arc::clone(&scratch.workspace)
        } else {
            scratch.reopen("home")
        };
        for (word, path) in [("moon", "a.md"), ("sun", "b.md"), ("rain", "c.md")] {
            assert_eq!(find(&workspace, word), [path]);
        }
    }
}

#[test]
fn another_version_keeps_its_index_until_it_is_long_unused() {
    let scratch = Scratch::new(&[("a.md", "moon\n")]);
    let cache = scratch.workspace.files().cache_folder().unwrap();
    let long_ago = SystemTime::now() - Duration::from_secs(365 * 24 * 60 * 60);
    for (name, last_use) in [
        ("index-1-9.0.0", SystemTime::now()),
        ("index-1-0.0.1", long_ago),
    ] {
        fs::create_dir_all(cache.join(name)).unwrap();
        let marker = fs::File::create(cache.join(name).join(VERIFIED_FILE)).unwrap();
        marker.set_modified(last_use).unwrap();
    }
    // The first release's folder, which does not say when it was used.
    fs::create_dir(cache.join("index-1")).unwrap();
    fs::write(cache.join("index-1/meta.json"), "theirs").unwrap();

    assert_eq!(find(&scratch.workspace, "moon"), ["a.md"]);
    assert_eq!(
        fs::read(cache.join("index-1/meta.json")).unwrap(),
        b"theirs"
    );
    assert!(cache.join("index-1-9.0.0").exists());
    assert!(!cache.join("index-1-0.0.1").exists());
}

/// Windows lets nobody delete a folder that a server has open.
#[cfg(unix)]
#[test]
fn a_running_server_survives_the_loss_of_its_state() {
    let scratch = Scratch::new(&[("a.md", "moon\n")]);
    assert_eq!(find(&scratch.workspace, "moon"), ["a.md"]);
    fs::remove_dir_all(scratch.path("../home")).unwrap();
    scratch.write("b.md", "sun\n");
    assert_eq!(find(&scratch.reopen("home"), "sun"), ["b.md"]);
    fs::remove_file(scratch.path("a.md")).unwrap();
    assert_eq!(find(&scratch.workspace, "sun moon"), ["b.md"]);
}

#[test]
fn search_works_where_the_cache_cannot_be_written() {
    let scratch = Scratch::new(&[("a.md", "moon\n"), ("../file", "")]);
    let workspace = scratch.reopen("file/home");
    assert_eq!(find(&workspace, "moon"), ["a.md"]);
    scratch.write("b.md", "sun\n");
    assert_eq!(find(&workspace, "sun"), ["b.md"]);
    assert!(
        Status::default()
            .run(&workspace, &Call::default())
            .unwrap()
            .data
            .index
            .is_none()
    );
}

#[test]
fn the_cache_of_a_workspace_that_is_gone_is_removed() {
    let (gone, other) = (
        Scratch::new(&[("a.md", "moon\n")]),
        Scratch::new(&[("a.md", "sun\n")]),
    );
    let workspace = gone.reopen(&other.path("../home").to_string_lossy());
    find(&workspace, "moon");
    let cache = workspace.files().cache_folder().unwrap();
    assert!(cache.exists());
    drop(workspace);
    drop(gone);
    find(&other.workspace, "sun");
    assert!(!cache.exists());
}

#[cfg(unix)]
#[test]
fn bad_files_are_skipped_with_a_reason_and_the_rest_is_indexed() {
    let scratch = Scratch::new(&[
        ("good.md", "moon\n"),
        ("build/notes.md", "moon too\n"),
        ("broken.yaml", "a: [moon\n"),
        (".github/ci.md", "moon three\n"),
        ("docs/.gitignore", "draft.md\n"),
        ("docs/draft.md", "moon"),
        ("node_modules/x/a.js", "moon"),
        ("target/CACHEDIR.TAG", "moon"),
        ("tree/.git", "gitdir: /r/.git/worktrees/tree\n"),
        ("tree/good.md", "moon"),
        ("Cargo.lock", "moon"),
        (".env", "K=moon"),
        ("blob.dat", "moon\0\0\0\u{1}\0\u{2}"),
        ("app.js", &"moon();".repeat(1000)),
        ("../outside.md", "moon"),
    ]);
    scratch.write("latin.txt", b"moon \xff\xfe caf\xe9\n");
    std::os::unix::fs::symlink("..", scratch.path("loop")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.path("pipe.md"))
            .status()
            .unwrap()
            .success()
    );
    let mut found = find(&scratch.workspace, "moon");
    found.sort();
    assert_eq!(
        found,
        [
            ".github/ci.md",
            "broken.yaml",
            "build/notes.md",
            "good.md",
            "latin.txt"
        ]
    );
    let status = scratch.text(Status::default(), 0);
    let about = |path: &str| {
        scratch.text(
            Status {
                path: Some(path.into()),
                offset: 0,
            },
            0,
        )
    };
    let skipped = &status[status.find("skipped").unwrap()..];
    expect_test::expect![[r#"
        skipped .env: a secret file
        skipped Cargo.lock: a lock file
        skipped app.js: a minified script
        skipped blob.dat: a binary file
        skipped docs/draft.md: ignored by `draft.md` in docs/.gitignore
        skipped loop: a symlink, which is not followed
        skipped node_modules/: generated: node_modules
        skipped pipe.md: not a regular file
        skipped target/: generated: it has CACHEDIR.TAG
        skipped tree/: a nested worktree
        --
        skipped node_modules/x/a.js: generated: node_modules
        good.md: 1 file indexed, 1 passage, ~3 tok
    "#]]
    .assert_eq(&format!(
        "{skipped}--\n{}{}",
        about("node_modules/x/a.js"),
        about("good.md")
    ));

    scratch.write(
        "sectio.toml",
        "include = [\"docs/draft.md\"]\nexclude = [\"build\", \"*.yaml\", \".github\", \"*.txt\"]\n",
    );
    assert_eq!(find(&scratch.workspace, "moon"), ["docs/draft.md"]);
}

#[test]
fn calls_that_share_a_refresh_each_find_what_they_saved() {
    let scratch = Scratch::new(&[]);
    std::thread::scope(|threads| {
        for writer in 0..8 {
            let scratch = &scratch;
            threads.spawn(move || {
                for round in 0..5 {
                    let (path, word) = (format!("{writer}.md"), format!("w{writer}x{round}"));
                    scratch.write(&path, &word);
                    let found = search(&scratch.workspace, &word, &server());
                    assert!(
                        found.starts_with(&path) && found.contains(&word),
                        "{word}: {found}"
                    );
                }
            });
        }
    });
}

/// A workspace in which each of some saves has left a segment.
fn after_saves(count: usize) -> (Scratch, Arc<Snapshot>) {
    let scratch = Scratch::new(&[]);
    let mut snapshot = Arc::default();
    for number in 0..count {
        scratch.write(&format!("{number}.md"), "# One\n\ntide\n\n# Two\n\ntide\n");
        snapshot = scratch
            .workspace
            .index()
            .refresh(&Call::default())
            .unwrap()
            .snapshot;
    }
    (scratch, snapshot)
}

#[test]
fn shards_have_each_posting_once_and_in_order() {
    let (_scratch, snapshot) = after_saves(5);
    let postings = |count: usize| {
        let mut all = Vec::new();
        for number in 0..count {
            let visit = |address, _, _| all.push(address);
            let shard = Shard { number, count };
            snapshot
                .postings_among(Field::Body, "tide", shard, None, visit)
                .unwrap();
        }
        all
    };
    assert_eq!(postings(1).len(), 10);
    for count in [2, 3, 24] {
        assert_eq!(postings(count), postings(1));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn small_segments_hold_no_file_handles() {
    let (scratch, snapshot) = after_saves(5);
    assert_eq!(snapshot.frequency(Field::Body, "tide").unwrap(), 10);
    let folder = scratch.workspace.index().folder().unwrap();
    let handles = fs::read_dir("/proc/self/fd").unwrap().flatten();
    let mut files = handles.filter_map(|handle| fs::read_link(handle.path()).ok());
    assert_eq!(files.find(|file| file.starts_with(&folder)), None);
}

#[test]
fn work_during_a_refresh_counts_only_if_nothing_has_changed() {
    let (scratch, _) = after_saves(1);
    let index = scratch.workspace.index();
    let documents_seen = || {
        let work = |last: &RefreshedIndex| last.snapshot.documents;
        index.refresh_during(&Call::default(), work).unwrap().1
    };
    wait_until(|| documents_seen() == Some(1));
    scratch.write("new.md", "# New\n");
    assert_eq!(documents_seen(), None);
}

#[test]
fn a_search_never_answers_from_a_parsed_document_that_has_changed() {
    let scratch = Scratch::new(&[("a.md", "# Hull\n\nThe keel is sound.\n")]);
    let search = Search {
        query: "keel".into(),
        ..Search::default()
    };
    wait_until(|| {
        let refreshed = scratch.workspace.index().refresh(&server()).unwrap();
        !refreshed.snapshot.records()[0].racy
    });
    for _ in 0..2 {
        assert!(scratch.text(search.clone(), 0).contains("is sound"));
    }
    scratch.write("a.md", "# Hull\n\nThe keel is split.\n");
    assert!(scratch.text(search, 0).contains("is split"));
}
