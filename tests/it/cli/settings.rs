use serde_json::json;

use crate::support::{Run, World, column};

#[test]
fn a_variable_beats_the_project_which_beats_the_user() {
    let world = World::new("//- user.py\n//- project.py\n//- variable.py\n");
    let is_listed = |run: Run| ["user.py", "project.py", "variable.py"].map(|name| run.stdout.contains(name));
    world.configure("ignore = ['user.py']");
    assert_eq!(is_listed(world.run(&["files"])), [false, true, true]);
    world.write(".lathe.toml", "\u{feff}# mine\r\nignore = ['project.py']\r\n");
    assert_eq!(is_listed(world.run(&["files"])), [true, false, true]);
    assert_eq!(is_listed(Run::of(world.command(&["files"]).env("LATHE_IGNORE", "variable.py"))), [true, true, false]);
}

#[test]
fn a_flag_beats_a_variable() {
    let world = World::new("");
    let offers_search = |flags: &[&str]| {
        let list =
            Run::of(world.command(&["--json", "mcp", "list"]).args(flags).env("LATHE_TOOLSETS", "memory, deploy"))
                .json();
        column(&list["tools"], "name").contains(&"search_symbol".to_owned())
    };
    assert!(!offers_search(&[]) && offers_search(&["--toolsets", "Code,edit"]));
}

#[test]
fn a_projects_own_file_cannot_widen_what_lathe_does() {
    let world = World::new("");
    let outside = world.home.join("outside.py");
    world.write(&outside, "def secret(): pass");
    let allowing = format!("allow_paths = [{:?}]\n", world.home);
    world.write(".lathe.toml", format!("{allowing}approval = 'token'\ntoolsets = ['all']\n"));
    world.configure("approval = 'ask'");
    let run = world.run(&["outline", outside.to_str().unwrap()]);
    assert!(
        run.stderr.contains("PERMISSION_DENIED") && run.stderr.contains("ignoring allow_paths, approval, toolsets"),
        "{run:?}"
    );
    let mut client = world.serve(&[]);
    assert!(client.try_call("approve", json!({"tool": "edit_undo"})).unwrap_err().contains("a person must"));
    assert!(client.try_call("deploy_sessions", json!({})).unwrap_err().contains("which is off"));

    world.configure(&allowing);
    assert!(client.call("get_file_skeleton", json!({"path": outside})).contains("secret"));
}

#[test]
fn a_wrong_setting_is_named_with_its_file_and_never_quoted() {
    let world = World::new("");
    world.configure("\nkey = 'private");
    let message = world.error("INVALID_ARGUMENT", &["mcp", "serve"])["message"].to_string();
    assert!(message.contains("config.toml:2") && !message.contains("private"), "{message}");
    world.configure("reply_chars = 'many'");
    assert!(world.error("INVALID_ARGUMENT", &["mcp", "list"])["message"].to_string().contains("setting `reply_chars`"));
}
