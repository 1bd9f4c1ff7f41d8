//! `check analyze`.

mod rules;

use serde_json::{Value, json};

use crate::support::{World, column};

/// `location rule` for each finding, in order.
fn findings(world: &World, arguments: &[&str]) -> Vec<String> {
    let findings = world.json(&[&["check", "analyze"], arguments].concat())["findings"].take();
    let pairs = column(&findings, "location").into_iter().zip(column(&findings, "rule"));
    pairs.map(|(location, rule)| format!("{location} {rule}")).collect()
}

fn function(name: &str, lines: usize) -> String {
    format!("def {name}():\n{}", "    step()\n".repeat(lines - 1))
}

#[test]
fn the_default_limits_are_exact_and_a_project_can_change_them() {
    let world = World::new("");
    let at_limits = format!("x = '{}'\n{}{}", "é".repeat(114), function("f", 50), "\n".repeat(449));
    world.write("fits.py", format!("\u{feff}{}", at_limits.replace('\n', "\r\n")));
    world.write("over.py", format!("x = '{}'\n{}{}", "é".repeat(115), function("f", 51), "\n".repeat(449)));
    assert_eq!(findings(&world, &[]), ["over.py large-file", "over.py:2 long-function", "over.py:1 long-line"]);
    world.write(".lathe.toml", "[check]\nmax_file_lines = 0\nmax_line_length = 121\nmax_function_lines = 49");
    assert_eq!(findings(&world, &[]), ["fits.py:2 long-function", "over.py:2 long-function"]);
    world.write(".lathe.toml", "[check]\nmax_lines = 1");
    world.error("INVALID_ARGUMENT", &["check", "analyze"]);
}

#[test]
fn the_tool_takes_smart_coding_mcp_s_arguments() {
    let world = World::new("");
    world.write("a.py", format!("# TODO a\n# FIXME b\n# {}\n", "x".repeat(200)));
    let mut client = world.serve(&["--json"]);
    for (focus, lines) in
        [("all", &["2", "1", "3"][..]), ("risk", &["2", "1"]), ("style", &["3"]), ("debt", &["1", "3"])]
    {
        let reply = client.json("analyze_path", json!({"path": "", "focus": focus, "max_files": 5000}));
        assert_eq!(column(&reply["findings"], "line"), lines, "{focus}");
    }
    let first = json!({"severity": "high", "category": "risky", "rule": "todo-comment", "path": "a.py", "line": 2,
        "message": "FIXME b", "source": "", "location": "a.py:2"});
    assert_eq!(client.json("analyze_path", json!({}))["findings"][0], first);
    assert_eq!(world.run(&["check", "analyze", "--fail-on", "high"]).code, 1);
    assert_eq!(world.run(&["check", "analyze", "--fail-on", "high", "--focus", "debt"]).code, 0);
}

#[test]
fn what_was_not_checked_is_never_reported_as_clean() {
    let world = World::new(
        "//- .gitignore\nout/\n//- out/a.py\n# TODO\n//- src/a.py\n# TODO\n//- src2/a.py\n# TODO\n//- ../build/env/a.py\n# TODO\n",
    );
    assert_eq!(findings(&world, &["src"]), ["src/a.py:1 todo-comment"]);
    assert_eq!(findings(&world, &["-C", "../build/env"]), ["a.py:1 todo-comment"]);
    assert_eq!(findings(&world, &["out/a.py"]), ["out/a.py:1 todo-comment"]);
    world.error("NOT_FOUND", &["check", "analyze", "out"]);
    world.error("NOT_FOUND", &["check", "analyze", "absent"]);
    world.error("PERMISSION_DENIED", &["check", "analyze", "../build"]);
    world.write("binary.py", [0; 100]);
    world.write("broken.py", "def f(:\n# TODO\n");
    world.write("deep.py", format!("x = {}{}", "(".repeat(5000), ")".repeat(5000)));
    let reply = world.json(&["check", "analyze", "--max-files", "4"]);
    assert_eq!(column(&reply["skipped"], "path"), ["binary.py", "broken.py", "deep.py", "src2/a.py"]);
    world.write("data.txt", format!("TODO {}\n", "x".repeat(200)));
    assert_eq!(findings(&world, &["data.txt"]), ["data.txt:1 long-line"]);
}

#[test]
fn since_keeps_the_findings_that_a_change_touches() {
    let world = World::new("//- same.py\n# TODO\n");
    let source =
        |first: usize, comment: &str| format!("{}{}# TODO old\n{comment}", function("a", first), function("b", 60));
    world.write("edited.py", source(60, ""));
    world.commit();
    assert_eq!(findings(&world, &["--since", "HEAD"]), [""; 0]);
    world.write("edited.py", source(60, "# TODO new\n").replacen("step", "other", 1));
    world.write("new.py", "# TODO\n");
    let expected = ["edited.py:1 long-function", "edited.py:122 todo-comment", "new.py:1 todo-comment"];
    assert_eq!(findings(&world, &["--since", "main"]), expected);
    world.error("NOT_FOUND", &["check", "analyze", "--since", "absent"]);
}

#[test]
fn sarif_has_each_finding_with_its_rule_and_place() {
    let world = World::new("//- a b#.py\n\n# FIXME {0} [x](1)\n");
    let log: Value = serde_json::from_str(&world.text(&["check", "analyze", "--format", "sarif"])).unwrap();
    let place = json!({"artifactLocation": {"uri": "a%20b%23.py"}, "region": {"startLine": 2}});
    let result = json!({"ruleId": "todo-comment", "level": "error", "message": {"text": r"FIXME {{0}} \[x\](1)"},
        "locations": [{"physicalLocation": place}]});
    assert_eq!((&log["version"], &log["runs"][0]["results"]), (&json!("2.1.0"), &json!([result])));
    assert!(column(&log["runs"][0]["tool"]["driver"]["rules"], "id").contains(&"todo-comment".to_owned()));
}
