//! Renames and moves, as data. A case in `cases/*.txt` is
//!
//! ```text
//! === what it shows
//! $ the arguments after `rename`
//! ! CODE and some words of the message, if it must fail
//! //- path
//! text in which «old→new» marks what must change
//! ```
//!
//! A path may be marked too, and is empty on the side where the file does not exist.

use regex::Regex;
use serde_json::json;

use super::{refused, tree};
use crate::support::{World, column, files_of};

fn check_cases(cases: &str) {
    let marks = Regex::new("«([^»]*?)→([^»]*)»").unwrap();
    let mut failures = Vec::new();
    for case in cases.split("=== ").skip(1) {
        let [before, after] = ["$1", "$2"].map(|side| {
            let files = files_of(&marks.replace_all(case, side)).into_iter().filter(|(path, _)| !path.is_empty());
            files
                .map(|(path, text)| (path, text.trim_end().to_owned() + if text.trim().is_empty() { "" } else { "\n" }))
                .collect::<Vec<_>>()
        });
        let world = World::new("");
        before.iter().for_each(|(path, text)| world.write(path, text));
        let (original, mut header) =
            (tree(&world), case.lines().skip(1).take_while(|line| !line.starts_with("//- ")).peekable());
        while let Some(command) = header.next() {
            let arguments: Vec<_> = ["rename"].into_iter().chain(command.split(' ').skip(1)).collect();
            let run = world.run(&arguments);
            let is_right = match header.next_if(|line| line.starts_with('!')) {
                Some(error) => {
                    error.split(' ').skip(1).all(|word| run.stderr.contains(word)) && tree(&world) == original
                }
                None => {
                    let is_right = run.code == 0
                        && tree(&world)
                            == after.iter().map(|(path, text)| (path.clone(), text.clone().into())).collect();
                    is_right && world.run(&["edit", "undo"]).code == 0 && tree(&world) == original
                }
            };
            if !is_right {
                failures.push(format!("{}\n{command}\n{}{}", case.lines().next().unwrap(), run.stdout, run.stderr));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn python() {
    check_cases(include_str!("cases/python.txt"));
}

#[test]
fn python_modules() {
    check_cases(include_str!("cases/python_modules.txt"));
}

#[test]
fn typescript() {
    check_cases(include_str!("cases/typescript.txt"));
}

#[test]
fn rust() {
    check_cases(include_str!("cases/rust.txt"));
}

#[test]
fn rust_modules() {
    check_cases(include_str!("cases/rust_modules.txt"));
}

#[test]
fn go_and_java() {
    check_cases(include_str!("cases/go_and_java.txt"));
}

#[test]
fn plans() {
    check_cases(include_str!("cases/plans.txt"));
}

#[test]
fn only_the_names_change_in_a_file_with_a_bom_and_crlf() {
    let world = World::new("");
    world.write("a.py", "\u{feff}def old(): pass\r\ns = \"größe→\"; old()\r\n");
    world.text(&["rename", "symbol", "old", "fresh"]);
    assert_eq!(world.read("a.py"), "\u{feff}def fresh(): pass\r\ns = \"größe→\"; fresh()\r\n");
}

#[test]
fn mentions_come_back_as_residue() {
    let world = World::new(
        "//- a.py\ndef rate(): pass\nrate()  # the rate, not rates\nrate2 = 'rate'\n//- README.md\nCall `rate`.\n//- app.ini\nhook = a:rate\n",
    );
    let residue = &world.json(&["rename", "symbol", "rate", "levy_rate"])["residue"];
    assert_eq!(column(residue, "path"), ["README.md", "a.py", "a.py", "app.ini"]);
    assert_eq!((&residue[1]["column"], &residue[1]["kind"]), (&json!(20), &json!("text")));
}

#[test]
fn a_report_shows_what_a_plan_would_ask() {
    let world = World::new("//- a.py\nclass Box:\n    def get(self): pass\ndef use(x): x.get()\n");
    world.write("plan.json", "\u{feff}[ // mine\r\n{\"symbol\": \"Box.get\", \"to\": \"take\"},]");
    let run = world.run(&["--json", "rename", "report", "plan.json"]);
    assert_eq!(
        (run.code, column(&run.json()["possible"], "line"), &run.json()["applied"]),
        (1, vec!["3".to_owned()], &json!(false))
    );
    refused(&world, "UNRESOLVED", &["rename", "plan", "plan.json"]);
    assert_eq!(world.json(&["rename", "plan", "plan.json", "--possible", "keep"])["diff"], run.json()["diff"]);
}

#[test]
fn lessons_follow_a_rename_and_a_move() {
    let world = World::new("//- tax.py\ndef rate():\n    return 1\n");
    world.text(&["memory", "record", "the levy is rounded down", "--symbol", "rate"]);
    world.text(&["rename", "symbol", "rate", "levy"]);
    world.text(&["rename", "module", "tax", "money.duty"]);
    assert_eq!(column(&world.json(&["show", "money/duty.py:levy"])["lessons"], "stale"), ["false"]);
}

#[test]
fn a_rename_there_and_back_is_the_identity() {
    let (cases, mut dice) = (include_str!("cases/python.txt"), fastrand::Rng::with_seed(7));
    let (mut renamed, marks) = (0, Regex::new("«([^»]*?)→[^»]*»").unwrap());
    for case in cases.split("=== ").skip(1) {
        let world = World::new(&marks.replace_all(case, "$1"));
        let before = tree(&world);
        let symbols = world.json(&["outline", dice.choice(before.keys()).unwrap()]);
        let Some(symbol) = dice.choice(symbols["symbols"].as_array().unwrap()) else { continue };
        let address = format!("{}:{}", symbol["path"].as_str().unwrap(), symbol["line"]);
        if world.run(&["rename", "symbol", &address, "elsewhere"]).code == 0 {
            assert_ne!(tree(&world), before);
            world.text(&["rename", "symbol", &address, symbol["name"].as_str().unwrap()]);
            renamed += 1;
        }
        assert_eq!(tree(&world), before);
    }
    assert!(renamed >= 5);
}
