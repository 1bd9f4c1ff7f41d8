use super::*;
use crate::support::{Client, Era, column};

/// The name and detail of each check that failed.
fn failures(world: &World, options: &[&str]) -> Vec<String> {
    let run = world.run(&[&["--json", "deploy", "verify-identity"], options].concat());
    let report = run.json();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["ok"] == false);
    let failed: Vec<_> =
        failed.map(|check| format!("{}: {}", check["name"].as_str().unwrap(), check["detail"])).collect();
    assert_eq!((run.code, &report["ok"]), (i32::from(!failed.is_empty()), &json!(failed.is_empty())));
    failed
}

#[track_caller]
fn assert_fails(world: &World, options: &[&str], name: &str, cause: &str) {
    let failed = failures(world, options);
    assert!(failed.iter().any(|failure| failure.starts_with(name) && failure.contains(cause)), "{failed:?}");
}

#[test]
fn bytes_and_commit_are_proven() {
    let world = World::new("");
    assert_fails(&world, &[], "current", "no current release");
    install(&world, "abcdef1234", &[]);
    assert_eq!(failures(&world, &["--expect-commit", "ABCDEF1"]), [""; 0]);
    assert_fails(&world, &["--expect-commit", "1234567"], "commit", "not 1234567");
    world.error("INVALID_ARGUMENT", &["deploy", "verify-identity", "--expect-commit", ""]);

    let record = prefix(&world).join("current/release.json");
    world.write(&record, world.read(&record).replace("abcdef1234", "1234567890"));
    assert_fails(&world, &["--expect-commit", "1234567"], "commit", "the binary is of commit abcdef1234");
    let binary = prefix(&world).join("bin/lathe");
    world.write(&binary, world.read(&binary) + "\n");
    assert_fails(&world, &[], "bytes", "changed after it was staged");
}

#[test]
fn every_registered_command_must_lead_to_the_current_release() {
    let world = World::new("");
    let [old, _] = ["old", "new"].map(|name| install(&world, name, &[]));
    let pinned = prefix(&world).join("releases").join(old).join("bin/lathe");
    let servers = json!({"lathe": {"command": pinned}});
    let files = [
        (world.home.join(".claude.json"), json!({"mcpServers": servers}).to_string()),
        (
            world.home.join(".claude.json"),
            json!({"projects": {world.project.to_str().unwrap(): {"mcpServers": servers}}}).to_string(),
        ),
        (world.home.join(".codex/config.toml"), format!("[mcp_servers.lathe]\ncommand = {pinned:?}")),
        (
            world.home.join(".config/opencode/opencode.jsonc"),
            json!({"mcp": {"lathe": {"command": [pinned]}}}).to_string(),
        ),
        (world.project.join(".vscode/mcp.json"), json!({"servers": servers}).to_string()),
    ];
    for (path, text) in files {
        world.write(&path, text);
        assert_fails(&world, &[], "registration", "outside the current release");
        let doctor = world.run(&["doctor"]);
        assert!(doctor.code == 1 && doctor.stdout.contains("fix: run `"), "{doctor:?}");
        fs::remove_file(path).unwrap();
    }
    for fragment in ["lathe.mcp.json", "codex.toml", "zed.json", "opencode.json"] {
        let fragment = prefix(&world).join("mcp").join(fragment);
        assert_eq!(failures(&world, &["--mcp-json", fragment.to_str().unwrap()]), [""; 0]);
    }
    for (text, cause) in [
        (r#"{"mcpServers": {"lathe": {"command": "/nowhere/lathe"}}}"#, "does not exist"),
        (r#"{"mcpServers": {"lathe": {"command": "sh"}}}"#, "outside the current release"),
        (r#"{"mcpServers": {}}"#, "no server named lathe"),
        (r#"{"mcpServers": "#, "malformed"),
    ] {
        world.write("other.json", text);
        assert_fails(&world, &["--mcp-json", "other.json"], "registration", cause);
    }
}

#[test]
fn a_server_that_stays_behind_is_found() {
    let world = World::new("");
    install_file(&world, LATHE, &[]);
    let start = |options: &[&str]| {
        let mut serve = world.program(prefix(&world).join("bin/lathe"));
        Client::start(serve.args(["mcp", "serve"]).args(options), Era::Handshake)
    };
    let (_following, pinned) = (start(&[]), start(&["--pin"]));
    let checks = world.json(&["deploy", "verify-identity"])["checks"].take();
    assert_eq!(column(&checks, "name"), ["bytes", "commit", "registration", "server", "server"]);

    install_file(&world, &rebuilt(&world, "next"), &[]);
    let stale = format!("process {}", pinned.server.id());
    crate::support::eventually(
        "only the pinned server is stale",
        || matches!(failures(&world, &[]).as_slice(), [only] if only.contains(&stale)),
    );
}

#[test]
fn a_baseline_is_recorded_only_while_it_holds() {
    let world = World::new("");
    let record = ["deploy", "baseline", "record", "identity.json"];
    let first = install(&world, "abcdef1234", &[]);
    world.run(&["deploy", "verify-identity", "--expect-commit", "1234567", "--record", "identity.json"]);
    world.error("CONFLICT", &record);
    world.text(&["deploy", "verify-identity", "--record", "identity.json"]);
    assert_eq!(world.json(&record)["release"], first);

    world.write(".mcp.json", r#"{"mcpServers": {"lathe": {"command": "/nowhere"}}}"#);
    world.error("CONFLICT", &record);
    world.write(".mcp.json", "{}");
    install(&world, "second", &[]);
    world.error("CONFLICT", &record);
    world.write("identity.json", "{}");
    world.error("INVALID_ARGUMENT", &record);
    assert_eq!(column(&audit_log(&world), "action"), ["stage", "promote", "baseline", "stage", "promote"]);
}

#[test]
fn doctor_names_the_command_that_mends_the_prefix() {
    let world = World::new("");
    assert!(world.run(&["doctor"]).stdout.contains("has no current release\n      fix: run `lathe setup`"));
    install(&world, "one", &[]);
    fs::remove_dir_all(prefix(&world).join("mcp")).unwrap();
    assert!(world.run(&["doctor"]).stdout.contains("fix: run `lathe deploy render-mcp`"));
    world.text(&["deploy", "render-mcp"]);
    assert!(
        ["lathe.mcp.json", "codex.toml", "zed.json"].iter().all(|file| prefix(&world).join("mcp").join(file).exists())
    );
    assert!(!world.run(&["doctor"]).stdout.contains("render-mcp"));
}
