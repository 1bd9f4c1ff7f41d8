//! Starts this same server again from any release of its prefix.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::base::identity::{self, Staged};
use crate::engine::sessions;

/// How long a release that failed its check is left alone.
pub const RETRY: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Launcher {
    pub own: &'static Staged,
    /// Where this process was started, if `-C` has moved it since.
    started_in: Option<PathBuf>,
    pinned: bool,
}

impl Launcher {
    /// `None` outside a prefix, where there is nothing to follow.
    pub fn new(started_in: Option<PathBuf>, pinned: bool) -> Option<Launcher> {
        let launcher = Launcher { own: identity::staged()?, started_in, pinned };
        sessions::post(|notice| notice.held = pinned.then(|| "it was started with --pin".to_owned()));
        Some(launcher)
    }

    /// The release that this server should be running.
    pub fn wanted(&self) -> String {
        let current = if self.pinned { None } else { sessions::current_release(&self.own.prefix) };
        current.unwrap_or_else(|| self.own.release.clone())
    }

    /// Says why the server cannot follow `current`, or that it can again.
    pub fn hold(&self, reason: Option<&str>) {
        if !self.pinned {
            sessions::post(|notice| notice.held = reason.map(str::to_owned));
        }
    }

    pub fn command(&self, release: &str) -> Command {
        let mut command = Command::new(self.own.prefix.join("releases").join(release).join("bin/lathe"));
        command.args(std::env::args_os().skip(1));
        if let Some(folder) = &self.started_in {
            command.current_dir(folder);
        }
        command
    }
}
