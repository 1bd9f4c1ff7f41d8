use serde_json::{Value, json};

use crate::support::{World, column};

const DEFINITIONS: usize = 600;

fn long_file() -> World {
    let mut random = fastrand::Rng::with_seed(1);
    let definitions =
        (0..DEFINITIONS).map(|number| format!("def f{number}_(größe{}): pass\n", "é".repeat(random.usize(..40))));
    World::new(&format!("//- a.py\n{}", definitions.collect::<String>()))
}

fn all_names() -> Vec<String> {
    (0..DEFINITIONS).map(|number| format!("f{number}_")).collect()
}

#[test]
fn text_pages_fit_the_budget_and_together_hold_every_row_once() {
    let world = long_file();
    let (name, next) = (regex::Regex::new(r"\bf\d+_").unwrap(), regex::Regex::new(r"offset=(\d+)\]$").unwrap());
    let names = |text: &str| name.find_iter(text).map(|found| found.as_str().to_owned()).collect::<Vec<_>>();
    assert_eq!(names(&world.text(&["outline", "a.py"])), all_names());
    let mut client = world.serve(&[]);
    for (config, budget) in [("", 12_000), ("reply_chars = 3000", 3_000)] {
        world.configure(config);
        let (mut seen, mut offset) = (Vec::new(), Some(0));
        while offset.is_some() {
            let page = client.call("get_file_skeleton", json!({"signatures": true, "path": "a.py", "offset": offset}));
            assert!(page.chars().count() <= budget && page.contains(&format!("of {DEFINITIONS}")), "{page}");
            seen.extend(names(&page));
            offset = next.captures(&page).map(|found| found[1].parse::<usize>().unwrap());
        }
        assert_eq!(seen, all_names());
    }
}

#[test]
fn json_pages_are_whole_documents() {
    let world = long_file();
    let mut client = world.serve(&["--json"]);
    let (mut seen, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let text = client.call("get_file_skeleton", json!({"signatures": true, "path": "a.py", "offset": offset}));
        let mut page: Value = serde_json::from_str(&text).unwrap();
        assert!(text.chars().count() <= 12_000 && page["page"]["rows"] == DEFINITIONS);
        seen.extend(column(&page["symbols"], "name"));
        offset = page["page"]["next_offset"].take();
    }
    assert_eq!(seen, all_names());
}

#[test]
fn limit_and_offset_pick_the_same_rows_on_both_fronts() {
    let world = long_file();
    let mut client = world.serve(&["--json"]);
    let typed = world.json(&["outline", "a.py", "--offset", "5", "--limit", "2"]);
    assert_eq!(column(&typed["symbols"], "name"), ["f5_", "f6_"]);
    assert_eq!(
        client.json("get_file_skeleton", json!({"signatures": true, "path": "a.py", "offset": 5, "limit": 2})),
        typed
    );
    let beyond = json!({"path": "a.py", "offset": u64::MAX, "limit": u64::MAX});
    assert_eq!(client.json("get_file_skeleton", beyond.clone())["symbols"], json!([]));
    assert!(world.serve(&[]).call("get_file_skeleton", beyond).contains("there are 600"));
}

#[test]
fn one_huge_row_or_error_still_fits() {
    let world = World::new(&format!("//- a.py\ndef wide():\n    return \"{}\"\n", "\\\"".repeat(50_000)));
    for arguments in [&[][..], &["--json"]] {
        let mut client = world.serve(arguments);
        let row = client.call("get_node", json!({"symbol": "wide", "offset": 1}));
        let error = client.try_call(&"\"".repeat(50_000), json!({})).unwrap_err();
        assert!(row.contains('…') && row.chars().count() <= 12_000, "{arguments:?}: {}", row.len());
        assert!(error.contains("NOT_FOUND") && error.chars().count() <= 12_000, "{arguments:?}: {}", error.len());
    }
}
