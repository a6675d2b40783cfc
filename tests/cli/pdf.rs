use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::client::Client;
use crate::project::Project;

/// Two pages, each with a bookmark.
const WEATHER: &[u8] = include_bytes!("weather.pdf");

fn weather() -> Project {
    let project = Project::new(&[
        ("notes.md", "Mind the gale.\n"),
        ("broken.pdf", "%PDF-1.7\n1 0 obj\n<< /Ty"),
    ]);
    project.write("weather.pdf", WEATHER);
    project
}

fn cache_entries(project: &Project) -> Vec<PathBuf> {
    let paths = |folder: PathBuf| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    paths(project.home().join("index"))
        .flat_map(|root| paths(root.join("pdf")))
        .collect()
}

#[test]
fn a_new_pdf_is_one_row_among_the_changes() {
    let project = Project::new(&[("notes.md", "Mind the gale.\n")]);
    project.git(&["init"]);
    project.git(&["add", "."]);
    project.git(&["commit", "-m", "first"]);
    project.write("weather.pdf", WEATHER);
    assert_eq!(
        project.run(&["changes"]).stdout,
        "HEAD to the files on disk: 1 change in 1 file, +0 -0\nweather.pdf  added\n"
    );
}

#[test]
fn a_pdf_is_read_by_bookmark_and_by_page() {
    let project = weather();
    let winds = &project.json(&["outline", "weather.pdf"])["sections"][1];
    assert_eq!(
        (&winds["ref"], &winds["start_page"]),
        (&json!("weather.pdf#winds"), &json!(2))
    );
    for reference in ["weather.pdf#winds", "weather.pdf#page=2"] {
        assert_eq!(
            project.json(&["read", reference])["parts"][0]["text"],
            "Winds\n\nA gale blows from the west.\n"
        );
    }
}

#[test]
fn a_copy_is_not_extracted_again_and_a_corrupt_cache_is_repaired() {
    let project = weather();
    let expected = project.run(&["read", "weather.pdf"]).all();
    let [entry] = &cache_entries(&project)[..] else {
        panic!("one entry is cached")
    };
    let written = || fs::metadata(entry).unwrap().modified().unwrap();
    let (first, whole) = (written(), fs::read(entry).unwrap());
    project.write("copy.pdf", WEATHER);
    assert_eq!(project.run(&["read", "copy.pdf"]).status, 0);
    assert_eq!((cache_entries(&project).len(), written()), (1, first));

    fs::write(entry, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(project.run(&["read", "weather.pdf"]).all(), expected);
    assert_eq!(fs::read(entry).unwrap(), whole);
}

#[test]
fn a_server_outlives_a_broken_pdf() {
    let project = weather();
    let mut client = Client::start(&mut project.command(&["serve"]));
    let refusal = client
        .call("read", json!({"refs": ["broken.pdf"]}))
        .to_string();
    assert!(
        refusal.contains("broken.pdf: the PDF is damaged: it is cut short"),
        "{refusal}"
    );
    let found = client.text("grep", json!({"pattern": "gale"}));
    assert!(
        found.contains("Mind the gale") && found.contains("A gale blows"),
        "{found}"
    );
}
