//! Applies what a command wrote to the user's tree, as one edit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::layer::{Change, Changes};
use crate::base::error::{Code, Error, Result};
use crate::base::text;
use crate::engine::edit::{self, Entry, Plan};
use crate::engine::project::Project;

/// The edit holds every file in memory, before and after.
const MAX_BYTES: u64 = 256 << 20;

/// A path that the command wrote and that no edit may.
#[derive(Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Changes {
    pub fn apply(&self, project: &Project, label: &str) -> Result<(edit::Outcome, Vec<Skipped>)> {
        let mut plan = Plan::new(project);
        let (mut skipped, mut refused) = (Vec::new(), HashSet::new());
        let mut bytes = 0;
        let read = |file: Option<&Path>| file.map_or(Ok(None), Entry::read);
        let changes = self.list()?;
        let caches: HashSet<_> = changes.iter().filter_map(|change| new_cache(project, change)).collect();
        for change in changes {
            let path = change.path.to_string_lossy();
            let refusal = match change.path.to_str() {
                None => Some(format!("{path} has a name that is not UTF-8")),
                Some(_) if change.path.ancestors().any(|above| caches.contains(above)) => {
                    Some(format!("{path} is in a new folder that ignores itself"))
                }
                Some(_) if change.path.ancestors().any(|above| refused.contains(above)) => {
                    Some(format!("{path} lies below a skipped path"))
                }
                Some(path) => plan.check_writable(path).err().map(|refusal| refusal.message),
            };
            if let Some(reason) = refusal {
                skipped.push(Skipped { path: path.into_owned(), reason });
                refused.insert(change.path);
                continue;
            }
            let sides = change.before.iter().chain(&change.after);
            bytes += sides.filter_map(|file| file.symlink_metadata().ok()).map(|file| file.len()).sum::<u64>();
            if bytes > MAX_BYTES {
                let message = format!("the changed files hold more than {} MiB", MAX_BYTES >> 20);
                return Err(Code::TooLarge.error(message, "list build output in .gitignore, or change less at once"));
            }
            let (before, mut after) = (read(change.before.as_deref())?, read(change.after.as_deref())?);
            if let Some(Entry::File { mode: Some(mode), .. }) = &mut after {
                // No set-user-id program comes out of a sandbox.
                *mode &= 0o777;
            }
            if before != after && self.is_stale(&change.path) {
                return Err(changed_meanwhile(&path));
            }
            plan.replace(&path, before, after)?;
        }
        Ok((plan.finish(label, false)?, skipped))
    }
}

/// The folder that this file marks as a cache or a virtual environment, if the command made it.
fn new_cache(project: &Project, change: &Change) -> Option<PathBuf> {
    let (folder, written) = (change.path.parent()?, change.after.as_deref().filter(|file| !file.is_symlink())?);
    let is_mark = match change.path.file_name()?.to_str()? {
        "CACHEDIR.TAG" | "pyvenv.cfg" => true,
        ".gitignore" => text::read(written).ok()?.lines().filter(|line| !line.starts_with('#')).eq(["*"]),
        _ => false,
    };
    (is_mark && !project.root.join(folder).exists()).then(|| folder.to_owned())
}

fn changed_meanwhile(path: &str) -> Error {
    Code::Conflict.error(format!("{path} was changed outside the sandbox while the command ran"), "run it again")
}
