use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{HttpReply, HttpServer, World, column, installed};

const FIXTURE: &str = r#"
//- Cargo.toml
[package]
description = "A tool"
homepage = "https://tool.example.invalid"
keywords = ["cli", "mcp"]
license = "Apache-2.0"
//- Dockerfile
FROM scratch
//- .github/workflows/ci.yml
//- AGENTS.md
//- .mcp.json
{}
//- docs/not-a-Dockerfile
//- server/pyproject.toml
[project]
description = "Its server"
license = {text = "BSD-3-Clause"}
urls = {Homepage = "https://server.example.invalid"}
//- server/main.py
from mcp.server.fastmcp import FastMCP
//- server-two/package.json
{ broken
"#;

fn acquire(world: &World, arguments: &[&str]) -> String {
    world.json(&[&["repo", "acquire"], arguments].concat())["commit_sha"].as_str().unwrap().to_owned()
}

#[test]
fn a_snapshot_describes_the_repository_or_a_folder_of_it() {
    let world = World::new(FIXTURE);
    world.write("LICENSE", include_str!("../../../LICENSE").replace('\n', "\r\n"));
    let commit = world.commit();
    for tag in ["v1.9.0", "v1.10.0", "v1.10.0-rc1"] {
        world.git(&["tag", "-a", "-m", tag, tag]);
    }
    world.write("uncommitted.txt", "");
    assert_eq!(acquire(&world, &["."]), commit);
    let mut client = world.serve(&["--toolsets", "repo"]);
    let subject = client.json("get_subject", json!({"repo_id": "project"}));
    let about = |subject: &Value| json!(["description", "homepage", "topics", "license_spdx"].map(|key| &subject[key]));
    assert_eq!(about(&subject), json!(["A tool", "https://tool.example.invalid", ["cli", "mcp"], "Apache-2.0"]));
    assert_eq!(subject["tree_paths"], json!(world.git(&["ls-files"]).lines().collect::<Vec<_>>()));
    assert!(subject.get("license").is_none() && subject.get("releases").is_none());
    let markers = ["ci", "mcp_config", "agent_config", "manifest", "dockerfile", "manifest", "mcp_server", "manifest"];
    assert_eq!(column(&subject["marker_hits"], "marker"), markers);
    let releases = json!([{"tag": "v1.10.0"}, {"tag": "v1.10.0-rc1"}, {"tag": "v1.9.0"}]);
    assert_eq!(
        client.json("get_metrics", json!({"repo_id": "project"})),
        json!({"license": "MIT", "releases": releases})
    );

    let part = client.json("get_subject", json!({"repo_id": "project", "subdir": "./server/"}));
    assert_eq!(about(&part), json!(["Its server", "https://server.example.invalid", ["cli", "mcp"], "BSD-3-Clause"]));
    assert_eq!(part["tree_paths"], json!(["server/main.py", "server/pyproject.toml"]));
    for (tool, arguments) in [
        ("get_subject", json!({"repo_id": "project", "subdir": "serv"})),
        ("get_metrics", json!({"repo_id": "../other"})),
        ("read_files", json!({"repo_id": "project", "commit_sha": "../pin", "paths": []})),
    ] {
        assert_eq!(client.json(tool, arguments), json!({"error": "not_acquired"}));
    }
    assert_eq!(world.run(&["repo", "subject", "other"]).code, 1);
}

#[test]
fn files_are_read_at_their_commit_and_unreadable_ones_are_missing() {
    let world = World::new(
        "//- ../source/a b.txt\nold\r\n//- ../source/empty\n//- ../source/lfs\nversion https://git-lfs.github.com/spec/v1\n",
    );
    world.write("../source/binary", b"a\0b");
    world.write("../source/latin", b"caf\xe9");
    world.write("../source/large", vec![b'x'; (1 << 20) + 1]);
    symlink("a b.txt", world.root.join("source/link")).unwrap();
    let old = acquire(&world, &["../source"]);
    assert_eq!(acquire(&world, &["../source"]), old);
    world.write("../source/a b.txt", "new");
    let new = acquire(&world, &["../source"]);
    fs::remove_dir_all(world.root.join("source")).unwrap();
    let missing = ["binary", "latin", "large", "link", "lfs", "absent", "../pin.json", "", "a\nb"];
    let reply = world.json(&[&["repo", "read", "source", &old, "a b.txt", "empty", "empty"][..], &missing].concat());
    assert_eq!(reply, json!({"files": {"a b.txt": "old\r\n", "empty": ""}, "missing": missing}));
    assert_eq!(world.json(&["repo", "read", "source", &new, "a b.txt"])["files"]["a b.txt"], "new");
    let subject = world.json(&["repo", "subject", "source"]);
    assert_eq!(
        json!([subject["content_paths"], subject["source_coverage_capped"]]),
        json!([["a b.txt", "empty"], true])
    );
}

#[test]
fn a_url_is_acquired_at_a_revision_and_an_id_is_not_taken_over() {
    let world = World::new("//- a.txt\none\n");
    let first = world.commit();
    world.git(&["tag", "v1"]);
    let second = world.commit();
    world.git(&["clone", "-q", "--bare", ".", "../served/team/tool.git"]);
    world.git(&["-C", "../served/team/tool.git", "update-server-info"]);
    let served = world.root.join("served");
    let server = HttpServer::start(move |request| {
        let file = served.join(&request.target.split('?').next().unwrap()[1..]);
        fs::read(file).map_or(HttpReply::new(404, ""), |bytes| HttpReply::new(200, bytes))
    });
    let url = format!("{}/team/tool.git", server.url);
    assert_eq!(acquire(&world, &[&url]), second);
    assert_eq!(acquire(&world, &[&url, "--ref", "v1"]), first);
    world.error("UNAVAILABLE", &["repo", "acquire", &url, "--ref", "absent"]);
    assert_eq!(world.json(&["repo", "subject", "team/tool"])["commit_sha"], first);
    let error = world.error("INVALID_ARGUMENT", &["repo", "acquire", &url.replace("//", "//me:s3cret@")]);
    assert!(!error.to_string().contains("s3cret"));

    assert_eq!(acquire(&world, &["../served/team/tool.git", "--ref", &first[..8]]), first);
    world.write("../tool/a.txt", "");
    world.error("CONFLICT", &["repo", "acquire", "../tool"]);
    acquire(&world, &["../tool", "--id", "tool"]);
    world.error("NOT_FOUND", &["repo", "acquire", "../absent"]);
}

#[test]
fn acquiring_runs_no_hook_or_filter_of_the_repository() {
    let world = World::new("//- .gitattributes\n* filter=note\n");
    world.commit();
    let (script, trace) = (world.root.join("hooks/note"), world.root.join("ran"));
    for name in ["note", "post-checkout", "reference-transaction"] {
        world.write(script.with_file_name(name), format!("#!/bin/sh\ntouch {}\n", trace.display()));
        fs::set_permissions(script.with_file_name(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    for key in ["core.fsmonitor", "filter.note.smudge", "filter.note.clean", "uploadpack.packObjectsHook"] {
        world.git(&["config", key, script.to_str().unwrap()]);
    }
    world.git(&["config", "core.hooksPath", "../hooks"]);
    acquire(&world, &["."]);
    assert!(!trace.exists());
    world.git(&["status"]);
    assert!(trace.exists(), "plain git would have run one");
}

#[test]
fn over_mcp_only_served_projects_and_configured_sources_are_acquired() {
    let world = World::new("//- a.txt\n//- ../listed/a.txt\n//- ../private/a.txt\n");
    let server = HttpServer::scripted(vec![HttpReply::new(404, "")]);
    symlink("../private", world.project.join("link")).unwrap();
    world.write("https:/localhost/a.txt", "");
    symlink(world.root.join("private"), world.project.join("https:/localhost/tool")).unwrap();
    world.configure(&format!("[repo]\nsources = [{:?}, 'https://localhost/tool']", world.root.join("listed")));
    let mut client = world.serve(&["--toolsets", "repo"]);
    assert!(client.try_call("repo_acquire", json!({"source": "."})).unwrap_err().contains("PERMISSION_DENIED"));
    for (source, is_allowed) in [
        (".", true),
        ("../listed", true),
        ("../private", false),
        ("link", false),
        ("https:/localhost/tool", false),
        ("../absent", false),
        (&server.url, false),
    ] {
        let token = client.approve("repo_acquire");
        match client.try_call("repo_acquire", json!({"source": source, "approval_token": token})) {
            Ok(_) => assert!(is_allowed, "{source}"),
            Err(error) => assert!(!is_allowed && error.contains("PERMISSION_DENIED"), "{source}: {error}"),
        }
    }
    assert!(server.requests().is_empty());
}

#[test]
fn an_assessment_is_stored_and_its_fingerprint_follows_content_alone() {
    let world = World::new(FIXTURE);
    let assess = |subdir| {
        world.commit();
        acquire(&world, &["."]);
        world.json(&["repo", "assess", "project", "--subdir", subdir])
    };
    world.error("NOT_FOUND", &["repo", "assess", "project"]);
    let part = assess("server");
    assert_eq!(json!([part["asset_types"], part["size"]["files"]]), json!([["mcp_server", "package"], 2]));
    assert_eq!(
        world.json(&["repo", "assessment", "project", "--subdir", "server/"]),
        json!({"found": true, "assessment": part})
    );
    assert_eq!(world.json(&["repo", "assessment", "project"]), json!({"found": false, "assessment": null}));
    assert_eq!(part["languages"], json!({"python": {"files": 1, "bytes": 39}}));
    world.write("elsewhere.txt", "");
    assert_eq!(assess("server")["content_fingerprint"], part["content_fingerprint"]);
    world.write("server/main.py", "changed");
    assert_ne!(assess("server")["content_fingerprint"], part["content_fingerprint"]);
}

#[test]
fn replies_are_cached_by_model_and_hash() {
    let world = World::new("");
    let mut client = world.serve(&["--toolsets", "repo"]);
    let put = json!({"model": "m", "prompt_sha256": "h", "response": {"text": "é"}});
    assert_eq!(client.json("llm_cache_put", put), json!({"stored": true}));
    assert_eq!(world.json(&["repo", "cache", "get", "m", "h"]), json!({"hit": true, "response": {"text": "é"}}));
    assert_eq!(world.json(&["repo", "cache", "get", "n", "h"]), json!({"hit": false, "response": null}));
    world.text(&["repo", "cache", "put", "m", "h", "{}"]);
    assert_eq!(
        client.json("llm_cache_get", json!({"model": "m", "prompt_sha256": "h"})),
        json!({"hit": true, "response": {}})
    );
}

#[test]
#[ignore = "needs the Django corpus"]
fn django_is_acquired_with_its_own_licence() {
    let (world, django) = (World::new(""), installed("corpora/django"));
    let commit = acquire(&world, &[django.to_str().unwrap()]);
    assert_eq!(world.json(&["repo", "metrics", "django"])["license"], "BSD-3-Clause");
    let subject = world.json(&["repo", "subject", "django"]);
    assert_eq!(
        json!([subject["homepage"], subject["licenses_detected"]]),
        json!(["https://www.djangoproject.com/", ["BSD-3-Clause"]])
    );
    let paths: Vec<_> =
        subject["content_paths"].as_array().unwrap().iter().step_by(40).flat_map(Value::as_str).collect();
    let reply = world.json(&[&["repo", "read", "django", &commit], &paths[..]].concat());
    assert!(paths.len() > 100 && paths.iter().all(|path| reply["files"][path] == world.read(django.join(path))));
}

#[test]
fn a_url_that_may_hold_a_credential_is_refused_before_it_is_used() {
    let (world, server) = (World::new(""), HttpServer::scripted(vec![HttpReply::json(404, json!({}))]));
    let host = server.url.trim_start_matches("http://");
    for url in
        [format!("http://me:hunter2@{host}/r"), format!("HTTP://hunter2@{host}/r"), format!("http://{host}/r?hunter2")]
    {
        let error = world.error("INVALID_ARGUMENT", &["repo", "acquire", &url]).to_string();
        assert!(error.contains("a credential") && !error.contains("hunter2"), "{error}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_folder_of_a_repository_is_acquired_without_what_that_ignores() {
    let world = World::new("//- .gitignore\n.env\n//- app/.env\nKEY=1\n//- app/main.py\n//- app/vendor/lib.py\n");
    world.commit();
    world.git(&["init", "-q", "app/vendor"]);
    acquire(&world, &["app"]);
    assert_eq!(world.json(&["repo", "subject", "app"])["tree_paths"], json!(["main.py", "vendor/lib.py"]));

    world.write(".gitignore", "downloads/\n");
    world.write("downloads/plain/.gitignore", "*.key\n");
    world.write("downloads/plain/a.key", "");
    acquire(&world, &["downloads/plain"]);
    assert_eq!(world.json(&["repo", "subject", "plain"])["tree_paths"], json!([".gitignore"]));
}
