//! Each fixture in `outlines` has sources, and beside each source its outline in a file `SOURCE.outline`.

use std::fmt::Write;

use crate::support::{World, column, files_of};

#[test]
fn each_language_outlines_its_fixture() {
    super::fixtures("outlines").for_each(|(language, fixture)| check(&language, &fixture));
}

/// The outline must not depend on how the file was saved.
fn check(language: &str, fixture: &str) {
    let world = World::new(fixture);
    for (path, text) in files_of(fixture).into_iter().filter(|(path, _)| !path.ends_with(".outline")) {
        let expected = world.read(format!("{path}.outline"));
        assert_eq!(outline(&world, language, &path), expected, "{path}");
        world.write(&path, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")));
        assert_eq!(outline(&world, language, &path), expected, "{path} with a BOM, CRLF and no last line end");
    }
}

fn outline(world: &World, language: &str, path: &str) -> String {
    let (outline, mut text) = (world.json(&["outline", path]), String::new());
    assert_eq!(outline["language"], language, "{path}");
    for symbol in outline["symbols"].as_array().unwrap() {
        let [kind, qualified, signature] =
            ["kind", "qualified", "signature"].map(|field| symbol[field].as_str().unwrap());
        writeln!(text, "{}-{} {kind} {qualified} | {signature}", symbol["line"], symbol["end_line"]).unwrap();
    }
    if let Some(lines) = outline.get("syntax_errors") {
        writeln!(text, "syntax errors at {lines}").unwrap();
    }
    text
}

#[test]
fn deep_nesting_stops_no_index() {
    let world = World::new("//- ok.c\nint fine(void) { return 0; }\n");
    let shapes = [
        ("c", "void f(void) ", "{", "}"),
        ("cpp", "int x = ", "(", ")"),
        ("cs", "class C { void F() ", "{", "}"),
        ("kt", "val x = ", "(", ")"),
        ("rb", "x = ", "[", "]"),
        ("php", "<?php $x = ", "[", "]"),
        ("sh", "", "{ ", "; }"),
        ("tex", "", "{", "}"),
        ("md", "", "> ", ""),
        ("py", "x = ", "[", "]"),
        ("js", "x = ", "[", "]"),
        ("ts", "type X = ", "[", "]"),
        ("tsx", "x = ", "<a>", "</a>"),
        ("go", "package p\nfunc f() ", "{", "}"),
        ("rs", "fn f() ", "{", "}"),
        ("java", "class C { void f() ", "{", "}"),
    ];
    // The first depth is just below the limit, so that it tries the extractors' stacks.
    for depth in [1_900, 20_000] {
        for (extension, before, open, close) in shapes {
            world.write(
                format!("deep{depth}.{extension}"),
                format!("{before}{}x{}\n", open.repeat(depth), close.repeat(depth)),
            );
        }
    }
    assert_eq!(column(&world.json(&["search", "fine"])["symbols"], "path"), ["ok.c"]);
    let skipped = &world.json(&["ast", "snapshot"])["skipped"];
    assert!(column(skipped, "path").contains(&"deep20000.c".to_owned()), "{skipped}");
    assert!(column(skipped, "reason").iter().all(|reason| reason.contains("nested")), "{skipped}");
}
