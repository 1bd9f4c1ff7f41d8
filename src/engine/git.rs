//! Git, run so that a repository's own hooks and config start no program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::base::error::{Code, Result};

/// Settings by which a repository could run a program of its own choosing.
const DISARMED: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "log.showSignature=false",
    "protocol.ext.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
];

pub struct Git {
    folder: PathBuf,
    /// The filter drivers that the config defines, to be switched off.
    filter_keys: Vec<String>,
}

impl Git {
    pub fn new(folder: &Path) -> Git {
        let mut git = Git { folder: folder.to_owned(), filter_keys: Vec::new() };
        let keys = git.run(&["config", "-z", "--name-only", "--get-regexp", r"^filter\."]).unwrap_or_default();
        git.filter_keys = keys.split_terminator('\0').map(str::to_owned).collect();
        git
    }

    /// A disarmed `git`. A diff also needs `--no-ext-diff --no-textconv --ignore-submodules`.
    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).stdin(Stdio::null()).arg("--no-pager");
        command.args(DISARMED.iter().flat_map(|setting| ["-c", setting]));
        command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1")]);
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        // Variables, since a driver's name may hold the `=` that `-c` splits at.
        command.env("GIT_CONFIG_COUNT", self.filter_keys.len().to_string());
        for (index, key) in self.filter_keys.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), "");
        }
        command
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.command().args(arguments).output().map_err(|error| {
            let message = format!("cannot run git in {}: {error}", self.folder.display());
            Code::Unavailable.error(message, "check that the folder exists and that git is on PATH")
        })?;
        if !output.status.success() {
            let message = format!("git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
            return Err(Code::Unavailable.error(message, "fix what git reports and try again"));
        }
        Ok(output.stdout)
    }

    /// What git printed, without the final line end.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end_matches('\n').to_owned())
    }

    /// The commit that a branch, tag or other revision names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).map_err(|error| {
            let message = format!("`{revision}` is no commit in {} ({})", self.folder.display(), error.message);
            Code::NotFound.error(message, "name a branch, tag or commit of that git repository")
        })
    }

    /// The files that differ from `revision` in the work tree, deleted and untracked ones included.
    pub fn changes_since(&self, revision: &str) -> Result<Vec<Change>> {
        let commit = self.commit(revision)?;
        let diff = |format: &[&str]| {
            let plain = ["diff", "--no-ext-diff", "--no-textconv", "--ignore-submodules", "--no-renames", "--no-color"];
            self.run(&[&plain, format, &["--relative", &commit, "--"]].concat())
        };
        // One run gives the paths, unquoted, and then their patches in the same order.
        let output = diff(&["--raw", "-z", "--patch", "--unified=0", "--inter-hunk-context=0"])?;
        let (raw, patches) = output.split_once("\0\0").unwrap_or((&output, ""));
        let raw: Vec<_> = raw.split_terminator('\0').collect();
        let patches = format!("\n{patches}");
        let mut patches = patches.split("\ndiff --git ").skip(1);
        let mut changes = Vec::new();
        for pair in raw.chunks_exact(2) {
            // A change of type, as from file to link, is shown as two patches.
            let patch = patches.nth(usize::from(pair[0].ends_with('T'))).unwrap_or_default();
            changes.push(Change { path: pair[1].to_owned(), hunks: patch.lines().filter_map(Hunk::parse).collect() });
        }
        let untracked = self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let whole = || vec![Hunk { old: 1..1, new: 1..u32::MAX }];
        changes.extend(untracked.split_terminator('\0').map(|path| Change { path: path.to_owned(), hunks: whole() }));
        Ok(changes)
    }
}

pub struct Change {
    pub path: String,
    pub hunks: Vec<Hunk>,
}

/// The lines that a change took out and put in. An empty range stands at the line before the gap.
pub struct Hunk {
    pub old: std::ops::Range<u32>,
    pub new: std::ops::Range<u32>,
}

impl Hunk {
    fn parse(line: &str) -> Option<Hunk> {
        let mut sides = line.strip_prefix("@@ ")?.split(' ').map(|side| {
            let (start, length) = side.get(1..)?.split_once(',').unwrap_or((side.get(1..)?, "1"));
            let start: u32 = start.parse().ok()?;
            Some(start..start + length.parse::<u32>().ok()?)
        });
        Some(Hunk { old: sides.next()??, new: sides.next()?? })
    }
}

/// The folder that all worktrees of the repository at `root` share. It is read from files, which is far quicker than
/// running git.
pub fn common_dir(root: &Path) -> Option<PathBuf> {
    let own = git_dir(root)?;
    let common = read_line(&own.join("commondir")).map_or(own.clone(), |relative| own.join(relative));
    fs::canonicalize(common).ok()
}

/// Whether `folder` was made by `git worktree add`.
pub fn is_linked_worktree(folder: &Path) -> bool {
    git_dir(folder).is_some_and(|own| own.parent().is_some_and(|parent| parent.ends_with("worktrees")))
}

/// All work trees of the repository at `root`. Each must point back at it, so that no file can claim a stranger.
pub fn worktrees(root: &Path) -> Vec<PathBuf> {
    let Some(common) = common_dir(root) else { return Vec::new() };
    let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let linked = linked.filter_map(|entry| Some(entry.path().join(read_line(&entry.path().join("gitdir"))?)));
    let trees =
        std::iter::once(common.clone()).chain(linked).filter_map(|dot_git| fs::canonicalize(dot_git.parent()?).ok());
    let trees: Vec<_> = trees.filter(|tree| common_dir(tree).as_ref() == Some(&common)).collect();
    if trees.iter().any(|tree| tree == root) { trees } else { Vec::new() }
}

fn git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    Some(root.join(read_line(&dot_git)?.strip_prefix("gitdir: ")?))
}

fn read_line(file: &Path) -> Option<String> {
    Some(crate::base::text::read(file).ok()?.trim_end().to_owned())
}

/// The `host/path` that all spellings of a remote's address share, without credentials. A local path has none.
pub fn remote_name(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}").to_lowercase())
}
