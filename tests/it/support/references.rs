//! Fixtures that mark what `refs` must list.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{World, files_of};

/// Each case is a line `=== title` and a fixture. In it, `‹d›` stands before the name that is asked about, `‹r›` before
/// each resolved reference and `‹p›` before each possible one. Nothing else may be listed.
pub fn check_references(cases: &str) {
    for case in cases.split("=== ").skip(1) {
        let (world, mut marks) = (World::new(""), Vec::new());
        for (path, mut text) in files_of(case) {
            while let Some(at) = text.find('‹') {
                let (line, column) = (
                    text[..at].split('\n').count(),
                    text[..at].chars().rev().take_while(|&letter| letter != '\n').count() + 1,
                );
                marks.push((text.drain(at..at + "‹d›".len()).collect::<String>(), format!("{path}:{line}:{column}")));
            }
            world.write(path, text);
        }
        let marked = |mark| marks.iter().filter(move |(own, _)| own == mark).map(|(_, place)| place.clone());
        let found = world.json(&["refs", &marked("‹d›").next().unwrap()]);
        let place = |site: &Value| format!("{}:{}:{}", site["path"].as_str().unwrap(), site["line"], site["column"]);
        for (list, mark) in [("references", "‹r›"), ("possible", "‹p›")] {
            let listed: BTreeSet<_> = found[list].as_array().unwrap().iter().map(place).collect();
            assert_eq!(listed, marked(mark).collect(), "{list} of: {}", case.lines().next().unwrap());
        }
    }
}
