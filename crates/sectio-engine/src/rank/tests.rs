use super::candidates::{Scores, TermShares};
use super::query::{MAX_QUERY_BYTES, Query};
use crate::base::{Call, Kind};
use crate::index::RefreshedIndex;
use crate::ops::read::Read;
use crate::ops::search::{Hit, Search};
use crate::testing::{Scratch, random_document};

#[rustfmt::skip]
const CORPUS: &[(&str, &str)] = &[
    ("src/tides.py", "def load_tide_table(port):\n    \"\"\"Read the predictions for one port.\"\"\"\n    return parse(port)\n"),
    ("src/planner.py", "def plan(port):\n    table = load_tide_table(port)\n    spare = load_tide_table(port.spare)\n    return table\n"),
    ("tests/test_tides.py", "def test_predictions():\n    \"\"\"Read the predictions for one port.\"\"\"\n    assert load_tide_table(1)\n"),
    ("src/net.rs", "fn open() {\n    net::dial(host);\n}\n\nfn wait() {\n    // Dial again once the net is up; dial slowly.\n}\n"),
    ("api/winch.h", "int hoist(int load);\n"),
    ("src/winch.c", "int hoist(int load) {\n    int turns = load / 2;\n    while (turns--) crank();\n    return 0;\n}\n"),
    ("src/buoy.d.ts", "export declare class Beacon {}\n"),
    ("src/buoy.js", "export class Beacon {\n  lit = false;\n  colour = green;\n}\n"),
    ("src/auth.rs", "fn check(user: User) -> bool {\n    user.is_known()\n}\n"),
    ("src/http.ts", "export function parseHTTPRequest(raw: string) {\n  return raw;\n}\n\nconst ratelimit = 5;\n"),
    ("docs/ops.md", "# Operations\n\n## Keys\n\nSigning keys are rotated every month.\n\n## Tickets\n\nOPS-417 was fixed in v3.2.1.\n\n\
        ## Other tickets\n\nOPS-3 took 417 hours; ops shipped v3 with 2 fixes and 1 note.\n\n## Bindings\n\nWe ship C++ headers.\n\n\
        ## Plan C\n\nOption c is NOT taken. Start with --no-watch.\n\n## Locks\n\nKeys open doors. Signing the log is how we do it.\n"),
    ("docs/zh.md", "# 日志\n\n今天下雨。\n\n## 预报\n\n第一行。\n明天天气很好\n"),
    ("docs/ja.md", "# 案内\n\n東京の地下鉄は便利です。\n"),
    ("docs/ko.md", "# 안내\n\n서울에서는 지하철을 탑니다.\n"),
    ("docs/de.md", "# Hafen\n\nDie Häuser stehen an der Mole, und sie sind mit dem Boot zu erreichen.\n"),
    ("docs/cv.md", "# People\n\nSend a résumé to the harbour office, where we receive all mail.\n"),
    ("CHANGELOG.md", "# 2.0\n\nSigning keys are now rotated.\n"),
];

fn search(query: &str) -> Search {
    Search {
        query: query.into(),
        ..Search::default()
    }
}

fn explained(query: &str) -> Search {
    Search {
        explain: true,
        ..search(query)
    }
}

fn hits(scratch: &Scratch, request: Search) -> Vec<Hit> {
    scratch.run(request, 0).unwrap().data.hits
}

fn refs(scratch: &Scratch, request: Search) -> Vec<String> {
    let hits = hits(scratch, request);
    hits.into_iter().map(|hit| hit.reference).collect()
}

#[test]
fn the_right_passage_comes_first() {
    let scratch = Scratch::new(CORPUS);
    let cases = [
        ("load_tide_table", "src/tides.py#load_tide_table"),
        ("loadTideTable", "src/tides.py#load_tide_table"),
        (
            "read the predictions for a port",
            "src/tides.py#load_tide_table",
        ),
        (
            "test of the predictions",
            "tests/test_tides.py#test_predictions",
        ),
        ("net::dial", "src/net.rs#open"),
        ("http request", "src/http.ts#parseHTTPRequest"),
        ("authentication of a user", "src/auth.rs#check"),
        ("planner", "src/planner.py#plan"),
        ("hoist", "src/winch.c#hoist"),
        ("Beacon", "src/buoy.js#Beacon"),
        ("how do we rotate signing keys", "docs/ops.md#keys"),
        ("OPS-417", "docs/ops.md#tickets"),
        ("v3.2.1", "docs/ops.md#tickets"),
        ("C++", "docs/ops.md#bindings"),
        ("--no-watch", "docs/ops.md#plan-c"),
        ("NOT", "docs/ops.md#plan-c"),
        ("天气", "docs/zh.md#预报"),
        ("地下鉄", "docs/ja.md#案内"),
        ("지하철", "docs/ko.md#안내"),
        ("Haus", "docs/de.md#hafen"),
        ("RESUME", "docs/cv.md#people"),
        ("recieve", "docs/cv.md#people"),
    ];
    for (query, expected) in cases {
        let hits = scratch.run(search(query), 0).unwrap().data.hits;
        assert_eq!(
            hits.first().map(|hit| hit.reference.as_str()),
            Some(expected),
            "{query}"
        );
    }
    assert_eq!(
        scratch.run(search("天气"), 0).unwrap().data.hits[0].snippet,
        "明天天气很好"
    );
    assert_eq!(
        scratch.run(search("rate limit"), 0).unwrap().data.hits[0].snippet,
        "const ratelimit = 5;"
    );
}

#[test]
fn no_query_is_a_syntax_error() {
    let scratch = Scratch::new(CORPUS);
    for query in [
        "\"open",
        "a:b",
        "(",
        "NOT",
        "a AND",
        "foo()",
        "*",
        "\\",
        "🦊",
        "_",
        "\u{301}",
        &"word ".repeat(5000),
    ] {
        scratch.run(search(query), 100).unwrap();
    }
    assert!(!scratch.run(search("::"), 0).unwrap().data.hits.is_empty());
}

#[test]
fn absent_words_are_named() {
    let warnings = Scratch::new(CORPUS)
        .run(
            search("how do we recieve zeppelin keys via load_moon_table"),
            0,
        )
        .unwrap()
        .warnings;
    assert_eq!(
        warnings,
        [
            "in no document: `recieve` (searched `receive`), `zeppelin`, `via`, `moon`, `load_moon_table`"
        ]
    );
}

#[test]
fn filters_apply_before_the_limit() {
    let scratch = Scratch::new(CORPUS);
    let first = |request: Search| {
        scratch
            .run(
                Search {
                    limit: Some(1),
                    ..request
                },
                0,
            )
            .unwrap()
            .data
            .hits
            .pop()
            .map(|hit| hit.reference)
    };
    let cases = [
        (
            Search {
                path: vec!["tests".into()],
                ..search("load_tide_table")
            },
            Some("tests/test_tides.py#test_predictions"),
        ),
        (
            Search {
                path: vec!["plan*.py".into()],
                ..search("load_tide_table")
            },
            Some("src/planner.py#plan"),
        ),
        (
            Search {
                kind: vec![Kind::Doc],
                ..search("open")
            },
            Some("docs/ops.md#locks"),
        ),
        (
            Search {
                exact: true,
                ..search("ide_table(port.sp")
            },
            Some("src/planner.py#plan"),
        ),
        (
            Search {
                exact: true,
                ..search("signing keys")
            },
            None,
        ),
        (
            Search {
                titles: true,
                ..search("rotated")
            },
            None,
        ),
        (
            Search {
                titles: true,
                ..search("lock")
            },
            Some("docs/ops.md#locks"),
        ),
        (
            Search {
                since: Some("2999-01-01".into()),
                ..search("keys")
            },
            None,
        ),
    ];
    for (request, expected) in cases {
        assert_eq!(first(request.clone()).as_deref(), expected, "{request:?}");
    }
}

#[test]
fn identical_passages_show_once() {
    let scratch = Scratch::new(&[
        ("a.md", "# Keys\nRotate them.\n"),
        ("b.md", "# Keys\nRotate them.\n"),
    ]);
    assert_eq!(
        scratch.text(search("rotate"), 0),
        "a.md#keys  1-2  ~7 tok  (+1 identical)\n 1  # Keys\n 2: Rotate them.\n"
    );
}

#[test]
fn pages_join_up_and_each_ref_starts_with_its_passage() {
    let mut random = fastrand::Rng::with_seed(5);
    let scratch = Scratch::new(&[("line.txt", &"plain 🦊天气 ".repeat(2000))]);
    for number in 0..30 {
        let (name, text) = random_document(&mut random);
        scratch.write(
            &format!("{number}{name}"),
            if number % 4 == 0 {
                format!("\u{feff}{text}")
            } else {
                text
            },
        );
    }
    let query = "plain usage pool three 天气";
    let all = scratch
        .run(
            Search {
                limit: Some(50),
                ..search(query)
            },
            0,
        )
        .unwrap()
        .data
        .hits;
    assert_eq!(all.len(), 50);
    for hit in &all {
        let part = &scratch
            .run(
                Read {
                    refs: vec![hit.reference.clone()],
                    ..Read::default()
                },
                0,
            )
            .unwrap()
            .data
            .parts[0];
        assert!(
            part.text.starts_with(&hit.text) && part.start_line == hit.start_line,
            "{}",
            hit.reference
        );
        assert!(hit.text.contains(hit.snippet.trim_matches('…')));
    }
    let mut paged = Vec::new();
    for _ in 0..all.len() {
        if paged.len() >= all.len() {
            break;
        }
        paged.extend(
            scratch
                .run(
                    Search {
                        offset: paged.len(),
                        ..search(query)
                    },
                    300,
                )
                .unwrap()
                .data
                .hits,
        );
    }
    assert!(paged.len() >= all.len());
    assert!(
        paged
            .iter()
            .zip(&all)
            .all(|(a, b)| a.reference == b.reference)
    );
}

#[test]
fn a_very_common_word_keeps_its_best_passages_and_adds_to_those_already_found() {
    let many: String = (0..100)
        .map(|n| format!("# {n}\nwind{}\n", " and so on".repeat(n)))
        .collect();
    let long = format!("# Long\nkraken wind {}\n", "and so on ".repeat(150));
    let scratch = Scratch::new(&[("many.md", &many), ("long.md", &long)]);
    let index = scratch.workspace.index().refresh(&Call::default()).unwrap();
    let snapshot = &index.snapshot;
    let query = Query::new("wind kraken", &snapshot.languages);
    let shares = TermShares::new(snapshot, &query).unwrap();
    let titles_and_scores = |max_candidates| {
        let within = super::Within::Everything;
        let scores = Scores::new(snapshot, &query, &shares, within, max_candidates).unwrap();
        let describe = |address| {
            let title = snapshot.passage(address).unwrap().title;
            (title, scores.signals(address).text)
        };
        let addresses = scores.table.all().iter().map(|passage| passage.address);
        let mut best_first: Vec<_> = addresses.map(describe).collect();
        best_first.sort_by(|a, b| b.1.total_cmp(&a.1));
        best_first
    };
    assert_eq!(titles_and_scores(4), titles_and_scores(usize::MAX)[..4]);
    assert_eq!(titles_and_scores(4)[0].0, "Long");
}

#[test]
fn a_type_and_its_member_come_first() {
    let class = |name: &str| {
        let method = |what| format!("    def write_{what}(self):\n        return {name}\n\n");
        format!("class {name}:\n{}", ["unit", "list"].map(method).concat())
    };
    let scratch = Scratch::new(&[
        (
            "ser.py",
            &["TaggedWriter", "FlatWriter"].map(class).concat(),
        ),
        (
            "pool.go",
            "package net\nfunc (p *Pool) Do() {}\nfunc (q *Queue) Do() { Pool.Do() }\n",
        ),
        (
            "pool.rs",
            "impl From<u8> for Slot {\n    fn from(a: u8) {}\n}\nstruct Slot;\n",
        ),
        ("db/open.js", "function connect() {\n}\n"),
        (
            "web/socket.js",
            "function connect() {\n  open.connect(db.connect)\n}\n",
        ),
    ]);
    for (query, expected) in [
        ("FlatWriter write_unit", "ser.py#FlatWriter.write_unit"),
        ("write_list TaggedWriter", "ser.py#TaggedWriter.write_list"),
        (
            "ser.TaggedWriter.write_unit()",
            "ser.py#TaggedWriter.write_unit",
        ),
        (
            "why does FlatWriter.write_list fail",
            "ser.py#FlatWriter.write_list",
        ),
        ("(*Pool).Do", "pool.go#Pool.Do"),
        ("Slot from", "pool.rs#Slot.from"),
        ("open.connect", "db/open.js#connect"),
        ("db::connect", "db/open.js#connect"),
    ] {
        assert_eq!(refs(&scratch, search(query))[0], expected, "{query}");
    }
}

/// A report long enough to get the long query's weights, about nothing in any corpus.
const RAMBLING: &str = "Yesterday evening our staging cluster began misbehaving oddly, although \
    nobody deployed anything lately. Several colleagues tried restarting machines, clearing \
    caches, swapping cables, blaming weather, without luck whatsoever.";

#[test]
fn a_report_finds_source_before_tests_and_manuals() {
    let scratch = Scratch::new(&[
        (
            "src/gauge.py",
            "def level(tank):\n    return tank.depth - ballast\n",
        ),
        (
            "tests/test_gauge.py",
            "def check():\n    # tank depth with ballast\n    tank.depth\n",
        ),
        (
            "docs/gauge.md",
            "# Level\n\nThe tank depth, less the ballast.\n",
        ),
    ]);
    let report = format!("Wrong tank depth with ballast\n{RAMBLING} See the test.");
    let reply = scratch.run(search(&report), 0).unwrap();
    assert_eq!(reply.data.hits[0].reference, "src/gauge.py#level");
    assert_eq!(reply.warnings, [""; 0]);
}

#[test]
fn a_report_finds_the_file_that_it_names_and_the_message_that_it_quotes() {
    let raising = |message: &str| format!("def check():\n    raise Error('{message}')\n");
    let scratch = Scratch::new(&[
        ("net/dial.py", &raising("anchor cannot leave sandy bottom")),
        ("sea/dial.py", &raising("bottom cannot leave, sandy anchor")),
        ("sea/net.py", &raising("sandy bottom cannot leave anchor")),
    ]);
    let first = |clue: &str| hits(&scratch, explained(&format!("{RAMBLING} {clue}"))).remove(0);
    for clue in [
        "check sea/dial.py",
        "check sea.dial",
        r"check C:\app\sea\dial.py",
    ] {
        let hit = first(clue);
        assert_eq!(hit.path, "sea/dial.py", "{clue}");
        assert!(hit.explain.unwrap().mention > 0.0, "{clue}");
    }
    let hit = first("Error: Sandy bottom cannot leave anchor 7");
    assert_eq!(hit.path, "sea/net.py");
    assert!(hit.explain.unwrap().quote > 0.0);
}

#[test]
fn a_trace_leads_to_the_projects_frames_innermost_first() {
    #[rustfmt::skip]
    let scratch = Scratch::new(&[
        ("src/app/pool.py", "def run():\n    take()\n\ndef take():\n    a = 1\n    boom\n"),
        ("src/app/loop.py", "def take():\n    'Traceback, most recent call last'\n"),
        ("lib/pool.js", "function run() {\n  take()\n}\nfunction take() {\n  a = 1\n  boom\n}\n"),
        ("java/org/acme/Pool.java",
            "class Pool {\n  void run() { take(); }\n\n  void take() {\n    a = 1;\n    boom();\n  }\n}\n"),
        ("pool.go", "package pool\nfunc run() { take() }\n\nfunc take() {\n\ta = 1\n\tboom()\n}\n"),
        ("src/pool.rs", "fn run() {\n    take()\n}\nfn take() {\n    a = 1;\n    boom()\n}\n"),
        ("src/pool.c", "void run() {\n  take();\n}\nvoid take() {\n  a = 1;\n  boom();\n}\n"),
    ]);
    #[rustfmt::skip]
    let traces = [
        ("src/app/pool.py#", "Traceback (most recent call last):\n  File \"C:\\site\\app\\pool.py\", line 2, in run\n  \
            File \"C:\\site\\app\\pool.py\", line 6, in take\n  File \"/usr/lib/loop.py\", line 90, in take\n"),
        ("lib/pool.js#", "Error\n    at take (/srv/x/lib/pool.js:6:3)\n    at run (/srv/x/lib/pool.js:2:3)\n"),
        ("java/org/acme/Pool.java#Pool.", "\tat org.acme.Pool.take(Pool.java:6)\n\tat org.acme.Pool.run(Pool.java:2)\n"),
        ("pool.go#", "a.org/pool.take()\n\t/go/pool@v1.0.0/pool.go:6 +0x1\na.org/pool.run()\n\t/go/pool@v1.0.0/pool.go:2\n"),
        ("src/pool.rs#", "panicked at src/pool.rs:6:5:\n  1: app::run\n     at ./src/pool.rs:2:5\n"),
        ("src/pool.c#", "\x1b[1m../src/pool.c:6:3:\x1b[m error: no\n../src/pool.c:2:3: note: here\n"),
    ];
    for (file, trace) in traces {
        let hits = hits(&scratch, explained(trace));
        assert_eq!(hits[0].reference, format!("{file}take"));
        assert!(hits[0].snippet.starts_with("boom"), "{trace}");
        assert_eq!(hits[1].reference, format!("{file}run"));
        assert!(
            hits[2..]
                .iter()
                .all(|hit| hit.explain.unwrap().frame == 0.0)
        );
    }
    let of_older_version = "File \"/srv/app/pool.py\", line 2, in take";
    assert_eq!(
        refs(&scratch, search(of_older_version))[0],
        "src/app/pool.py#take"
    );
}

#[test]
fn a_bare_trace_has_its_outer_frames_before_any_other_hit() {
    let functions: String = (1..=6).map(|n| format!("def f{n}(): pass\n")).collect();
    let decoy = "def doc():\n    'Traceback (most recent call last): in line of File'\n";
    let scratch = Scratch::new(&[("a.py", &functions), ("traceback.py", decoy)]);
    let frame = |n| format!("  File \"/srv/a.py\", line {n}, in f{n}\n");
    let frames: String = (1..=6).map(frame).collect();
    let trace = format!("Traceback (most recent call last):\n{frames}");
    let innermost_first: Vec<_> = (1..=6).rev().map(|n| format!("a.py#f{n}")).collect();
    for trace in [trace.replace(' ', "\u{a0}"), trace] {
        assert_eq!(refs(&scratch, search(&trace))[..6], innermost_first);
    }
}

#[test]
fn a_frame_in_a_library_is_not_taken_for_our_file_of_that_name() {
    let scratch = Scratch::new(&[
        ("src/lib.rs", "fn open() {\n    let retry = || 1;\n}\n"),
        ("src/pool.rs", "fn take() {\n    dial()\n}\n"),
        ("macros/src/lib.rs", "fn expand() {\n    2\n}\n"),
    ]);
    let frames = |trace: &str| {
        let mut hits = hits(&scratch, explained(trace));
        hits.retain(|hit| hit.explain.unwrap().frame > 0.0);
        hits.into_iter()
            .map(|hit| hit.reference)
            .collect::<Vec<_>>()
    };
    let ours = "1: app::take\n at /app/src/pool.rs:2:5";
    let in_library = format!("panicked at /deps/net-1.0/src/lib.rs:2:5:\n{ours}");
    assert_eq!(frames(&in_library), ["src/pool.rs#take"]);
    assert_eq!(
        frames("0: net::dial\n at /deps/net-1.0/src/lib.rs:2:5"),
        [""; 0]
    );
    assert_eq!(
        frames("0: app::retry\n at /app/src/lib.rs:2:5"),
        ["src/lib.rs#open"]
    );
    assert_eq!(frames("--> src/lib.rs:2:5"), ["src/lib.rs#open"]);
}

#[test]
fn a_long_query_is_used_whole_or_said_to_be_cut() {
    let scratch = Scratch::new(&[("a.md", "# A\n\nThe frobnicator.\n")]);
    let query_of = |bytes: usize| format!("{}frobnicator", "word ".repeat(bytes / 5));
    assert_eq!(
        refs(&scratch, search(&query_of(MAX_QUERY_BYTES - 20))),
        ["a.md#a"]
    );
    let reply = scratch.run(search(&query_of(MAX_QUERY_BYTES)), 0).unwrap();
    assert!(reply.data.hits.is_empty());
    assert_eq!(
        reply.warnings[0],
        "only the words in the query's first 64 kB were searched"
    );
}

#[test]
fn a_passage_near_in_meaning_needs_no_word_of_the_query() {
    let scratch = Scratch::new(&[(
        "a.md",
        "# Mast\nTall.\n# Hull\nIt has ballast.\n# Log\nWet.\n",
    )]);
    let index = scratch.workspace.index().refresh(&Call::default()).unwrap();
    let query = Query::new("keel", &index.snapshot.languages);
    let shares = TermShares::new(&index.snapshot, &query).unwrap();
    let within = super::Within::Everything;
    let mut scores = Scores::new(&index.snapshot, &query, &shares, within, 10).unwrap();
    scores.add_meaning(vec![(0, 0.5), (1, 0.75), (2, 0.25)]);
    let found = scores.table.all().iter().map(|passage| passage.address);
    assert_eq!(found.collect::<Vec<_>>(), [1, 0]);
    assert_eq!(scores.signals(1).meaning, query.weights.prose.meaning);
    assert_eq!(scores.signals(0).meaning, query.weights.prose.meaning / 2.0);
}

#[test]
fn words_behind_escapes_are_found() {
    let scratch = Scratch::new(&[
        ("ci.log", "start\njob \x1b[31mdeadlock\x1b[0m seen\n"),
        (
            "de.json",
            r#"{"pay": "\u00dcberweisung\nstorno", "sky": "\u5929\u6c14"}"#,
        ),
        ("a.tex", r"\newcommand"),
    ]);
    for (query, path) in [
        ("deadlock", "ci.log"),
        ("Überweisung", "de.json"),
        ("storno", "de.json"),
        ("天气", "de.json"),
        ("newcommand", "a.tex"),
    ] {
        assert_eq!(hits(&scratch, search(query))[0].path, path, "{query}");
    }
    assert!(
        hits(&scratch, search("deadlock"))[0]
            .snippet
            .starts_with("job")
    );
}

#[test]
fn an_exact_phrase_may_wrap_in_prose_only() {
    let scratch = Scratch::new(&[
        ("a.txt", "The maximum segment \r\n  lifetime.\r\n"),
        ("b.md", "> A maximum\n> segment lifetime.\n"),
        ("c.md", "No maximum segment\n\nlifetime.\n"),
        ("d.py", "maximum segment\nlifetime\n"),
    ]);
    let request = Search {
        exact: true,
        ..search("maximum segment lifetime")
    };
    let mut paths: Vec<_> = hits(&scratch, request)
        .into_iter()
        .map(|hit| hit.path)
        .collect();
    paths.sort();
    assert_eq!(paths, ["a.txt", "b.md"]);
}

#[test]
fn titles_include_file_names_and_front_matter() {
    let scratch = Scratch::new(&[
        ("Blade Runner.md", "A film.\n"),
        ("k.md", "---\ntitle: Deploying to Kubernetes\n---\nIntro.\n"),
        (
            "Kubernetes/other.md",
            "# Other\nBlade Runner on Kubernetes.\n",
        ),
    ]);
    for (query, path) in [("Blade Runner", "Blade Runner.md"), ("Kubernetes", "k.md")] {
        for exact in [false, true] {
            let request = Search {
                titles: true,
                exact,
                ..search(query)
            };
            let paths: Vec<_> = hits(&scratch, request)
                .into_iter()
                .map(|hit| hit.path)
                .collect();
            assert_eq!(paths, [path]);
        }
    }
}

#[test]
fn a_partial_answer_leaves_out_a_note_that_has_gone() {
    use crate::ops::forget::Forget;
    use crate::ops::note::Note;
    let scratch = Scratch::new(&[]);
    let note = |text: &str| {
        scratch
            .run(
                Note {
                    text: text.into(),
                    ..Note::default()
                },
                0,
            )
            .unwrap()
            .data
            .reference
    };
    let (gone, kept) = (note("The keel is cracked."), note("The keel is lead."));
    let mut old = scratch.workspace.index().refresh(&Call::default()).unwrap();
    old.pending = 1;
    scratch.run(Forget { refs: vec![gone] }, 0).unwrap();
    let hits = keel_in(&scratch, &old).hits;
    assert_eq!(
        hits.iter().map(|hit| &hit.record.path).collect::<Vec<_>>(),
        [&kept]
    );
}

#[test]
fn a_passage_is_followed_through_a_file_that_changes_under_the_search() {
    let scratch = Scratch::new(&[(
        "a.md",
        "# Hull\n\nThe keel is lead.\n\n# Log\n\nThe keel is cracked.\n",
    )]);
    let old = scratch.workspace.index().refresh(&Call::default()).unwrap();
    scratch.write(
        "a.md",
        "# Mast\n\nTall.\n\n# Hull\n\nThe keel is lead.\n\n# Log\n\nMended.\n",
    );
    let ranking = keel_in(&scratch, &old);
    let hits: Vec<_> = ranking
        .hits
        .iter()
        .map(|hit| (hit.reference(), hit.passage.lines))
        .collect();
    assert_eq!(hits, [("a.md#hull".to_owned(), (5, 8))]);
    assert_eq!(ranking.changed, ["a.md"]);
}

fn keel_in(scratch: &Scratch, index: &RefreshedIndex) -> super::Ranking {
    let request = super::Request {
        query: "keel",
        filter: super::Filter::default(),
        exact: false,
        within: super::Within::Everything,
        count: 5,
    };
    super::rank(
        scratch.workspace.documents(),
        index,
        &request,
        Default::default(),
        super::OnChange::Follow,
    )
    .unwrap()
}
