//! The protocol's own checkers: the Inspector and the conformance suite.

use std::process::Command;

use super::http::Service;
use super::prefix::Prefix;
use crate::support::{Run, World, column, installed};

fn checker(world: &World, program: &str) -> Command {
    let mut command = world.program(installed("conda/nodejs=26/bin/node"));
    command.arg(installed("npm/@modelcontextprotocol-conformance@0.2.0-alpha.12/node_modules/.bin").join(program));
    command
}

#[test]
#[ignore = "needs the MCP Inspector"]
fn the_inspector_finds_no_fault_in_any_tool_in_either_era() {
    let (world, prefix) = (World::new("//- a.py\ndef one(): pass\n"), Prefix::new());
    let all_tools = column(&world.json(&["mcp", "list", "--toolsets", "all"])["tools"], "name");
    for era in ["legacy", "modern"] {
        let inspect = |arguments: &[&str]| {
            let mut inspector = checker(&world, "mcp-inspector");
            inspector.arg("--cli").arg(prefix.root.join("bin/lathe")).args(["mcp", "serve", "--toolsets", "all", "--"]);
            Run::of(inspector.args(["--protocol-era", era]).args(arguments))
        };
        let list = inspect(&["--method", "tools/list", "--strict"]);
        assert_eq!((list.code, list.stderr.as_str()), (0, ""));
        assert_eq!(column(&list.json()["tools"], "name"), all_tools);
        let call = ["--method", "tools/call", "--tool-name", "get_node", "--tool-args-json", r#"{"symbol": "one"}"#];
        assert!(inspect(&call).succeeded().contains("def one(): pass"));
    }
}

/// The scenarios that need none of the suite's fixture tools, resources or prompts, and make a check without sessions.
const SCENARIOS: [(&str, &[&str]); 2] = [
    ("2025-11-25", &["server-initialize", "ping", "logging-set-level"]),
    (
        "2026-07-28",
        &[
            "server-stateless",
            "caching",
            "http-header-validation",
            "sep-2164-resource-not-found",
            "server-sse-multiple-streams",
        ],
    ),
];
const IN_BOTH_ERAS: &[&str] = &["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"];
/// The checks of `server-stateless` that call fixture tools.
const BASELINE: &str = "server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription
  - server-stateless:sep-2575-server-sends-prompts-list-changed-on-subscription
";

#[test]
#[ignore = "needs the MCP conformance suite"]
fn the_conformance_suite_passes_in_both_eras() {
    let world = World::new(&format!("//- baseline.yml\n{BASELINE}"));
    // The suite has no way to send a token.
    let service = Service::start(&mut world.command(&["mcp", "serve", "--allow-anonymous", "--toolsets", "all"]));
    let url = format!("http://{}/mcp", service.address);
    for (version, scenarios) in SCENARIOS {
        for scenario in scenarios.iter().chain(IN_BOTH_ERAS) {
            let mut suite = checker(&world, "conformance");
            suite.args(["server", "--url", &url, "--spec-version", version, "--scenario", scenario]);
            let report =
                Run::of(suite.args(["--expected-failures", "baseline.yml", "--timeout", "120000"])).succeeded();
            assert!(report.contains("SUCCESS"), "{report}");
        }
    }
}
