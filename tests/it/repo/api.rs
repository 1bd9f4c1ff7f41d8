use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Client, Era, HttpReply, HttpServer, Run, World};

const TOKEN: &str = "s3cret-token";

fn serve(world: &World, url: &str, timeout: &str) -> Client {
    let mut command = world.command(&["mcp", "serve", "--toolsets", "repo"]);
    command.envs([("CODEROOT_API_URL", url), ("coderoot_api_token", TOKEN), ("REQUEST_TIMEOUT_S", timeout)]);
    Client::start(&mut command, Era::Handshake)
}

fn six_calls() -> [(&'static str, Value); 6] {
    [
        ("get_subject", json!({"repo_id": "a/../b?c#d", "subdir": "x y&z"})),
        ("get_metrics", json!({"repo_id": "r"})),
        ("read_files", json!({"repo_id": "r", "commit_sha": "abc", "paths": ["a"]})),
        ("get_prior_assessment", json!({"repo_id": "r"})),
        ("llm_cache_get", json!({"model": "org/m", "prompt_sha256": "h"})),
        ("llm_cache_put", json!({"model": "m", "prompt_sha256": "h", "response": {"a": 1}})),
    ]
}

/// What each of the six tools replies when the API always answers with `reply`.
fn replies_to(reply: HttpReply) -> ([Value; 6], HttpServer) {
    let (world, server) = (World::new(""), HttpServer::scripted(vec![reply]));
    let mut client = serve(&world, &format!("{}/", server.url), "");
    (six_calls().map(|(tool, arguments)| client.json(tool, arguments)), server)
}

#[test]
fn each_tool_is_one_request_and_passes_its_reply_on_whole() {
    let paths = vec!["a/long/path.py"; 3000];
    let body = json!({"license": "MIT", "tree_paths": paths, "hit": true, "response": {"a": 1}});
    let (replies, server) = replies_to(HttpReply::json(200, body.clone()));
    let expected = [
        json!({"tree_paths": paths, "hit": true, "response": {"a": 1}}),
        json!({"license": "MIT", "releases": null}),
        body.clone(),
        json!({"found": true, "assessment": body}),
        json!({"hit": true, "response": {"a": 1}}),
        json!({"stored": true}),
    ];
    assert!(replies == expected);
    let requests = server.requests();
    let lines: Vec<_> =
        requests.iter().map(|request| format!("{} {} {}", request.method, request.target, request.json)).collect();
    let expected = [
        "GET /repos/a%2F..%2Fb%3Fc%23d/subject?subdir=x%20y%26z null",
        "GET /repos/r/subject?subdir= null",
        r#"POST /repos/r/files {"commit_sha":"abc","paths":["a"]}"#,
        "GET /repos/r/assessment?subdir= null",
        "GET /llm-cache?model=org%2Fm&prompt_sha256=h null",
        r#"POST /llm-cache {"model":"m","prompt_sha256":"h","response":{"a":1}}"#,
    ];
    assert_eq!(lines, expected);
    assert!(requests.iter().all(|request| request.headers["authorization"] == format!("Bearer {TOKEN}")));
}

#[test]
fn not_found_means_something_different_on_each_route() {
    let (replies, _) = replies_to(HttpReply::new(404, ""));
    assert!(replies[..3].iter().all(|reply| *reply == json!({"error": "not_acquired"})));
    assert_eq!(replies[3], json!({"found": false, "assessment": null}));
    let failure = json!({"error": "upstream_error", "status_code": 404, "detail": "the API answered 404 Not Found"});
    assert!(replies[4..].iter().all(|reply| *reply == failure));
    let (replies, _) = replies_to(HttpReply::json(200, json!({"hit": true, "response": null})));
    assert_eq!(replies[4], json!({"hit": false, "response": null}));
}

#[test]
fn every_failure_is_an_upstream_error() {
    for status in [302, 401, 500] {
        let (replies, server) = replies_to(HttpReply::new(status, TOKEN).header("Location", "/elsewhere"));
        assert!(replies.iter().all(|reply| reply["error"] == "upstream_error" && reply["status_code"] == status));
        assert!(!json!(replies).to_string().contains(TOKEN) && server.requests().len() == 6);
    }
    for body in ["<html>", "[]"] {
        let (replies, _) = replies_to(HttpReply::new(200, body));
        assert!(replies[..5].iter().all(|reply| reply["status_code"] == 502) && replies[5] == json!({"stored": true}));
    }
    let slow = HttpServer::start(|_| {
        std::thread::sleep(Duration::from_secs(60));
        HttpReply::new(200, "{}")
    });
    let huge = HttpServer::scripted(vec![HttpReply::new(200, vec![b' '; 17 << 20])]);
    let hanging_up = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let unreachable = format!("http://{}", hanging_up.local_addr().unwrap());
    std::thread::spawn(move || hanging_up.incoming().for_each(drop));
    for (url, timeout, status, cause) in
        [(&slow.url, "1", 504, "within 1 s"), (&huge.url, "", 502, "larger"), (&unreachable, "", 502, "cannot reach")]
    {
        let reply = serve(&World::new(""), url, timeout).json("get_metrics", json!({"repo_id": "r"}));
        assert!(reply["status_code"] == status && reply["detail"].as_str().unwrap().contains(cause), "{reply}");
    }
}

#[test]
fn a_bad_call_is_an_error_in_json_and_sends_nothing() {
    let (world, server) = (World::new(""), HttpServer::scripted(vec![HttpReply::new(200, "{}")]));
    let mut client = serve(&world, &server.url, "");
    for arguments in [json!({"repo_id": ".."}), json!({})] {
        let error: Value = serde_json::from_str(&client.try_call("get_subject", arguments).unwrap_err()).unwrap();
        assert_eq!(error["error"]["code"], "INVALID_ARGUMENT");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn one_variable_without_the_other_fails_at_start() {
    let (world, server) = (World::new(""), HttpServer::scripted(vec![HttpReply::new(200, "{}")]));
    for (url, token, missing) in [(&*server.url, "", "CODEROOT_API_TOKEN"), ("", TOKEN, "CODEROOT_API_URL")] {
        for arguments in [&["mcp", "serve", "--toolsets", "repo"][..], &["repo", "metrics", "r"]] {
            let run =
                Run::of(world.command(arguments).envs([("CODEROOT_API_URL", url), ("CODEROOT_API_TOKEN", token)]));
            assert!(run.code == 1 && run.stderr.contains(&format!("{missing} is missing")), "{run:?}");
            assert!(!run.stderr.contains(TOKEN));
        }
    }
}
