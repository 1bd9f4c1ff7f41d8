//! Names from the code stay text in diagrams.

use serde_json::Value;

use crate::support::{Run, World, column, installed};

/// Files whose names mean something to DOT, Mermaid, Markdown or HTML.
const NAMES: &str =
    r#"we"ird] end|__init__|1. x|- y|a&lt;b|b\N\|<b>x|$$a$$|fa:fa-car|`q`|é中|%%{init}%%|a *b*|style:#1;|a\nb"#;

/// Draws such files in `format` to the file `graph`, and returns the labels that must come out.
fn hostile(format: &str) -> (World, Vec<String>) {
    let world = World::new("//- a.md\n# <img src=x> \"a\" --> b\n");
    NAMES.split('|').for_each(|name| world.write(format!("{name}.py"), "def __f__(): ...\n"));
    let labels = column(&world.json(&["graph", "extract"])["nodes"], "qualified");
    assert_eq!(labels.len(), 2 * NAMES.split('|').count() + 2);
    world.write("graph", world.text(&["graph", "extract", "--format", format]));
    (world, labels)
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_every_name_as_it_is() {
    let (world, labels) = hostile("dot");
    let drawing = Run::of(world.program("dot").args(["-Tjson", "graph"])).json();
    let text = |node: &Value| node["_ldraw_"].as_array().unwrap().last().unwrap()["text"].clone();
    assert_eq!(drawing["objects"].as_array().unwrap().iter().map(text).collect::<Vec<_>>(), labels);
}

#[test]
#[ignore = "needs Node and Mermaid"]
fn mermaid_draws_every_name_as_it_is() {
    let (world, labels) = hostile("mermaid");
    let mut node = world.program("node");
    node.args(["--input-type=module", "-e", include_str!("mermaid.mjs")]).arg(world.project.join("graph"));
    let drawn = Run::of(node.current_dir(installed("npm/mermaid@11.17.2"))).json();
    assert_eq!(drawn, Value::from(labels));
}

#[test]
fn a_large_mermaid_diagram_is_merged_by_file() {
    let world = World::new("//- small.py\ndef f(): ...\n");
    world.write("big.py", (0..600).map(|n| format!("def f{n}(): ...\n")).collect::<String>());
    assert_eq!(world.text(&["graph", "extract", "--format", "mermaid"]).matches("[\"").count(), 2);
}
