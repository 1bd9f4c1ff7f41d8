use std::fs;

use serde_json::json;

use crate::support::World;

#[test]
fn a_rule_is_appended_and_every_other_byte_stays() {
    let cases: &[(&[u8], &str, &[u8], u32)] = &[
        (b"# Our own title\n\ntext\n", "use tabs", b"- use tabs\n", 4),
        (b"no final line end", "* starred", b"\n* starred\n", 2),
        (b"\xef\xbb\xbfone\r\ntwo\r\n", "first\nsecond", b"- first\r\n  second\r\n", 3),
        (b"caf\xe9\n", "## Heading", b"## Heading\n", 2),
        (b"\xff\xfea\0\n\0", "- ab", b"-\0 \0a\0b\0\n\0", 2),
        (b"", "--force is banned", b"- --force is banned\n", 1),
        (b"top\r\n- use tabs\r\nend", "use tabs", b"", 2),
    ];
    let world = World::new("");
    for &(before, rule, added, line) in cases {
        world.write("AGENTS.md", before);
        let reply = world.json(&["conventions", "set", rule]);
        assert_eq!(fs::read(world.project.join("AGENTS.md")).unwrap(), [before, added].concat(), "{rule}");
        assert_eq!(json!([reply["appended_at_line"], reply["applied"]]), json!([line, !added.is_empty()]));
    }
    world.error("TOO_LARGE", &["conventions", "set", &"x".repeat(1001)]);
}

#[test]
fn over_mcp_a_rule_needs_approval_and_creates_the_file() {
    let world = World::new("");
    let mut client = world.serve(&[]);
    assert!(client.call("get_conventions", json!({})).contains("no AGENTS.md"));
    assert!(client.try_call("set_convention", json!({"text": "use tabs"})).unwrap_err().contains("PERMISSION_DENIED"));
    let token = client.approve("set_convention");
    assert!(
        client.call("set_convention", json!({"text": "use tabs", "approval_token": token})).starts_with("AGENTS.md:3:")
    );
    assert_eq!(client.call("get_conventions", json!({})), "# AGENTS.md\n\n- use tabs");
}

#[test]
fn rules_set_at_once_all_arrive() {
    let world = &World::new("");
    std::thread::scope(|scope| {
        for writer in 0..8 {
            scope.spawn(move || world.text(&["conventions", "set", &format!("rule {writer}")]));
        }
    });
    assert_eq!(world.read("AGENTS.md").matches("- rule").count(), 8);
}

#[test]
fn a_link_is_followed_only_inside_the_project() {
    let world = World::new("//- CLAUDE.md\nshared\n//- ../outside.md\nprivate\n");
    let link = world.project.join("AGENTS.md");
    std::os::unix::fs::symlink("CLAUDE.md", &link).unwrap();
    world.text(&["conventions", "set", "use tabs"]);
    assert!(link.is_symlink() && world.read("CLAUDE.md") == "shared\n- use tabs\n");
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("../outside.md", &link).unwrap();
    world.error("PERMISSION_DENIED", &["conventions", "get"]);
    world.error("PERMISSION_DENIED", &["conventions", "set", "use tabs"]);
}
