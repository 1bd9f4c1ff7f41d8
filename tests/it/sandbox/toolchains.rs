//! Real projects with no settings at all, scratch homes, and a user who is not root.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;

use serde_json::json;

use super::command_lines;
use crate::support::{LATHE, Run, World, eventually, installed};

/// What a command printed in a project of the home that `.ci/setup` filled with toolchains.
fn passes(project: &str, command: &str) -> String {
    let (world, home) = (World::new(""), installed("toolchain-home"));
    let project = home.join("src").join(project);
    let status = || world.git(&["-C", project.to_str().unwrap(), "status", "--porcelain", "--ignored"]);
    let before = status();
    let mut lathe = world.command(&["sandbox", "run", command]);
    lathe
        .current_dir(&project)
        .env("HOME", &home)
        .env("XDG_CACHE_HOME", &world.home)
        .env("XDG_STATE_HOME", &world.home);
    lathe.env("PATH", format!("{0}/.cargo/bin:{0}/.nvm/versions/node/v/bin:/usr/bin:/bin", home.display()));
    let printed = Run::of(&mut lathe).succeeded();
    assert_eq!(status(), before);
    printed
}

#[test]
#[ignore = "needs bubblewrap and toolchains"]
fn cargo_test_passes() {
    let printed = passes("walkdir", "rustc --print sysroot; cargo test");
    assert!(printed.contains("toolchain-home/.rustup/") && printed.contains("test result: ok. 48 passed"), "{printed}");
}

#[test]
#[ignore = "needs bubblewrap and toolchains"]
fn pytest_passes_in_a_virtualenv() {
    let printed = passes("toolz", "python -c 'import os; print(os.__file__)'; pytest -q toolz");
    assert!(printed.contains("toolchain-home/tools/python/") && printed.contains("180 passed"), "{printed}");
}

#[test]
#[ignore = "needs bubblewrap and toolchains"]
fn npm_test_passes() {
    let printed = passes("shell-quote", "command -v npm; npm test");
    assert!(printed.contains("toolchain-home/.nvm/") && printed.contains("\n# ok"), "{printed}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_program_is_found_through_links_to_its_folder_and_from_it() {
    let world = World::new("");
    let (prefix, program) = (world.root.join("prefix"), world.root.join("prefix/tool/bin/greet"));
    world.write(&program, "#!/bin/sh\necho hello\n");
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir(prefix.join("bin")).unwrap();
    symlink("../tool/bin/greet", prefix.join("bin/greet")).unwrap();
    symlink(&prefix, world.root.join("current")).unwrap();
    let mut lathe = world.command(&["sandbox", "run", "greet"]);
    lathe.env("PATH", format!("{}/current/bin:/usr/bin:/bin", world.root.display()));
    assert!(Run::of(&mut lathe).succeeded().starts_with("hello\n"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn toolchains_bring_no_secrets_along() {
    let world = World::new("");
    let home = &world.home;
    for secret in [".cargo/credentials.toml", ".local/share/app/token", "private/bin/key", "notes", "tool/key"] {
        world.write(home.join(secret), "hunter2");
    }
    let cargo = "\u{feff}[registry]\r\ntoken = 'hunter2'\r\n[env]\nKEY = 'hunter2'\n\
                 [registries.own]\ntoken = 'hunter2'\nindex = 'https://me:hunter2@example.invalid/index'";
    world.write(home.join(".cargo/config.toml"), cargo);
    world.write(home.join("tool/bin/tool"), "#!/bin/sh\necho the tool ran\n");
    std::fs::set_permissions(home.join("tool/bin/tool"), PermissionsExt::from_mode(0o755)).unwrap();
    world.write(home.join(".local/bin/other"), "");
    symlink(home.join("tool/bin/tool"), home.join(".local/bin/tool")).unwrap();
    // A project cannot ask for a folder by passing it off as its toolchain.
    world.write(".venv/pyvenv.cfg", format!("home = {}/private/bin\n", home.display()));
    world.write("other/pyvenv.cfg", format!("home = {}/decoy/bin\n", world.root.display()));
    world.write("../decoy/lib/python3/os.py", "");
    symlink(home.join("private/bin"), world.root.join("decoy/bin")).unwrap();
    symlink(home.join("private/bin"), world.project.join(".venv/bin")).unwrap();

    let search_path =
        format!("{0}:{0}/.local/bin:{1}/.venv/bin:/usr/bin:/bin", home.display(), world.project.display());
    let mut lathe = world.command(&["sandbox", "run", "tool; grep -R '' ~ . ../decoy; true"]);
    let seen = Run::of(lathe.env("PATH", search_path)).succeeded();
    assert!(!seen.contains("hunter2"), "{seen}");
    assert!(seen.starts_with("the tool ran") && seen.contains("https://example.invalid/index"), "{seen}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_works_in_a_linked_worktree() {
    let world = World::new("");
    let commit = world.commit();
    world.git(&["worktree", "add", "-q", "../linked"]);
    assert_eq!(world.json(&["-C", "../linked", "sandbox", "run", "git rev-parse HEAD"])["stdout"], commit + "\n");
    assert!(world.text(&["doctor"]).contains("[ok] sandbox: bubblewrap: no network"));
}

#[test]
#[ignore = "needs bubblewrap, and root to become another user"]
fn a_user_without_cgroups_gets_rlimits_and_is_told_so() {
    const NOBODY: u32 = 65534;
    let world = World::new("//- old/file\n");
    world.configure("[sandbox]\nmemory_mb = 64\nprocesses = 20");
    // From another process, since a file that this one had open for writing might not be executable yet.
    Run::of(world.program("cp").arg(LATHE).arg(&world.root)).succeeded();
    Run::of(world.program("chown").args(["-R", "65534:65534"]).arg(&world.root)).succeeded();
    let lathe = |command: &str| {
        let mut lathe = world.program(world.root.join("lathe"));
        lathe.args(["--json", "sandbox", "run", "--write", command]).uid(NOBODY).gid(NOBODY);
        lathe
    };
    let run = |command: &str| Run::of(&mut lathe(command)).json();
    let reply = run("rm -r old; mkdir old; touch old/new");
    assert_eq!(reply["files"], json!(["old/file", "old/new"]), "{reply}");
    assert_eq!([&reply["limits"]["memory_by"], &reply["limits"]["processes_by"]], ["rlimit", "rlimit"]);
    assert_eq!(run("set -e; for i in $(seq 40); do sleep 60 & done; echo forked")["stdout"], "");
    assert_eq!(run("set -e; x=$(head -c 200000000 /dev/zero | tr '\\0' x); echo held")["stdout"], "");

    // No cgroup holds what is left if lathe is killed while bwrap starts up.
    for milliseconds in 0..60 {
        let mut lathe = lathe("sleep 600").spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        lathe.kill().and_then(|()| lathe.wait()).unwrap();
    }
    let is_its_own = |words: String| words.contains("--unshare-all") && words.contains(world.project.to_str().unwrap());
    eventually("all is removed", || {
        !command_lines().any(is_its_own)
            && std::fs::read_dir(world.home.join(".cache/lathe/sandbox")).unwrap().count() == 0
    });
}
