//! Applies what a command wrote to the user's tree, as one edit.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::layer::Changes;
use crate::base::error::{Code, Error, Result};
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
        for change in self.list()? {
            let path = change.path.to_string_lossy();
            let refusal = match change.path.to_str() {
                None => Some(format!("{path} has a name that is not UTF-8")),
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

fn changed_meanwhile(path: &str) -> Error {
    Code::Conflict.error(format!("{path} was changed outside the sandbox while the command ran"), "run it again")
}
