//! Bringing a commit into the embedded store. Nothing is checked out, so no hook or filter of the source can run.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::store::Release;
use crate::base::error::{AtPath, Code, Result};
use crate::base::task::Task;
use crate::engine::git::{self, Git};

pub struct Fetcher<'a> {
    git: Git,
    task: &'a Task,
}

const TIME_LIMIT: Duration = Duration::from_secs(600);

impl<'a> Fetcher<'a> {
    /// Makes `folder` a git repository, if it is none.
    pub fn new(folder: &Path, task: &'a Task) -> Result<Fetcher<'a>> {
        let git = Git::new(folder);
        git.run(&["init", "--quiet", "--template="])?;
        Ok(Fetcher { git, task })
    }

    /// The commit that `revision` names in a git repository, or one made of a plain folder, and the source's tags.
    pub fn fetch(&self, source: &str, revision: Option<&str>) -> Result<(String, Vec<Release>)> {
        let (folder, is_local) = (Path::new(source), source.starts_with('/'));
        let is_plain = is_local && git::common_dir(folder).is_none() && !folder.join("HEAD").is_file();
        let (commit, releases) = match revision {
            None if is_plain => (self.commit_folder(folder)?, Vec::new()),
            Some(_) if is_plain => {
                let message = format!("{source} is not the root of a git repository, so it has no revisions");
                return Err(Code::InvalidArgument.error(message, "leave out the revision, or name the root"));
            }
            // Only the source can expand an abbreviation or `HEAD~2`.
            _ if is_local => self.fetch_commit(source, &Git::new(folder).commit(revision.unwrap_or("HEAD"))?)?,
            _ => self.fetch_commit(source, revision.unwrap_or("HEAD"))?,
        };
        self.git.run(&["update-ref", &format!("refs/pinned/{commit}"), &commit])?;
        Ok((commit, releases))
    }

    fn fetch_commit(&self, source: &str, revision: &str) -> Result<(String, Vec<Release>)> {
        let fetch = |depth: &[&str]| {
            let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--keep"];
            self.run(self.git.command().args(options).args(depth).args(["--", source, revision]))
        };
        match fetch(&["--depth=1"]) {
            // A server of plain files cannot cut history short.
            Err(error) if error.message.contains("shallow") => fetch(&[]),
            outcome => outcome,
        }?;
        let tags = self.run(self.git.command().args(["ls-remote", "--tags", "--refs", "--", source]))?;
        let mut tags: Vec<_> = tags.lines().filter_map(|line| Some(line.split_once("\trefs/tags/")?.1)).collect();
        tags.sort_by_cached_key(|tag| std::cmp::Reverse(version_order(tag)));
        Ok((self.git.commit("FETCH_HEAD")?, tags.into_iter().map(|tag| Release { tag: tag.to_owned() }).collect()))
    }

    /// The same files always give the same commit.
    fn commit_folder(&self, folder: &Path) -> Result<String> {
        self.git.run(&["read-tree", "--empty"])?;
        self.run(self.git.command().env("GIT_WORK_TREE", folder).args(["-c", "core.autocrlf=false", "add", "--all"]))?;
        let mut commit = self.git.command();
        commit.args(["commit-tree", "--no-gpg-sign", "-m", "Snapshot", &self.git.run(&["write-tree"])?]);
        for role in ["AUTHOR", "COMMITTER"] {
            let identity = [("NAME", "lathe"), ("EMAIL", ""), ("DATE", "@0 +0000")];
            commit.envs(identity.map(|(part, value)| (format!("GIT_{role}_{part}"), value)));
        }
        Ok(self.run(&mut commit)?.trim_end().to_owned())
    }

    /// Runs a git that may take long, until it ends, time is up or the call is cancelled.
    fn run(&self, command: &mut Command) -> Result<String> {
        let scratch = || tempfile::tempfile().and_then(|file| Ok((file.try_clone()?, file))).at(std::env::temp_dir());
        let ((stdout, output), (stderr, errors)) = (scratch()?, scratch()?);
        command.envs([("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"), ("LC_ALL", "C")]);
        let (mut git, started) = (command.stdout(stdout).stderr(stderr).spawn().at("git")?, Instant::now());
        let status = loop {
            if let Some(status) = git.try_wait().at("git")? {
                break status;
            }
            self.task.progress("fetching", started.elapsed().as_secs(), None);
            if self.task.check().is_err() || started.elapsed() > TIME_LIMIT {
                // Asked to stop, git removes its lock files and ends its helpers.
                let _ = kill_process(Pid::from_child(&git), Signal::TERM);
                let _ = git.wait();
                self.task.check()?;
                let message = format!("git did not finish within {} s", TIME_LIMIT.as_secs());
                return Err(Code::Unavailable.error(message, "clone the repository yourself, and acquire the folder"));
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let (mut file, mut bytes) = (if status.success() { output } else { errors }, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).at("git")?;
        let printed = String::from_utf8_lossy(&bytes).into_owned();
        match status.success() {
            true => Ok(printed),
            false => Err(Code::Unavailable.error(format!("git: {}", printed.trim()), "check the source and revision")),
        }
    }
}

/// By the numbers of the version, a pre-release before its release.
fn version_order(tag: &str) -> (Vec<u64>, bool, String) {
    let version = tag.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    let suffix = version.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let numbers = version[..version.len() - suffix.len()].split('.').flat_map(str::parse).collect();
    (numbers, suffix.is_empty(), suffix.to_owned())
}
