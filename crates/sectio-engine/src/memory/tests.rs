use std::fs;

use super::*;
use crate::testing::Scratch;
use crate::{Code, Error, Kind, Options, Result, Workspace};

fn save(workspace: &Workspace, text: &str) -> Result<String> {
    workspace.memory().write(|connection| {
        let name = new_name(connection, Kind::Note)?;
        documents::put(connection, &Record::new(name.clone(), Kind::Note, text.into(), None), text)?;
        Ok(name)
    })
}

fn count(workspace: &Workspace) -> usize {
    workspace.list_stored().unwrap().len()
}

#[test]
fn reading_creates_nothing() {
    let scratch = Scratch::new(&[]);
    assert_eq!(count(&scratch.workspace), 0);
    assert!(!scratch.workspace.home().unwrap().data.exists());
}

#[test]
fn eight_writers_create_it_together() {
    let scratch = Scratch::new(&[]);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..3).for_each(|_| drop(save(&scratch.reopen("home"), "a").unwrap())));
        }
    });
    assert_eq!(count(&scratch.workspace), 24);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let folder = scratch.workspace.memory().file().unwrap().with_file_name("");
        for path in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).chain([folder]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

#[test]
fn a_failed_change_leaves_nothing() {
    let scratch = Scratch::new(&[]);
    let workspace = &scratch.workspace;
    let name = save(workspace, "kept").unwrap();
    let failed = workspace.memory().write(|connection| -> Outcome<()> {
        documents::replace_note(connection, &name, "lost")?;
        Err(Error::invalid("no", "").into())
    });
    assert_eq!(failed.unwrap_err().message, "no");
    assert_eq!(workspace.load(&name).unwrap().document.text, "kept");
}

#[test]
fn a_damaged_database_is_reported_and_kept() {
    for bytes in ["", "this is no database, though it is long enough to have the header of one"] {
        let scratch = Scratch::new(&[]);
        save(&scratch.reopen("home"), "a").unwrap();
        let file = scratch.workspace.memory().file().unwrap();
        fs::write(&file, bytes).unwrap();
        for error in
            [save(&scratch.workspace, "b").unwrap_err(), scratch.workspace.list_stored().unwrap_err()]
        {
            assert!(error.code == Code::State && error.message.contains("is damaged"), "{error}");
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), bytes);
    }
}

#[test]
fn a_newer_schema_is_refused_by_name() {
    let scratch = Scratch::new(&[]);
    scratch
        .workspace
        .memory()
        .write(|connection| Ok(connection.execute_batch("PRAGMA user_version = 99")?))
        .unwrap();
    assert!(save(&scratch.workspace, "a").unwrap_err().message.contains("has schema 99"));
    assert!(scratch.workspace.list_stored().unwrap_err().message.contains("has schema 99"));
}

#[test]
fn a_running_server_survives_the_loss_of_its_folder() {
    let scratch = Scratch::new(&[]);
    save(&scratch.workspace, "old").unwrap();
    fs::remove_dir_all(&scratch.workspace.home().unwrap().data).unwrap();
    let other = scratch.reopen("home");
    save(&other, "theirs").unwrap();
    save(&scratch.workspace, "ours").unwrap();
    assert_eq!((count(&other), count(&scratch.reopen("home"))), (2, 2));
}

#[test]
fn worktrees_share_memory_and_namesakes_do_not() {
    let scratch =
        Scratch::new(&[("a/api/x", ""), ("b/api/x", ""), ("tree/.git", "gitdir: ../a/api/.git/worktrees/t")]);
    let open = |root: &str| {
        let variables = vec![("SECTIO_HOME".into(), scratch.path("home").to_string_lossy().into_owned())];
        Workspace::open(Options { root: Some(scratch.path(root)), config_file: None, variables }).unwrap()
    };
    save(&open("a/api"), "before git init").unwrap();
    scratch.write("a/api/.git/worktrees/t/commondir", "../..\n");
    save(&open("tree"), "in a worktree").unwrap();
    fs::remove_dir_all(scratch.path("tree")).unwrap();
    assert_eq!((count(&open("a/api")), count(&open("b/api"))), (2, 0));
}
