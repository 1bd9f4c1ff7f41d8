use serde_json::json;

use super::{load, recall, record};
use crate::support::{World, column};

/// Each lesson, and queries that must put it first.
const CASES: &[(&str, &[&str])] = &[
    (
        "retry the flaky pre-commit hook after upload",
        &["upload retry", "pre-commit", "precommit", "\"flaky pre-commit\"", "hook \"retry", "retries", "RETRYING"],
    ),
    ("ビルドキャッシュを毎晩削除する", &["キャッシュ", "ｷｬｯｼｭ", "削除", "晩", "キャッシュはいつ削除されますか"]),
    ("数据库迁移之前必须备份", &["迁移", "如何备份数据库？"]),
    ("데이터베이스를 먼저 백업하세요", &["백업"]),
    (
        "asyncio.gather swallows a timeout on read-only mounts",
        &["asyncio.gather", "read-only", "NOT timeout", "timeout AND", "NEAR(timeout", "summary:timeout*", "^timeouts"],
    ),
    ("getUserById returns null for deleted accounts", &["user id", "get_user_by_id", "getuserbyid", "Why is it null?"]),
    ("keep max_pool_size below the HTTPServer limit", &["maxPoolSize", "pool", "http server", "--max-pool-size"]),
    ("the café naïvely drops Größe and Łódź", &["cafe", "cafe\u{301}", "naively", "GROSSE", "lodz"]),
    ("resume uploads are parsed as URLs", &["résumé", "url"]),
    ("Кэш сборки очищается ночью", &["кэш"]),
    ("this OR that, NOT both", &["NOT", "or"]),
];

fn world_of_cases() -> World {
    let world = World::new("");
    load(&world, CASES.iter().map(|(summary, _)| json!({"summary": summary})));
    world
}

#[test]
fn queries_find_lessons_as_people_type_them() {
    let world = world_of_cases();
    for (summary, queries) in CASES {
        for query in *queries {
            assert_eq!(recall(&world, query).first().map(String::as_str), Some(*summary), "{query}");
        }
    }
    for query in ["? !", "- -", "\"", "kubernetes", "what is the kubernetes", "ネットワーク"] {
        assert_eq!(recall(&world, query), [""; 0], "{query}");
    }
    assert_eq!(recall(&world, " ").len(), 5);
}

#[test]
fn no_text_is_a_syntax_error() {
    let world = world_of_cases();
    let mut client = world.serve(&["--json"]);
    let pieces: Vec<_> = "\" ' ( ) * ^ : + - _ | { } , \\ \0 \u{301} \u{3099} \u{e31} İ ﷺ 🙂 AND OR NOT NEAR 晩 é Ab s"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..150 {
        let noise: String =
            (0..8).flat_map(|_| [*random.choice(&pieces).unwrap(), ["", " "][random.usize(..2)]]).collect();
        let found = client.json("recall_lessons", json!({"query": format!("{noise} swallows"), "k": 50}));
        assert!(column(&found["lessons"], "summary").iter().any(|summary| summary.contains("swallows")), "{noise:?}");
    }
}

#[test]
fn relevance_comes_first_then_use_then_age() {
    let world = World::new("");
    let ids = ["timeout in alpha", "timeout in beta", "timeout in gamma"].map(|summary| record(&world, &[summary]));
    record(&world, &["something else", "--evidence", "a timeout"]);
    assert_eq!(
        recall(&world, "timeout"),
        ["timeout in gamma", "timeout in beta", "timeout in alpha", "something else"]
    );
    world.text(&["memory", "used", &ids[0]]);
    assert_eq!(recall(&world, "timeout")[..2], ["timeout in alpha", "timeout in gamma"]);
    assert_eq!(recall(&world, "beta timeout")[0], "timeout in beta");

    record(&world, &["drain the connection pool"]);
    record(&world, &["pool every connection"]);
    assert_eq!(recall(&world, "connection pool")[0], "drain the connection pool");
}

#[test]
fn old_lessons_are_found_among_thousands_that_share_their_words() {
    let world = World::new("");
    let words: Vec<_> = (0..64).map(|number| format!("w{number}")).collect();
    let old = [
        json!({"summary": words.join(" ")}),
        json!({"summary": "rare w1"}),
        json!({"summary": "w0 helped", "times_used": 3}),
    ];
    let halves =
        (0..2400).map(|number| json!({"summary": format!("{} n{number}", words[number % 2 * 32..][..32].join(" "))}));
    load(&world, old.into_iter().chain(halves));
    assert_eq!(recall(&world, &words.join(" "))[0], words.join(" "));
    assert_eq!(recall(&world, "w1 rare")[0], "rare w1");
    assert_eq!(recall(&world, "w0")[0], "w0 helped");
}

#[test]
fn a_stack_trace_finds_the_lesson_about_its_message() {
    let world = World::new("");
    let wanted = "sqlite OperationalError database is locked: set busy_timeout";
    for summary in [wanted, "the most recent call in a traceback is last", "each file in app needs a module line"] {
        record(&world, &[summary]);
    }
    let frames: String =
        (0..300).map(|n| format!("  File \"/app/mod{n}.py\", line {n}, in <module>\n    run{n}()\n")).collect();
    let trace = format!("Traceback (most recent call last):\n{frames}sqlite3.OperationalError: database is locked\n");
    assert_eq!(world.json(&["memory", "fix", &trace])["lessons"][0]["summary"], wanted);
    assert!(world.text(&["memory", "fix", &trace]).contains(&format!("1. #1 {wanted}")));
    assert!(world.text(&["memory", "fix", "segfault"]).starts_with("No lesson matches"));
}
