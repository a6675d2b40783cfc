//! What only the whole binary shows of replies: JSON within its bound, statuses and output as a ref.

use sectio_engine::tokens;

use crate::project::Project;

#[test]
fn json_keeps_to_the_budget_and_its_pages_join() {
    let path = format!("{}log.txt", "a_folder_with_a_long_name/".repeat(2));
    let project = Project::new(&[(&path, &"tide\n".repeat(60))]);
    let mut lines = Vec::new();
    for _ in 0..60 {
        let offset = lines.len().to_string();
        let reply = project.json(&["grep", "tide", "--budget", "700", "--offset", &offset]);
        assert!(tokens::count(&reply.to_string()) <= 700, "{reply}");
        let matches = reply["matches"].as_array().unwrap();
        lines.extend(matches.iter().map(|found| found["line"].as_u64().unwrap()));
        if reply["next"].is_null() {
            break;
        }
        assert_eq!(reply["next"], lines.len());
    }
    assert_eq!(lines, (1..=60).collect::<Vec<_>>());
}

#[test]
fn json_says_so_where_not_even_one_item_fits() {
    let path = format!("{}log.txt", "a_folder_with_a_long_name/".repeat(5));
    let project = Project::new(&[(&path, "tide\n")]);
    let reply = project.json(&["search", "tide", "--budget", "100"]);
    assert_eq!(reply["hits"][0]["path"], path);
    assert_eq!(reply["warnings"][0], "over the budget as JSON");
}

#[test]
fn json_under_the_least_budget_still_has_or_names_a_hit() {
    let page = format!(
        "# Tides\n\n{}",
        "The tide turns twice a day.\n\n".repeat(40)
    );
    let project = Project::new(&[("a.md", &page)]);
    let reply = project.json(&["compose", "tide", "--budget", "100"]);
    assert_eq!(reply["next"], "a.md#tides", "{reply}");
}

#[test]
fn json_counts_the_copies_that_it_has_no_room_for() {
    let project = Project::new(&[]);
    for number in 0..200 {
        project.write(&format!("p{number}/LICENSE"), "Leave is given. ".repeat(20));
    }
    let reply = project.json(&["search", "leave", "--budget", "300"]);
    assert!(tokens::count(&reply.to_string()) <= 300, "{reply}");
    let listed = reply["hits"][0]["copies"].as_array().unwrap().len();
    let warning = format!("{} more in `copies`; raise the budget", 199 - listed);
    assert_eq!(reply["warnings"][0], warning);
}

#[test]
fn a_read_that_partly_fails_prints_the_rest_and_exits_with_2() {
    let project = Project::new(&[("a.md", "# A\n\nheron\n")]);
    let run = project.run(&["read", "a.md#gone", "a.md#a"]);
    assert!(run.stdout.contains("heron") && run.stderr.contains("#gone"));
    assert_eq!(run.status, 2);
}

#[cfg(unix)]
#[test]
fn compose_follows_the_trace_in_stored_output() {
    let filler = "    step()\n".repeat(400);
    let code = format!("def turn():\n{filler}    ebb()\n{filler}\n\ndef other():\n    pass\n");
    let project = Project::new(&[("sea/tide.py", &code)]);
    let print = r#"echo '  File "/ci/app/sea/tide.py", line 402, in turn'; exit 1"#;
    let stored = project.json(&["run", print]);
    let name = stored["ref"].as_str().unwrap();
    for arguments in [&["compose", name][..], &["compose", "--ref", name]] {
        let text = project.run(arguments).stdout;
        assert!(text.contains("sea/tide.py#turn  1-802\n"), "{text}");
        assert!(text.contains("\n402:     ebb()\n"), "{text}");
    }
}
