use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use serde_json::json;

use super::{Sandbox, on_both_back_ends};
use crate::support::{Run, column, eventually};

on_both_back_ends!(applies_one_undoable_edit, protects_the_project);

fn applies_one_undoable_edit(sandbox: &Sandbox) {
    let world = &sandbox.world;
    for path in ["edited", "gone", "tool", "tree/a", "tree/deep/b", "again/old", "moved/c", "to-file/d", "to-folder"] {
        world.write(path, "old\n");
    }
    world.commit();
    let command = "echo new >> edited; rm gone; chmod 4755 tool; rm -r tree again to-file to-folder; touch kept.txt
                   mkdir again to-folder; echo e > again/new; echo f > to-file; echo g > to-folder/g
                   mv moved there; ln -s edited link; printf '\\377\\0' > 'a b,c'; mkfifo pipe; exit 1";
    let reply = sandbox.run(&["--write", command]);
    assert_eq!([&reply["applied"], &reply["discarded"]], [true, false]);
    world.git(&["add", "-A"]);
    let status =
        world.git(&["diff", "--cached", "--name-status", "--no-renames"]).replace('\t', " ").replace('\n', "|");
    let expected = "A a b,c|A again/new|D again/old|M edited|D gone|A link|D moved/c|A there/c|A to-file|D to-file/d|\
                    D to-folder|A to-folder/g|M tool|D tree/a|D tree/deep/b";
    assert_eq!(status, expected);
    assert_eq!(fs::read(world.project.join("a b,c")).unwrap(), b"\xff\0");
    assert_eq!(world.project.join("tool").metadata().unwrap().mode() & 0o7777, 0o755);
    assert_eq!(world.read("link"), "old\nnew\n");

    world.text(&["edit", "undo"]);
    world.git(&["reset", "-q"]);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert!(sandbox.is_clean());
}

fn protects_the_project(sandbox: &Sandbox) {
    let world = &sandbox.world;
    world.write(".gitignore", "target/\n");
    world.commit();
    let command = "mkdir target; touch target/1 target/2 target/3 target/4 .git/made .mcp.json plain
                   mkdir .cache tagged; printf '# Made by a tool.\\n*\\n' > .cache/.gitignore; touch .cache/1 tagged/CACHEDIR.TAG";
    let reply = sandbox.run(&["--write", command]);
    assert_eq!([&reply["files"], &reply["skipped_total"]], [&json!(["plain"]), &json!(9)]);
    assert!(column(&reply["skipped"], "path").contains(&".mcp.json".to_owned()));
    assert!(["target", ".git/made", ".mcp.json"].iter().all(|path| !world.project.join(path).exists()));

    world.error("PERMISSION_DENIED", &["sandbox", "run", "--write", "touch other; ln -s ../home out"]);
    assert!(!world.project.join("other").exists() && !world.project.join("out").is_symlink());

    let mut client = world.serve(&[]);
    let refusal = client.try_call("execute_in_sandbox", json!({"command": "touch other", "write": true}));
    assert!(refusal.unwrap_err().contains("approval_token") && !world.project.join("other").exists());

    // The user saves a file that the command has changed too.
    let signal = world.root.join("signal");
    world.write(signal.join("exists"), "");
    sandbox.configure(&format!("mounts = [{signal:?}]"));
    let command =
        format!("echo theirs > kept.txt; {} & until [ -e {signal:?}/go ]; do sleep 0.05; done", sandbox.sleep());
    let mut lathe = world.command(&["sandbox", "run", "--write", &command]);
    std::thread::scope(|scope| {
        let run = scope.spawn(|| Run::of(lathe.stdin(Stdio::null())));
        eventually("the command runs", || sandbox.sleepers() == 1);
        world.write("kept.txt", "mine\n");
        world.write(signal.join("go"), "");
        assert!(run.join().unwrap().stderr.contains("CONFLICT"));
    });
    assert_eq!(world.read("kept.txt"), "mine\n");
}
