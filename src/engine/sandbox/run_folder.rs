//! All that a run owns outside its processes, kept so that it can be removed however lathe ends.
//!
//! A run's folder is locked while the run lives, and notes its cgroups and container before they are made. A shell
//! waits on a pipe from lathe; if that closes without a word, lathe was killed, and the shell starts a [`sweep`].

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Engine, bubblewrap, cgroup};
use crate::base::error::{AtPath, Context, Result};
use crate::base::{atomic_file, paths, random_hex};

const NOTES: &str = "notes";
/// An engine finishes a request after its sender died, so a container can appear this much later.
pub(super) const LAST_REQUEST: Duration = Duration::from_secs(2);

pub(super) struct RunFolder {
    pub path: PathBuf,
    janitor: Child,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Note {
    Cgroup(PathBuf),
    Container { socket: PathBuf, name: String },
}

impl RunFolder {
    pub fn new() -> Result<RunFolder> {
        let janitor = Command::new("/bin/sh")
            .args(["-c", r#"read -r _ || exec "$0" sandbox clean"#])
            .arg(std::env::current_exe().context("cannot find lathe's own binary")?)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .at("/bin/sh")?;
        sweep()?;
        let (runs, _no_sweep) = lock_runs()?;
        let path = runs.join(format!("lathe-{}", random_hex(8)?));
        let lock = fs::create_dir(&path).and_then(|()| File::open(&path)).at(&path)?;
        lock.lock().at(&path)?;
        Ok(RunFolder { path, janitor, _lock: lock })
    }

    /// Unique on the machine, so it also names the run's cgroups and container.
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// The overlay's layer above the project.
    pub fn layer(&self) -> PathBuf {
        self.path.join("layer")
    }

    /// Makes an empty folder inside.
    pub fn make(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join(name);
        fs::create_dir(&folder).at(&folder)?;
        Ok(folder)
    }

    pub fn note(&self, note: &Note) -> Result<()> {
        let line = serde_json::to_string(note).context("cannot note what a run owns")? + "\n";
        let notes = self.path.join(NOTES);
        File::options().create(true).append(true).open(&notes).at(&notes)?.write_all(line.as_bytes()).at(&notes)
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        clear(&self.path);
        let _ = self.janitor.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
        let _ = self.janitor.wait();
    }
}

/// Removes what runs that were killed left behind, and counts them.
pub fn sweep() -> Result<usize> {
    let (runs, no_new_runs) = lock_runs()?;
    let folders = fs::read_dir(&runs).at(&runs)?.flatten().map(|entry| entry.path());
    let locked = |folder: PathBuf| Some((File::open(&folder).ok().filter(|lock| lock.try_lock().is_ok())?, folder));
    let abandoned: Vec<_> = folders.filter_map(locked).collect();
    drop(no_new_runs);
    for (_, folder) in &abandoned {
        bubblewrap::kill_orphans(&name_of(folder));
        let age =
            fs::metadata(folder.join(NOTES)).and_then(|notes| notes.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|age| age < LAST_REQUEST)
            && notes(folder).iter().any(|it| matches!(it, Note::Container { .. }))
        {
            release(folder);
            std::thread::sleep(LAST_REQUEST);
        }
    }
    Ok(abandoned.iter().filter(|(_, folder)| clear(folder)).count())
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn lock_runs() -> Result<(PathBuf, File)> {
    let runs = paths::cache_dir()?.join("sandbox");
    atomic_file::create_private_dir(&runs)?;
    let lock = File::open(&runs).at(&runs)?;
    lock.lock().at(&runs)?;
    Ok((runs, lock))
}

/// The folder stays, for a later sweep, while anything that it notes does.
fn clear(folder: &Path) -> bool {
    release(folder) && remove_tree(folder).is_ok()
}

fn release(folder: &Path) -> bool {
    let gone = notes(folder).into_iter().map(|note| match note {
        Note::Cgroup(group) => cgroup::remove(&group),
        Note::Container { socket, name } => Engine::connect(socket.to_str()).and_then(|it| it.remove(&name)).is_ok(),
    });
    gone.filter(|is_gone| !is_gone).count() == 0
}

fn notes(folder: &Path) -> Vec<Note> {
    let lines = fs::read_to_string(folder.join(NOTES)).unwrap_or_default();
    lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Like `fs::remove_dir_all`, for a tree in which a command may have closed folders to their owner.
pub fn remove_tree(folder: &Path) -> std::io::Result<()> {
    if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
        return Ok(());
    }
    let mut closed = vec![folder.to_owned()];
    while let Some(folder) = closed.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        closed.extend(entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
    }
    fs::remove_dir_all(folder)
}
