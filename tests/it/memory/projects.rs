use std::fs;

use super::{record, seen_in};
use crate::support::World;

const OURS: [&str; 1] = ["private rule"];
const NONE: [&str; 0] = [];

fn repository() -> World {
    let world = World::new("//- a.txt\none\n");
    world.commit();
    world.write("a.txt", "two");
    world.commit();
    world
}

#[test]
fn worktrees_clones_and_copies_share_lessons() {
    let world = repository();
    record(&world, &OURS);
    world.git(&["worktree", "add", "-q", "../tree"]);
    world.git(&["clone", "-q", ".", "../clone"]);
    world.git(&["clone", "-q", "--depth=1", &format!("file://{}", world.project.display()), "../shallow"]);
    world.git(&["clone", "-q", ".", "../copy"]);
    world.git(&["-C", "../copy", "remote", "remove", "origin"]);
    for folder in ["tree", "clone", "shallow", "copy"] {
        assert_eq!(seen_in(&world, folder), OURS, "{folder}");
    }
    world.text(&["-C", "../clone", "memory", "record", "from the clone"]);
    assert_eq!(seen_in(&world, "project"), ["from the clone", OURS[0]]);
    assert_eq!(world.json(&["-C", "../clone", "memory", "record", OURS[0]])["merged"], true);
}

#[test]
fn remotes_tell_a_fork_from_a_project_of_the_same_template() {
    let world = repository();
    world.git(&["remote", "add", "origin", "https://user:s3cret@git.example.invalid/Team/shop.git"]);
    record(&world, &OURS);
    world.git(&["clone", "-q", ".", "../other"]);
    for (url, is_same) in [
        ("git@git.example.invalid:team/shop", true),
        ("ssh://git@git.example.invalid:22/team/blog.git", false),
        ("https://mirror.example.invalid/someone/shop/", true),
    ] {
        world.git(&["-C", "../other", "remote", "set-url", "origin", url]);
        assert_eq!(seen_in(&world, "other") == OURS, is_same, "{url}");
    }
    assert!(!String::from_utf8_lossy(&fs::read(super::store_file(&world)).unwrap()).contains("s3cret"));
}

#[test]
fn lessons_survive_a_move_and_git_init_and_stay_out_of_the_old_place() {
    let world = World::new("//- a.txt\none\n");
    record(&world, &OURS);
    fs::rename(&world.project, world.root.join("moved")).unwrap();
    fs::create_dir(&world.project).unwrap();
    assert_eq!(seen_in(&world, "project"), NONE);
    assert_eq!(seen_in(&world, "moved"), OURS);
    world.git(&["-C", "../moved", "init", "-q"]);
    assert_eq!(seen_in(&world, "moved"), OURS);
    world.git(&["-C", "../moved", "commit", "-q", "--allow-empty", "-m", "first"]);
    world.git(&["clone", "-q", "../moved", "../clone"]);
    assert_eq!(seen_in(&world, "clone"), OURS);
}

#[test]
fn a_lost_folder_s_lessons_can_be_exported() {
    let world = World::new("//- ../lost/a.txt\n");
    world.text(&["-C", "../lost", "memory", "record", OURS[0]]);
    fs::remove_dir_all(world.root.join("lost")).unwrap();
    let export = world.text(&["memory", "export", "--recorded-in", world.root.join("lost/").to_str().unwrap()]);
    assert!(export.contains(OURS[0]));
}

#[test]
fn another_project_sees_and_changes_only_global_lessons() {
    let world = repository();
    let id = record(&world, &OURS);
    record(&world, &["a rule for everybody", "--global"]);
    world.git(&["init", "-q", "../other"]);
    world.git(&["-C", "../other", "commit", "-q", "--allow-empty", "-m", "another history"]);
    for verb in [&["recall", "private rule"][..], &["fix", "private rule"], &["recent"], &["reflect"], &["export"]] {
        let text = world.text(&[&["-C", "../other", "memory"], verb].concat());
        assert!(text.contains("everybody") && !text.contains(OURS[0]), "{text}");
    }
    for verb in [&["used", &id][..], &["forget", &id], &["update", &id, "--summary", "theirs"]] {
        world.error("NOT_FOUND", &[&["-C", "../other", "memory"], verb].concat());
    }
    assert_eq!(world.json(&["-C", "../other", "memory", "stats"])["lessons"], 1);
    assert_eq!(world.json(&["-C", "../other", "memory", "record", OURS[0]])["merged"], false);
}
