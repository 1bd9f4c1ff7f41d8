//! Writes an edit whole or not at all.
//!
//! An edit is saved as `pending` before any file is touched, and is renamed into the history once all are. Whoever
//! finds a `pending` edit under the lock rolls it back. To undo an edit is to make it `pending` again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::plan::conflict;
use super::{Change, Entry, Outcome};
use crate::base::error::{AtPath, Code, Context, Result};
use crate::base::{atomic_file, paths, random_hex, sha256_hex};

const PENDING: &str = "pending";
/// Holds the path of the work tree.
const TREE: &str = "tree";
/// Starts every record, so that a release refuses a format that it does not know.
const FORMAT: &[u8] = b"lathe edit 1\n";
const HISTORY_EDITS: usize = 20;
const HISTORY_BYTES: u64 = 256 << 20;
/// A tree may only be on a disk that is not mounted.
const KEPT_WITHOUT_TREE: Duration = Duration::from_hours(30 * 24);

#[derive(Serialize, Deserialize)]
struct Record {
    id: String,
    label: String,
    changes: Vec<Change>,
    /// The folders that new files went into, which a rollback leaves even if they are empty.
    old_folders: BTreeSet<PathBuf>,
}

/// A work tree's journal, with the tree locked against other edits.
struct Journal<'a> {
    root: &'a Path,
    folder: PathBuf,
    _lock: File,
}

/// Rolls back an edit that a crash interrupted, and waits for one that is being written.
pub fn recover(root: &Path) -> Result<()> {
    match folder_of(root) {
        Ok(folder) if folder.join(PENDING).exists() => Journal::open(root).map(drop),
        _ => Ok(()),
    }
}

pub(super) fn apply(root: &Path, label: &str, changes: Vec<Change>) -> Result<()> {
    let journal = Journal::open(root)?;
    if let Some(change) = first_stale(root, &changes)? {
        return Err(conflict(&change.path));
    }
    let created = changes.iter().filter(|change| change.before.is_none());
    let old_folders = created.map(|change| nearest_folder(&root.join(&change.path)).to_owned()).collect();
    let record = Record { id: random_hex(6)?, label: label.to_owned(), changes, old_folders };
    journal.make_folder()?;
    let encoded = postcard::to_extend(&record, FORMAT.to_vec()).context("cannot encode the journal")?;
    atomic_file::write(&journal.folder.join(PENDING), &encoded)?;
    sync_folder(&journal.folder)?;
    write_all(root, &record, &BTreeSet::new()).and_then(|()| journal.keep_pending()).or_else(|failure| {
        journal.roll_back()?;
        Err(failure)
    })
}

/// Reverts the last edit that is still in force, and returns its label.
pub fn undo(root: &Path, dry_run: bool) -> Result<(String, Outcome)> {
    let journal = Journal::open(root)?;
    let Some((_, last)) = journal.history().pop() else {
        let message = format!("there is no edit to undo in {}", root.display());
        return Err(Code::NotFound.error(message, "only edits that lathe made can be undone"));
    };
    let record = Record::load(&last)?.reversed();
    if let Some(Change { path, .. }) = first_stale(root, &record.changes)? {
        let message = format!("{path} has changed since `{}`; nothing was undone", record.label);
        return Err(Code::Conflict.error(message, "revert that later change first").with("path", path));
    }
    let outcome = Outcome::of(root, &record.changes, !dry_run);
    if !dry_run {
        fs::rename(&last, journal.folder.join(PENDING)).at(&last)?;
        sync_folder(&journal.folder)?;
        journal.roll_back()?;
    }
    Ok((record.label, outcome))
}

impl<'a> Journal<'a> {
    /// The lock is on the tree's own folder, so it also holds between users, and leaves no file behind.
    fn open(root: &'a Path) -> Result<Journal<'a>> {
        let lock = File::open(root).at(root)?;
        lock.lock().at(root)?;
        let journal = Journal { root, folder: folder_of(root)?, _lock: lock };
        if journal.folder.join(PENDING).exists() {
            journal.roll_back()?;
        }
        Ok(journal)
    }

    /// A tree's first edit also clears away the histories of trees that are long gone, as agents' worktrees soon are.
    fn make_folder(&self) -> Result<()> {
        if self.folder.join(TREE).exists() {
            return Ok(());
        }
        atomic_file::create_private_dir(&self.folder)?;
        atomic_file::write(&self.folder.join(TREE), self.root.as_os_str().as_bytes())?;
        let others = self.folder.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        others
            .map(|other| other.path())
            .filter(|other| is_forsaken(other))
            .for_each(|other| drop(fs::remove_dir_all(other)));
        Ok(())
    }

    /// Finished edits and their numbers, oldest first.
    fn history(&self) -> Vec<(u64, PathBuf)> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut edits: Vec<_> =
            files.filter_map(|file| Some((file.file_name().to_str()?.parse().ok()?, file.path()))).collect();
        edits.sort();
        edits
    }

    fn keep_pending(&self) -> Result<()> {
        let history = self.history();
        let kept = self.folder.join(history.last().map_or(1, |(number, _)| number + 1).to_string());
        fs::rename(self.folder.join(PENDING), &kept).at(&kept)?;
        let mut bytes = 0;
        for (age, (_, old)) in history.iter().rev().enumerate() {
            bytes += old.metadata().map_or(0, |metadata| metadata.len());
            if age + 1 >= HISTORY_EDITS || bytes > HISTORY_BYTES {
                let _ = fs::remove_file(old);
            }
        }
        sync_folder(&self.folder)
    }

    /// Restores each file of the pending edit that still holds what the edit wrote. A file that somebody changed
    /// since stays, and what it held before the edit is saved in the journal's folder.
    fn roll_back(&self) -> Result<()> {
        let pending = self.folder.join(PENDING);
        let mut record = Record::load(&pending)?.reversed();
        let mut conflicts = Vec::new();
        let saved = self.folder.join(format!("kept-{}", record.id));
        for change in std::mem::take(&mut record.changes) {
            for folder in self.root.join(&change.path).ancestors().skip(1) {
                let _ = fs::remove_file(record.draft_in(folder, &change));
            }
            let now = Entry::at(&self.root.join(&change.path))?;
            if now == change.before {
                record.changes.push(change);
            } else if now != change.after {
                if let Some(old) = &change.after {
                    atomic_file::write(&saved.join(change.path.trim_start_matches('/')), old.bytes())?;
                }
                conflicts.push(change.path);
            } else if now.is_none() {
                prune(self.root, &self.root.join(&change.path), &record.old_folders);
            }
        }
        write_all(self.root, &record, &record.old_folders)?;
        fs::remove_file(&pending).at(&pending)?;
        if conflicts.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the interrupted edit `{}` was rolled back, except in files that changed since: {}",
            record.label,
            conflicts.join(", ")
        );
        let hint = format!("compare them with their versions from before the edit in {}", saved.display());
        Err(Code::Conflict.error(message, hint).with("files", conflicts).with("saved", saved))
    }
}

impl Record {
    fn load(file: &Path) -> Result<Record> {
        let bytes = fs::read(file).at(file)?;
        bytes.strip_prefix(FORMAT).and_then(|body| postcard::from_bytes(body).ok()).ok_or_else(|| {
            let message = format!("the edit journal {} is damaged, or from a newer lathe", file.display());
            Code::Unavailable.error(message, "use the lathe that wrote it, or check the project's files and delete it")
        })
    }

    fn reversed(mut self) -> Record {
        let moves = self.changes.iter_mut().filter_map(|change| Some((change.moved_from.take()?, change.path.clone())));
        let mut destinations: std::collections::HashMap<_, _> = moves.collect();
        for change in &mut self.changes {
            std::mem::swap(&mut change.before, &mut change.after);
            change.moved_from = destinations.remove(&change.path);
        }
        self
    }

    /// The name follows from the record, so that a rollback finds the drafts that a crash left.
    fn draft_in(&self, folder: &Path, change: &Change) -> PathBuf {
        folder.join(format!(".lathe-{}-{:x}", self.id, xxhash_rust::xxh3::xxh3_64(change.path.as_bytes())))
    }
}

fn folder_of(root: &Path) -> Result<PathBuf> {
    Ok(paths::state_dir()?.join("edits").join(&sha256_hex(root.as_os_str().as_encoded_bytes())[..16]))
}

/// Whether a journal is old, its tree gone, and it holds no interrupted edit and no file that was saved from one.
fn is_forsaken(folder: &Path) -> bool {
    let age = folder.metadata().and_then(|folder| folder.modified()).ok().and_then(|time| time.elapsed().ok());
    let mut names = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.file_name());
    age.is_some_and(|age| age > KEPT_WITHOUT_TREE)
        && fs::read(folder.join(TREE)).is_ok_and(|tree| matches!(fs::exists(OsStr::from_bytes(&tree)), Ok(false)))
        && names.all(|name| name == TREE || name.to_string_lossy().parse::<u64>().is_ok())
}

fn first_stale<'c>(root: &Path, changes: &'c [Change]) -> Result<Option<&'c Change>> {
    let stale =
        changes.par_iter().map(|change| Ok((Entry::at(&root.join(&change.path))? != change.before).then_some(change)));
    stale.find_map_first(Result::transpose).transpose()
}

/// Everything is drafted first, so that a full disk or a closed folder stops the edit before any file changes.
fn write_all(root: &Path, record: &Record, kept_folders: &BTreeSet<PathBuf>) -> Result<()> {
    let written = record.changes.par_iter().filter_map(|change| Some((change, change.after.as_ref()?)));
    let drafts = written.map(|(change, entry)| {
        let path = root.join(&change.path);
        let draft = record.draft_in(nearest_folder(&path), change);
        write_draft(&draft, entry, &path).at(&path).map(|()| (draft, path))
    });
    let drafts: Vec<_> = drafts.collect::<Result<_>>()?;
    // Flushed together, the drafts share the file system's commits.
    let files = drafts.par_iter().filter(|(draft, _)| !draft.is_symlink());
    files.try_for_each(|(draft, path)| File::open(draft).and_then(|file| file.sync_data()).at(path))?;
    if let Some(change) = first_stale(root, &record.changes)? {
        return Err(conflict(&change.path));
    }
    let deleted = record.changes.iter().filter(|change| change.after.is_none());
    let deleted: Vec<_> = deleted.map(|change| root.join(&change.path)).collect();
    deleted.iter().try_for_each(|path| fs::remove_file(path).at(path))?;
    for (draft, path) in &drafts {
        path.parent().map_or(Ok(()), fs::create_dir_all).at(path)?;
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            remove_empty_tree(path).at(path)?;
        }
        fs::rename(draft, path).at(path)?;
    }
    deleted.iter().for_each(|path| prune(root, path, kept_folders));
    let touched: BTreeSet<_> =
        record.changes.iter().map(|change| nearest_folder(&root.join(&change.path)).to_owned()).collect();
    touched.par_iter().try_for_each(|folder| sync_folder(folder))
}

fn write_draft(draft: &Path, entry: &Entry, replaced: &Path) -> std::io::Result<()> {
    let (bytes, mode) = match entry {
        Entry::Link { target } => return std::os::unix::fs::symlink(target, draft),
        Entry::File { bytes, mode } => (bytes, mode),
    };
    let mut file = File::options().write(true).create_new(true).mode(mode.map_or(0o666, |_| 0o600)).open(draft)?;
    if let Ok(old) = replaced.symlink_metadata() {
        // Only root may give a file away; for anyone else it stays theirs.
        let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
    }
    file.write_all(bytes)?;
    mode.map_or(Ok(()), |mode| file.set_permissions(Permissions::from_mode(mode)))
}

/// The innermost folder above `path` that exists and that no link leads to.
fn nearest_folder(path: &Path) -> &Path {
    let is_real = |folder: &&Path| folder.is_dir() && fs::canonicalize(folder).is_ok_and(|real| real == *folder);
    path.ancestors().skip(1).find(is_real).unwrap_or(path)
}

/// Removes the folders that deleting `path` left empty, as git does.
fn prune(root: &Path, path: &Path, kept_folders: &BTreeSet<PathBuf>) {
    let is_removable = |folder: &&Path| folder.starts_with(root) && *folder != root && !kept_folders.contains(*folder);
    for folder in path.ancestors().skip(1).take_while(is_removable) {
        if fs::remove_dir(folder).is_err_and(|error| error.kind() != ErrorKind::NotFound) {
            break;
        }
    }
}

fn remove_empty_tree(folder: &Path) -> std::io::Result<()> {
    for inner in fs::read_dir(folder)? {
        let inner = inner?;
        if inner.file_type()?.is_dir() {
            remove_empty_tree(&inner.path())?;
        }
    }
    fs::remove_dir(folder)
}

fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}
