use expect_test::expect;

use super::*;
use crate::testing::Scratch;

fn search(query: &str) -> Search {
    Search {
        query: query.into(),
        ..Search::default()
    }
}

#[test]
fn a_clear_winner_comes_with_its_text_and_the_others_with_a_row() {
    let scratch = Scratch::new(&[
        (
            "a.md",
            "# Logs\n## Log folder\nThe log folder can be moved.\nPass `--temp-dir`.\n",
        ),
        (
            "b.md",
            "# Crew\nThe cook keeps recipes in a folder.\nHe is quiet.\n",
        ),
    ]);
    let reply = scratch.run_by_default(search("move the log folder"));
    expect![[r#"
        a.md#log-folder  2-4  ~17 tok  Logs
         2  ## Log folder
         3: The log folder can be moved.
         4  Pass `--temp-dir`.
        a.md#logs  1-1  ~3 tok
        b.md#crew  1-3  ~15 tok
    "#]]
    .assert_eq(&reply.text);
}

#[test]
fn a_hit_deep_in_a_long_function_has_its_signature_at_any_budget() {
    let body: String = (0..900)
        .map(|n| format!("    level_{n} = measure({n})\n"))
        .collect();
    let code = format!("def tide(port):\n{body}    sound_the_kraken_alarm()\n");
    let scratch = Scratch::new(&[("a.py", &code)]);
    for budget in [200, 500, 2000] {
        let text = scratch.text(search("kraken alarm"), budget);
        assert!(text.contains("\n 1  def tide(port):\n …\n"), "{text}");
        assert!(
            text.contains("\n 902:     sound_the_kraken_alarm()\n"),
            "{text}"
        );
    }
}

#[test]
fn a_hit_that_the_best_one_calls_is_whole_even_after_a_long_best_hit() {
    let steps = |count: usize| "    step()\n".repeat(count);
    let code = format!(
        "def kraken_alarm():\n{}    sound_horn()\n\ndef sound_horn():\n    kraken = 1\n{}    return 41\n",
        steps(80),
        steps(40)
    );
    let reply = Scratch::new(&[("a.py", &code)]).run_by_default(search("kraken alarm"));
    assert!(reply.text.starts_with("a.py#kraken_alarm"));
    assert!(reply.text.ends_with("return 41\n"), "{}", reply.text);
    assert!(!reply.text.contains('…'), "{}", reply.text);
}

#[test]
fn a_path_that_is_not_indexed_is_named_even_beside_hits() {
    let scratch = Scratch::new(&[("old.min.js", "heron\n"), ("new/a.md", "heron\n")]);
    let request = Search {
        path: vec!["old.min.js".into(), "new".into()],
        ..search("heron")
    };
    let reply = scratch.run(request, 0).unwrap();
    assert_eq!(reply.data.hits.len(), 1);
    assert!(reply.warnings[0].starts_with("old.min.js is not indexed"));
}

#[test]
fn a_budget_under_the_default_never_makes_a_reply_longer() {
    let body = "    measure(the_level)\n".repeat(150);
    let code = format!("def tide():\n{body}    kraken()\n{body}");
    let scratch = Scratch::new(&[("a.py", &code)]);
    let usual = scratch.run_by_default(search("kraken")).text;
    assert_eq!(scratch.text(search("kraken"), 1500), usual);
    assert!(scratch.text(search("kraken"), 5000).len() > usual.len());
}
