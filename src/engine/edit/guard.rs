//! The paths that no edit may touch.

use std::path::{Component, Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use crate::base::error::{Code, Error, Result};
use crate::engine::git;
use crate::engine::project::Project;

/// Files from which an editor takes programs to start.
const EDITOR_CONFIGS: &[&str] = &[
    ".mcp.json",
    ".claude.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    "opencode.json",
    "opencode.jsonc",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".zed/settings.json",
    ".devin/mcp_config.json",
    "windsurf/mcp_config.json",
    "devin/mcp_config.json",
    "Code/User/mcp.json",
    "zed/settings.json",
    ".copilot/mcp-config.json",
    "claude_desktop_config.json",
];

pub struct Guard<'p> {
    project: &'p Project,
    ignore: Vec<IncrementalIgnore>,
    /// Where the project's own editor configs really are, since each may be a link.
    editor_configs: Vec<PathBuf>,
}

impl<'p> Guard<'p> {
    pub fn new(project: &'p Project) -> Guard<'p> {
        let walk = walk(project, "");
        let present = EDITOR_CONFIGS.iter().filter_map(|config| project.confine(config).ok());
        Guard { project, ignore: walk.build_matchers(), editor_configs: present.map(|path| path.absolute).collect() }
    }

    /// Refuses a protected path. Its folders' links must have been resolved.
    pub fn check(&mut self, path: &str) -> Result<()> {
        let folded = PathBuf::from(path.to_lowercase());
        let absolute = self.project.root.join(path);
        let mut folders = absolute.ancestors().take_while(|folder| *folder != self.project.root);
        let reason = if folded.iter().any(|part| part == ".git") {
            "belongs to git"
        } else if editor_configs().any(|config| folded.ends_with(config)) || self.editor_configs.contains(&absolute) {
            "is an editor's MCP config"
        } else if folded.is_relative() && self.ignore.iter_mut().any(|rules| rules.matched(path, false).is_ignore()) {
            "is ignored"
        } else if folded.is_relative() && folders.any(git::is_linked_worktree) {
            "is in another git worktree"
        } else {
            return Ok(());
        };
        Err(refusal(path, reason))
    }

    /// Refuses a link that leaves the project, or that other links could make leave it.
    pub fn check_link(&self, path: &str, target: &Path) -> Result<()> {
        let folder = Path::new(path).parent().unwrap_or(Path::new(""));
        let parts: Vec<_> = target.components().filter(|part| *part != Component::CurDir).collect();
        let steps_up = parts.iter().take_while(|part| **part == Component::ParentDir).count();
        let stays_inside = !parts[steps_up..].contains(&Component::ParentDir)
            && steps_up <= folder.iter().count()
            && folder.ancestors().nth(steps_up).is_some_and(|base| {
                let rest: PathBuf = parts[steps_up..].iter().collect();
                self.project.confine(base.join(rest)).is_ok_and(|to| to.absolute.starts_with(&self.project.root))
            });
        let folded = PathBuf::from(path.to_lowercase());
        if editor_configs().any(|config| config.parent().is_some_and(|up| up != Path::new("") && folded.ends_with(up)))
        {
            return Err(refusal(path, "is the folder of an editor's MCP config"));
        }
        if !stays_inside {
            return Err(refusal(path, &format!("would link to {}, which may leave the project", target.display())));
        }
        Ok(())
    }
}

/// A walk that leaves out what is ignored inside the project.
pub fn walk(project: &Project, folder: &str) -> WalkBuilder {
    let (mut walk, wanted) = (WalkBuilder::new(&project.root), project.root.join(folder));
    walk.hidden(false).parents(false).require_git(false).current_dir(&project.root);
    walk.filter_entry(move |entry| entry.path().starts_with(&wanted) || wanted.starts_with(entry.path()));
    walk
}

fn editor_configs() -> impl Iterator<Item = PathBuf> {
    EDITOR_CONFIGS.iter().map(|config| config.to_lowercase().into())
}

fn refusal(path: &str, reason: &str) -> Error {
    let message = format!("{path} {reason}, so lathe does not write it");
    Code::PermissionDenied.error(message, "make that change yourself").with("path", path)
}
