//! Files as people save them.

use std::fs;

use serde_json::json;

use super::{PROJECT, names};
use crate::support::{Run, World, column};

type Form = fn(&str) -> Vec<u8>;

const FORMS: [Form; 4] = [
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
    |text| text.replace('\n', "\r").into(),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
];

#[test]
fn a_source_reads_the_same_and_keeps_its_form_through_edits() {
    let source = "# größe\ndef one():\n    return 1\n\ndef two():\n    return one()\n";
    let clean = World::new(&format!("//- m.py\n{source}"));
    for form in FORMS {
        let world = World::new("");
        world.write("m.py", form(source));
        world.commit();
        for question in [["outline", "m.py"], ["refs", "one"], ["show", "two"]] {
            assert_eq!(world.text(&question).replace('\r', ""), clean.text(&question));
        }
        world.text(&["rename", "symbol", "one", "uno"]);
        world.text(&["edit", "symbol", "two", "--replace", "def two():\n    pass\n    return uno()"]);
        let edited = source.replace("return one", "pass\n    return one").replace("one", "uno");
        assert_eq!(fs::read(world.project.join("m.py")).unwrap(), form(&edited));
        assert!(names(&world, &["graph", "blast"]).contains(&"two".to_owned()));
    }
}

#[test]
fn settings_and_manifests_read_the_same() {
    for form in FORMS {
        let world = World::new(
            "//- src/sum.ts\nexport function sum() {}\n//- main.ts\nimport { sum } from '@/sum'\nsum()\n\
             //- by_user.py\n//- by_project.py\n//- größe.py\n",
        );
        world.write(world.home.join(".config/lathe/config.toml"), form("# é\n[languages]\n'by_user.py' = 'none'\n"));
        world.write(".lathe.toml", form("# é\nignore = [\n'by_project.py',\n]\n"));
        world.write(".gitignore", form("größe.py\n# é\n"));
        world.write("tsconfig.json", form("// é\n{\"compilerOptions\": {\"paths\": {\"@/*\": [\"./src/*\"]}},\n}\n"));
        assert_eq!(world.json(&["ast", "snapshot"])["files"], 2);
        assert_eq!(column(&world.json(&["refs", "src/sum.ts:sum"])["references"], "kind"), ["import", "call"]);
    }
}

#[test]
fn a_misspelt_setting_is_refused_and_a_newer_one_is_not() {
    let world = World::new(PROJECT);
    let mut server = world.serve(&[]);
    for slip in ["aproval", "Approval", "apporval"] {
        world.configure(&format!("{slip} = 'ask'"));
        assert!(server.try_call("approve", json!({"tool": "edit_undo"})).unwrap_err().contains("write `approval`"));
    }
    world.configure("[Check]\nmax_nesting = 1");
    assert_eq!(world.error("INVALID_ARGUMENT", &["check", "analyze"])["hint"], "write `check`, or remove it");
    world.configure("of_a_newer_release = 1");
    server.approve("edit_undo");
}

#[test]
fn odd_names_of_homes_projects_and_files_stay_names() {
    for name in ["größe 漢字", "-rf", "it's \"$HOME\" `x` 100%41 #1?", "[a]*{b,c}\\!", "line\nbreak"] {
        let world = World::new("");
        let (home, project) = (world.home.join(name), world.root.join(name));
        let file = format!("{name}/m.py");
        world.write(project.join(&file), "def one(): ...\ndef two(): one()\n");
        fs::create_dir(&home).unwrap();
        for step in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "first"]] {
            world.git(&[&["-C", project.to_str().unwrap()], step].concat());
        }
        let lathe = |arguments: &[&str]| {
            let mut command = world.command(&["--json"]);
            let run = Run::of(command.args(arguments).current_dir(&project).env("HOME", &home).env("TMPDIR", &home));
            assert_eq!(run.code, 0, "{arguments:?}: {run:?}");
            run.json()
        };
        assert_eq!(lathe(&["outline", "--", &file])["path"], file);
        assert_eq!(lathe(&["files", "--", name])["total"], 1, "{name}");
        assert_eq!(lathe(&["search", "one", &format!("--path={file}")])["total"], 1, "{name}");
        assert_eq!(lathe(&["rename", "symbol", "--", &format!("{file}:one"), "uno"])["files"], json!([file]));
        assert_eq!(column(&lathe(&["graph", "blast"])["symbols"], "name"), ["uno", "two", "m.py"]);
        lathe(&["memory", "record", "a lesson", "--symbol", "uno"]);
        assert_eq!(column(&lathe(&["show", "uno"])["lessons"], "summary"), ["a lesson"]);
        lathe(&["repo", "acquire", ".", "--id", "odd"]);
        lathe(&["ast", "map"]);
    }
}
