//! The one way to change a project's files: all of them or none, and only as they were planned on.
//!
//! A [`Plan`] collects changes in memory. [`Plan::finish`] checks them and returns their diff in an [`Outcome`]; unless
//! it is a dry run, it first writes them through the journal, which also serves [`undo`] and [`recover`].

mod diff;
mod entry;
mod guard;
mod journal;
mod plan;
mod splice;
mod syntax;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::entry::Entry;
pub use self::journal::{recover, undo};
pub use self::plan::Plan;
pub use self::splice::{Splice, spliced, spliced_part};
pub use self::syntax::syntax_errors;
use crate::base::text::count;

/// What happens to one path. `None` stands for no file.
#[derive(Serialize, Deserialize)]
struct Change {
    path: String,
    before: Option<Entry>,
    after: Option<Entry>,
    /// The path that a move took `after` from.
    moved_from: Option<String>,
}

/// What an edit did, or would do.
#[derive(Serialize)]
pub struct Outcome {
    pub applied: bool,
    /// The work tree that `files` are in.
    pub root: PathBuf,
    pub files: Vec<String>,
    /// A patch in git's format.
    pub diff: String,
}

impl Outcome {
    fn of(root: &Path, changes: &[Change], applied: bool) -> Outcome {
        let files = changes.iter().map(|change| change.path.clone()).collect();
        Outcome { applied, root: root.to_owned(), files, diff: diff::patch(changes) }
    }

    /// "changed 2 files in /project".
    pub fn summary(&self) -> String {
        let verb = if self.applied { "changed" } else { "would change" };
        match self.files.len() {
            0 => format!("nothing to change in {}", self.root.display()),
            files => format!("{verb} {} in {}", count(files, "file"), self.root.display()),
        }
    }
}

/// The patch for paths with what each held and is to hold, whatever is on disk now.
pub fn patch_of(files: impl Iterator<Item = (String, Option<Entry>, Option<Entry>)>) -> String {
    diff::patch(&Vec::from_iter(files.map(|(path, before, after)| Change { path, before, after, moved_from: None })))
}
