//! Lessons go where a rename or move takes their code.

use super::anchor::{Version, Versions};
use super::{Lesson, Store};
use crate::base::error::Result;
use crate::engine::project::Project;

/// A file that a rename rewrote or moved. Paths are relative to the project.
pub struct Renamed<'a> {
    pub from: &'a str,
    pub to: &'a str,
    /// What it held.
    pub before: &'a [u8],
}

/// Call it once a rename or move has been applied, and for no other edit: these changes make no lesson stale. If it
/// fails, the lessons are merely stale.
pub fn follow(project: &Project, files: &[Renamed]) -> Result<()> {
    let store = Store::of(project);
    let file_at = |path: &str| files.iter().find(|file| file.from == path);
    let before =
        |file: &Renamed| Version::earlier(file.from, project.index.language_of(file.from).ok().flatten(), file.before);
    let as_they_were = |paths: &[&str]| -> Versions {
        paths.iter().map(|&path| (path.to_owned(), file_at(path).map(before))).collect()
    };
    let lessons = store.tied_to(&files.iter().map(|file| file.from).collect::<Vec<_>>(), as_they_were)?;
    let carry = |Lesson { id, anchor, .. }| {
        let old = anchor?;
        let file = file_at(&old.path)?;
        let new = old.carried(&before(file), &Version::current(project, file.to)?, file.to)?;
        (new != old).then_some((id, new))
    };
    match lessons.into_iter().filter_map(carry).collect::<Vec<_>>() {
        anchors if anchors.is_empty() => Ok(()),
        anchors => store.add_anchors(&anchors),
    }
}
