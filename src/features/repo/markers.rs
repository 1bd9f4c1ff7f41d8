//! The files that say what kind of thing a repository is.

use std::sync::LazyLock;

use regex::{RegexSet, regex};
use serde::Serialize;

use super::store::File;

/// Goes up whenever the markers change.
pub const VERSION: u32 = 1;

/// A marker, the asset type that it shows, and how the paths of its files end.
const BY_PATH: &[(&str, &str, &str)] = &[
    (
        "manifest",
        "package",
        r"Cargo\.toml|package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|go\.mod|pom\.xml|build\.gradle(\.kts)?|Gemfile|[^/]+\.(gemspec|csproj)|composer\.json|Package\.swift|CMakeLists\.txt",
    ),
    ("dockerfile", "container", r"([^/]+\.)?(Docker|Container)file(\.[^/]+)?|(docker-)?compose(\.[^/]+)?\.ya?ml"),
    (
        "ci",
        "ci",
        r"\.(github|forgejo|gitea)/workflows/[^/]+\.ya?ml|\.(gitlab-ci|travis)\.yml|\.circleci/config\.yml|Jenkinsfile|(azure|bitbucket)-pipelines\.yml|\.buildkite/[^/]+\.ya?ml",
    ),
    (
        "agent_config",
        "agent_config",
        r"(AGENTS|CLAUDE|GEMINI)\.md|\.(cursor|windsurf)rules|\.cursor/rules/.+|\.github/copilot-instructions\.md|\.claude/(settings\.json|(agents|commands)/.+\.md)|\.codex/config\.toml|\.gemini/settings\.json|opencode\.jsonc?",
    ),
    ("skill", "skill", r"SKILL\.md"),
    ("mcp_config", "mcp_config", r"\.?mcp\.json|mcp[-_]config\.json|claude_desktop_config\.json|smithery\.yaml"),
];
const MCP_SERVER: &str = "mcp_server";

#[derive(Serialize)]
pub struct Hit<'s> {
    marker: &'static str,
    path: &'s str,
    #[serde(skip)]
    pub asset_type: &'static str,
}

pub fn scan<'s>(files: impl Iterator<Item = &'s File>) -> Vec<Hit<'s>> {
    static PATHS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(BY_PATH.iter().map(|(.., ending)| format!("(^|/)({ending})$"))).unwrap_or_default()
    });
    let hits_in = |file: &'s File| {
        let by_path = PATHS.matches(&file.path).into_iter().map(|index| (BY_PATH[index].0, BY_PATH[index].1));
        let all = by_path.chain(file.serves_mcp.then_some((MCP_SERVER, MCP_SERVER)));
        all.map(|(marker, asset_type)| Hit { marker, path: &file.path, asset_type })
    };
    files.filter(|file| !file.path.split('/').any(|step| step == "node_modules")).flat_map(hits_in).collect()
}

/// Whether a source file uses the server half of an MCP library.
pub fn serves_mcp(path: &str, text: &str) -> bool {
    let uses = regex!(
        r#"(?mx) ^(from|import)\ (mcp\.server|fastmcp\ import\ .*FastMCP)
            | ^(import|\}|const)\ .*["']@modelcontextprotocol/(sdk/)?server
            | ^impl\ (\w+::)*ServerHandler\ for
            | =\ (mcp\.NewServer|server\.NewMCPServer)\("#
    );
    let is_prose = [".md", ".mdx", ".rst", ".txt"].iter().any(|ending| path.ends_with(ending));
    !is_prose && uses.is_match(text)
}
