use crate::support::{World, files_of};

/// A line that must be reported ends in `<- RULE…`, which is taken out before the check. No other line may be.
const FIXTURE: &str = include_str!("rules.txt");

#[test]
fn each_rule_finds_its_lines_and_no_others_in_every_language() {
    let world = World::new("//- .lathe.toml\n[check]\nmax_function_lines = 6\nmax_nesting = 2\n");
    let mut expected = Vec::new();
    for (path, marked) in files_of(FIXTURE) {
        let mut source = String::new();
        for (number, line) in (1..).zip(marked.lines()) {
            let (code, rules) = line.split_once(" <- ").unwrap_or((line, ""));
            source.extend([code, "\n"]);
            expected.extend(rules.split_whitespace().map(|rule| format!("{path}:{number} {rule}")));
        }
        world.write(path, source);
    }
    let found = super::findings(&world, &[]);
    let only_in = |some: &[String], others: &[String]| -> Vec<_> {
        some.iter().filter(|one| !others.contains(one)).cloned().collect()
    };
    assert_eq!((only_in(&expected, &found), only_in(&found, &expected)), (vec![], vec![]), "missed, and wrong");
    assert_eq!(found.len(), expected.len());
    assert_eq!(world.json(&["check", "analyze"])["skipped"], serde_json::json!([]));
}
