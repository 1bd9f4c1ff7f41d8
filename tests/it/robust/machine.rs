//! A machine that fails: no disk space, no home, no watches, and folders that vanish.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use super::PROJECT;
use crate::mcp::prefix::Prefix;
use crate::support::{Client, Era, LATHE, Run, World, column, eventually};

#[track_caller]
fn found(server: &mut Client, query: &str) -> Vec<String> {
    column(&server.json("search_symbol", json!({"query": query}))["symbols"], "name")
}

/// A server in namespaces of its own, which `prepare` sets up.
fn serve_after(world: &World, prepare: &str) -> Client {
    let script = format!("set -e; {prepare}; exec \"$0\" mcp serve --json");
    let mut command: Command = world.program("unshare");
    Client::start(command.args(["-Urm", "sh", "-c", &script, LATHE]), Era::Handshake)
}

#[test]
#[ignore = "needs user namespaces"]
fn questions_are_answered_with_no_space_no_writable_folder_or_no_watches() {
    let faults = [
        "mount -t tmpfs -o size=64k none ~; cat /dev/zero >~/filler || true; export TMPDIR=~",
        "mount -t tmpfs -o ro none ~; export TMPDIR=~",
        "echo 2 >/proc/sys/user/max_inotify_watches",
        "echo 0 >/proc/sys/user/max_inotify_instances",
    ];
    for fault in faults {
        let world = World::new(PROJECT);
        let mut server = serve_after(&world, fault);
        for step in 0..12 {
            world.write(format!("p{}/m.py", step % 4), format!("def step{step:02}(): ...\n"));
            let expected: Vec<_> = (0..=step).rev().take(4).map(|step| format!("step{step:02}")).collect();
            let mut names = found(&mut server, "step");
            names.sort_by(|left, right| right.cmp(left));
            assert_eq!(names, expected, "{fault}");
        }
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn an_edit_on_a_full_disk_changes_nothing_and_works_once_there_is_room() {
    let world = World::new("");
    let script = r#"set -e; mount -t tmpfs -o size=64k none .; cd "$PWD"
        echo 'def one(): ...' >a.py; echo 'from a import one' >b.py
        cat /dev/zero >filler || truncate -s -4096 filler
        "$0" rename symbol one uno 2>&1 || true; ls -A; cat ?.py
        rm filler; "$0" rename symbol one uno >/dev/null; cat ?.py"#;
    let printed = Run::of(world.program("unshare").args(["-Urm", "sh", "-c", script, LATHE])).succeeded();
    let states = "a.py\nb.py\nfiller\ndef one(): ...\nfrom a import one\ndef uno(): ...\nfrom a import uno\n";
    assert!(printed.ends_with(&format!("hint: free some disk space\n{states}")), "{printed}");
}

/// Like a network's, a ramfs is not among the file systems that lathe knows to be local.
#[test]
#[ignore = "needs user namespaces"]
fn a_store_on_a_foreign_file_system_does_without_shared_memory() {
    let world = World::new("");
    world.text(&["memory", "record", "the first lesson"]);
    let script = r#"set -e; cp -r ~/.local .; mount -t ramfs none ~; cp -r .local ~
        for n in 1 2 3 4; do "$0" memory record "lesson $n" & done; wait; cp ~/.local/share/lathe/lessons.db .
        "$0" --json memory stats >stats"#;
    Run::of(world.program("unshare").args(["-Urm", "sh", "-c", script, LATHE])).succeeded();
    assert_eq!(world.read("stats").parse::<serde_json::Value>().unwrap()["lessons"], 5);
    let store = rusqlite::Connection::open(world.project.join("lessons.db")).unwrap();
    assert_eq!(store.pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0)).unwrap(), "delete");
}

#[test]
fn without_a_home_questions_are_answered_and_writes_say_what_they_lack() {
    let world = World::new(PROJECT);
    for home in ["relative", "/proc/absent", "/dev/null"] {
        let run = |arguments: &[&str]| Run::of(world.command(arguments).env("HOME", home));
        assert!(run(&["refs", "one"]).succeeded().contains("1 reference"));
        for write in [&["rename", "symbol", "one", "uno"][..], &["memory", "record", "a lesson"]] {
            let refusal = run(write);
            assert!(refusal.code == 1 && refusal.stderr.contains("set HOME"), "{refusal:?}");
        }
    }
    assert!(world.read("m.py").contains("def one"));
}

#[test]
fn a_full_stderr_fails_no_call() {
    let world = World::new(&format!("{PROJECT}//- .lathe.toml\nforbidden = 1\n"));
    let mut command = world.command(&["search", "one"]);
    command.env("LATHE_MCP_LEDGER", "/dev/full").stderr(fs::File::create("/dev/full").unwrap());
    assert!(Run::of(&mut command).succeeded().contains("m.py:1"));
}

#[test]
fn a_server_outlives_its_project_and_its_cache() {
    let world = World::new(PROJECT);
    let mut server = world.serve(&["--json"]);
    assert_eq!(found(&mut server, "one"), ["one"]);
    fs::remove_dir_all(&world.project).unwrap();
    assert!(server.try_call("search_symbol", json!({"query": "one"})).unwrap_err().contains("was deleted or moved"));
    world.write("m.py", "def one_anew(): ...\n");
    assert_eq!(found(&mut server, "one"), ["one_anew"]);

    fs::rename(&world.project, world.root.join("put aside")).unwrap();
    world.write("m.py", "def one_more(): ...\n");
    assert_eq!(found(&mut server, "one"), ["one_more"]);
    fs::remove_dir_all(world.home.join(".cache")).unwrap();
    world.write("n.py", "def one_last(): ...\n");
    assert_eq!(found(&mut server, "one"), ["one_more", "one_last"]);
}

#[test]
fn worktrees_that_come_and_go_leave_no_watchers() {
    let world = World::new(PROJECT);
    world.commit();
    let mut server = world.serve(&["--json"]);
    let watchers = |server: &Client| {
        let open = fs::read_dir(format!("/proc/{}/fd", server.server.id())).unwrap().flatten();
        open.filter(|file| fs::read_link(file.path()).is_ok_and(|to| to.ends_with("anon_inode:inotify"))).count()
    };
    let trees: Vec<_> = (0..12).map(|number| format!("../tree{number}")).collect();
    for tree in &trees {
        world.git(&["worktree", "add", "-q", tree]);
        assert_eq!(server.json("search_symbol", json!({"query": "one", "project": tree}))["total"], 1);
    }
    assert!(watchers(&server) <= 9);
    trees.iter().for_each(|tree| fs::remove_dir_all(world.project.join(tree)).unwrap());
    assert_eq!(found(&mut server, "one"), ["one"]);
    assert!(watchers(&server) <= 1);
}

#[test]
fn the_undo_history_of_a_tree_that_is_long_gone_is_cleared() {
    let world = World::new("");
    let edit = |tree: &str| {
        world.write(format!("{tree}/m.py"), "def one(): ...\n");
        world.text(&["-C", tree, "rename", "symbol", "one", "uno"]);
    };
    let journals = || fs::read_dir(world.home.join(".local/state/lathe/edits")).unwrap().flatten();
    ["old_and_gone", "old"].into_iter().for_each(edit);
    journals().for_each(|journal| fs::File::open(journal.path()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap());
    edit("gone");
    ["old_and_gone", "gone"].iter().for_each(|tree| fs::remove_dir_all(world.project.join(tree)).unwrap());
    edit("new");
    assert_eq!(journals().count(), 3);
    world.text(&["-C", "old", "edit", "undo"]);
}

#[test]
fn a_promote_reaches_a_session_whose_project_was_made_anew() {
    let (world, prefix) = (World::new(PROJECT), Prefix::new());
    let mut server = Client::start(&mut prefix.serve(&world), Era::Handshake);
    fs::remove_dir_all(&world.project).unwrap();
    world.write("m.py", "def anew(): ...\n");
    prefix.promote("b");
    eventually("the new release answers", || server.json("health_check", json!({}))["release"] == "b");
    assert_eq!(found(&mut server, "anew"), ["anew"]);
}

#[test]
fn a_store_is_private_even_in_a_folder_that_is_not() {
    let world = World::new("//- ../home/.local/share/lathe/prefix/audit.log\n");
    world.text(&["memory", "record", "a lesson"]);
    let store = fs::metadata(world.home.join(".local/share/lathe/lessons.db")).unwrap();
    assert_eq!(store.permissions().mode() & 0o777, 0o600);
}
