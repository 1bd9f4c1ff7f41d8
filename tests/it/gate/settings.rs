//! What the gate does before it needs an engine.

use serde_json::json;

use crate::support::{LATHE, Run, World, column};

/// A repository, and a socket at which nothing listens.
fn configured(settings: &str) -> World {
    let world = World::new("");
    world.commit();
    world.configure(&format!("[gate]\nsocket = {:?}\n{settings}", world.root.join("absent.sock")));
    world
}

#[test]
fn cpuset_keeps_a_reserve_and_at_least_one_cpu() {
    let capacity = std::thread::available_parallelism().unwrap().get();
    assert_eq!(configured("reserve_cpus = 0").json(&["gate", "cpuset"])["count"], capacity);
    assert_eq!(configured("").json(&["gate", "cpuset"])["count"], (capacity - 1).max(1));
    assert_eq!(configured("reserve_cpus = 9999").json(&["gate", "cpuset"])["count"], 1);
}

#[test]
#[ignore = "needs taskset"]
fn cpuset_stays_within_the_affinity() {
    let world = configured("reserve_cpus = 0");
    let affinity = world.json(&["gate", "cpuset"])["affinity"].take();
    let cpu = affinity.as_str().unwrap().split([',', '-']).next().unwrap();
    let pinned = Run::of(world.program("taskset").args(["-c", cpu, LATHE, "--json", "gate", "cpuset"])).json();
    assert_eq!([&pinned["cpuset"], &pinned["capacity"]], [&json!(cpu), &json!(1)]);
}

#[test]
fn bad_settings_are_named() {
    let complete = "repository = '/absent'\nimage = 'i'\ncommand = 'c'\n";
    for (settings, cause) in [
        (String::new(), "no repository"),
        ("repository = 'relative'".into(), "relative path"),
        ("repository = 'https://me:hunter2@example.invalid/r'".into(), "holds a credential"),
        ("repository = '/absent'\nimage = 'i'".into(), "no command"),
        ("repository = '/absent'\ncommand = 'c'".into(), "no image"),
        (format!("{complete}build = 'b'"), "no artifact"),
        (format!("{complete}artifact = 'a'"), "no build"),
        (format!("{complete}build = 'b'\nartifact = '../a'"), "not a path inside"),
        (format!("{complete}timeout = 0"), "gate.timeout"),
        (format!("{complete}comand = 'c'"), "comand"),
    ] {
        let error = configured(&settings).error("INVALID_ARGUMENT", &["gate", "run"]).to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn readiness_runs_every_probe_even_with_no_engine() {
    let world = configured("image = 'i'\ncommand = 'c'\nmin_free_mb = 999999999999");
    let run = world.run(&["--json", "gate", "readiness", "--repo", "."]);
    let checks = &run.json()["checks"];
    assert_eq!(column(checks, "name"), ["engine", "image", "disk", "repository", "command", "prefix"]);
    assert_eq!((column(checks, "status").join(" ").as_str(), run.code), ("err err err ok ok ok", 1));
    world.error("UNAVAILABLE", &["gate", "run", "--repo", "."]);
    assert!(world.text(&["gate", "status", "--repo", "."]).contains("no batch yet"));
}

#[test]
fn neither_a_project_nor_a_client_can_aim_the_gate() {
    let world = configured("");
    world.write(".lathe.toml", format!("[gate]\nrepository = {:?}", world.project));
    world.error("INVALID_ARGUMENT", &["gate", "status"]);
    let mut client = world.serve(&["--toolsets", "gate"]);
    assert!(
        client.try_call("gate_status", json!({"repository": world.project})).unwrap_err().contains("INVALID_ARGUMENT")
    );
    assert!(client.try_call("gate_run", json!({})).unwrap_err().contains("PERMISSION_DENIED"));
}
