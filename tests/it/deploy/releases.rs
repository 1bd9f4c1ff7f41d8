use std::fs;
use std::io::Write;

use serde_json::json;

use super::*;
use crate::support::{Run, column};

#[test]
fn a_promote_lays_out_the_prefix_and_is_audited() {
    let world = World::new("");
    let file = program(&world, "one", stand_in("1.2.3", "abcdef1234", &[]));
    let mut command = world.program("sh");
    command.args(["-c", "umask 077; exec \"$0\" deploy promote --artifact \"$1\"", LATHE, &file]).env("USER", "ops");
    Run::of(&mut command).succeeded();

    let sha256 = Run::of(world.program("sha256sum").arg(&file)).succeeded()[..64].to_owned();
    let (prefix, id) = (prefix(&world), &sha256[..16]);
    assert_eq!(fs::read_link(prefix.join("current")).unwrap(), Path::new("releases").join(id));
    assert_eq!(fs::read_link(prefix.join("bin")).unwrap(), Path::new("current/bin"));
    let record: Value = serde_json::from_str(&world.read(prefix.join("current/release.json"))).unwrap();
    assert_eq!([&record["version"], &record["commit"], &record["sha256"]], ["1.2.3", "abcdef1234", &sha256]);
    assert_eq!(record["source"], file);
    for path in ["", "releases", "current", "bin", "bin/lathe", "current/release.json", "mcp/lathe.mcp.json"] {
        assert_eq!(fs::metadata(prefix.join(path)).unwrap().permissions().mode() & 0o046, 0o044, "{path}");
    }
    let log = audit_log(&world);
    assert_eq!(column(&log, "action"), ["stage", "promote"]);
    assert_eq!([&log[1]["who"], &log[1]["release"], &log[1]["commit"]], ["ops", id, "abcdef1234"]);
    assert!(log[1]["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());

    assert_eq!(world.json(&["deploy", "promote", &id[..6].to_uppercase()])["changed"], false);
    assert_eq!(audit_log(&world), log);
    world.error("NOT_FOUND", &["deploy", "promote", "../releases"]);
}

#[test]
fn rollbacks_walk_back_and_never_return_to_the_release_just_left() {
    let world = World::new("");
    world.error("NOT_FOUND", &["deploy", "rollback"]);
    assert!(!prefix(&world).exists());
    let releases = ["a", "b", "c", "d"].map(|name| install(&world, name, &["--no-promote"]));
    assert_eq!(current(&world), None);

    let (mut random, mut model) = (fastrand::Rng::with_seed(3), Vec::<&String>::new());
    for _ in 0..40 {
        if random.bool() {
            let next = random.choice(&releases).unwrap();
            assert_eq!(world.json(&["deploy", "promote", next])["previous"], json!(model.last()));
            model.retain(|earlier| *earlier != next);
            model.push(next);
        } else if model.len() > 1 {
            assert_eq!(world.json(&["deploy", "rollback"])["previous"], json!(model.pop()));
        } else {
            world.error("NOT_FOUND", &["deploy", "rollback"]);
        }
        assert_eq!(current(&world).as_ref(), model.last().copied());
    }
}

#[test]
fn only_a_lower_version_needs_permission() {
    let world = World::new("");
    let version = |version: &str| program(&world, version, stand_in(version, "c", &[]));
    install_file(&world, &version("1.10.0+b"), &[]);
    let equal = install_file(&world, &version("1.10.0+a"), &[]);
    for lower in ["1.9.0", "1.10.0-rc.1"] {
        let error = world.error("CONFLICT", &["deploy", "promote", "--artifact", &version(lower)]);
        assert!(error["hint"].as_str().unwrap().contains("--allow-downgrade"));
        assert_eq!(current(&world).unwrap(), equal);
    }
    let lower = install_file(&world, &version("1.9.0"), &["--allow-downgrade"]);
    install_file(&world, &version("2.0.0"), &[]);
    assert_eq!(world.json(&["deploy", "rollback"])["release"], lower);
}

#[test]
fn a_promote_names_the_tools_and_arguments_that_changed() {
    let world = World::new("");
    install_file(&world, &program(&world, "old", stand_in("1.0.0", "c", &["gone:x", "kept:a,b"])), &[]);
    let new = program(&world, "new", stand_in("1.0.0", "c", &["kept:b,c", "fresh:y"]));
    let text = world.text(&["deploy", "promote", "--artifact", &new]);
    assert!(
        text.ends_with("tools added: fresh\narguments added: kept.c\ntools removed: gone\narguments removed: kept.a\n")
    );
    assert_eq!(world.json(&["deploy", "rollback"])["added"], json!(["gone", "kept.a"]));
}

#[test]
fn bad_candidates_are_refused_by_cause() {
    let world = World::new("");
    let good = install(&world, "good", &[]);
    let real = fs::read(LATHE).unwrap();
    let lathe = stand_in("1.0.0", "c", &[]);
    let cases: [(&[u8], &str); 9] = [
        (&real[..1 << 20], "is truncated"),
        (&real[..real.len() - 1], "is truncated"),
        (b"", "cannot be executed"),
        (b"<html>Not found</html>", "cannot be executed"),
        (
            b"#!/bin/sh\necho no libfoo >&2; exit 3",
            "exited before answering initialize (exit status: 3); it said: no libfoo",
        ),
        (b"#!/bin/sh\nexec yes", "not an MCP server"),
        (&lathe.replace("\"lathe\"", "\"other\"").into_bytes(), "not lathe"),
        (&lathe.replace("{\"content\"", "{\"isError\":true,\"content\"").into_bytes(), "health_check failed"),
        (&lathe.replace("1.0.0", "latest").into_bytes(), "no version"),
    ];
    let refusal = |arguments: &[&str], cause: &str| {
        let error = world.error("INVALID_ARGUMENT", &[&["deploy", "promote", "--artifact"], arguments].concat());
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    };
    for (bytes, cause) in cases {
        refusal(&[&program(&world, "bad", bytes)], cause);
    }
    let file = program(&world, "bad", &lathe);
    refusal(&[&file, "--sha256", &"0".repeat(64)], "has the SHA-256");
    set_mode(&file, 0o644);
    refusal(&[&file], "is not executable");
    refusal(&["."], "not a regular file");
    world.configure("release_check_seconds = 1");
    refusal(&[&program(&world, "bad", "#!/bin/sh\nsleep 60")], "it hangs");

    assert_eq!(column(&world.json(&["deploy", "status"])["releases"], "id"), [good.as_str()]);
    assert_eq!(current(&world).unwrap(), good);
    assert_eq!(column(&audit_log(&world), "action").iter().filter(|action| *action == "refuse").count(), 11);
}

#[test]
fn a_tampered_release_never_runs_and_is_mended_by_installing_it_again() {
    let world = World::new("");
    let [old, new] = ["old", "new"].map(|name| install(&world, name, &[]));
    let binary = prefix(&world).join("releases").join(&old).join("bin/lathe");
    world.write(&binary, format!("#!/bin/sh\ntouch {}/ran", world.root.display()));
    for arguments in [&["deploy", "rollback"][..], &["deploy", "promote", &old]] {
        assert!(
            world.error("CONFLICT", arguments)["message"].as_str().unwrap().contains("changed after it was staged")
        );
    }
    assert!(current(&world).unwrap() == new && !world.root.join("ran").exists());
    assert_eq!(install(&world, "old", &[]), old);
}

#[test]
fn promotes_at_once_form_one_chain() {
    let world = World::new("");
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            scope.spawn(|| install(&world, name, &[]));
        }
    });
    let mut last = Value::Null;
    for entry in audit_log(&world).as_array().unwrap().iter().filter(|entry| entry["action"] == "promote") {
        assert_eq!(entry["previous"], last);
        last = entry["release"].clone();
    }
    assert_eq!(last, current(&world).unwrap());
    assert_eq!(world.read(prefix(&world).join("history")).lines().count(), 6);
    world.text(&["deploy", "verify-identity"]);
}

#[test]
fn a_folder_with_its_own_bin_is_not_taken_over() {
    let world = World::new("//- bin/tool\nmine");
    let file = program(&world, "one", stand_in("1.0.0", "c", &[]));
    world.error("CONFLICT", &["deploy", "install", "--artifact", &file, "--prefix", "."]);
    assert_eq!(world.read("bin/tool"), "mine");
}

#[test]
fn prune_spares_the_current_the_previous_and_what_runs() {
    let world = World::new("");
    let running = install_file(&world, LATHE, &[]);
    let mut serve = world.program(prefix(&world).join("bin/lathe"));
    let session = crate::support::Client::start(serve.args(["mcp", "serve", "--pin"]), crate::support::Era::Handshake);
    let [old, previous, newest] =
        ["old", "previous", "newest"].map(|name| install(&world, name, &["--allow-downgrade"]));

    assert_eq!(world.json(&["deploy", "prune", "--keep", "3"])["removed"], json!([]));
    assert_eq!(world.json(&["deploy", "prune", "--dry-run"])["removed"], json!([old]));
    let pruned = world.json(&["deploy", "prune"]);
    assert_eq!(pruned["removed"], json!([old]));
    assert_eq!(column(&pruned["kept"], "reason"), ["current", "previous", "running"]);
    let status = world.json(&["deploy", "status"]);
    assert_eq!([&status["current"], &status["previous"]], [&newest, &previous]);
    assert_eq!(column(&status["releases"], "sessions"), ["0", "0", "1"]);

    drop(session);
    world.text(&["deploy", "rollback"]);
    assert_eq!(world.json(&["deploy", "status"])["previous"], running);
    assert_eq!(world.json(&["deploy", "prune"])["removed"], json!([newest]));
    assert_eq!(column(&audit_log(&world), "action").last().unwrap(), "prune");
}

#[test]
fn a_damaged_record_is_named_and_stops_nothing_else() {
    let world = World::new("");
    let [first, second] = ["first", "second"].map(|name| install(&world, name, &[]));
    let mut record = fs::File::options().append(true).open(prefix(&world).join("current/release.json")).unwrap();
    record.write_all(b"junk").unwrap();
    assert_eq!(world.json(&["deploy", "status"])["damaged"], json!([second]));
    assert_eq!(world.json(&["deploy", "rollback"])["release"], first);
}

#[test]
fn the_operators_script_sets_up_a_shared_prefix() {
    let world = World::new("");
    let mut script = world.program(format!("{REPOSITORY}/deploy/install.sh"));
    Run::of(script.args([LATHE, "../opt"]).env("XDG_STATE_HOME", world.home.join("state"))).succeeded();
    let fragment: Value = serde_json::from_str(&world.read("../opt/mcp/lathe.mcp.json")).unwrap();
    let command = world.root.join("opt/bin/lathe");
    assert_eq!(fragment["mcpServers"]["lathe"], json!({"type": "stdio", "command": command, "args": ["mcp", "serve"]}));
}

#[test]
fn another_programs_files_in_the_prefix_are_never_replaced_or_deleted() {
    let world = World::new("//- releases/20270101/app\nold\n//- releases/20270102/app\nnew\n//- staging/app\nnext\n");
    std::os::unix::fs::symlink("releases/20270102", world.project.join("current")).unwrap();
    let file = program(&world, "one", stand_in("1.0.0", "c", &[]));
    world.error("CONFLICT", &["deploy", "install", "--artifact", &file, "--prefix", "."]);
    world.error("CONFLICT", &["deploy", "prune", "--prefix", "."]);
    assert_eq!(world.read("current/app"), "new\n");

    fs::remove_file(world.project.join("current")).unwrap();
    install_file(&world, &file, &["--prefix", "."]);
    assert_eq!(world.json(&["deploy", "prune", "--prefix", "."])["removed"], json!([]));
    assert_eq!([world.read("releases/20270101/app"), world.read("staging/app")], ["old\n", "next\n"]);
}
